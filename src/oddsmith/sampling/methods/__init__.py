"""Algorithms that draw an index in proportion to whole-number masses. Start with `alias`.

Each method's module has four functions:

build    makes a table of 64-bit words from the masses, or refuses if the cost is too high
pick     draws one index from a table and a stream; runs as Python, in bulk and inside a model
fill     fills an array by calling `pick`
implied  reads back the masses that a table really gives
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from oddsmith.errors import InputError, suggestion
from oddsmith.sampling.masses import Words
from oddsmith.sampling.methods import alias, coins, darts, roulette, table, tree


class Method(NamedTuple):
    """The four functions of one method's module."""

    build: Callable[[Words], Words]
    pick: Callable[[Any, Any], Any]
    fill: Callable[..., None]
    implied: Callable[[Words, int], Words]


METHODS = {
    module.__name__.rpartition(".")[2]: Method(
        module.build, module.pick, module.fill, module.implied
    )
    for module in (alias, table, coins, roulette, tree, darts)
}


def builder_of(method: str, builder: str | None) -> Callable[[Words], Words]:
    """The function that builds a table for this method and builder, after checking both names."""
    if method not in METHODS:
        raise InputError(
            f"method is {method!r}, which is unknown. {suggestion(str(method), METHODS)}"
        )
    if builder is None:
        return METHODS[method].build
    if method != "alias":
        raise InputError(
            f"builder is {builder!r}, but only method='alias' takes a builder. Leave it out."
        )
    if builder not in alias.BUILDERS:
        advice = suggestion(str(builder), alias.BUILDERS)
        raise InputError(f"builder is {builder!r}, which is unknown. {advice}")
    return partial(alias.build, builder=builder)
