"""Calls and generators in progress, as plain data that a snapshot can hold."""

import operator
from collections.abc import Callable, Iterator
from types import GeneratorType
from typing import Any, NoReturn

from oddsmith.model.places import Place
from oddsmith.solver.machine.program import DONE, Program, Step, pausable
from oddsmith.solver.signals import Refuted


class Frame:
    """A call in progress. `at` is the step that comes next."""

    __slots__ = ("at", "generator", "program", "registers")

    def __init__(self, program: Program, registers: list[Any], at: int = 0) -> None:
        self.program, self.registers, self.at = program, registers, at
        self.generator: Generator | None = None  # while it runs as that generator

    @property
    def last_step(self) -> Step:
        return self.program.steps[max(self.at - 1, 0)]

    @property
    def place(self) -> Place:
        return Place(self.program.code.co_filename, self.last_step.line)

    def live(self) -> list[Any]:
        return [*map(self.registers.__getitem__, self.program.live[self.at])]

    def position(self, stack: list["Frame"]) -> tuple[float, ...]:
        """How far the call has come. Of two positions, the lower may still catch up."""
        at, rounds = self.at - (self is not stack[-1]) / 2, list[float]()
        for first, last, iterator in self.program.loops:
            if first <= at <= last:
                left = 0 if iterator is None else _items_left(self.registers[iterator], stack)
                rounds += first, -left
        return *rounds, at


class Generator:
    """A stand-in for a generator. `advance` gets its next item for code outside the machine."""

    __slots__ = ("advance", "frame", "is_running", "program", "returned")

    def __init__(self, advance: Callable[[Any], Any], program: Program) -> None:
        self.advance, self.program = advance, program
        self.frame: Frame | None = None  # unless it is running or has ended
        self.is_running, self.returned = False, None

    def stop(self) -> StopIteration:
        """The exception that ends it. Only the first has the value that it returned."""
        returned, self.returned = self.returned, None
        return StopIteration() if returned is None else StopIteration(returned)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        if (item := self.advance(self)) is DONE:
            raise self.stop()
        return item

    def close(self) -> None:
        """Python calls this when it drops a real generator that is in a `yield from` of this one.

        The machine may drop a variable sooner than Python would. So this one does not end, and
        resuming it is refused as if it were running.
        """
        self.is_running, self.frame = self.is_running or self.frame is not None, None

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return GeneratorType

    def __getattr__(self, name: str) -> NoReturn:
        """Only a real generator has `send` and the like."""
        if name in vars(GeneratorType):
            raise Refuted(pausable(self.program.code))
        raise AttributeError(name)


def _items_left(iterator: Any, stack: list[Frame]) -> float:
    if type(iterator) is Generator:
        frame = iterator.frame or next((it for it in stack if it.generator is iterator), None)
        return -sum(frame.position(stack)[1:-1:2]) if frame else 0
    if type(iterator) in (zip, enumerate):
        return _items_left(iterator.__reduce__()[1][0], stack)
    return operator.length_hint(iterator) if type(iterator).__module__ == "builtins" else 0
