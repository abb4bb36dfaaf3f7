"""The four primitive choices that every draw comes down to."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # which needs Numba, as a saved run must not
    from oddsmith.sampling.discrete import Discrete


class Source(Protocol):
    def below(self, n: int) -> int: ...
    def chance(self, p: float) -> bool: ...
    def pick(self, table: Discrete) -> int: ...
    def bits(self) -> int: ...
