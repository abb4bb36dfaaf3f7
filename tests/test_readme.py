import re
from pathlib import Path


def test_the_readmes_example_runs(capsys, odds):
    readme = Path(__file__).parents[1].joinpath("README.md").read_text(encoding="utf-8")
    names = {"__name__": "readme"}
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1], names)
    assert names["run"].compiled
    odds.mean(names["run"], 39 / 20)
    assert "gives 10" in capsys.readouterr().out
