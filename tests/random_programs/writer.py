"""Writes random models from the grammars in the folder beside this file.

In a grammar, `== name` opens a rule. Its choices follow, on separate lines or parted by `¦`, and a
line that starts with `|` continues the choice above. In a choice, `$name` is filled in from that
rule, and `$$name` from one choice of it that holds for the whole program.

A program is written from `common` and one theme, whose rules of the same name are pooled.
It runs every choice of `setup`, then some statements, and returns a digest of each `state`.
An `oddity` is a statement that compiled code may well hand over, so it gets a rare branch.
"""

import random
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from textwrap import indent

GRAMMARS = Path(__file__).with_name("grammars")
THEMES = sorted(path.stem for path in GRAMMARS.glob("*.txt") if path.stem != "common")

HOLE = re.compile(r"(\$\$?)([a-z_]+)")
DEPTH = 3  # of an expression
CAUGHT = "ArithmeticError, AttributeError, LookupError, StopIteration, TypeError, ValueError, Foul"


@cache
def rules_of(theme):
    rules = defaultdict(list)
    for name in ("common", theme):
        for line in (GRAMMARS / f"{name}.txt").read_text(encoding="utf-8").splitlines():
            if line.startswith("== "):
                choices = rules[line[3:]]
            elif line.startswith("| "):
                choices[-1] += "\n" + line[2:]
            elif line and not line.startswith("#"):
                choices += line.split(" ¦ ")
    return dict(rules)


class Writer:
    def __init__(self, seed, theme):
        self.random, self.rules = random.Random(f"{seed} {theme}"), rules_of(theme)
        self.settled = {}
        self.nesting = 0

    def choose(self, name, depth):
        """A choice of the rule. The deeper it lies, the likelier is one without holes."""
        choices = self.rules[name]
        leaves = [each for each in choices if not HOLE.search(each)]
        is_last = leaves and self.random.random() * (DEPTH + 0.5) > depth
        return self.random.choice(leaves if is_last and depth < DEPTH else choices)

    def fill(self, text, depth):
        def filling(hole):
            mark, name = hole.groups()
            if name == "block":
                margin = re.match(" *", text[: hole.start()].rpartition("\n")[2])[0]
                return "\n" + indent(self.block(self.random.randint(1, 2)), margin + "    ")
            if mark == "$":
                return self.fill(self.choose(name, depth - 1), depth - 1)
            if name not in self.settled:
                self.settled[name] = self.random.choice(self.rules[name])
            return self.fill(self.settled[name], depth)

        return HOLE.sub(filling, text)

    def statement(self):
        is_compound = self.random.random() < (0, 0.35, 0.15, 0)[self.nesting]
        is_odd = "oddity" in self.rules and self.random.random() < 0.08
        name = "oddity" if is_odd else "compound" if is_compound else "statement"
        text = self.fill(self.choose(name, DEPTH), DEPTH)
        is_caught = self.nesting == 1 and self.random.random() < 0.7
        chances = (0, 0, 0.1, 0.5) if is_caught or self.nesting > 1 else (0.1, 0.3)
        if chance := 0.05 if is_odd else self.random.choice(chances):
            text = f"if rng.chance({chance}):\n{indent(text, '    ')}"
        if is_caught:
            handler = f"except ({CAUGHT}) as error:\n    seen = mix(seen, blame(error))"
            text = f"try:\n{indent(text, '    ')}\n{handler}"
        return text

    def block(self, length):
        self.nesting += 1
        statements = [self.statement() for _ in range(length)]
        self.nesting -= 1
        return "\n".join(statements)

    def program(self, length=12):
        setup = [self.fill(each, DEPTH) for each in self.rules["setup"]]
        state = ", ".join(self.fill(each, DEPTH) for each in self.rules["state"])
        body = "\n".join([*setup, self.block(length), f"return {state}"])
        return f"from random_programs.pieces import *\n\ndef model(rng):\n{indent(body, '    ')}\n"
