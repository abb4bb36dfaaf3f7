"""NumPy's arrays in compiled trials, against NumPy itself."""

import math
from typing import TypedDict

import numpy as np
import pytest
from random_programs.pieces import digest
from twins import assert_compiles, compare_catching, compare_twins

RATES = np.array([0.1, 0.5, 0.9, 0.25])
TABLE = np.arange(12).reshape(4, 3)


def rolled(rng, count=4):
    return np.array([rng.die(6) - 3 for _ in range(count)])


def test_unary_operators_and_functions_of_each_element():
    @assert_compiles
    def model(rng):
        a, b = rolled(rng), rolled(rng)
        whole = [-a, ~a, abs(a), np.abs(b), np.maximum(a, b), np.minimum(a, 1)]
        masks = [~(a > 0), np.logical_and(a, b), np.logical_or(a > 1, b), np.logical_not(a)]
        return (
            digest([each.tolist() for each in whole]),
            digest([each.tolist() for each in masks]),
            np.maximum(a, RATES).sum() + np.maximum(rng.die(3), 2.5),
        )


def test_where_chooses_elements_or_finds_positions():
    @assert_compiles
    def model(rng):
        a = rolled(rng)
        (found,) = np.where(a > 0)
        mixed = np.where(a < 0, RATES, a)
        return digest(found.tolist()), digest(np.where(a, 0, a + 1).tolist()), mixed.sum()


def test_masks_and_positions_pick_copies_and_assign():
    @assert_compiles
    def model(rng):
        a, b = rolled(rng), rolled(rng)
        kept = a[a > 0]
        kept += 1
        a[b < 0] = 7
        a[[0, 0, -1]] += b[:3]
        b[b] = a
        rows = TABLE[b > 0] + a[:3]
        return digest([kept.tolist(), a.tolist(), b.tolist()]), rows.sum(), RATES[[1, 3]].sum()


def test_a_position_out_of_range_changes_nothing():
    @assert_compiles
    def model(rng):
        a = rolled(rng)
        try:
            a[[0, rng.die(6)]] = 9
        except IndexError:
            a[1] = 20
        return digest(a.tolist())


def test_arrays_are_joined_converted_and_summed_as_they_run():
    @assert_compiles
    def model(rng):
        a = rolled(rng)
        pile = np.append(np.hstack((rng.die(6), a, [1, 2])), 5)
        floats = np.concatenate((a[a > 0], RATES))
        mixed = np.array([0 if rng.chance(0.5) else each + 1 for each in a])
        whole = [pile, mixed, (a > 0).cumsum(), (floats * 3).astype(int)]
        return digest([each.tolist() for each in whole]), np.cumsum(floats)[-1]


@pytest.mark.parametrize(
    "change",
    [
        lambda a: -a,
        lambda a: np.abs(a),
        lambda a: np.where(a < 0, 300, a),
        lambda a: np.maximum(a, -300),
        lambda a: a[:0].fill(300) or a,
        lambda a: a[np.array([True, False, True])],
        lambda a: (a.astype(int) * 2).astype(np.int8),
    ],
)
def test_what_does_not_fit_is_left_to_the_interpreter(change):
    def model(rng):
        return int(change(np.full(2, -128, np.int8))[0]) if rng.chance(0.1) else 0

    assert 10 < len(compare_twins(model)) < 60  # 30 are due, and false alarms are under 1e-4


def board(rng):
    return np.array([[rng.below(3) for _ in range(4)] for _ in range(3)])


def listed(*arrays):
    return digest([each.flatten().tolist() for each in arrays])


def test_tables_are_reduced_along_an_axis_and_searched():
    @assert_compiles
    def model(rng):
        grid = board(rng)
        lines = grid.sum(axis=0), np.max(grid, 1), np.all(grid > 0, axis=-1), grid.argmin(axis=0)
        rows, columns = np.where(grid == 1)
        found = listed(rows, columns, np.argwhere(grid == 2), grid[grid > 0])
        grid[grid == 1] = 7
        return listed(*lines), found, listed(grid), (grid / 7).mean(axis=1).sum()


def test_rearranged_arrays_are_views_just_where_numpys_are():
    @assert_compiles
    def model(rng):
        grid = board(rng)
        views = grid.reshape(2, -1), grid.ravel(), np.diag(grid), np.fliplr(grid), np.flipud(grid)
        copy = grid.flatten()
        grid[rng.below(3), rng.below(4)] = 9
        views[0][1, rng.below(6)] = 8
        return listed(*views), listed(copy, grid), np.trace(grid)


def test_a_table_that_numpy_may_hold_by_columns_is_not_reshaped():
    def model(rng):
        turned = board(rng).T + 1
        if rng.chance(0.5):
            turned.reshape(-1)[0] = 9  # NumPy writes to a copy
        return turned[0, 0]

    assert compare_twins(model)


def test_rows_are_counted_cut_and_turned():
    @assert_compiles
    def model(rng):
        a = rolled(rng)
        faces, counts = np.unique(a, return_counts=True)
        counted = listed(faces, counts, np.unique(board(rng)), np.bincount(a + 2, minlength=4))
        cut = np.delete(a, rng.below(4)), np.delete(a, [0, -1]), np.diff(a), np.flip(a), a**3
        turned = np.roll(a, rng.die(9) - 5), np.repeat(a, 2), np.tile(a, rng.below(3))
        others = np.isin(a, [1, 2]), np.zeros_like(a), np.ones_like(a > 0), np.clip(a, -1, 2)
        numbers = np.dot(a, a + 1), np.prod(a), np.searchsorted(RATES.cumsum(), rng.uniform())
        is_same = np.array_equal(a[:1], rolled(rng, rng.die(2)))
        return counted, listed(*cut), listed(*turned), listed(*others), *numbers, is_same


def test_rounding_goes_to_even_and_keeps_the_sign_of_zero():
    @assert_compiles
    def model(rng):
        x = (rng.die(13) - 7) / 4
        rounded = np.round(x), np.floor(x), np.ceil(x), np.sign(x)
        return *rounded, math.copysign(1, rounded[2])


def filled_with_none(n):
    array = np.zeros(n)
    array[:] = None
    return len(array)


@pytest.mark.parametrize(
    "play",
    [
        lambda n: np.zeros([n, 3]).size,
        lambda n: np.sum(n),
        lambda n: TABLE.reshape([3, 4]).size,
        lambda n: TABLE.sum(axis=(0, 1)),
        lambda n: np.repeat([1, 2], [n, 1]).size,
        lambda n: np.arange(0, 5, n - 1).size,
        lambda n: np.bincount(np.zeros(0, int), minlength=n).size,
        filled_with_none,
        lambda n: TABLE.copy("C").size,
        lambda n: np.zeros(n > 1).size,
        lambda n: np.arange(1).reshape().size,
        lambda n: np.reshape(TABLE, 2, 6).size,
        lambda n: TABLE.sum(axis=True)[0],
        lambda n: np.searchsorted(TABLE, n),
        lambda n: np.bincount([1], minlength=1.5).size,
        lambda n: np.zeros((2, 2)).fill([1, n]) is None,
    ],
)
def test_a_model_catches_only_what_numpy_raises(play):
    compare_catching(play)


def spread_over_nothing(n):
    array = np.zeros((0, 2))
    array[:] = np.zeros((0, n))
    return array.size


@pytest.mark.parametrize(
    "play",
    [
        lambda n: len(np.zeros(0) + np.zeros(n)),
        lambda n: (np.zeros((0, 1)) + np.zeros(n)).shape[1],
        lambda n: np.array([np.zeros((0, 2)), np.zeros((0, n))]).size,
        spread_over_nothing,
    ],
)
def test_the_shapes_of_empty_arrays_must_agree_too(play):
    compare_catching(play)


SWAPPED = np.random.default_rng(1).random(20_000).astype(">f8")


@pytest.mark.parametrize(
    "play",
    [
        lambda n: math.copysign(1, np.full(4 * n, -0.0).sum()),
        lambda n: math.copysign(1, np.sort(np.array([0.0, -0.0] * 5 * n))[2]),
        lambda n: math.copysign(1, np.array([0.0] + [-0.0] * 8 * n).max()),
        lambda n: math.copysign(1, np.array([-0.0] + [0.0] * 8 * n).min()),
        lambda n: SWAPPED[n:].sum(),
    ],
)
def test_floats_are_summed_and_ordered_as_numpy_does_it(play):
    compare_catching(play)


def written_through(array, flat):
    flat[0] = 99
    return array.sum()


@pytest.mark.parametrize(
    "play",
    [
        lambda n: written_through(it := np.argwhere(n < TABLE), it.ravel()),
        lambda n: written_through(it := np.nonzero(n < TABLE)[0], it.ravel()),
        lambda n: written_through(it := next(map(np.transpose, [TABLE])) + n, it.ravel()),
        lambda n: written_through(it := TABLE.T + n, next(map(np.ravel, [it]))),
    ],
)
def test_a_row_that_numpy_copies_is_not_a_view(play):
    compare_catching(play)


SUITS = np.array(["clubs", "hearts"])


@pytest.mark.parametrize(
    "play",
    [
        lambda n: SUITS.size,
        lambda n: isinstance(SUITS, np.ndarray),
        lambda n: bool(SUITS),
        lambda n: len(SUITS[True]),
        lambda n: len(SUITS[[0]]),
        lambda n: len(SUITS + "!"),
    ],
)
def test_an_array_of_strings_is_still_an_array(play):
    compare_catching(play)


CHANCE = np.array(0.3)


class Score(TypedDict):
    points: int


@pytest.mark.parametrize(
    "use",
    [
        lambda dice, floats: (np.std(dice), floats.var(ddof=1), np.average(floats)),
        lambda dice, floats: (np.median(dice), np.median(floats[:4]), np.argsort(floats)[0]),
        lambda dice, floats: (dice.cumprod()[-1], np.cumprod(floats)[-1], np.isin(dice, 3).sum()),
        lambda dice, floats: (np.setdiff1d([1, 2, 9], dice)[0], np.intersect1d(dice, [1, 2]).size),
        lambda dice, floats: (np.insert(dice, -1, 2.5)[-2], np.flatnonzero(dice > 0)[-1]),
        lambda dice, floats: (np.isclose(floats[0], 0.5, 0.5), np.repeat(floats, dice).sum()),
        lambda dice, floats: np.sort(np.vstack([dice, dice[::-1]]), axis=0)[0].sum(),
        lambda dice, floats: np.cumsum(np.sort(np.vstack([floats, floats])), axis=1)[1, 2],
        lambda dice, floats: np.cumsum(np.vstack([dice, dice]))[7],
        lambda dice, floats: len(np.delete(dice, np.where(dice == dice[0]))),
        lambda dice, floats: (np.append(np.array([]), dice)[0], np.arange(dice[0].item() - 3).size),
        lambda dice, floats: np.array([1, floats[0].item(), dice[0].item()]).sum(),
        lambda dice, floats: np.mod(np.subtract(np.multiply(dice, 2), np.add(1, dice)), 4).sum(),
        lambda dice, floats: (
            np.divide(floats, dice)[0],
            np.divide(1, 2),
            np.add(dice > 2, True)[0],
        ),
        lambda dice, floats: (floats < CHANCE).sum(),
        lambda dice, floats: Score(points=dice[0])["points"],
    ],
)
def test_what_scripts_do_with_their_draws(use):
    assert_compiles(lambda rng: use(rng.integers(1, 7, 9), rng.random(9)))


def test_the_rows_of_a_table_are_shuffled():
    assert_compiles(lambda rng: rng.permutation(np.arange(8).reshape(4, 2))[1, 1])
