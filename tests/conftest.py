import os
import shlex
import shutil
import signal
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from oddsmith.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

os.environ["ODDSMITH_CACHE"] = ""  # so that no test depends on an earlier one, or on an earlier run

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


@pytest.fixture
def fake():
    """Gives the words of an -engine that plays by `fake_engine.py`."""

    def engine(name, *arguments, flag="-engine", **options):
        words = shlex.join([str(ROOT / "tests/engines/fake_engine.py"), *arguments])
        settings = (f"option.{key}={value}" for key, value in options.items())
        return flag, f"cmd={sys.executable}", f"name={name}", f"args={words}", *settings

    return engine


@pytest.fixture
def here(oddsmith, tmp_path, monkeypatch):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return oddsmith


@pytest.fixture
def real_engines():
    names = "stockfish", "glaurung", "fairy-stockfish"
    if not all(shutil.which(name) or shutil.which(name, path="/usr/games") for name in names):
        stop = pytest.fail if os.environ.get("ODDSMITH_NO_SKIPS") else pytest.skip
        stop(f"needs real engines: apt-get install {' '.join(names)}")
