"""The four primitive choices that every draw comes down to."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # `discrete` imports Numba, which loading a saved run must not need
    from oddsmith.sampling.discrete import Discrete


class Source(Protocol):
    """Makes a stream's choices: by a generator in a simulation, or by enumeration in the solver.

    `below` gives an integer from 0 to n - 1, `chance` is true with probability p, `pick` gives an
    index of a table, and `bits` gives 53 random bits.
    """

    def below(self, n: int) -> int: ...
    def chance(self, p: float) -> bool: ...
    def pick(self, table: Discrete) -> int: ...
    def bits(self) -> int: ...
