import json
from xml.etree import ElementTree

import pytest

DIE = "def die(rng, sides=6):\n    return rng.die(sides) - 1\n"
START = '[[check]]\nmodel = "die.py"\n'


@pytest.fixture
def check(oddsmith, tmp_path):
    (tmp_path / "die.py").write_text(DIE)

    def run(text, *options):
        (tmp_path / "checks.toml").write_text(text)
        return oddsmith("check", tmp_path / "checks.toml", *options)

    return run


def test_the_example_passes_its_self_test(oddsmith):
    status, out, _ = oddsmith("check", "examples/checks.toml", "--self-test")
    assert (status, "PASS: 10 pass" in out) == (0, True)


def test_a_failure_in_text_json_and_junit(check, tmp_path):
    text = f'{START}name = "<d6> \\u001b"\nrtp = 2.52\nhit_rate = "5/6"\n'
    status, out, _ = check(text, "--junit", tmp_path / "out.xml")
    assert (status, "\x1b" in out) == (1, False)
    assert "checks.toml --seed 0" in out
    cases = ElementTree.parse(tmp_path / "out.xml").findall(".//testcase")
    assert [case[0].tag for case in cases] == ["failure", "system-out"]
    assert cases[0].get("name").startswith("<d6>")
    record = json.loads(check(text, "--json").out)
    assert [each["status"] for each in record["verdicts"]] == ["fail", "pass"]
    assert [each["alpha"] for each in record["verdicts"]] == [5e-4, 1e-3]


def test_inconclusive(check):
    status, out, _ = check(f"{START}trials = 1000\nmean = {{ expected = 2.5, detect = 0.01 }}")
    assert (status, "needs       about" in out) == (3, True)


def test_tiers_from_a_file(check, tmp_path):
    (tmp_path / "tiers.csv").write_text("payout;weight\n" + "".join(f"{n},0;1\n" for n in range(6)))
    assert check(f'{START}tiers = {{ expected = "tiers.csv", edges = [1, 4] }}').status == 0
    assert check(f'{START}params.sides = 7\ntiers = "tiers.csv"').status == 1


@pytest.mark.parametrize(
    "weak",
    [
        "trials = 100\nrtp = 2.5",
        'rtp = { expected = 2.5, delta = 1, delta_source = "too generous" }',
        'trials = 50\nhit_rate = "5/6"',
        "trials = 100\ntiers = { 0 = 1, 1 = 1, 2 = 1, 3 = 1, 4 = 1, 5 = 1 }",
        'params.sides = 1\nreplay = "pin.json"',
    ],
)
def test_the_self_test_fails_a_check_that_cannot(check, weak):
    assert check(START + weak, "--record").status == 0
    assert check(START + weak, "--self-test").status == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no checks"),
        (START, "checks nothing"),
        (f"{START}rpt = 1", "no key 'rpt'. Did you mean 'rtp'?"),
        (f"{START}rtp = {{ expected = 1, detcet = 1 }}", "Did you mean 'detect'?"),
        (f"{START}rtp = {{ expected = 1, delta = 1 }}", "needs a delta_source"),
        (f"{START}rtp = 'high'", "must be a number"),
        (f"{START}trials = 1e14\nhit_rate = 25", "Write 15 % as 0.15"),
        (f"{START}rtp = 1\n{START}rtp = 1", "two checks are called 'die'"),
        (f"{START}tiers = {{ 0.5 = 1 }}", "Quote one with a point"),
        (f"{START}replay = 'none.json'", "--record"),
        ("[check]\nrtp = 1", "[[check]]"),
        ("rtp = ", "not valid TOML"),
    ],
)
def test_mistakes(check, text, message):
    status, out, err = check(text)
    assert (status, out) == (2, "")
    assert message in err


def test_a_jackpot_does_not_carry_the_self_test_of_tiers(check, tmp_path):
    (tmp_path / "die.py").write_text(
        "def slot(rng):\n    n = rng.below(10**6)\n    return 5000 if n == 0 else n % 2"
    )
    tiers = "tiers = { 0 = 499999, 1 = 500000, 5000 = 1 }"
    assert check(f"{START}trials = 200\n{tiers}", "--self-test").status == 1
    assert check(f"{START}trials = 1e5\n{tiers}", "--self-test").status == 0
