"""Random programs, errors and overflows included, must mean the same compiled and interpreted.

ODDSMITH_PROGRAMS sets how many are written for each theme.
"""

import os

import pytest
from random_programs.writer import THEMES, Writer
from twins import compare_twins

PROGRAMS = int(os.environ.get("ODDSMITH_PROGRAMS", "4"))
TRIALS = 100

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")


def trials_finished(writer):
    source, names = writer.program(), {"__name__": "generated"}
    try:
        exec(compile(source, "<random program>", "exec"), names)
        return TRIALS - len(compare_twins(names["model"], TRIALS))
    except Exception as error:
        error.add_note(source)
        raise


@pytest.mark.parametrize("theme", THEMES)
def test_generated_programs_agree(theme):
    share = (
        sum(trials_finished(Writer(seed, theme)) for seed in range(PROGRAMS)) / PROGRAMS / TRIALS
    )
    assert share > 0.4, "too few trials were finished for this test to mean much"
