"""The standard library's containers and helpers, and NumPy's narrow types."""

import heapq
import io
import itertools
import logging
import os
import pprint
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from functools import cmp_to_key, lru_cache, partial, reduce
from operator import attrgetter, itemgetter, methodcaller

import numpy as np
import pytest
from random_programs.pieces import BYTES, FLAGS, SHORTS, Card, Node, digest
from twins import assert_compiles, compare_catching, compare_twins

import oddsmith as od

MEMBERS = {
    "small ints": lambda rng: rng.below(40),
    "ints that collide": lambda rng: 32 * rng.below(60) - 640,
    "floats": lambda rng: rng.below(50) / 8 - 2,
    "tuples": lambda rng: (rng.below(7), rng.below(7) - 3),
    "strings": lambda rng: rng.choice("abé♠🎲") * rng.die(10),
}
PAYS = np.array([5, 20, 100, 500], np.int16)
LEVELS = np.array([1, 2, 3], np.uint8)


def roll(rng, count):
    return [rng.die(6) for _ in range(count)]


def test_counters():
    @assert_compiles
    def model(rng):
        dice = Counter(roll(rng, 5))
        dice.update(roll(rng, 2))
        dice.subtract({1: 2, 7: 1})
        dice[rng.die(8)] += 1
        del dice[rng.die(8)]
        letters = Counter(rng.choice(["banana", "cab"]), z=2)
        ranked = dice.most_common(), dice.most_common(2), list(dice.elements()), letters
        return digest(dice), digest(ranked), dice.total(), dice[9], 9 in dice


def test_arithmetic_on_counters():
    @assert_compiles
    def model(rng):
        hand, cost = Counter(roll(rng, 6)), Counter(roll(rng, 2))
        hand[1] -= 1
        results = [hand + cost, hand - cost, hand & cost, hand | cost, +hand, -hand]
        tests = cost <= hand, cost < hand, hand >= cost, hand == +hand, not cost - hand
        hand -= cost
        cost += hand
        hand |= Counter([3])
        cost &= hand
        return digest(results), digest(tests), digest([hand, cost])


def test_deques():
    @assert_compiles
    def model(rng):
        queue, recent = deque(roll(rng, 3)), deque(maxlen=rng.die(4))
        for die in roll(rng, 20):
            queue.append(die) if die % 2 else queue.appendleft(die)
            recent.append(queue.popleft() if die == 6 else queue[-1])
            queue.rotate(die - 3)
        queue.extend(recent)
        queue.extendleft(range(2))
        queue.insert(rng.below(5), 9)
        queue.remove(1)
        queue[1] += queue.pop()
        del queue[2]
        queue.reverse()
        recent.appendleft(0)
        seen = queue.count(2), queue.index(queue[4]), 5 in recent, recent.maxlen, recent == queue
        return digest(queue.copy()), digest(list(reversed(recent))), digest(seen)


def test_defaultdicts_and_ordered_dicts():
    @assert_compiles
    def model(rng):
        totals, groups, links = defaultdict(float), defaultdict(list), defaultdict(set)
        nested, fresh = defaultdict(lambda: defaultdict(int)), defaultdict(lambda: rng.die(9))
        recent = OrderedDict()
        for index, die in enumerate(roll(rng, 9)):
            totals[die] += fresh[die % 3]
            groups["odd" if die % 2 else "even"].append(index)
            links[die % 2].add(die)
            nested[die % 2][die] += 1
            recent[die] = index
            recent.move_to_end(die)
            if len(recent) > 3:
                recent.popitem(last=False)
        looked = totals.get(7), totals[8], 7 in totals
        return digest([totals, groups, links, nested, fresh, recent]), digest(looked)


def test_an_ordered_dict_moves_a_key_to_either_end():
    @assert_compiles
    def model(rng):
        turns = OrderedDict.fromkeys(range(5), 0)
        for _ in range(12):
            turns.move_to_end(rng.below(5), last=rng.chance(0.5))
        return digest(turns)


def test_dicts_keep_their_order_through_growth_and_removals():
    @assert_compiles
    def model(rng):
        table = {}
        for step in range(rng.below(200)):
            table.setdefault(rng.below(40), step)
            table.pop(rng.below(60), None)
        table |= {50: 1, 3: 2}
        last = table.popitem()
        common = table.keys() & {1, 2, 3, 4}
        return digest(table), digest(last), digest(list(reversed(table.values()))), digest(common)


@pytest.mark.parametrize("kind", MEMBERS)
def test_sets_have_pythons_order(kind):
    member = MEMBERS[kind]

    @assert_compiles
    def model(rng):
        left, right = set(), frozenset(member(rng) for _ in range(rng.below(30)))
        for _ in range(rng.below(80)):
            left.add(member(rng))
            left.discard(member(rng))
        results = [left | right, left & right, left - right, left ^ right, right - left]
        return digest(left), digest(results), digest([left.pop() for _ in range(len(left) // 2)])


def test_set_methods_and_comparisons():
    @assert_compiles
    def model(rng):
        left, right, dice = set(roll(rng, 5)), {8 * die for die in roll(rng, 2)}, roll(rng, 3)
        tests = left <= {1, 2, 3, 4, 5}, left > set(dice), left == set(dice), left.isdisjoint(dice)
        results = [left.union(dice, right), left.intersection(dice), left.difference(dice)]
        results += [left.symmetric_difference(dice), left.copy()]
        left |= right
        left -= {dice[0]}
        right ^= left
        right.update(dice)
        right.remove(dice[1])
        left &= right
        seen = {frozenset(dice): 1}.get(frozenset(dice[:2])), left.issubset(dice)
        return digest(tests), digest(results), digest([left, right]), digest(seen)


def test_set_algebra_on_generators_and_views():
    @assert_compiles
    def model(rng):
        table, odd = {rng.die(50): 1 for _ in range(12)}, {1, 2}
        odd.symmetric_difference_update(rng.below(20) for _ in range(6))
        keys = [table.keys() | odd, table.keys() - odd, odd - table.keys(), table.keys() ^ odd]
        return digest(odd), digest(keys), digest(table.items() & {(3, 1), (11, 1)})


def test_the_items_in_only_one_of_two_dicts_have_pythons_order():
    def model(rng):
        table = {rng.die(50): 1 for _ in range(12)}
        return digest(table.items() ^ {3: 1}.items()) if rng.chance(0.5) else 0

    assert len(compare_twins(model)) < 200


def test_a_deque_that_changes_in_a_loop_is_handed_over_with_a_reason():
    def model(rng):
        queue = deque([1, 2, 3])
        for item in queue:
            if rng.chance(0.2):
                queue.append(item)
        return len(queue)

    (reason,) = {each.reason for each in compare_twins(model).values()}
    assert "deque" in reason


def test_a_slice_of_a_list_that_stays_empty():
    assert_compiles(lambda rng: len(list(map(str, range(0)))[:9]) + rng.die(2))


def test_a_sort_that_fails_leaves_the_list_as_python_does():
    def model(rng):
        row = [*roll(rng, 3), rng.choice((0, "joker"))]
        with_joker = False
        try:
            row.sort()
        except TypeError:
            with_joker = True
        return with_joker, digest(row)

    assert len(compare_twins(model)) < 200


def test_heaps():
    @assert_compiles
    def model(rng):
        events = [(rng.die(5), rng.choice(["hit", "heal"])) for _ in range(6)]
        heapq.heapify(events)
        heapq.heappush(events, (rng.die(5), "flee"))
        taken = [heapq.heappop(events), heapq.heappushpop(events, (3, "wait"))]
        taken.append(heapq.heapreplace(events, (2, "cast")))
        dice = roll(rng, 6)
        best = heapq.nlargest(3, dice), heapq.nsmallest(2, dice, key=lambda die: die % 3)
        return digest(events), digest(taken), digest(best), digest([*heapq.merge(*best)])


def test_itertools_that_combine():
    @assert_compiles
    def model(rng):
        dice = roll(rng, 4)
        return (
            digest(list(itertools.combinations(dice, 3))),
            digest(list(itertools.combinations(dice, rng.below(6)))),
            digest(list(itertools.combinations_with_replacement(dice, 2))),
            digest(list(itertools.permutations(dice))),
            digest(list(itertools.product(dice, "ab"))),
            digest(list(itertools.product(dice[:2], repeat=3))),
        )


def test_itertools_that_stream():
    @assert_compiles
    def model(rng):
        dice = roll(rng, 6)
        seats, (ahead, behind) = itertools.cycle("NESW"), itertools.tee(dice)
        next(ahead)
        return (
            digest([(key, len(list(run))) for key, run in itertools.groupby(sorted(dice))]),
            digest(list(itertools.accumulate(itertools.chain(dice, itertools.repeat(1, 2))))),
            digest(list(itertools.chain.from_iterable(itertools.pairwise(dice)))),
            digest(list(itertools.islice(seats, dice[0], 9, 2)) + [next(seats)]),  # noqa: RUF005
            digest(list(itertools.takewhile(lambda n: n < 9, itertools.count(dice[1], 2)))),
            digest(list(itertools.dropwhile(lambda die: die < 4, dice))),
            digest(list(itertools.compress("abcdef", (die > 3 for die in dice)))),
            digest(list(itertools.filterfalse(lambda die: die % 2, dice))),
            digest(list(itertools.zip_longest(ahead, behind))),
            sum(itertools.starmap(pow, enumerate(dice))),
        )


def test_an_iterator_that_has_ended_pulls_from_its_first_input_again():
    def model(rng):
        source = iter(range(9))
        sums = map(max, source, roll(rng, 2))
        return sum(sums), sum(sums) if rng.chance(0.5) else 0, next(source)

    assert len(compare_twins(model)) < 200


def test_functools():
    @assert_compiles
    def model(rng):
        dice = list(map(partial(max, 2), roll(rng, 5)))
        dice.sort(key=cmp_to_key(lambda left, right: left % 3 - right % 3))
        return digest(dice), reduce(lambda total, die: 7 * total + die, dice)


BY_SUIT = attrgetter("suit", "rank")


def test_getters():
    @assert_compiles
    def model(rng):
        cards = [Card(rng.die(4), rng.choice("SH"), index) for index in range(5)]
        rows = [{"name": card.suit, "score": card.rank} for card in cards]
        nodes = [Node(0, Node(card.rank)) for card in cards]
        return (
            digest(sorted(cards, key=BY_SUIT)),
            digest(max(rows, key=itemgetter("score"))),
            digest(itemgetter(0, -1, rng.below(5))(cards)),
            digest(list(map(methodcaller("lower"), map(attrgetter("suit"), cards)))),
            digest(list(map(attrgetter("link.value"), nodes))),
        )


def test_narrow_types_and_bools_keep_numpys_rules():
    @assert_compiles
    def model(rng):
        counts, hits = np.zeros(4, np.int8), np.array([rng.chance(0.5) for _ in range(4)])
        counts[rng.below(4)] += rng.die(100)
        hits[0] = 5
        index = rng.below(4)
        arrays = [hits + FLAGS, hits & FLAGS, counts + BYTES, SHORTS // 3, hits * 2, counts > 50]
        scalars = [hits[index] + FLAGS[index], BYTES[index] // 2, BYTES.sum(), hits.sum()]
        return digest(arrays), digest(scalars), digest(counts[index] * 0.5)


def test_a_sort_key_sees_its_own_list_as_empty():
    def model(rng):
        dice = roll(rng, 5)
        dice.sort(key=lambda die: (dice.count(die), die), reverse=True)
        return dice[0]

    assert_compiles(model)
    highest = od.play(lambda rng: max(roll(rng, 5)), trials=2000, seed=1, compile=False)
    assert od.play(model, trials=2000, seed=1).tolist() == highest.tolist()


def test_an_array_that_wraps_in_a_rare_branch_ends_the_run():
    def model(rng):
        return int((PAYS * 100)[rng.below(4)]) if rng.chance(1 / 1000) else 0

    with pytest.raises(od.ModelError, match="fixed size"):
        od.simulate(model, trials=50_000, seed=1, workers=1)


def test_an_array_is_of_bools_unless_an_int_is_among_them():
    def model(rng):
        if not rng.chance(0.001):
            return 0
        hits = [rng.chance(0.5), rng.chance(0.5)]
        if rng.chance(0.1):
            hits.append(2)
        array = np.array(hits)
        array[0] = 5
        return int(array.sum())

    assert od.play(model, trials=50_000, seed=1, workers=1).sum() == 97


def test_a_dict_whose_keys_change_in_a_loop_raises_as_in_python():
    def model(rng, chance=0.001):
        if not rng.chance(chance):
            return 0
        table, total = {1: rng.die(6), 2: rng.die(6), 3: rng.die(6)}, 0
        for key in table:
            total += key
            if table[key] == 6 and key < 10:
                table[key + 10] = table.pop(key)
        return total

    assert 0 < len(compare_twins(model, chance=1.0)) < 200
    with pytest.raises(od.ModelError, match="RuntimeError"):
        od.play(model, trials=50_000, seed=1, workers=1)


def test_an_int_that_shares_a_variable_with_a_byte_does_not_wrap():
    def model(rng):
        level = 10 if rng.chance(0.01) else LEVELS[rng.below(3)]
        return level**3

    assert_compiles(model)
    run = od.simulate(model, trials=10_000, seed=1, workers=1)
    assert run.compiled
    assert run.mean == pytest.approx(22.0592)


@lru_cache(maxsize=0)
def never_kept(dice):
    return len(dice)


@pytest.mark.parametrize(
    "call",
    [
        lambda: never_kept([1, 2]),
        lambda: logging.getLogger("game").debug(),
        lambda: logging.getLogger("game").setLevel("LOUD"),
        lambda: logging.getLogger("game").setLevel(50.5),
    ],
)
def test_caches_and_logs_raise_just_where_pythons_do(call):
    def model(rng):
        try:
            call()
        except (TypeError, ValueError):
            return 0
        return 1

    compare_twins(model, trials=20)


SUITS = np.array(["a", "b"])


class Hand(list):
    pass


class Counted:
    def __init__(self):
        self.shown = 0

    def __repr__(self):
        self.shown += 1
        return "x" * 60


@lru_cache
def label(first, second):
    return f"{first}{second}"


@lru_cache
def nested_label(pair):
    return f"{pair[0]}"


def level_after_setting():
    log = logging.getLogger("twins.level")
    log.setLevel(45)
    level = log.level
    log.setLevel(50)
    return level


def print_when_closed():
    before, sys.stdout = sys.stdout, (sink := io.StringIO())
    try:
        sink.close()
        print("lost")
    finally:
        sys.stdout = before
    return 1


def times_shown():
    pprint.pprint([thing := Counted(), Counted()])
    return thing.shown


@pytest.mark.parametrize(
    "odd",
    [
        lambda: len(label(1, 2)) + 10 * len(label(1.0, 2)),
        lambda: len(nested_label((1, 2))) + 10 * len(nested_label((True, 2))),
        level_after_setting,
        lambda: isinstance(SUITS[0], np.str_),
        lambda: "a\0" in SUITS,
        lambda: hasattr(Hand([1]), "$base"),
        print_when_closed,
        times_shown,
        lambda: open(os.devnull, "w", 0).close() or 1,
    ],
)
def test_what_python_does_by_the_way_is_not_lost(odd):
    compare_catching(lambda roll: odd() if roll == 3 else 0)


def test_a_cache_filled_with_another_type_is_not_compiled_over():
    @lru_cache
    def text(first, second):
        return f"{first}"

    text(1.5, 2), text(1.0, 2)
    compare_twins(lambda rng: len(text(rng.die(2), 2)), trials=20)


def test_a_silenced_game_and_a_cache_of_ints_or_floats_still_compile():
    doubled = lru_cache(lambda bet: 2 * bet)

    def model(rng):
        before, sys.stdout = sys.stdout, (sink := io.StringIO())
        print("unseen")
        sys.stdout = before
        sink.close()
        print(end="")
        return doubled(1 if rng.chance(0.5) else 1.0)

    assert_compiles(model, trials=20)
