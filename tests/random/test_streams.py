import math

import numpy as np
import pytest
from scipy import special

import oddsmith as od
from oddsmith.random import variates
from oddsmith.random.streams import GOLDEN, Stream, stream_key


def test_the_generator_is_xoshiro256_plus_plus():
    stream = Stream((0, 0, 0, 0), 0)
    stream.state = (1, 2, 3, 4)
    assert [stream.word() for _ in range(4)] == [
        41943041,
        58720359,
        3588806011781223,
        3591011842654386,
    ]


def test_a_trials_state_is_splitmix64_of_key_and_trial():
    # SplitMix64's published first outputs from seed 0 are its finaliser at 1, 2 and 3 steps.
    first_outputs = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert [Stream((0, 0, 0, 0), trial).state[0] for trial in (1, 2, 3)] == first_outputs


def test_keys_differ_where_a_careless_encoding_would_collide():
    pairs = [(0, ""), (1, ""), (1, "\0"), (256, ""), (2**32, ""), (1, "a"), (0x6101, ""), (0, "\1")]
    assert len({stream_key(*pair) for pair in pairs}) == len(pairs)


def test_below_rejects_exactly_the_surplus_words():
    class Scripted(Stream):
        def __init__(self, *words):
            self.word = iter(words).__next__

    n = 3 * 2**62  # of every four words in a row, one is surplus
    drawn = [Scripted(word, 2**64 - 1).below(n) for word in range(8)]
    assert drawn == [n - 1, 0, 1, 2, n - 1, 3, 4, 5]


def test_rejection_is_the_same_compiled():
    def model(rng):
        return rng.below(3 * 2**61) % 997, rng.below(3 * 2**61 + rng.die(2)) % 997

    assert np.array_equal(
        od.play(model, trials=999, seed=1), od.play(model, trials=999, seed=1, compile=False)
    )


@pytest.mark.parametrize("n", [3, 6, 7, 20, 52, 1000, 2**20 - 1, 2**20 + 1])
@pytest.mark.parametrize("workers", [1, 2])
def test_a_small_range_rejects_the_same_words_compiled(monkeypatch, n, workers):
    """No seed is known that leads to one, so these keys make a trial's first word 0."""
    trial = 2**18 + 5
    zero = -trial * GOLDEN % 2**64
    key = zero, 12345, 67890, zero
    for module in ("model.drawing.seeded", "model.drawing.quick", "compiler.player"):
        monkeypatch.setattr(f"oddsmith.{module}.stream_key", lambda seed, name: key)

    def model(rng):
        return rng.below(n), rng.below(2**30)

    twin = Stream(key, trial)
    assert twin.word() == 0
    expected = [twin.word() * n >> 64, twin.word() >> 34]
    played = od.play(model, trials=2**19 + 9, seed=1, workers=workers)
    assert played[trial].tolist() == expected
    around = od.play(model, trials=9, first=trial - 4, seed=1, compile=False)
    assert np.array_equal(played[trial - 4 : trial + 5], around)
    run = od.simulate(model, trials=len(played), seed=1, workers=workers)
    assert run.compiled
    assert run[1].mean == pytest.approx(played[:, 1].mean(), rel=1e-13)


@pytest.mark.parametrize("bits", [0, 1, 1000, 2**20, 2**40, 2**49, 2**52, 2**53 - 2**49, 2**53 - 1])
def test_variates_invert_their_distribution_functions(bits):
    u = (bits | 1) / 2**53
    assert variates.normal(bits) == pytest.approx(special.ndtri(u), rel=1e-14)
    assert variates.exponential(bits) == pytest.approx(-math.log1p(-u), rel=1e-14)
    assert 0 <= variates.uniform(bits) < 1


def test_a_seed_keeps_its_outcomes():
    table = od.Discrete([1, 2, 7])

    def model(rng):
        deck = [0, 1, 2, 3]
        rng.shuffle(deck)
        return (
            *(rng.die(6), rng.below(1000), rng.chance(0.5), rng.draw(table), rng.choice((5, 6, 7))),
            *(deck[0], rng.uniform(), round(rng.normal(), 9), round(rng.exponential(), 9)),
            rng.stream("bonus").below(1000),
        )

    pinned = (1, 709, False, 2, 5, 3, 0.012625071793918474, 0.977668995, 1.239506675, 324)
    assert od.replay(model, seed=1, trial=987_654_321).value == pinned
