"""Plays a run's trials with its compiled program."""

from collections.abc import Iterator

import numpy as np

from oddsmith.compiler.core.arena import Arena
from oddsmith.compiler.core.errors import Exit
from oddsmith.compiler.draws import Choices, LookAheadChoices, SchemeChoices
from oddsmith.compiler.library.output import FLAGS, HAS_PRINTED, STOP
from oddsmith.compiler.program import compile_model
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.inventory import Inventory
from oddsmith.model.outputs import LARGEST
from oddsmith.random.streams import stream_key
from oddsmith.stats.moments import Floats


class Player:
    """The compiled counterpart of an interpreter. Any number of threads may use it at once."""

    def __init__(
        self, interpreter: Interpreter, inventory: Inventory, choices: Choices | None = None
    ) -> None:
        """If `choices` is given, as by the scout, outcomes are not checked against the bounds."""
        model, outputs = interpreter.model, interpreter.outputs
        can_look_ahead = interpreter.max_draws >= LookAheadChoices.LEAST_DRAWS
        plain = LookAheadChoices() if can_look_ahead else Choices()
        bounds = {} if choices else interpreter.bounds
        choices = choices or (SchemeChoices(interpreter.scheme) if interpreter.scheme else plain)
        self.program = compile_model(model, inventory, outputs, bool(bounds), choices)
        self.model, self.width = model, interpreter.width
        self._max_draws = interpreter.max_draws
        self._memory, self._params = self.program.parameters(model)
        keys = [stream_key(interpreter.seed, name) for name in self.program.streams]
        self._keys = np.array(keys, np.uint64)
        largest = np.nextafter(LARGEST, 0)
        limits = [bounds.get(row, (-largest, largest)) for row in range(self.width)]
        self._limits = np.clip(np.array(limits, float), -largest, largest)
        self._flags = np.zeros(len(FLAGS), np.int64)
        self._arena = Arena()

    def play(
        self, first: int, outcomes: Floats, keys: np.ndarray | None = None, max_draws: int = 0
    ) -> Iterator[tuple[int, Exit]]:
        """Fill in `outcomes` from trial `first` on, and yield each trial that left without one."""
        status = np.zeros(1, np.int64)
        shared = (
            (self._keys if keys is None else keys).ctypes.data,
            self._limits.ctypes.data,
            self._params,
        )
        flags = status.ctypes.data, self._flags.ctypes.data
        start, stride = outcomes.ctypes.data, outcomes.strides[0] // 8
        count, done = outcomes.shape[1], 0
        while done < count:
            done += self.program.play(
                *shared,
                self._arena.address,
                start + 8 * done,
                *flags,
                stride,
                first + done,
                count - done,
                max_draws or self._max_draws,
            )
            if done < count and not self._arena.grows_after(
                exit := self.program.exit(int(status[0]))
            ):
                yield first + done, exit
                done += 1

    @property
    def has_skipped_printing(self) -> bool:
        return bool(self._flags[HAS_PRINTED])

    def stop(self) -> None:
        """Make running and later trials leave at their next check for Ctrl-C."""
        self._flags[STOP] = 1
