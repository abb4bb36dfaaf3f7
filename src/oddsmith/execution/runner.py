"""Decides how a model's trials are played, checks that it may be, and hands them out in order."""

import time
import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from types import TracebackType

import numpy as np

from oddsmith.compiler.core.emitter import Cause, Exit
from oddsmith.compiler.core.kinds import Unsupported
from oddsmith.compiler.player import Player
from oddsmith.errors import InterpretedWarning, ModelError
from oddsmith.execution.blocks import BLOCK, Batch, Piece, Stretch, block_end
from oddsmith.execution.processes import Processes
from oddsmith.execution.threads import Threads
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.places import Place
from oddsmith.model.purity import START_AFRESH, USE_RNG, Purity

_OPENING_TRIALS, _OPENING_SECONDS, _OPENING_DRAWS = 256, 0.05, 200_000
_TASK_SECONDS = 0.03  # short enough for progress and Ctrl-C, long enough to hide the overhead
_WORTH_PROCESSES = 2.0  # seconds of work that repay starting them


class Runner:
    """Plays one run. The first trials are interpreted, and compiled code must match them."""

    def __init__(self, interpreter: Interpreter, workers: int, compile: bool) -> None:
        self.interpreter, self.purity = interpreter, Purity(interpreter.model)
        self.notes: list[str] = []
        self.player: Player | None = None
        self._workers, self._compile = workers, compile
        self._pool: Threads | Processes | None = None
        self._may_use_processes = workers > 1
        self._tasks: deque[Future[Batch]] = deque()
        self._sample: Stretch | None = None
        self._rate = 0.0  # trials a second on one worker
        self._played = self._handed_over = 0
        self.opening_seconds = 0.0

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._close_pool()

    def open(self, first: int, stop: int) -> Iterator[Stretch]:
        """Play a few trials from `first`, at least one, and get ready for the rest."""
        interpreter, rows = self.interpreter, list[list[float]]()
        started = time.perf_counter()
        for trial in range(first, min(stop, first + _OPENING_TRIALS)):
            row = interpreter.within(trial, _OPENING_DRAWS)
            if row is None and rows:
                break
            rows.append(row or self._long_trial(trial))
            yield Stretch(trial, np.array([rows[-1]]).T)
            if time.perf_counter() - started > _OPENING_SECONDS:
                break
        self.opening_seconds = time.perf_counter() - started
        self._rate = len(rows) / self.opening_seconds
        self._sample = sample = Stretch(first, np.array(rows).T)
        self.purity.check()
        objection = self._start_threads(sample) if self._compile else None
        if objection or not self._compile:
            for trial in reversed(range(first, first + sample.trials)):
                self.confirm(trial, 0, rows[trial - first][0], compiled=False)
        if objection:
            self._interpret_from_now(objection)

    def pieces(self, first: int, stop: int, summarise: bool) -> Iterator[Piece]:
        """The trials first..stop-1 in order, with whole blocks summarised if that is allowed."""
        self._tasks.clear()  # left over, if the last range ended in an error
        ahead = first
        while first < stop:
            if not self._pool and (stop - first) / self._rate > _WORTH_PROCESSES:
                self._start_processes()
            if not self._tasks:
                ahead = first
            while self._pool and ahead < stop and len(self._tasks) <= 2 * self._workers:
                end = self._task_end(ahead, stop)
                self._tasks.append(self._pool.submit(ahead, end, summarise))
                ahead = end
            batch = self._next_batch() if self._pool else self._play_here(first, stop)
            played = sum(piece.trials for piece in batch.pieces)
            self._rate = min(played / batch.seconds, 16 * self._rate)
            for piece in batch.pieces:
                first, self._played = first + piece.trials, self._played + piece.trials
                yield self._without_gaps(piece)

    def interrupt(self, done: int) -> tuple[list[Piece], int, Place] | None:
        """Stop. If compiled code was in a loop: the trials from `done` up to it, and where it was."""
        head = self._tasks[0] if self._tasks and self.player else None
        self._close_pool()
        if not head or head.cancelled():
            return None
        *pieces, last = head.result().pieces
        follows_on = isinstance(last, Stretch) and last.first == done + sum(
            p.trials for p in pieces
        )
        is_whole = not any(isinstance(piece, Stretch) and piece.gaps for piece in pieces)
        if isinstance(last, Stretch) and follows_on and is_whole and len(last.gaps) == 1:
            trial, exit = last.gaps[0]
            if exit and exit.cause is Cause.STOPPED:
                return [*pieces, Stretch(last.first, last.outcomes[:, :-1])], trial, exit.place
        return None

    def confirm(self, trial: int, output: int, outcome: float, compiled: bool) -> None:
        """Raise unless the interpreter gives this outcome again."""
        again = self.interpreter.within(trial, _OPENING_DRAWS)
        if again is None or again[output] == outcome:
            return
        self.purity.check()
        if compiled and again == self.interpreter.within(trial, _OPENING_DRAWS):
            what = (
                f"gave {outcome!r} compiled but {again[output]!r} interpreted, so this run cannot "
                "be trusted. Use compile=False or --no-compile, and please report it."
            )
        else:
            what = (
                f"gave {outcome!r}, and then {again[output]!r} from the same draws. It has "
                f"randomness of its own, or remembers earlier trials. {USE_RNG} {START_AFRESH}"
            )
        raise self.interpreter.fault(trial, what, None)

    def _long_trial(self, trial: int) -> list[float]:
        """Play a trial of very many draws, after asking compiled code whether it ends at all."""
        if self._compile and not self._load_player():
            assert self._pool
            (stretch,) = self._pool.submit(trial, trial + 1, False).result().pieces
            self._close_pool()
            assert isinstance(stretch, Stretch)
            for _, exit in stretch.gaps:
                self._raise_if_final(trial, exit)
        return list(self.interpreter.outcomes(trial, trial + 1)[:, 0])

    def _load_player(self) -> Exit | None:
        try:
            self.player = Player(self.interpreter, self.purity.inventory)
        except Exception as error:  # whatever stops the compiler, the interpreter can go on
            reason = (
                str(error)
                if isinstance(error, Unsupported)
                else f"upset the compiler ({error!r:.80})"
            )
            return Exit(Cause.HAND_OVER, reason, self.interpreter.model.place)
        self._pool = Threads(self.player, self._workers)
        return None

    def _start_threads(self, sample: Stretch) -> Exit | None:
        """Compile and cross-check. Returns the reason, if compiled code will not do."""
        if objection := self._load_player():
            return objection
        assert self._pool
        batch = self._pool.submit(sample.first, sample.first + sample.trials, False).result()
        stretches = [piece for piece in batch.pieces if isinstance(piece, Stretch)]
        exits = {trial: exit for stretch in stretches for trial, exit in stretch.gaps}
        for trial, exit in exits.items():
            self._raise_if_final(trial, exit)
        if 8 * len(exits) > sample.trials >= 32:
            return [*exits.values()][-1]
        outcomes = np.concatenate([stretch.outcomes for stretch in stretches], axis=1)
        for position in np.flatnonzero((outcomes != sample.outcomes).any(axis=0)).tolist():
            if sample.first + position not in exits:
                reason = f"gave another outcome in trial {sample.first + position} when compiled"
                return Exit(Cause.HAND_OVER, reason, self.interpreter.model.place)
        if len(exits) == sample.trials:
            return exits[sample.first]
        self._rate = sample.trials / batch.seconds
        return None

    def _interpret_from_now(self, why: Exit) -> None:
        self._close_pool()
        self.player, name = None, self.interpreter.model.name
        self._note(
            f"{name} runs interpreted, far more slowly, because at {why.place} it {why.reason}.",
            why.place,
        )

    def _note(self, text: str, place: Place) -> None:
        self.notes.append(text)
        warnings.warn_explicit(text, InterpretedWarning, place.file, place.line)

    def _start_processes(self) -> None:
        if not self._may_use_processes:
            return
        self._may_use_processes, model = False, self.interpreter.model
        assert self._sample
        try:
            self._pool = Processes(self.interpreter, self.purity.inventory, self._workers)
            if self._pool.start(self._sample):
                return
            reason = "it does not play alike in another process"
        except Exception as error:
            reason = f"it cannot be sent to other processes ({error})"
        self._close_pool()
        self._note(f"{model.name} runs on one core, because {reason}.", model.place)

    def _task_end(self, first: int, stop: int) -> int:
        size = int(self._rate * _TASK_SECONDS) + 1
        if self.player and 4 * size >= BLOCK and not first % BLOCK:
            fair_share = (stop - first) // (2 * self._workers)
            return min(stop, first + BLOCK * max(1, min(size, fair_share, 32 * BLOCK) // BLOCK))
        return min(stop, first + size, block_end(first))

    def _next_batch(self) -> Batch:
        try:
            batch = self._tasks[0].result()
        except BrokenExecutor as error:
            name = self.interpreter.model.name
            raise ModelError(
                f"A process died while playing {name}. With workers=1, the model runs in this one."
            ) from error
        self._tasks.popleft()
        return batch

    def _play_here(self, first: int, stop: int) -> Batch:
        started = time.perf_counter()
        stop = self._task_end(first, stop)
        stretch = Stretch(first, self.purity.outcomes(self.interpreter, first, stop))
        return Batch([stretch], time.perf_counter() - started)

    def _without_gaps(self, piece: Piece) -> Piece:
        if not isinstance(piece, Stretch) or not piece.gaps:
            return piece
        for trial, exit in piece.gaps:
            self._raise_if_final(trial, exit)
            outcomes = self.purity.outcomes(self.interpreter, trial, trial + 1)
            piece.outcomes[:, trial - piece.first] = outcomes[:, 0]
            self._handed_over += 1
            if self.player and exit and 8 * self._handed_over > max(self._played, 1000):
                self._interpret_from_now(exit)
                self._rate = 1 / _TASK_SECONDS
        return piece._replace(gaps=())

    def _raise_if_final(self, trial: int, exit: Exit | None) -> None:
        if exit and exit.cause is Cause.ENDLESS:
            raise self.interpreter.endless(trial, exit.place)
        if exit and exit.cause is Cause.WRAPPED:
            what = (
                f"{exit.reason}, which NumPy would wrap around. int(x) gives a number that grows."
            )
            raise self.interpreter.fault(trial, what, exit.place)

    def _close_pool(self) -> None:
        if self._pool:
            self._pool.close()
        self._pool = None
        self._tasks.clear()
