"""Each twin, run as plain Python, against the function of CPython that it stands for."""

import bisect
import functools
import heapq
import itertools
import math
import operator
import random
import statistics
import sys
from collections import Counter
from collections.abc import Iterator

import pytest

from oddsmith.compiler.core.intrinsics import HandOver
from oddsmith.compiler.library import (
    arithmetic,
    averages,
    bisection,
    formatting,
    heaps,
    iteration,
    parsing,
)
from oddsmith.compiler.values import counters, text_methods

CASES = 300
TWINS = {
    itertools.chain.from_iterable if original == "chain.from_iterable" else original: twin
    for module in (arithmetic, averages, bisection, heaps, iteration)
    for original, twin in module.FUNCTIONS.items()
}


def name_of(value):
    return getattr(value, "__name__", "")


def outcome(function, *arguments, **keywords):
    """The repr tells 1 from 1.0 and True, and 0.0 from -0.0."""
    try:
        return repr(function(*arguments, **keywords))
    except Exception as error:
        return type(error)


def agree(original, twin, cases, handed_over=0.0):
    """No answer differs, and the twin hands over at most this share of the cases."""
    cases = list(cases)
    skipped = 0
    for case in cases:
        try:
            assert outcome(twin, *case) == outcome(original, *case), case
        except HandOver:
            skipped += 1
    assert skipped <= handed_over * len(cases)


class Logged:
    """A value that records its comparisons."""

    def __init__(self, value, log):
        self.value, self.log, self.number = value, log, len(log)
        log.append("made")

    def __repr__(self):
        return f"{self.value}#{self.number}"

    def compare(self, how, other):
        self.log.append(f"{self} {how.__name__} {other}")
        return how(self.value, other.value)

    __eq__ = functools.partialmethod(compare, operator.eq)
    __lt__ = functools.partialmethod(compare, operator.lt)
    __gt__ = functools.partialmethod(compare, operator.gt)


class Source:
    """An iterable that records `iter`, each pull, and the first time that it runs out."""

    def __init__(self, items, log):
        self.items, self.log, self.number = items, log, len(log)
        log.append("made")

    def __iter__(self):
        self.log.append(("iter", self.number))
        return self.pulls()

    def pulls(self):
        for item in self.items:
            self.log.append(("pull", self.number))
            yield item
        self.log.append(("end", self.number))


class Scene(random.Random):
    """Makes seeded arguments that write what happens to them in one log."""

    def __init__(self, seed):
        super().__init__(seed)
        self.log = []

    def one(self, *options):
        return self.choice(options)

    def some(self, make, most=6):
        return [make() for _ in range(self.randint(0, most))]

    def item(self):
        return Logged(math.nan if self.random() < 0.05 else self.randint(0, 4), self.log)

    def items(self):
        return self.some(self.item, 12)

    def source(self, items=None):
        if items is not None:
            return Source(items, self.log)
        return 7 if self.random() < 0.03 else self.source(self.some(lambda: self.randint(0, 3), 5))

    def sources(self):
        return self.some(self.source, 4)

    def callback(self, function):
        def logged(*arguments):
            self.log.append(("call", repr(arguments)))
            return function(*arguments)

        return logged

    def key(self):
        return self.one(None, self.callback(lambda item: Logged(item.value // 2, self.log)))

    def predicate(self):
        return self.callback(lambda number: number % 3)

    def adder(self):
        return self.callback(lambda *numbers: 2 * sum(numbers) - numbers[0])

    def size(self):
        return self.one(0, 1, 2, 2, 3, 3, 4, 7, -1, True, 2.0, None)

    def maybe(self, **keywords):
        return {name: value for name, value in keywords.items() if self.random() < 0.5}

    def drain(self, result):
        """Pull from the iterator and from those inside it, in a random order."""
        live = list(result) if isinstance(result, tuple) else [result]
        for _ in range(80):
            if not live:
                break
            iterator = self.choice(live)
            try:
                item = next(iterator)
            except StopIteration:
                live.remove(iterator)
                item = "stop"
            if isinstance(item, tuple) and item and isinstance(item[-1], Iterator):
                live.append(item[-1])
                item = item[0]
            self.log.append(("got", repr(item)))


def on_heap(s, f, *arguments):
    heap = s.items()
    s.log.append(heap)
    return f(tuple(heap) if s.random() < 0.03 else heap, *arguments)


def on_sorted(s, f):
    items, key = s.items(), s.key()
    s.log.append(items)
    return f(items, s.item(), **s.maybe(lo=s.size(), hi=s.size(), key=key))


def best(s, f):
    items = s.items()
    return f(s.one(0, 1, 2, 3, 5, 12, -1, 2.0), s.one(items, s.source(items)), key=s.key())


SCENES = {
    heapq.heapify: on_heap,
    heapq.heappop: on_heap,
    heapq.heappush: lambda s, f: on_heap(s, f, s.item()),
    heapq.heappushpop: lambda s, f: on_heap(s, f, s.item()),
    heapq.heapreplace: lambda s, f: on_heap(s, f, s.item()),
    heapq.nlargest: best,
    heapq.nsmallest: best,
    heapq.merge: lambda s, f: s.drain(
        f(*s.some(lambda: s.source(s.items()), 5), key=s.key(), **s.maybe(reverse=True))
    ),
    **dict.fromkeys(bisection.FUNCTIONS, on_sorted),
    map: lambda s, f: s.drain(f(s.adder(), *s.sources())),
    filter: lambda s, f: s.drain(f(s.one(None, s.predicate()), s.source())),
    functools.reduce: lambda s, f: f(s.adder(), s.source(), *s.some(s.size, 1)),
    itertools.accumulate: lambda s, f: s.drain(
        f(s.source(), **s.maybe(func=s.adder(), initial=s.size()))
    ),
    itertools.chain: lambda s, f: s.drain(f(*s.sources())),
    itertools.chain.from_iterable: lambda s, f: s.drain(f(s.source(s.sources()))),
    itertools.combinations: lambda s, f: s.drain(f(s.source(), r=s.size())),
    itertools.combinations_with_replacement: lambda s, f: s.drain(f(s.source(), r=s.size())),
    itertools.compress: lambda s, f: s.drain(f(s.source(), selectors=s.source())),
    itertools.count: lambda s, f: s.drain(f(**s.maybe(start=s.one(3, 0.1), step=s.one(-2, 1.0)))),
    itertools.cycle: lambda s, f: s.drain(f(s.source())),
    itertools.dropwhile: lambda s, f: s.drain(f(s.predicate(), s.source())),
    itertools.filterfalse: lambda s, f: s.drain(f(s.one(None, s.predicate()), s.source())),
    itertools.groupby: lambda s, f: s.drain(f(s.source(s.items() * 2), key=s.key())),
    itertools.islice: lambda s, f: s.drain(f(s.source(), *s.some(s.size, 4))),
    itertools.pairwise: lambda s, f: s.drain(f(s.source())),
    itertools.permutations: lambda s, f: s.drain(f(s.source(), r=s.size())),
    itertools.product: lambda s, f: s.drain(f(*s.sources(), **s.maybe(repeat=s.size()))),
    itertools.repeat: lambda s, f: s.drain(f("x", **s.maybe(times=s.size()))),
    itertools.starmap: lambda s, f: s.drain(f(s.adder(), s.source(s.sources()))),
    itertools.takewhile: lambda s, f: s.drain(f(s.predicate(), s.source())),
    itertools.tee: lambda s, f: s.drain(f(s.source(), *s.some(lambda: s.size() or 1, 1))),
    itertools.zip_longest: lambda s, f: s.drain(f(*s.sources(), **s.maybe(fillvalue="-"))),
    **dict.fromkeys(
        [statistics.median_low, statistics.median_high], lambda s, f: f(s.source(s.items()))
    ),
    **dict.fromkeys(
        [statistics.median, statistics.mode, statistics.multimode], lambda s, f: f(s.source())
    ),
}
if sys.version_info >= (3, 12):
    SCENES[itertools.batched] = lambda s, f: s.drain(
        f(s.source(), s.size(), **s.maybe(strict=s.one(True, False)))
    )


@pytest.mark.parametrize("original", SCENES, ids=name_of)
def test_results_pulls_calls_and_comparisons_come_in_the_same_order(original):
    def story(function, seed):
        scene = Scene(seed)
        return outcome(SCENES[original], scene, function), list(map(repr, scene.log))

    stories = [story(original, seed) for seed in range(CASES)]
    assert sum(isinstance(result, str) for result, _ in stories) > CASES / 4
    for seed, expected in enumerate(stories):
        assert story(TWINS[original], seed) == expected, seed


def test_a_hand_of_seven_has_the_same_fives():
    for original in itertools.combinations, itertools.permutations:
        assert list(TWINS[original]("AKQJT98", 5)) == list(original("AKQJT98", 5))


def test_bisecting_up_to_minus_one_searches_the_whole_list():
    agree(bisect.bisect, bisection.bisect_right, [([1, 2, 3], 3, 0, -1), ([1, 2, 3], 3, 0, -2)])


def whole(s):
    return s.one(s.randint(-2, 12), s.randint(0, 66), s.randint(0, 66), s.one(True, 2.0, "3"))


def real(s):
    return s.one(s.random(), s.uniform(-99, 99), s.randint(-9, 9), s.randint(0, 99) / 10, -0.0)


def extreme(s):
    return s.one(real(s), 1.0, 1 + 1e-9, 1e308, -1e308, 5e-324, math.inf, math.nan, "1", None)


def near_ties(s):
    return s.some(lambda: s.one(1, -1, 3) * 2.0 ** s.one(0, 1, -52, -53, -54, -105, -106, -160))


NUMBERS = {
    math.comb: lambda s: (whole(s), whole(s)),
    math.degrees: lambda s: (extreme(s),),
    math.dist: lambda s: ((real(s), real(s)), [real(s) for _ in range(s.one(2, 2, 2, 3))]),
    math.factorial: lambda s: (whole(s),),
    math.fsum: lambda s: (s.one(s.some(lambda: real(s), 12), near_ties(s)),),
    math.gcd: lambda s: s.some(lambda: whole(s), 3),
    math.hypot: lambda s: s.some(lambda: real(s), 4),
    math.isclose: lambda s: (extreme(s), extreme(s)),
    math.isqrt: lambda s: (s.one(whole(s), s.randint(0, 3037000499) ** 2 - s.one(0, 1)),),
    math.lcm: lambda s: s.some(lambda: whole(s), 3),
    math.perm: lambda s: (whole(s), s.one(None, whole(s))),
    math.radians: lambda s: (extreme(s),),
    statistics.fmean: lambda s: (s.some(lambda: real(s), 12),),
    statistics.mean: lambda s: (s.some(s.one(lambda: real(s), lambda: s.randint(-9, 9)), 12),),
}


@pytest.mark.parametrize("original", NUMBERS, ids=name_of)
def test_numbers_agree_to_the_bit(original):
    s = Scene(1)
    agree(original, TWINS[original], (NUMBERS[original](s) for _ in range(4 * CASES)))


def test_every_function_is_compared():
    assert set(TWINS) == {*SCENES, *NUMBERS}


@pytest.mark.parametrize(
    ("original", "twin"),
    [
        (math.fsum, arithmetic.fsum),
        (statistics.mean, averages.mean),
        (lambda values: math.hypot(*values), lambda values: arithmetic.hypot(*values)),
    ],
    ids=["fsum", "mean", "hypot"],
)
def test_hard_sums_are_exact_or_handed_over(original, twin):
    s = Scene(2)
    agree(original, twin, ([near_ties(s)] for _ in range(4 * CASES)), handed_over=0.3)
    agree(original, twin, ([s.some(lambda: extreme(s), 2)] for _ in range(CASES)), handed_over=0.7)


def test_tolerances_of_isclose():
    for a, b, relative, absolute in itertools.product([0, 1, -1.5, math.inf, math.nan], repeat=4):
        tolerances = {"rel_tol": relative, "abs_tol": absolute}
        expected = outcome(math.isclose, a, b, **tolerances)
        assert outcome(arithmetic.isclose, a, b, **tolerances) == expected


@pytest.mark.parametrize("name", counters.METHODS)
def test_counter_methods(name):
    def story(method, seed):
        s = Scene(seed)
        counts = s.one((1, 2), (-1, 0, 1, 2, 3), (0, 1, 1.0, True, -0.0, -2.5, 2))
        counter, other = (
            Counter(dict(s.some(lambda: (s.choice("abcd"), s.choice(counts)), 5))) for _ in "12"
        )
        if name in ("update", "subtract"):
            arguments = s.one([], [other], [dict(other)], ["abca"], [3])
        elif name in ("copy", "elements", "total", "__pos__", "__neg__"):
            arguments = []
        else:
            special = {"most_common": s.size(), "__delitem__": "a"}
            arguments = [special.get(name, s.one(other, other, counter))]
        result = method(counter, *arguments)
        shown = list(result.items() if isinstance(result, Counter) else [result])
        if name == "elements":
            shown = list(result)
        return shown, isinstance(result, Counter), result is counter, list(counter.items())

    agree(
        functools.partial(story, getattr(Counter, name)),
        functools.partial(story, counters.METHODS[name]),
        ([seed] for seed in range(CASES)),
    )


def text(s, most=8):
    alphabet = s.one("ab", "aB \t", "a+-1", "12", "a\r\n\x1c\x85", "éÉя♠剣\u3000 a'")
    return "".join(s.some(lambda: s.choice(alphabet), most))


def part(s, whole_text):
    start = s.randint(0, len(whole_text))
    return s.one(text(s, 2), *(whole_text[start : start + size] for size in (1, 1, 1, 2, 2, 3)), 5)


def text_arguments(s, name, subject):
    piece = part(s, subject)
    bounds = s.some(lambda: s.one(None, 1.0, *range(-10, 11)), 2)
    limit = s.some(lambda: s.randint(-2, 3), 1)
    width = s.one(2.0, *range(-1, 13))
    for names, arguments in {
        "find rfind index rindex count": [piece, *bounds],
        "startswith endswith": [s.one(piece, (piece, part(s, subject)), ()), *bounds],
        "split rsplit": [s.one(None, piece), *limit],
        "strip lstrip rstrip": s.one([], [None], [piece]),
        "partition rpartition removeprefix removesuffix __contains__": [piece],
        "replace": [piece, part(s, subject), *limit],
        "ljust rjust center": s.one([width], [width, piece]),
        "zfill __mul__ __rmul__": [width],
        "splitlines": s.one([], [True]),
    }.items():
        if name in names.split():
            return arguments
    return []


@pytest.mark.parametrize("name", text_methods.METHODS)
def test_text_methods(name):
    s = Scene(3)
    subjects = [text(s) for _ in range(2 * CASES)]
    cases = ([subject, *text_arguments(s, name, subject)] for subject in subjects)
    handed_over = 0.1 if name == "isnumeric" else 0
    agree(getattr(str, name), text_methods.METHODS[name], cases, handed_over)


def test_every_character_with_a_category():
    spaces = [code for code in range(sys.maxunicode + 1) if chr(code).isspace()]
    assert [code for code in range(0x10000) if text_methods.is_space(code)] == spaces
    known = {*range(128), *spaces}
    for first, last, _ in text_methods._RANGES:
        known.update(range(first, last + 1))
    for code in set(range(0x3400)) - known:
        with pytest.raises(HandOver):
            text_methods.category(code)
    alike = {}
    for code in sorted(known):
        alike.setdefault(text_methods.category(code), []).append(chr(code))
    tests = "isalnum", "isalpha", "isdecimal", "isdigit", "islower", "isupper"
    for characters in alike.values():
        for name in tests:
            expected = text_methods.METHODS[name](characters[0])
            assert set(map(getattr(str, name), characters)) == {expected}
        if not characters[0].isalpha() or characters[0].isascii():
            assert set(map(str.isnumeric, characters)) == {text_methods.isnumeric(characters[0])}
    everything = "a".join(map(chr, sorted(known)))
    for name in "upper", "casefold", "lower", "title", "splitlines":
        assert text_methods.METHODS[name](everything) == getattr(everything, name)()
    assert all(chr(code).isprintable() for code in known - {*range(128), *spaces})


def test_joining_and_ordering():
    s = Scene(4)
    cases = ((text(s, 2), s.some(lambda: part(s, "abc"))) for _ in range(CASES))
    agree(str.join, text_methods.join, cases)
    pairs = ((text(s, 3), text(s, 3)) for _ in range(CASES))
    agree(lambda a, b: (a > b) - (a < b), text_methods.order, pairs)


def numerals(s, *extras):
    pieces = [*"0011799-+ ", "\x1c", "\xa0", "♠", *extras]
    return ["".join(s.some(lambda: s.choice(pieces), 5)) for _ in range(20 * CASES)]


def test_parsing_ints():
    s = Scene(5)
    texts = numerals(s, "_", "_", "0x", "0B", "0o", "f", "Z", "`", "{", "é", ":")
    agree(int, parsing.parse_int, ([each] for each in texts))
    agree(int, parsing.parse_int, ((each, s.one(2, 8, 16, 16, 36, 1, 37)) for each in texts))


def test_parsing_floats():
    s = Scene(6)
    texts = numerals(s, ".", ".", "e", "E-", "inf", "NaN", "Infinity", "e1_")
    agree(float, parsing.parse_float, ([each] for each in texts), handed_over=0.05)
    texts = [f"{s.uniform(-1e3, 1e3):.{s.randint(0, 12)}{s.choice('fe')}}" for _ in range(CASES)]
    agree(float, parsing.parse_float, ([each] for each in texts))


def decimal(s):
    special = s.one(0.0, -0.0, math.inf, -math.inf, math.nan, 0.0001, 9999999999999998.0)
    digits = s.randint(-(10 ** (size := s.randint(1, 15))), 10**size)
    return s.one(special, s.randint(-999, 999) / 8, *[digits / 10 ** s.randint(0, 4)] * 4)


def integer(s):
    return s.one(s.randint(-20, 20), s.randint(-(10**7), 10**7), 2**40, 0, True)


def spec(s, types):
    options = (
        ("", "", "<", ">", "^", "=", "0=", "0<", "♠^", "*="),
        ("", "", "", "+", "-", " "),
        ("", "", "", "#"),
        ("", "", "0"),
        ("", "1", "7", "8", "9", "14"),
        ("", "", "", ",", "_"),
        types,
    )
    return "".join(map(s.choice, options))


@pytest.mark.parametrize(
    ("twin", "value", "types"),
    [
        (formatting.format_int, integer, ["", *"dboxXf%s", ".2f", ".2"]),
        (formatting.format_float, decimal, ["", *"f%d", ".0f", ".1f", ".2f", ".15f", ".1%"]),
        (formatting.format_text, text, ["", "s", ".0", ".3s", "d"]),
    ],
    ids=["int", "float", "text"],
)
def test_valid_formats_are_followed_and_others_handed_over(twin, value, types):
    def formatted(subject, wanted):
        return twin(subject, formatting.parse_spec(wanted))

    s = Scene(7)
    cases = [(value(s), spec(s, types)) for _ in range(20 * CASES)]
    cases += [(value(s), "") for _ in range(20)]
    valid = [case for case in cases if outcome(format, *case) is not ValueError]
    agree(format, formatted, valid)
    agree(format, formatted, cases, handed_over=1 - len(valid) / len(cases) + 1e-9)


def test_rounding_near_ties():
    for places in range(4):
        wanted = f".{places}f"
        twin = functools.partial(formatting.format_float, spec=formatting.parse_spec(wanted))
        ties = ([(10 * n + 5) / 10 ** (places + 1)] for n in range(1100))
        agree(f"{{:{wanted}}}".format, twin, ties)


def test_str_and_repr():
    s = Scene(8)
    agree(str, formatting.int_text, ([integer(s)] for _ in range(CASES)))
    agree(repr, formatting.float_text, ([decimal(s)] for _ in range(4 * CASES)))
    floats = ([round(s.random(), s.randint(1, 17)) / 10 ** s.randint(0, 4)] for _ in range(CASES))
    agree(repr, formatting.float_text, floats, handed_over=0.6)
    texts = (["".join(s.some(lambda: s.choice("a '\"\\\t\n\ré♠剣")))] for _ in range(CASES))
    agree(repr, formatting.text_repr, texts)
    agree(repr, formatting.text_repr, ([chr(code)] for code in range(256)), handed_over=0.35)
