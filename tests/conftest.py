import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from oddsmith.cli import main

ROOT = Path(__file__).parents[1]


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def oddsmith(capsys, monkeypatch):
    """Runs the command in this process, from the project's folder."""
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments):
        return Finished(main([str(each) for each in arguments]), *capsys.readouterr())

    return run
