import math
from pathlib import Path

import pytest

from oddsmith.errors import InputError
from oddsmith.settings import Section


@pytest.mark.parametrize("value", [math.nan, math.inf, "inf"])
def test_a_number_must_be_finite_however_it_is_typed(value):
    with pytest.raises(InputError, match=r"game.toml: delta is .* but must be a number"):
        Section("game.toml", {"delta": value}, ["delta"], Path()).number("delta")


def test_the_first_unknown_key_is_the_one_named():
    with pytest.raises(InputError, match="no key 'key0'"):
        Section("game.toml", {f"key{n}": 1 for n in range(99)}, ["delta"], Path())
