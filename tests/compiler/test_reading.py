"""The IR of a function does what the function does, and keeps its promises for any function."""

import importlib
import inspect
import operator
import sys
import textwrap
from pathlib import Path
from types import CodeType

import pytest
from plain_ir import interpreted

from oddsmith.compiler.translation.flow import flow
from oddsmith.model.reading import ir, primitives
from oddsmith.model.reading.instructions import UNKNOWN
from oddsmith.model.reading.liveness import live_variables
from oddsmith.model.reading.reader import read

PRELUDE = """
from dataclasses import dataclass

@dataclass
class Card:
    rank: int
    suit: str = "S"

class Vague:
    def __bool__(self):
        raise KeyError

def echo(*arguments, **keywords):
    return arguments, list(keywords.items())
"""

# Each is the body of `f(n, log)`, which is called with several numbers and an empty list.
PROGRAMS = """
return n + 1, n - 2, n * 3, n / 2, n // 2, n % 3, n**2, n << 1, n >> 1, n & 1, n | 4, n ^ 5
--
n += 1; n -= 2; n *= 3; n //= 2; n %= 7; n **= 2; n <<= 2; n >>= 1; n &= 30; n |= 1; n ^= 2; n /= 2
return -n, +n, ~int(n), not n, not not n, not n < 2, not not n < 2, 1, 1.0, True
--
return n < 1, n <= 1, n == 1, n != 1, n > 1, n >= 1, n is None, n is not None, 0 < n < 3 != n
--
return n in (1, 2), n not in [0, 3], n in {1, 4}, n and 5, n or 6, n and n - 1 or 7
--
return echo(1 if n else 2, (n or 8) + (3 if n > 2 else 4), key=n and (n - 1 or 9))
--
return (echo if n else max)(n, 1), (log or [1]).count(n or 1), echo(1, echo(k=n))
--
x = n or None
if x is None: return 1
while x is not None: x = x - 1 or None; log.append(x)
--
a, b = n, 2; a, b = b, a; a, b, c = b, a, n; x = y = [n]; (p, q), [r] = (a, b), x
return a, b, c, x is y, p, q, r
--
a, *b, c = range(n)
return a, b, c
--
a, b = range(n)
--
x = list(range(9)); x[n] = 20; x[n] += 1; del x[0]; x[1:n] = [7]; del x[:1]; x[1:2] += [3]
return x, x[n:], x[:2], x[::-1], x[1:n:2], x[:]
--
return {slice: 1}[type(slice(1))], __import__("numpy").eye(5)[1:3, 2].tolist()
--
card = Card(n); card.rank += 1; card.suit = "H"; card.extra = 1; del card.extra
return vars(card)
--
x = [n, 2]
return (n, *x), (*x, n if n else 9, *x), [*x, n], [1, 2, 3], {n, *x}, list({64, 8, 0, 16}), {*x}
--
x = {"a": n, "b": 2}
return {n: 1, 2: n}, {**x, "c": 3}, {}, echo(n, *x, 3), echo(*x), echo(*x, k=n or 3), echo(**x)
--
return echo(n, k=1, **{"a": n}), echo(k=1, **({"k": 2} if n else {}))
--
return echo(*[x for x in range(n)], *(x for x in range(n))), [x for x in (*range(n), 5)]
--
return f"{n}", f"{n!r:>4}|{'é'!a}|{n!s}|{n:{n + 1}d}|{n / 3:.2f}", "%s and %r" % (n, "x")
--
for i in range(n):
    for j in range(4):
        if j == 1: continue
        if j > i: break
        if i + j == 5: return i, j
        log.append((i, j))
    else:
        log.append("else")
return i
--
while n < 9 or n == 10:
    n += 1
    if n == 3: continue
    if n == 7 and not log: break
    if n % 2: log.append(n)
else:
    return "else"
--
while True:
    if (n := n + 1) > 3: break
return n, [y := x + n for x in range(2)], y
--
x = "outer"
a = [x for x in range(n) if x != 1 for _ in range(2)]
return x, a, {x: y for x, y in zip(a, "abc")}, {x for x in a}, [[x for x in range(x)] for x in a]
--
x = range(n); x = [x for x in x]; y = 1; y = [x + y for x, y in zip(x, x)]
a, x = 1, [x + 1 for x in x]
return x, y, a, [z for x in y for z in [x + 1]]
--
x = 5; made = []
for i in range(2): made += [lambda: x for x in range(i + n)]
return [each() for each in made], x, (lambda: x)(), [x for x in range(2)]
--
x = 1
try: [1 / x for x in range(n, -1, -1)]
except ZeroDivisionError: return x
--
return any(x > 2 for x in range(n)), all(x for x in range(n)), tuple(x for x in range(n) if x)
--
any = list
return any(x for x in range(n))
--
x = [1, 2]; made = (y + n for y in x); x = [3]; n += 1
return list(made)
--
made = (x for x in n)
log.append("made")
--
def add(x: int, y: list[int] = n, *rest, z=n or 5, w: Card | None = None, **more) -> int:
    nonlocal n
    n += x
    return n, y, rest, z, w, more
return add(1), add(1, 2, 3, z=4, q=5), n
--
def twice(function): return lambda x: function(function(x))
@twice
def grow(x): return x + n
def depth(x): return x and 1 + depth(x - 1)
return grow(1), depth(n)
--
if n: x = 1
if n > 1: del x
if n == 3: del x
return x
--
assert n, "message"
assert n > 1
if n == 2: raise ValueError
raise KeyError(n) from None
--
try: log.append(6 // n); [1, 2][n]; {3: 0}[n]
except ZeroDivisionError: return "zero"
except (KeyError, TypeError) as error: log.append(repr(error))
else: log.append("else")
finally: log.append("finally")
return error
--
for i in range(5):
    try:
        try:
            if i == n: continue
            if i == n + 1: raise KeyError(i)
            if i == 3: break
            if n == 4: return i
        finally: log.append(i)
    except KeyError:
        if n: continue
        raise
    finally: log.append(-i)
--
def inner():
    try: return 6 // n
    finally:
        try: log.append(1 // (n - 1))
        except ZeroDivisionError: log.append("inner")
return inner()
--
try:
    try: raise KeyError(n)
    except KeyError as error:
        try: 1 // n
        except ZeroDivisionError: log.append("inner")
        if n == 1: raise
        if n == 2: raise ValueError(n)
        if n == 3: return [x for x in error.args]
except ValueError: return error
--
x = 0
while True:
    try: x = 1; x = 2 // n; x = 3; break
    except ZeroDivisionError: log.append(x); n += 1
return x
--
for x in (Vague(), 1, 0):
    try:
        for _ in range(n):
            if x: log.append(1)
        while x: x = 0
    except KeyError: log.append("vague")
--
for i in range(n):
    try: yield 6 // (i - 1)
    except ZeroDivisionError: yield "zero"
    finally: log.append(i)
yield
n and (yield 5)
(yield 1) if n else (yield 2)
return "done"
--
yield from range(n)
for i in range(2):
    try: yield from (6 // x for x in (n, i))
    except ZeroDivisionError: n and (yield from "ab")
--
match [None, True, 2, "text", 4.5][n]:
    case None: return 0
    case True: return 1
    case 1 | 2 as x if x > 1: return x
    case str(text): return text
    case _: return -1
--
match [[], (1, 2), [1, 2, 3, 4], "ab", [5, [6, 7], 8]][n]:
    case []: return 0
    case [1, x] | [x, 0]: return x
    case [1, *rest, 4]: return rest
    case [x, [*_, y], *_]: return x, y
--
match [{"hp": 1, "x": 2}, {"mp": 2}, Card(3), Card(4, "H"), 7][n]:
    case {"hp": hp, **rest}: return hp, rest
    case {"mp": 1}: return 1
    case Card(rank, suit="S"): return rank
    case Card(): return "card"
--
import math, os.path
import os.path as path
from math import floor, pi as half
return math.sqrt(n), os.path is path, floor(half)
"""
PROGRAMS = [each.strip() for each in PROGRAMS.split("\n--\n")] + [
    "return (" + "n, " * 300 + "), echo(" + ", ".join(f"k{i}=n" for i in range(40)) + ")",
    "for i in range(n):\n  try:\n" + "".join(f"    v{i} = {i}.5 / i\n" for i in range(300))
    + "  except Exception as error: log.append(i)\nreturn v299",
]  # fmt: skip


def defined(body, **names):
    exec(f"{PRELUDE}\ndef f(n, log):\n{textwrap.indent(body, '    ')}", names)
    return names["f"]


def statements(function):
    return [each for block in read(function.__code__).blocks for each in block.statements]


def outcome(function, n):
    log = []
    try:
        result = function(n, log)
        while inspect.isgenerator(result):
            log.append(next(result))
    except StopIteration as stop:
        result = stop.value
    except NameError:
        result = NameError
    except (ValueError, TypeError) as error:
        result = type(error)  # the primitives have messages of their own
    except Exception as error:
        result = error
    return repr((result, log))


def all_code(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from all_code(constant)


def leads_to(blocks, start, goal):
    reached = [start]
    for label in reached:
        following = {*ir.successors(blocks[label]), blocks[label].handler} - {None, *reached}
        reached += following
    return goal in reached


def check_promises(code):
    routine = read(code)
    blocks = routine.blocks
    handlers = {block.handler for block in blocks} - {None}
    endings = ir.Jump | ir.Branch | ir.Next | ir.Yield | ir.Return | ir.Raise
    reached, made = {0}, {}
    for label, block in enumerate(blocks):
        assert label in reached
        assert isinstance(block.statements[-1], endings)
        assert not any(isinstance(each, endings) for each in block.statements[:-1])
        assert isinstance(block.statements[0], ir.Caught) == (label in handlers)
        assert block.handler is None or block.handler > label
        reached |= {*ir.successors(block), block.handler}
        for after in ir.successors(block):
            assert after not in {0, *handlers}
            assert after > label or leads_to(blocks, after, label)
        for each in block.statements:
            assert each.line > 0
            made[ir.writes(each)] = each
            if isinstance(each, ir.Unreadable):
                assert each.reason != UNKNOWN
            if isinstance(each, ir.Next):
                source = made[each.iterator]
                assert len(block.statements) == 1
                assert ir.reads(source) == (".0",) or source.function is primitives.iterate
            if not isinstance(each, ir.Copy | ir.Unbind | ir.NewCell | ir.MakeFunction):
                assert all(name[0] == "$" for name in (*ir.reads(each), ir.writes(each) or "$"))
    assert not any(name[0] == "$" for name in live_variables(routine)[0])
    assert None not in flow(routine, 0).looping.values()  # a loop is entered only at its head


@pytest.mark.parametrize("body", PROGRAMS, ids=range(len(PROGRAMS)))
def test_the_ir_does_what_python_does(body):
    function = defined(body)
    for n in range(5):
        assert outcome(interpreted(function), n) == outcome(function, n)
    for code in all_code(function.__code__):
        check_promises(code)
        assert "try" in body or all(block.handler is None for block in read(code).blocks)


@pytest.mark.parametrize(
    "name", ["argparse", "asyncio.base_events", "dataclasses", "difflib", "tarfile", "traceback"]
)
def test_every_function_of_a_module_keeps_the_promises(name):
    path = Path(importlib.import_module(name).__file__)
    for code in all_code(compile(path.read_bytes(), path, "exec")):
        if code.co_flags & inspect.CO_OPTIMIZED and not code.co_name.startswith("__annotate"):
            check_promises(code)


def test_super_is_given_its_arguments():
    class Base:
        def hit(self, n):
            return n + 1

    class Derived(Base):
        def hit(self, n):
            parent = super()
            return super().hit(n), parent.hit(n), super(Derived, self).hit(n), lambda: self  # noqa: UP008

    assert interpreted(Derived.hit)(Derived(), 1)[:3] == (2, 2, 2)


@pytest.mark.parametrize(
    ("body", "reasons"),
    [
        ("with n as x: log.append(x)\nclass A: pass", ["uses `with`", "defines a class"]),
        ("global x\nx = 1\ndel x", ["deletes a global"]),
        ("x = yield", ["uses the value of a `yield`"]),
        ("return (yield from n)", ["uses the value of a `yield from`"]),
        ("raise", ["uses a bare `raise` outside `except`"]),
        ("echo(**n, **log)", ["passes more arguments after `**`"]),
        ("echo(**n, k=1)", ["passes more arguments after `**`"]),
        ("try: n()\nexcept* KeyError: pass", ["uses `except*`"]),
    ],
)
def test_each_obstacle_is_named(body, reasons):
    check_promises((function := defined(body)).__code__)
    found = [each.reason for each in statements(function) if isinstance(each, ir.Unreadable)]
    assert list(dict.fromkeys(found)) == reasons


def test_bytecode_that_makes_no_sense_is_unreadable():
    code = defined("return n").__code__
    (block,) = read(code.replace(co_code=code.co_code[-2:])).blocks
    assert block.statements[0].reason == UNKNOWN


def test_starred_tuples_and_arguments_are_never_lists():
    found = statements(defined("return (n, *log, 1 if n else 2), echo(n, *log, n, k=1)"))
    functions = {each.function for each in found if isinstance(each, ir.Apply)}
    assert functions == {primitives.build_tuple, primitives.joined}


def test_annotations_and_fast_paths_leave_nothing():
    function = defined("def g(x: list[Card]) -> int: pass\nreturn any(x for x in log)")
    assert [each.name for each in statements(function) if isinstance(each, ir.Global)] == ["any"]
    assert not flow(read(function.__code__), 0).looping
    assert operator.getitem not in [getattr(each, "function", 0) for each in statements(function)]


def test_a_generator_expression_resumes_at_its_loop():
    routine = read((x for x in range(3) if x).gi_code)
    (resume,) = (
        b.statements[-1].resume for b in routine.blocks if hasattr(b.statements[-1], "resume")
    )
    assert isinstance(routine.blocks[resume].statements[0], ir.Next)
    assert list(flow(routine, resume).looping) == [resume]


def test_equal_code_from_two_files_is_read_apart():
    code = defined("return n").__code__
    other = code.replace(co_filename="other.py")
    assert read(code) is read(code)
    assert read(other).code is other


@pytest.mark.skipif(sys.version_info < (3, 12), reason="comprehensions are not inlined")
def test_an_inlined_comprehension_has_variables_of_its_own():
    assert read(defined("return [lambda: n for n in log], n").__code__).cells == {"n@1"}
