import json
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction as F

import pytest

import oddsmith as od
from examples.questions import craps, damage, landings
from oddsmith.compiler import program

ARMOURS = {"armour": range(12, 21)}


def mean_damage(armour, bonus=3):
    hits = sum(roll + bonus >= armour for roll in range(1, 20))
    return (hits * (F(9, 2) + bonus) + 9 + bonus) / 20


def side(rng, sides=6):
    a, b = rng.die(sides), rng.die(sides)
    return {"side": "tie" if a == b else "decided", "total": a + b}


def test_exact_points():
    sweep = od.sweep(damage, ARMOURS, exact=True)
    assert {armour: odds.mean for armour, odds in sweep.items()} == {
        each: mean_damage(each) for each in ARMOURS["armour"]
    }
    assert sweep.to_frame()["mean"][16] == float(mean_damage(16))
    grid = od.sweep(damage, {"armour": [12, 14], "bonus": range(3)}, exact=True)
    assert grid[14, 1].mean == mean_damage(14, 1)
    assert grid.to_frame()["mean"].unstack().shape == (2, 3)


def test_each_point_is_the_run_with_the_one_seed_and_it_compiles_once(monkeypatch):
    compiled, compile = [], program.Program.__init__
    monkeypatch.setattr(program, "_cache", type(program._cache)(9))
    monkeypatch.setattr(program.Program, "__init__", lambda *it: compiled.append(1) or compile(*it))
    shown = []
    sweep = od.sweep(damage, ARMOURS, trials=2000, progress=lambda *it: shown.append(it))
    assert len(compiled) == 1
    assert sweep[16] == od.simulate(damage, params={"armour": 16}, trials=2000, seed=sweep.seed)
    assert shown == sorted(shown)
    assert shown[-1] == (18_000, 18_000)
    assert [*sweep.to_frame()] == ["mean", "low", "high"]


def test_a_sweep_resumes_and_takes_an_executor(tmp_path):
    def stop_part_way(done, expected):
        if done > 2500:
            raise KeyboardInterrupt

    options = {"trials": 1000, "checkpoint": tmp_path / "sweep"}
    with pytest.raises(od.Interrupted, match="after 2 of 9 points") as stopped:
        od.sweep(damage, ARMOURS, progress=stop_part_way, **options)
    assert "interrupted after 2 of 9" in str(stopped.value.run)
    with ThreadPoolExecutor(1) as executor:
        resumed = od.sweep(damage, ARMOURS, executor=executor, **options)
    assert resumed == od.sweep(damage, ARMOURS, trials=1000, seed=stopped.value.run.seed)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    ("model", "over", "options", "columns"),
    [
        (damage, {"armour": [12, 14], "bonus": [0.5, 1.5]}, {}, {"mean"}),
        (side, {"sides": [1, 4]}, {}, {"side=tie", "side=decided", "total"}),
        (landings, {"turns": [1, 2]}, {}, {"outcome[19]"}),
        (lambda rng, kind: craps(), {"kind": ["a", None]}, {"given": "won"}, {"rolls", "won"}),
    ],
)
def test_every_kind_of_output(model, over, options, columns, exact, tmp_path):
    sweep = od.sweep(model, over, exact=exact, **options, **({} if exact else {"trials": 500}))
    sweep.save(tmp_path / "sweep.json")
    loaded = od.load(tmp_path / "sweep.json")
    assert (loaded, str(loaded)) == (sweep, str(sweep))
    assert columns <= {*loaded.to_frame()}
    assert len(loaded.to_frame()) == len(sweep)
    assert "<img" in loaded._repr_html_()


@pytest.mark.parametrize(
    ("over", "options", "message"),
    [
        ({}, {}, "one or two"),
        ({"armor": [1]}, {}, "Did you mean 'armour'"),
        ({"armour": 12}, {}, "a list of values"),
        ({"armour": [1, 1]}, {}, "all differ"),
        ({"armour": range(10**12)}, {}, "limit"),
        (ARMOURS, {"params": {"armour": 3}}, "both swept"),
        (ARMOURS, {"trails": 5}, "Did you mean 'trials'"),
        (ARMOURS, {"exact": True, "trials": 5}, "no effect"),
    ],
)
def test_bad_arguments(over, options, message):
    with pytest.raises(od.InputError, match=message):
        od.sweep(damage, over, **options)


def test_an_error_names_its_point():
    with pytest.raises(od.ModelError, match="At sides=0"):
        od.sweep(side, {"sides": [2, 0]}, trials=10)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("12:14", [12, 13, 14]),
        ("14:12", [14, 13, 12]),
        ("10:20:5", [10, 15, 20]),
        ("0.1:0.3:0.1", [0.1, 0.2, 0.3]),
        ("10%:30%:10%", [0.1, 0.2, 0.3]),
        ("4,6,8", [4, 6, 8]),
    ],
)
def test_the_command(oddsmith, text, values):
    words = "sweep", "examples/questions.py:damage", "--exact", "--over", f"armour={text}"
    points = json.loads(oddsmith(*words, "--json").out)["points"]
    assert {it["params"]["armour"]: it["mean"] for it in points} == {
        each: float(mean_damage(each)) for each in values
    }


@pytest.mark.parametrize("text", ["armour", "armour=0.1:0.5", "armour=1:5:0", "armour=1:5:-1"])
def test_a_bad_range(oddsmith, text):
    status, _, err = oddsmith("sweep", "examples/questions.py:damage", "--over", text)
    assert status == 2
    assert "armour=12:20" in err


def test_a_label_and_an_output_of_the_same_name_get_their_own_maps():
    def attack(rng, a, b):
        return {"hit": 10 * a + b, "result": "hit" if rng.die(4) <= a else "miss"}

    sweep = od.sweep(attack, {"a": [1, 2], "b": [1, 2]}, exact=True)
    shown = (sweep.plot(kind=kind).images[0].get_array().tolist() for kind in ("hit", "result=hit"))
    assert list(shown) == [[[11, 12], [21, 22]], [[0.25, 0.25], [0.5, 0.5]]]
