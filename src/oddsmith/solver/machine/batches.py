"""What the machine is given to play, and the ways in which it stops."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from oddsmith.model.drawing.script import Menu
from oddsmith.model.outputs import Oversized
from oddsmith.model.places import Place
from oddsmith.solver.tables.packing import Counted, Layout
from oddsmith.solver.tables.table import Table


@dataclass(eq=False, frozen=True)
class Shape:
    """What the rows of a batch have in common. Equal shapes are one object."""

    structure: Any  # None at the start of the trial
    layout: Layout
    path: tuple[int, ...] = ()  # the results of draws that are made outside the machine
    names: list[Any] = field(default_factory=list)  # of the variable that holds each leaf
    position: tuple[Any, ...] = ()  # how far the trial has come
    place: Place | None = None


START = Shape(None, Layout((), (), (), ()))


class Batch(NamedTuple):
    """States of one shape."""

    shape: Shape
    table: Table
    has_forked: bool = False  # since it was last merged with others
    has_drawn: bool = True  # since it left its nodes of the chain
    is_merged: bool = True


class Forked(NamedTuple):
    """The rows went different ways. Each part can be played at once."""

    parts: Iterator[Batch]
    ways: int


class Paused(NamedTuple):
    """The rows should be merged with others. If `may_recur`, they may have been here before."""

    batch: Batch
    may_recur: bool


class Undrawn(NamedTuple):
    """Python code drew, so the batch must be played again for each option."""

    menu: Menu


class Ended(NamedTuple):
    """The table's columns are each row's outcome, and then the offsets of any counters in it."""

    table: Table
    counters: tuple[Counted, ...]


class Failed(NamedTuple):
    """The model raised an error in every row."""

    table: Table
    error: BaseException
    place: Place | None
    variables: dict[str, Any]

    @property
    def is_of_size(self) -> bool:
        return isinstance(self.error, Oversized | OverflowError | RecursionError)


Stop = Forked | Paused | Undrawn | Ended | Failed


class Stopped(BaseException):
    """Ends a run with the `Stop` in `args[0]`."""
