import pytest

from oddsmith.stats.spsa import Parameter, Schedule, SeededChoices, nudged, stepped

X = Parameter("x", True, 0, -30, 100, c_end=10, r_end=0.002)


@pytest.mark.parametrize(
    ("step", "nudge", "move"),
    [(1, 25.351286, 0.0333954), (5000, 10.725166, 0.0268595), (10_000, 10, 0.02)],
)
def test_the_schedule(step, nudge, move):
    schedule = Schedule(10_000)
    assert (schedule.nudge(X, step), schedule.move(X, step)) == pytest.approx(
        (nudge, move), rel=2e-6
    )


def test_clipping_the_nudge_does_not_change_the_step():
    assert nudged([X], Schedule(100), 100, [95], [-1]) == ([85], [100])
    assert stepped([X], Schedule(100), 100, [95], [-1], lead=3) == pytest.approx([94.94])


def test_rounding_and_signs_are_fair(odds):
    chooser = SeededChoices(odds.seed, "id")
    values = [chooser.values([X], [-2.3], update, 0)["x"] for update in range(5000)]
    odds.distribution(values, {-3: 0.3, -2: 0.7})
    odds.distribution([chooser.signs([X], update)[0] for update in range(5000)], {-1: 1, 1: 1})


def test_rule_1_keeps_its_choices():
    """Stored tunes depend on these."""
    assert [SeededChoices(1, "tune").below(1000, "opening", n, 0, "book") for n in range(3)] == [
        337,
        632,
        492,
    ]
