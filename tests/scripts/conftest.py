"""Scripts as users keep them: in a file that is imported."""

import itertools
import textwrap

import pytest

HEAD = """import collections, dataclasses, functools, logging, threading, types
from random import random, randint, shuffle
import numpy as np
"""
NUMBERS = itertools.count()


@pytest.fixture
def script(tmp_path, monkeypatch):
    def load(text):
        name = f"script_{next(NUMBERS)}"
        (tmp_path / f"{name}.py").write_text(HEAD + textwrap.dedent(text))
        monkeypatch.syspath_prepend(tmp_path)
        return __import__(name)

    return load
