import json
from contextlib import nullcontext


def test_text_has_the_fraction_and_a_chart(oddsmith):
    status, out, _ = oddsmith("exact", "examples/many_dice.py", "-p", "dice=2")
    assert status == 0
    assert "mean       7\n" in out
    assert out.splitlines()[-2].split()[:6] == ["11", "5.556", "%", "18", "8.333", "%"]
    assert "244/495 = 0.492929292929" in oddsmith("exact", "examples/craps.py").out


def test_json_has_numbers_and_fractions(oddsmith):
    record = json.loads(oddsmith("exact", "examples/craps.py", "--json").out)
    assert (record["mean"], record["unexplored"]) == (244 / 495, 0)
    assert record["fractions"]["probabilities"] == {"0": "251/495", "1": "244/495"}


def test_json_has_no_mean_that_does_not_settle(oddsmith):
    record = json.loads(oddsmith("exact", "examples/st_petersburg.py", "--json").out)
    assert (record["mean"], record["fractions"], record["is_exact"]) == (None, None, False)
    assert record["unexplored"] > 0


def test_a_refusal_gives_the_command_to_simulate(oddsmith):
    status, out, err = oddsmith("exact", "examples/poker.py", "--max-states", "1k")
    assert (status, out) == (2, "")
    assert "oddsmith run examples/poker.py:full_house" in err


def test_progress_through_states_claims_no_total(oddsmith, monkeypatch):
    shown = []
    bar = nullcontext(lambda *report: shown.append(report))
    monkeypatch.setattr("oddsmith.cli.exact.progress_bar", lambda: bar)
    oddsmith("exact", "examples/many_dice.py", "-p", "dice=20", "--no-compile")
    assert shown[-1][0] > 0
    assert {report[1:] for report in shown} == {(None, "states")}
