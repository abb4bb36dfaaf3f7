"""NumPy's integers give what Python's would, or end the run."""

import ctypes
import itertools
import math
import operator
import statistics
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from types import SimpleNamespace

import numba
import numpy as np
import pytest
import scipy.stats
from numpy import asarray

import oddsmith as od
from examples.craps import craps
from examples.loot_chest import open_chest
from oddsmith.model.model import Model
from oddsmith.model.numpy_use import NumpyUse
from oddsmith.model.trial_context import trial_conditions

KINDS = sorted({np.dtype(code).type for code in np.typecodes["AllInteger"]}, key=str)
PAYS = np.array([5, 20, 100, 500], np.int16)
LEVELS = np.array([1, 2, 3], np.uint8)
TABLE = od.Discrete([1, 2, 3])
ADVICE = r"int\(x\)"


def bonus(rng):
    return int((PAYS * 100)[rng.below(4)]) if rng.chance(1 / 100) else 0


def in_a_trial():
    return trial_conditions(Model.of(bonus, {}))


def edges(kind):
    low, high = np.iinfo(kind).min, np.iinfo(kind).max
    root = math.isqrt(high)
    near = {0, 1, 2, 3, root, root + 1, high // 2, high // 2 + 1, high - 1, high}
    return sorted({low} | near | {-each for each in near if low})


def assert_like_python(compute, expected, kind):
    if np.iinfo(kind).min <= expected <= np.iinfo(kind).max:
        assert np.ravel(compute())[-1].item() == expected
    else:
        with pytest.raises(FloatingPointError, match=ADVICE):
            compute()


def updated(update, array, *args):
    update(array, *args)
    return array


def forms(python, in_place, ufunc, x, y):
    """Ways to compute one thing from two scalars."""
    kind, one, other, both = type(x), np.array([x]), np.array([y]), np.array([x, y])
    return [
        lambda: python(x, y),
        lambda: python(int(x), y),
        lambda: python(x, int(y)),
        lambda: python(one, other),
        lambda: python(one, int(y)),
        lambda: python(x, other),
        lambda: in_place(one.copy(), other),
        lambda: ufunc(x, y),
        lambda: ufunc(one, other, out=np.empty(1, kind)),
        lambda: ufunc(both, y, out=both.copy(), where=[True, False])[0],
        lambda: ufunc.outer(one, other),
        lambda: ufunc.reduce(both, dtype=kind),
        lambda: ufunc.accumulate(both, 0, kind),
        lambda: ufunc.reduceat(both, [0], dtype=kind),
        lambda: updated(ufunc.at, one.copy(), [0], other),
    ]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("python", "in_place", "ufunc"),
    [
        (operator.add, operator.iadd, np.add),
        (operator.sub, operator.isub, np.subtract),
        (operator.mul, operator.imul, np.multiply),
        (operator.pow, operator.ipow, np.power),
        (operator.lshift, operator.ilshift, np.left_shift),
    ],
)
def test_operators_agree_with_python_or_raise(python, in_place, ufunc, kind):
    bits = np.iinfo(kind).bits
    counts = [0, 1, 2, 3, bits - 2, bits - 1, bits, 127]
    seconds = counts if ufunc in (np.power, np.left_shift) else edges(kind)
    with in_a_trial():
        for x, y in itertools.product(edges(kind), seconds):
            for form in forms(python, in_place, ufunc, kind(x), kind(y)):
                assert_like_python(form, python(x, y), kind)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("numpy", "python"),
    [
        (lambda a: -a[:1], lambda x, y: -x),
        (lambda a: abs(a[:1]), lambda x, y: abs(x)),
        (lambda a: np.square(a[0]), lambda x, y: x * x),
        (lambda a: np.lcm(abs(a[:1] // 2), abs(a[1] // 2)), lambda x, y: math.lcm(x // 2, y // 2)),
        (lambda a: a.sum(dtype=a.dtype), operator.add),
        (lambda a: a[None].sum(1, a.dtype), operator.add),
        (lambda a: np.sum(a, out=np.empty((), a.dtype)), operator.add),
        (lambda a: a.cumsum(dtype=a.dtype), operator.add),
        (lambda a: np.diag(a).trace(dtype=a.dtype), operator.add),
        (lambda a: a.prod(dtype=a.dtype), operator.mul),
        (lambda a: np.prod(a, dtype=a.dtype), operator.mul),
        (lambda a: np.cumprod(a, dtype=a.dtype), operator.mul),
        (lambda a: np.outer(a[0], a[1]), operator.mul),
        (lambda a: np.convolve(a[:1], a[1:]), operator.mul),
        (lambda a: np.diff(a), lambda x, y: y - x),
        *(
            (product, lambda x, y: x * x + y * y)
            for product in (
                lambda a: a @ a,
                lambda a: a.dot(a),
                lambda a: np.dot(a, a),
                lambda a: np.inner(a, a),
                lambda a: np.vecdot(a, a),
                lambda a: np.tensordot(a, a, 1),
                lambda a: np.einsum("i,i", a, a),
            )
        ),
    ],
)
def test_functions_agree_with_python_or_raise(numpy, python, kind):
    with in_a_trial():
        for pair in itertools.product(edges(kind), repeat=2):
            assert_like_python(lambda pair=pair: numpy(np.array(pair, kind)), python(*pair), kind)


@pytest.mark.parametrize(
    "cast",
    [
        lambda x, into: np.array([x]).astype(into.dtype),
        lambda x, into: x.astype(dtype=into.dtype),
        lambda x, into: into.dtype.type(x),
        lambda x, into: np.full(1, x, into.dtype),
        lambda x, into: np.maximum(x, x, out=into, casting="unsafe"),
        lambda x, into: updated(operator.setitem, into, 0, x),
        lambda x, into: updated(operator.setitem, into, slice(None), np.array([x])),
        lambda x, into: updated(operator.setitem, into, [True], [x]),
        lambda x, into: updated(operator.setitem, into.flat, 0, x).base,
        lambda x, into: updated(np.put, into, 0, np.array([x])),
        lambda x, into: updated(np.ndarray.fill, into, np.array(x)),
    ],
)
def test_casts_keep_the_value_or_raise(cast):
    with in_a_trial():
        for source, kind in itertools.product(KINDS, repeat=2):
            for x in {*edges(source)} | {*edges(kind)} & {*range(128)}:
                arguments = source(x), np.zeros(1, kind)
                assert_like_python(lambda arguments=arguments: cast(*arguments), x, kind)


@pytest.mark.parametrize(
    "wraps",
    [
        lambda: np.array([2**62, 2**62]).sum(),
        lambda: np.arange(1, 22).prod(),
        lambda: np.int64(2) ** 10**18,
        lambda: np.int64(1) << 10**18,
        lambda: np.int8(2) ** np.int16(15),
        lambda: operator.iadd(LEVELS.copy(), np.full(3, 255, np.uint64)),
        lambda: operator.ior(PAYS.copy(), np.full(4, 2**20)),
        lambda: np.multiply(PAYS, PAYS, out=np.empty(4)),
        lambda: np.array([300.0]).astype(np.uint8),
        lambda: np.clip(PAYS[:3] * 5, 0, 400, out=LEVELS.astype(np.int8)),
        lambda: np.round(np.int8([127]), -1),
        lambda: np.vectorize(lambda pay: (PAYS * pay)[0])([100]),
        lambda: Counter(pays=PAYS.copy()).update(pays=PAYS * 65),
        lambda: np.ones(10**5, np.int32) * 2**16 * 2**16,  # NumPy reuses a large temporary
    ],
)
def test_other_ways_to_wrap(wraps):
    with in_a_trial(), pytest.raises(FloatingPointError, match=ADVICE):
        wraps()


@pytest.mark.parametrize(
    "fine",
    [
        lambda: PAYS.repeat(1000).sum(),
        lambda: np.array([2**62] * 20 + [0]).prod(),
        lambda: np.array([2**62, 2**62, -(2**62)]).sum(),
        lambda: np.array([2**62, 2**62]).sum(where=[True, False], initial=1),
        lambda: np.array([255.9, -0.9]).astype(np.uint8),
        lambda: PAYS * 100.0,
        lambda: ~LEVELS,
        lambda: divmod(PAYS, 7),
        lambda: PAYS.astype(object) ** 50,
        lambda: updated(operator.setitem, LEVELS.copy(), LEVELS > 3, np.int64(300)),
        lambda: np.dot(square := np.arange(4).reshape(2, 2), square, square),
        lambda: np.histogram(np.int8([-128, 0, 127]), 4)[0],
        lambda: np.isin(np.int8([-128, 0, 127]), np.int8([-100, 20, 127])),
        lambda: np.unique(np.int8([-128, 127, 127]), return_counts=True),
        lambda: statistics.fmean(PAYS),
        lambda: scipy.stats.binom.rvs(10, 0.5, size=3, random_state=1),
        lambda: scipy.stats.qmc.Sobol(2, seed=1).random(4),
        lambda: TABLE.sample(100, seed=2**64 - 1),
        lambda: od.Discrete(PAYS * 60).counts(100, seed=1),
    ],
)
def test_what_does_not_wrap_is_unchanged(fine):
    expected = fine()
    with in_a_trial():
        assert repr(fine()) == repr(expected)


@pytest.mark.parametrize("name", ["PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64"])
@pytest.mark.parametrize("seed", [1, 2**64 - 1, [2**100, 2**32 - 1]])
def test_numpys_generators_are_unchanged(name, seed):
    def draws():
        generator = np.random.Generator(getattr(np.random, name)(seed)).spawn(1)[0]
        return [
            *generator.integers([0, 1], 2**64, dtype=np.uint64),
            *generator.integers(-128, [0, 128], dtype=np.int8),
            *generator.choice(100, 5, replace=False),
            *generator.permutation(PAYS),
            *generator.multivariate_hypergeometric(PAYS, 10),
            *np.random.RandomState([2**32 - 1]).randint(0, [2, 2**32], dtype=np.uint32),
            generator.bytes(5),
        ]

    expected = draws()
    with in_a_trial():
        assert draws() == expected


def test_a_model_may_ask_to_wrap():
    with in_a_trial(), np.errstate(over="ignore"):
        assert (PAYS * 100)[3] == PAYS[3] * 100 == 50_000 - 2**16


def test_numpys_own_errors_are_kept():
    with in_a_trial():
        with pytest.raises(ValueError, match="negative integer powers"):
            PAYS**-1
        with pytest.raises(ValueError, match="broadcast"):
            PAYS + LEVELS
        with pytest.raises(TypeError, match="Cannot cast"):
            operator.iadd(PAYS.copy(), 0.5)


def test_numpy_is_as_ever_in_other_threads_and_afterwards():
    def wrap():
        seen.append([(PAYS * 100)[3], PAYS[3] ** 2, np.int8(PAYS[3]), PAYS.dot(PAYS)])

    def types():
        kinds = np.ndarray, np.ufunc, type(np.dot), np.int16
        return [(dict(vars(kind)), kind.__flags__ & 0xFFFF) for kind in kinds]

    seen, before = [], types()
    wrap()
    with in_a_trial():
        (thread := threading.Thread(target=wrap)).start()
        thread.join()
    with pytest.raises(KeyboardInterrupt), in_a_trial():
        raise KeyboardInterrupt
    wrap()
    assert seen == [seen[0]] * 3
    assert types() == before


def test_c_code_keeps_numpys_own_way_to_set_an_item():
    array, set_item = ctypes.py_object(np.zeros(3)), ctypes.pythonapi.PySequence_SetItem
    with in_a_trial():
        pass
    with pytest.raises(IndexError):
        set_item(array, ctypes.c_ssize_t(-4), ctypes.py_object(1))


def test_a_trial_that_ends_in_another_thread_leaves_the_checks_on():
    with in_a_trial():
        options = {"seed": 1, "trial": 0}
        (thread := threading.Thread(target=od.replay, args=[cubed], kwargs=options)).start()
        thread.join()
        with pytest.raises(FloatingPointError):
            PAYS * 100


def cubed(rng):
    level = 10 if rng.chance(0.01) else LEVELS[rng.below(3)]
    return level**3


def rarely(compute):
    """Too rarely for the plain trials that `exact` opens with."""
    return lambda rng: compute(rng) if rng.chance(1e-6) else 0


def test_a_run_that_would_wrap_says_where():
    with pytest.raises(od.ModelError, match=r"(?s)50000 does not fit in int16.*\(PAYS \* 100\)"):
        od.simulate(bonus, trials=10_000, seed=1, workers=1, compile=False)


@pytest.mark.parametrize(
    "model",
    [
        bonus,
        rarely(lambda rng: PAYS[rng.below(4)] ** 2),
        rarely(lambda rng: (PAYS + 32_000 + 100 * rng.die(3))[0]),
        rarely(lambda rng: np.multiply(PAYS, 60 + rng.die(6))[0]),
        rarely(lambda rng: PAYS.dot(LEVELS[[0, 0, 0, rng.below(3)]] * 30)),
    ],
)
def test_exact_does_not_wrap(model):
    with pytest.raises(od.ModelError, match=ADVICE):
        od.exact(model, workers=1)


def test_pythons_ints_may_stand_beside_numpys():
    assert od.exact(cubed).mean * 100 == 1000 + 99 * 12
    run = od.simulate(cubed, trials=2000, seed=1, workers=1, compile=False)
    assert set(run.histogram) == {1, 8, 27, 1000}


def test_a_worker_process_does_not_wrap():
    def model(rng):
        return (pays * 100)[3] if rng.chance(1 / 2000) else 0

    pays = PAYS
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
        pytest.raises(od.ModelError, match=ADVICE) as caught,
    ):
        od.simulate(model, trials=50_000, seed=1, compile=False, executor=pool)
    assert caught.value.trial > 256  # past those that this process plays


@pytest.mark.parametrize(
    "thing",
    [
        PAYS,
        PAYS.take,
        {"deep": [SimpleNamespace(pay=PAYS[0])]},
        od.Discrete(dict.fromkeys(PAYS, 1)),
        lambda: np.zeros(3),
        lambda: scipy.stats.binom,
        lambda: TABLE.counts(5, seed=1),
    ],
)
def test_numpy_is_noticed_wherever_it_is(thing):
    assert NumpyUse(Model.of(lambda rng, thing: 0, {"thing": thing})).may_use_numpy


def test_other_models_are_left_alone():
    for model in craps, open_chest, lambda rng: math.sqrt(Counter([rng.die(6)]).total()):
        assert not NumpyUse(Model.of(model, {})).may_use_numpy
    program = (
        "import sys, oddsmith\n"
        "oddsmith.replay(lambda rng: rng.die(6), seed=1, trial=0)\n"
        "assert 'oddsmith.model.overflow_patches' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


NARROWINGS = [
    lambda rng: int(np.array(PAYS[: rng.die(4)], np.int8)[-1]),
    lambda rng: int(np.array([PAYS[: rng.die(4)]], dtype="int8")[0, -1]),
    lambda rng: int(np.ascontiguousarray(PAYS[: rng.die(4)], np.uint8)[-1]),
    lambda rng: int(asarray(PAYS[: rng.die(4)], dtype=np.int8)[-1]),
]


@pytest.mark.parametrize("model", NARROWINGS)
@pytest.mark.parametrize(
    "verb", [od.exact, od.simulate, lambda model: od.simulate(model, compile=False)]
)
def test_a_constructor_may_not_narrow_an_array_past_its_values(model, verb):
    originals = np.array, asarray
    with pytest.raises(od.ModelError, match=r"500 does not fit in u?int8"):
        verb(model)
    assert np.array is originals[0]
    assert asarray is originals[1]


def test_a_constructor_may_narrow_an_array_whose_values_fit():
    def model(rng):
        return int(np.array(PAYS[:3], np.int8)[rng.below(3)] + np.array(LEVELS, np.int8)[0])

    assert set(od.exact(model).probabilities) == {6, 21, 101}
    assert set(od.simulate(model, trials=1000, seed=1).histogram) == {6, 21, 101}


def test_numba_can_compile_a_constructor_during_a_trial():
    total = numba.njit(lambda n: np.array([n, 1]).sum() + asarray([n]).sum())
    with trial_conditions(Model.of(NARROWINGS[-1], {})):
        assert total(3) == 7
