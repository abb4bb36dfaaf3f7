"""Random programs, errors and overflows included, must mean the same compiled and interpreted."""

import os
import random
from textwrap import indent

import pytest
from twins import compare_twins

PROGRAMS = int(os.environ.get("ODDSMITH_PROGRAMS", "30"))
NUMBERS = ("0", "1", "2", "3", "-1", "-7", "10", "True", "2**31", "2**53", "2**62", "0.5", "-2.25")
OPERATORS = ("+", "+", "-", "*", "//", "%", "/")
COMPARISONS = ("<", "<=", "==", "!=", ">", ">=")


class Writer:
    """Writes a model on ints i and j, numbers x and y, and lists xs and ys."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def expand(self, depth, *templates):
        """One of the templates with its holes filled. At depth 0, one of the first three."""
        first, *rest = self.random.choice(templates if depth > 0 else templates[:3]).split("<<")
        for piece in rest:
            hole, text = piece.split(">>", 1)
            first += getattr(self, hole)(depth - 1) + text
        return first

    def whole(self, depth):
        return self.expand(
            depth,
            *("i", "j", "rng.die(4)", "len(<<items>>)", "(<<whole>> - <<whole>>)", "-1", "0"),
            *("(<<whole>> * <<whole>>)", "(<<whole>> % 5)", "(<<whole>> ^ <<whole>>)"),
            *("int(<<number>>)", "round(<<number>>)", "(j := <<whole>>)", "(<<test>>) + 1"),
            *("(<<whole>> >> 1)", "pow(<<whole>>, rng.below(30))"),
        )

    def literal(self, depth):
        return self.random.choice(NUMBERS)

    def operator(self, depth):
        return self.random.choice(OPERATORS)

    def comparison(self, depth):
        return self.random.choice(COMPARISONS)

    def number(self, depth):
        return self.expand(
            depth,
            *("x", "y", "<<literal>>", "<<whole>>", "rng.uniform()", "-<<number>>"),
            *["(<<number>> <<operator>> <<number>>)"] * 4,
            *("(<<number>> if <<test>> else <<number>>)", "(<<number>> or <<number>>)"),
            *("max(<<number>>, <<number>>)", "abs(<<number>>)", "<<items>>[<<whole>> % 2]"),
            *("sum(<<items>>)", "min(<<items>>)", "rng.choice(<<items>>)", "xs[-1]"),
            *("helper(rng, <<number>>, ys)", "(x, y, i)[rng.below(3)]", "round(<<number>>, 1)"),
        )

    def test(self, depth):
        return self.expand(
            depth,
            *("rng.chance(0.5)", "x > y", "i", "<<number>> <<comparison>> <<number>>"),
            *("(<<test>> and <<test>>)", "(<<test>> or <<test>>)", "(not <<test>>)"),
            *("<<number>> in <<items>>", "<<items>> <<comparison>> <<items>>"),
            *("0 < <<number>> <= <<number>>", "any(v > x and rng.chance(0.5) for v in xs)"),
            "(i, x) <<comparison>> (j, y)",
        )

    def items(self, depth):
        return self.expand(
            depth,
            *("xs", "ys", "[x, 1, i]", "(<<items>> + <<items>>)", "sorted(<<items>>)"),
            *("[v <<operator>> y for v in xs]", "[x for x in ys if x != i]", "xs[<<whole>>:]"),
            *("[<<number>>] * 2", "list(reversed(<<items>>))", "[*ys, <<number>>]"),
        )

    def block(self, depth):
        lines = [self.statement(depth) for _ in range(self.random.randint(1, 3))]
        return "\n" + indent("\n".join(lines), "    ")

    def statement(self, depth):
        if depth > 0 and self.random.random() < 0.4:
            return self.expand(
                depth,
                *("if <<test>>:<<block>>", "if <<test>>:<<block>>\nelse:<<block>>"),
                "for i in range(rng.below(4)):<<block>>",
                "for y in xs[:3]:<<block>>\n    if <<test>>: break\nelse:<<block>>",
                "while rng.chance(0.5):\n    if <<test>>: continue<<block>>",
            )
        return self.expand(
            3,
            *("x = <<number>>", "y <<operator>>= <<number>>", "i = <<whole>>", "x, y = y, x"),
            *("i, j = j, <<whole>>", "xs = (<<items>>)[:9]", "xs, ys = ys, xs", "ys = xs"),
            *("xs.append(<<number>>)", "ys[<<whole>> % 2] += <<number>>", "rng.shuffle(xs)"),
            *("if <<test>>: return x, y, i, j, 0, 0", "if rng.chance(0.9): z = <<number>>"),
            "if rng.chance(0.1): x = z",
        )

    def program(self):
        return (
            "def helper(rng, value, items):\n"
            "    items[0] = value\n"
            "    return value + rng.die(3)\n"
            "def model(rng):\n"
            "    i, j, x, y = rng.die(6), rng.below(9) - 4, rng.die(9), rng.die(5)\n"
            "    xs, ys = [rng.die(6) for _ in range(3)], [2, 5]\n"
            "    if rng.chance(0.8): z = 3"
            + self.block(3)
            + self.block(3)
            + "\n    return x, y, i, j, xs[0] + len(xs), ys[-1] + rng.die(99)\n"
        )


def trials_left(seed):
    source, names = Writer(seed).program(), {"__name__": "generated"}
    exec(compile(source, f"<program {seed}>", "exec"), names)
    try:
        return compare_twins(names["model"], trials=40)
    except Exception as error:
        error.add_note(source)
        raise


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_generated_programs_agree():
    left = sum(len(trials_left(seed)) for seed in range(PROGRAMS))
    assert left < 0.5 * 40 * PROGRAMS, "too few trials were finished for this test to mean much"
