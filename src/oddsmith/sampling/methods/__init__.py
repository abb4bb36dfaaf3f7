"""Ways to draw an index in proportion to whole-number masses. Each module has four functions.

build    a table of 64-bit words from the masses, or an error if that would blow up
pick     one index from a table and a stream; runs as Python, in bulk and inside a model
fill     `pick` for a whole array
implied  the masses that a table really gives, read back from it
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from oddsmith.errors import InputError, suggestion
from oddsmith.sampling.masses import Words
from oddsmith.sampling.methods import alias, coins, darts, roulette, table, tree


class Method(NamedTuple):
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
    if method not in METHODS:
        raise InputError(
            f"method is {method!r}, which is unknown. {suggestion(str(method), METHODS)}"
        )
    if builder is None:
        return METHODS[method].build
    if method != "alias":
        raise InputError(
            f"builder is {builder!r}, but only method 'alias' has several. Leave it out."
        )
    if builder not in alias.BUILDERS:
        advice = suggestion(str(builder), alias.BUILDERS)
        raise InputError(f"builder is {builder!r}, which is unknown. {advice}")
    return partial(alias.build, builder=builder)
