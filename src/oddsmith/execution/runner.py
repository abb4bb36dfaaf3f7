"""Decides how a model's trials are played, and checks that the choice changes nothing."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any

import numpy as np

from oddsmith.compiler.core.errors import Cause, Exit, TooCostly
from oddsmith.compiler.obstacles import explanation
from oddsmith.compiler.player import Player
from oddsmith.cores import worker_count
from oddsmith.errors import InterpretedWarning, ModelError, PrintWarning, yes_or_no
from oddsmith.execution.blocks import Piece, Stretch, block_size
from oddsmith.execution.model_set import ModelSet, Players
from oddsmith.execution.processes import Processes
from oddsmith.execution.scheduling import Scheduler
from oddsmith.execution.threads import Threads
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.places import Place
from oddsmith.model.purity import USE_RNG
from oddsmith.model.state.watch import START_AFRESH
from oddsmith.stats.summary import Reducer

_OPENING_TRIALS, _OPENING_SECONDS = 256, 0.05
QUICK_DRAWS = 200_000  # a trial with more draws is too slow to interpret just as a check
_SLOW_TRIAL = 1.0  # and so is a trial that takes more seconds than this
_REPORT = "this is a fault in oddsmith, so please report it"
# If compiled code leaves a larger share of trials to the interpreter, it is faster to interpret
# them all on processes.
_MOST_HANDED_OVER = 1 / 8


class Runner:
    """Plays one run. The first trials are interpreted, and compiled code must match them."""

    def __init__(
        self,
        interpreters: Sequence[Interpreter],
        workers: int | None,
        compile: bool,
        find_reducer: Callable[[tuple[Interpreter, ...]], Reducer | None] = lambda _: None,
        executor: Any = None,
    ) -> None:
        """`find_reducer` is called once a trial has shown what the models return."""
        self.model_set, self._find_reducer = ModelSet(interpreters), find_reducer
        self.reducer: Reducer | None = None
        self.notes = [note for each in self.model_set.purities for note in each.notes]
        self.players: Players | None = None
        self.opening_seconds = 0.0
        self._workers, self._compile = worker_count(workers), yes_or_no("compile", compile)
        self._remote = None
        if executor is not None:
            from oddsmith.execution.remote import Remote  # imports asyncio, which is slow

            self._remote = Remote(executor, workers and self._workers, self.model_set.files)
        self._may_use_processes = self._workers > 1
        self._scheduler = Scheduler(self.model_set.outcomes, self._start_processes)
        self._model = interpreters[0].model
        self._sample = Stretch(0, np.empty((0, 0)))
        self._played = self._handed_over = 0

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self._scheduler.use(None)

    def open(self, first: int, stop: int) -> Iterator[Stretch]:
        """Interpret at least one trial from `first`, and choose how to play the rest."""
        started = time.perf_counter()
        rows = [self.model_set.quick_row(first, QUICK_DRAWS) or self._long_trial(first)]
        self.reducer = self._find_reducer(self.model_set.interpreters)
        yield Stretch(first, np.array(rows).T)
        others = range(first + 1, min(stop, first + _OPENING_TRIALS))
        seconds_left = started + _OPENING_SECONDS - time.perf_counter()
        rows += self.model_set.quick_rows(others, QUICK_DRAWS, seconds_left)
        self.opening_seconds = time.perf_counter() - started
        if rows[1:]:
            yield Stretch(first + 1, np.array(rows[1:]).T)
        self._sample = Stretch(first, np.array(rows).T)
        self._scheduler.block = block_size(len(rows[0]))
        self.model_set.check()
        for purity, interpreter in zip(
            self.model_set.purities, self.model_set.interpreters, strict=True
        ):
            purity.check_set_tables(interpreter, range(first, first + len(rows)))
        objections = self._cross_check() if self._compile else []
        if objections or not self._compile:
            for trial in reversed(range(first, first + len(rows))):
                for at in {0, len(rows[0]) - self.model_set.interpreters[-1].width}:
                    self.confirm(trial, at, rows[trial - first][at], compiled=False)
            self._interpret_from_now(objections)
        if self._remote:
            self._remote.send(self.model_set, self._sample, self.reducer, self.players is not None)
            self._scheduler.use(self._remote)

    def pieces(self, first: int, stop: int, summarise: bool) -> Iterator[Piece]:
        """The trials first..stop-1 in order, with whole blocks summarised if that is allowed."""
        try:
            for piece in self._scheduler.pieces(first, stop, summarise):
                self._played += piece.trials
                self._note_skipped_printing()
                yield self._without_gaps(piece) if isinstance(piece, Stretch) else piece
        except BrokenExecutor as error:
            name = self._model.name
            raise ModelError(
                f"A process died while playing {name}. Use workers=1 to run the model in the main "
                "process."
            ) from error

    def interrupt(self, done: int) -> tuple[list[Piece], int, Place] | None:
        """Stop the workers, and report on a compiled trial that was stopped inside a loop.

        Returns the finished pieces from trial `done` on, the stopped trial's number, and the place
        of the loop. Returns None if there was no such trial.
        """
        head = self._scheduler.use(None)
        if self._remote or not self.players or not head or head.cancelled():
            return None
        *pieces, last = head.result().pieces
        for trial, exit in last.gaps[-1:] if isinstance(last, Stretch) else ():
            if exit and exit.cause is Cause.STOPPED and isinstance(last, Stretch):
                follows_on = last.first == done + sum(piece.trials for piece in pieces)
                pieces.append(Stretch(last.first, last.outcomes[:, :-1], last.gaps[:-1]))
                is_usable = follows_on and not any(getattr(piece, "gaps", ()) for piece in pieces)
                return [piece for piece in pieces if piece.trials and is_usable], trial, exit.place
        return None

    def confirm(self, trial: int, output: int, outcome: float, compiled: bool) -> None:
        """Raise unless the interpreter gives this outcome again."""
        if self.opening_seconds > _SLOW_TRIAL * self._sample.trials and compiled:
            return
        again = self.model_set.quick_row(trial, QUICK_DRAWS)
        if again is None or again[output] == outcome:
            return
        self.model_set.check()
        if compiled and again == self.model_set.quick_row(trial, QUICK_DRAWS):
            what = (
                f"gave {outcome!r} compiled but {again[output]!r} interpreted, so this run cannot "
                "be trusted. Use compile=False or --no-compile, and please report it."
            )
        else:
            what = (
                f"gave {outcome!r}, and then {again[output]!r} from the same draws. It has "
                f"randomness of its own, or remembers earlier trials. {USE_RNG} {START_AFRESH}"
            )
        raise self.model_set.owner(output).fault(trial, what, None)

    def _long_trial(self, trial: int) -> list[float]:
        """Play a trial with very many draws, after checking in compiled code that it ends."""
        if self._compile and not self._start_threads():
            self._compiled(trial, trial + 1)
        return self.model_set.outcomes(trial, trial + 1)[:, 0].tolist()  # type: ignore[no-any-return]

    def _start_threads(self) -> Exit | None:
        """Compile the models and start the threads. Returns the reason if compiling fails."""
        players = []
        for side, interpreter in enumerate(self.model_set.interpreters):
            try:
                players.append(Player(interpreter, self.model_set.purities[side].inventory))
            except Exception as error:  # whatever stops the compiler, the interpreter can go on
                is_known = isinstance(error, TooCostly)
                reason = (
                    str(error) if is_known else f"crashes the compiler ({error!r:.80}); {_REPORT}"
                )
                return Exit(Cause.HAND_OVER, reason, interpreter.model.place, side)
        self.players = Players(players)
        self._scheduler.use(Threads(self.players, self.reducer, self._workers), rate=1000)
        return None

    def _compiled(self, first: int, stop: int) -> tuple[list[Stretch], dict[int, Exit | None]]:
        stretches, exits = [], {}
        for piece in self._scheduler.pieces(first, stop, summarise=False):
            assert isinstance(piece, Stretch)
            stretches.append(piece)
            for trial, exit in piece.gaps:
                self._raise_if_final(trial, exit)
                exits[trial] = exit
        return stretches, exits

    def _cross_check(self) -> list[Exit]:
        """Compile, and replay the first trials. Returns any reasons not to use compiled code."""
        if objection := self._start_threads():
            return [objection]
        first, expected, _ = self._sample
        stretches, exits = self._compiled(first, first + self._sample.trials)
        outcomes = np.concatenate([stretch.outcomes for stretch in stretches], axis=1)
        for trial in (first + np.flatnonzero((outcomes != expected).any(axis=0))).tolist():
            if trial not in exits:
                reason = f"gives another outcome in trial {trial} when compiled; {_REPORT}"
                return [Exit(Cause.HAND_OVER, reason, self._model.place)]
        is_hopeless = len(exits) > 2 * _MOST_HANDED_OVER * self._sample.trials
        return [*filter(None, exits.values())] if is_hopeless else []

    def _interpret_from_now(self, exits: list[Exit]) -> None:
        self._scheduler.use(None, rate=self._sample.trials / self.opening_seconds)
        has_compiled, self.players = self.players is not None, None
        for side, interpreter in enumerate(self.model_set.interpreters):
            if met := [each for each in exits if each.side == side]:
                self._note(explanation(interpreter, met, look_further=has_compiled), met[0].place)

    def _start_processes(self) -> None:
        if not self._may_use_processes:
            return
        self._may_use_processes, model = False, self._model
        try:
            pool = Processes(self.model_set, self._sample, self._workers)
            self._scheduler.use(pool)
            if pool.is_ready():
                return
            reason = "gives different outcomes in another process"
        except Exception as error:
            reason = f"cannot be sent to other processes ({error})"
        self._scheduler.use(None)
        self._note(f"{model.name} runs on one core: it {reason}.", model.place)

    def _note_skipped_printing(self) -> None:
        for player in self.players.each if self.players else ():
            text = (
                f"{player.model.name} prints, which compiled trials skip. Replay a trial to see "
                "its lines, or use compile=False or --no-compile to see them all."
            )
            if player.has_skipped_printing and text not in self.notes:
                self._note(text, player.model.place, PrintWarning)

    def _note(self, text: str, place: Place, category: type[Warning] = InterpretedWarning) -> None:
        self.notes.append(text)
        warnings.warn_explicit(text, category, place.file, place.line)

    def _without_gaps(self, stretch: Stretch) -> Stretch:
        """Interpret the trials that a worker left unplayed, and fill in their outcomes."""
        for trial, exit in stretch.gaps:
            self._raise_if_final(trial, exit)
            interpreted = self.model_set.outcomes(trial, trial + 1)
            stretch.outcomes[:, trial - stretch.first] = interpreted[:, 0]
            self._handed_over += 1
            is_too_often = self._handed_over > _MOST_HANDED_OVER * max(self._played, 1000)
            if self.players and is_too_often and not self._remote:
                self._interpret_from_now([exit] if exit else [])
        return stretch._replace(gaps=())

    def _raise_if_final(self, trial: int, exit: Exit | None) -> None:
        if exit and exit.cause is Cause.ENDLESS:
            raise self.model_set.interpreters[exit.side].endless(trial, exit.place)
