import re
from pathlib import Path


def test_the_readmes_example_runs(capsys):
    readme = Path(__file__).parents[1].joinpath("README.md").read_text(encoding="utf-8")
    names = {"__name__": "readme"}
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1], names)
    assert names["run"].compiled
    assert abs(names["run"].mean - 39 / 20) < 4.9 * names["run"].standard_error  # 1 in a million
    assert "gives 10" in capsys.readouterr().out
