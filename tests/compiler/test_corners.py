"""Unusual Python, where a compiler could easily give another answer."""

# ruff: noqa: B905, F525, F841, RUF012, SIM105

import collections
import copy
import enum
import functools
import itertools
import types
import typing

import numpy as np
import pytest
from twins import assert_compiles, compare_twins

from oddsmith.compiler.core.errors import Cause
from oddsmith.compiler.player import Player
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.inventory import Inventory
from oddsmith.model.model import Model
from oddsmith.model.outputs import Outputs

COMPILED, HANDED_OVER = [], []
compiled, handed_over = COMPILED.append, HANDED_OVER.append


@compiled
def identity_of_constant_lists():
    LOW = [1, 2]
    HIGH = [3, 4]

    def model(rng):
        table = LOW if rng.chance(0.5) else HIGH
        return table is HIGH

    return model


@compiled
def recursion_from_a_tuple_of_a_list_to_either():
    def model(rng):

        def f(x, n):
            if n == 0:
                return len(x)
            y = tuple(range(n)) if rng.chance(0.5) else [1, 2, 3, 4, 5]
            return f(y, n - 1) + len(x)

        return f(([1, 2],), 2)

    return model


@compiled
def own_setattr():
    class Unit:
        hp = 0

        def __setattr__(self, name, value):
            super().__setattr__(name, max(value, 0))

    def model(rng):
        u = Unit()
        u.hp = rng.die(6)
        return u.hp

    return model


@compiled
def attribute_of_an_object_that_is_not_laid_out():
    class Rules:
        sides = 6

        def __new__(cls, *a):
            return super().__new__(cls)

        def __init__(self, sides):
            self.sides = sides

    RULES = Rules(20)

    def model(rng):
        return rng.die(RULES.sides)

    return model


@compiled
def defaultdict_of_iterators():
    def model(rng):
        ids = collections.defaultdict(itertools.count)
        return sum(next(ids[rng.die(2)]) for _ in range(5))

    return model


@compiled
def key_that_advances_an_iterator():
    def rolls(n):
        yield n
        yield n + 1

    def model(rng):
        return next(max(map(rolls, [rng.die(6), 3]), key=next))

    return model


@compiled
def accumulated_iterators():
    def model(rng):
        n = 0
        for it in itertools.accumulate([[1], [2], [rng.die(6)]], itertools.chain):
            n += sum(it)
        return n

    return model


@compiled
def subclass_added_to_in_place():
    class Hand(list):
        def append(self, card):
            super().append(card * 2)

    def model(rng):
        hand = Hand()
        hand += [1]
        hand.append(rng.die(6))
        return sum(hand)

    return model


@handed_over
def closures_of_one_variable():
    def make(log):
        return lambda: log.append(1)

    def model(rng):
        log = []
        handlers = [make(log), make(log)]
        return handlers.index(handlers[rng.below(2)])

    return model


@compiled
def deep_copy_of_an_rng_in_a_dict():
    def model(rng):
        state = copy.deepcopy({"rng": rng, "hp": 3})
        return state["rng"].die(1000) - rng.die(1000)

    return model


@handed_over
def deep_copy_of_one_array_twice():
    def model(rng):
        a = np.zeros(3)
        x, y = copy.deepcopy([a, a])
        x[0] = rng.die(6)
        return y[0]

    return model


@handed_over
def huge_constant_inside_try():
    def model(rng):
        try:
            return rng.die(6) * 10**20 / 1e20
        except Exception:
            return -1

    return model


@handed_over
def sort_that_fails_halfway():
    def model(rng):
        xs = [(3, 0), (2, None), (5, 0), (2, rng.die(6))]
        try:
            xs.sort()
        except TypeError:
            pass
        return sum(x[0] for x in xs)

    return model


@compiled
def endless_cached_call_that_never_runs():
    @functools.cache
    def steps(n):
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
        return 1

    def model(rng):
        n = rng.die(6)
        return steps(0) if n > 6 else n

    return model


@compiled
def typed_cache():
    @functools.lru_cache(maxsize=None, typed=True)
    def kind(x):
        return 1 if isinstance(x, int) else 2

    def model(rng):
        n = rng.die(6)
        return kind(n) * 10 + kind(float(n))

    return model


@handed_over
def cache_that_forgets():
    class Unit:
        hp = 0

    @functools.lru_cache(maxsize=1)
    def power(u):
        return u.hp

    def model(rng):
        a, b = Unit(), Unit()
        power(a)
        power(b)
        a.hp = rng.die(6)
        return power(a)

    return model


@compiled
def deep_copy_of_a_builtin_method():
    def model(rng):
        log = []
        state = copy.deepcopy({"say": log.append})
        state["say"](rng.die(6))
        return len(log)

    return model


@handed_over
def getattr_after_a_property():
    class A:
        @property
        def hp(self):
            raise AttributeError

        def __getattr__(self, name):
            return 5

    def model(rng):
        return getattr(A(), "hp", 0) + rng.die(6)

    return model


@handed_over
def class_of_a_generator():
    def model(rng):
        g = (x for x in range(rng.die(3)))
        return isinstance(g, types.GeneratorType)

    return model


@handed_over
def class_of_a_partial():
    def model(rng):
        p = functools.partial(max, rng.die(6))
        return isinstance(p, functools.partial) + 2 * hasattr(p, "func")

    return model


@handed_over
def name_of_a_method():
    class A:
        def attack(self):
            return 1

    def model(rng):
        return len(getattr(A().attack, "__name__", ""))

    return model


@handed_over
def identity_of_a_caught_exception():
    class Dead(Exception):
        pass

    def model(rng):
        err = Dead()
        try:
            raise err
        except Dead as e:
            return e is err

    return model


@compiled
def own_class_getitem():
    class Monster:
        def __class_getitem__(cls, name):
            return Orc

        hp = 1

    class Orc(Monster):
        hp = 7

    def model(rng):
        return Monster["orc"].hp + rng.die(6)

    return model


@handed_over
def named_tuple_with_its_own_iter():
    class P(typing.NamedTuple):
        x: int
        y: int

        def __iter__(self):
            return iter((self.y, self.x))

    def model(rng):
        a, _ = P(rng.die(6), 0)
        return a

    return model


@handed_over
def iterator_that_goes_on_after_its_end():
    class Q:
        def __init__(self):
            self.items = []

        def __iter__(self):
            return self

        def __next__(self):
            if not self.items:
                raise StopIteration
            return self.items.pop()

    def model(rng):
        q = Q()
        e = enumerate(q)
        list(e)
        q.items.append(rng.die(6))
        return len(list(e))

    return model


@compiled
def reflected_operator_of_a_sibling():
    class B:
        pass

    class X(B):
        pass

    class Y(B):
        def __radd__(self, o):
            return 5

    def model(rng):
        xs = [X(), Y()]
        try:
            return xs[0] + xs[1]
        except TypeError:
            return 0

    return model


@handed_over
def enum_of_lists():
    class Die(enum.Enum):
        LOW = [1, 2]
        HIGH = [5, 6]

    def model(rng):
        return rng.choice(Die([1, 2]).value)

    return model


@handed_over
def enum_whose_str_may_raise():
    class S(enum.Enum):
        A = 1
        B = 2

        def __str__(self):
            return {1: "a"}[self.value]

    def model(rng):
        return len(str(S.A)) + rng.die(6)

    return model


@compiled
def pattern_with_too_many_parts():
    class P:
        pass

    def model(rng):
        x = rng.die(6)
        match x:
            case P(a):
                return 2
        return 3

    return model


@compiled
def zip_of_many_unions():
    def model(rng):
        def col():
            return [1, 2] if rng.chance(0.5) else (1, 2) if rng.chance(0.5) else range(2)

        return sum(
            a + b + c + d + e + f + g
            for a, b, c, d, e, f, g in zip(col(), col(), col(), col(), col(), col(), col())
        )

    return model


@handed_over
def count_that_is_no_number():
    def model(rng):
        c = collections.Counter(a=1)
        try:
            c += {"b": None}
        except TypeError:
            pass
        return len(c)

    return model


@compiled
def private_slots():
    class C:
        __slots__ = ("__n",)

        def __init__(self, n):
            self.__n = n

        def n(self):
            try:
                return self.__n
            except AttributeError:
                return 0

    X = C(5)

    def model(rng):
        return X.n() + rng.die(2)

    return model


@handed_over
def copy_of_a_list_subclass():
    class Deck(list):
        def append(self, x):
            super().append(x + 1)

        def extend(self, xs):
            super().extend(x + 1 for x in xs)

    def model(rng):
        return sum(copy.deepcopy(Deck([rng.die(6)]))) + sum(copy.copy(Deck([1])))

    return model


@handed_over
def deep_copy_of_a_constant_method():
    class Bag:
        def __init__(self):
            self.n = 0

        def add(self, k):
            return self

    BAG = Bag()
    STATE = {"f": BAG.add}

    def model(rng):
        return copy.deepcopy(STATE)["f"](1) is BAG

    return model


@handed_over
def type_of_a_numpy_string():
    S = np.array(["a", "b"])

    def model(rng):
        return type(rng.choice(list(S))) is str

    return model


@handed_over
def template_numbered_both_ways():
    def model(rng):
        try:
            x = int("a" if rng.chance(0.5) else "1")
            "{} {0}".format(1) if x else 0
            return 1
        except ValueError:
            return 2

    return model


@compiled
def methods_that_python_lacks():
    class A:
        pass

    def model(rng):
        return (
            (list[int] is list)
            + hasattr(1.5, "__and__") * 2
            + hasattr([], "__bool__") * 4
            + rng.die(1)
        )

    return model


@handed_over
def deep_copy_of_a_default_factory():
    class G:
        def __init__(self):
            self.base = 1
            self.d = collections.defaultdict(self.mk)

        def mk(self):
            return self.base

    def model(rng):
        g = copy.deepcopy(G())
        g.base = rng.die(6) + 1
        return g.d[0]

    return model


@handed_over
def divmod_of_an_object():
    class A:
        def __divmod__(self, o):
            return (1, 2)

        def __floordiv__(self, o):
            return 5

        def __mod__(self, o):
            return 6

    def model(rng):
        return divmod(A() if rng.chance(0.5) else 7, 2)[0]

    return model


@compiled
def iteration_by_index_in_siblings():
    class B:
        pass

    class X(B):
        def __getitem__(self, i):
            return [1, 2][i]

    class Y(B):
        def __getitem__(self, i):
            return [3][i]

    def model(rng):
        try:
            return sum(rng.choice([X(), Y()]))
        except TypeError:
            return -1

    return model


@compiled
def array_added_to_a_list_in_place():
    def model(rng):
        xs = [1, 2]
        xs += np.array([rng.die(6), 1])
        return len(xs)

    return model


@compiled
def own_order_inside_list_subclasses():
    class C:
        def __init__(self, s):
            self.s = s

        def __lt__(self, o):
            return (o.s - self.s) % 3 == 1

    class H(list):
        pass

    def model(rng):
        hs = [H([C(rng.below(3))]) for _ in range(6)]
        return sum(h[0].s * 3**i for i, h in enumerate(sorted(hs)))

    return model


@handed_over
def cached_closure():
    @functools.cache
    def counter(k):
        n = 0

        def bump():
            nonlocal n
            n = min(n + 1, 2)
            return n

        return bump

    def model(rng):
        return counter(rng.die(1))()

    return model


@compiled
def identity_of_a_cached_list():
    @functools.cache
    def row(n):
        return [n]

    def model(rng):
        return row(rng.die(1)) is row(1)

    return model


@handed_over
def own_format_with_a_varying_width():
    class P:
        def __init__(self):
            self.n = 0

        def __format__(self, spec):
            self.n = len(spec)
            return ""

    def model(rng):
        p = P()
        f"{p:{rng.die(6) + 10}}"
        return p.n

    return model


@handed_over
def chr_of_a_huge_number():
    def model(rng):
        try:
            chr(rng.die(6) * 2**40)
        except ValueError:
            return 1
        except OverflowError:
            return 2

    return model


@handed_over
def protocol_met_by_an_attribute():
    @typing.runtime_checkable
    class Hits(typing.Protocol):
        def hit(self): ...

    def model(rng):
        return isinstance(types.SimpleNamespace(hit=max), Hits) + rng.die(1)

    return model


@compiled
def repr_that_raises_inside_a_deque():
    class P:
        def __repr__(self):
            return self.name

    def model(rng):
        try:
            log = f"{collections.deque([P()])}"
        except AttributeError:
            return 0
        return 1

    return model


@pytest.mark.parametrize("make", COMPILED, ids=lambda make: make.__name__)
def test_compiled_code_agrees(make):
    assert_compiles(make(), trials=100)


@pytest.mark.parametrize("make", HANDED_OVER, ids=lambda make: make.__name__)
def test_what_would_differ_is_handed_over(make):
    assert compare_twins(make(), trials=100)


def test_a_parameter_that_is_a_row_of_a_large_table():
    table = [[1, 2] for _ in range(10)]
    assert_compiles(lambda rng, row: table[-1] is row, row=table[-1])
    assert_compiles(lambda rng, row: table[-1] is row, row=[1, 2])


class Four:
    def __index__(self):
        return 4


@pytest.mark.parametrize(
    "prize",
    [
        lambda rng: rng.die(6) * 10**20 / 1e18,
        lambda rng: float(Four()),
        lambda rng: functools.partial(max, 50 + rng.die(6)).args[0],
        lambda rng: False if isinstance(2 ** -rng.die(2), int) else 50.0,
    ],
)
def test_a_prize_that_only_python_plays_is_not_taken_for_yes_or_no(prize):
    assert not player_for(
        lambda rng: prize(rng) if rng.chance(1e-9) else False
    ).program.is_yes_or_no


def player_for(function):
    model = Model.of(function, {})
    interpreter = Interpreter(model, seed=7, max_draws=10**5)
    interpreter.outputs = Outputs()
    return Player(interpreter, Inventory(model))


def halves(n):
    return 1 if n < 2 else halves(n - 1) % 7 + halves(n - 2)


@pytest.mark.parametrize(
    "model",
    [
        lambda rng: len(
            [0 for _ in zip(range(10**18), itertools.count(), strict=False) if rng is None]
        ),
        lambda rng: sum(n % 3 == 5 for n in (range(10**18) if rng.die(1) else [1])),
        lambda rng: halves(200),
    ],
)
def test_endless_work_can_be_stopped(model):
    player = player_for(model)
    player.stop()
    ((_, exit),) = player.play(0, np.zeros((1, 1)))
    assert exit.cause is Cause.STOPPED


def test_a_program_is_not_reused_after_a_change_to_what_a_setter_reads():
    CAP = 3

    class U:
        @property
        def hp(self):
            return self._hp

        @hp.setter
        def hp(self, v):
            self._hp = min(v, CAP)

    def model(rng):
        u = U()
        u.hp = rng.die(6)
        return u.hp

    assert_compiles(model, 20)
    CAP = 5
    assert_compiles(model, 20)


def test_a_program_is_not_reused_after_a_change_to_what_a_cached_property_reads():
    BONUS = 3

    class U:
        def __init__(self, n):
            self.n = n

        @functools.cached_property
        def hp(self):
            return self.n + BONUS

    def model(rng):
        return U(rng.die(6)).hp

    assert_compiles(model, 20)
    BONUS = 5
    assert_compiles(model, 20)


def test_a_program_is_not_reused_after_a_change_to_the_owner_of_a_builtin_method():
    def model(rng, f):
        return f(rng.die(3))

    a = [1, 1, 2]
    b = [3, 3, 3]
    assert_compiles(model, 20, f=a.count)
    assert_compiles(model, 20, f=b.count)


def test_a_program_is_not_reused_after_a_change_to_the_maxlen_of_a_deque():
    def model(rng):
        q = RECENT.copy()
        for _ in range(5):
            q.append(rng.die(6))
        return sum(q)

    RECENT = collections.deque(maxlen=2)
    assert_compiles(model, 20)
    RECENT = collections.deque(maxlen=4)
    assert_compiles(model, 20)


def test_a_program_is_not_reused_after_a_change_to_which_rows_are_one_list():
    def model(rng):
        grid = copy.deepcopy(GRID)
        grid[0][0] = rng.die(6)
        return sum(row[0] for row in grid)

    GRID = [[0] * 3 for _ in range(10)]
    assert_compiles(model, 20)
    GRID = [[0] * 3] * 10
    assert_compiles(model, 20)


def test_a_program_is_not_reused_after_a_change_to_what_a_static_special_method_reads():
    class U:
        def __init__(self, n):
            self.n = n

        @staticmethod
        def __call__(x):
            return x + K

    K = 1

    def model(rng):
        return U(1)(rng.die(6))

    assert_compiles(model, 20)
    K = 2
    assert_compiles(model, 20)


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("maxsize", [None, 50])
@pytest.mark.parametrize(
    "call", [lambda f, n: f(n), lambda f, n: f(n, 2), lambda f, n: f(n, times=2)]
)
def test_a_cache_that_was_filled_before_its_data_changed_keeps_its_answers(call, maxsize, typed):
    BONUS = 3

    @functools.lru_cache(maxsize, typed)
    def pay(n, times=1):
        return (n * times + BONUS, "coins")

    def model(rng):
        return call(pay, rng.die(6))[0]

    assert_compiles(model, 100)
    BONUS = 5
    assert "cache holds answers" in compare_twins(model, 100)[0].reason
    pay.cache_clear()
    assert_compiles(model, 100)
