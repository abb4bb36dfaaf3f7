"""Plays several games at once, stores each as it ends, and yields them in scheduled order."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from queue import SimpleQueue

from oddsmith.engines.engine import Engine
from oddsmith.engines.game import Game, Pairing, Played, Referee
from oddsmith.engines.ledger import Ledger
from oddsmith.engines.log import Log
from oddsmith.engines.processes import Reaper
from oddsmith.engines.rules import Rules
from oddsmith.engines.setup import Setup

_MOST_RUNNING = 8  # engines at a table, since each may hold gigabytes


class _Table:
    """Where one game is played at a time. Its engines keep running between games."""

    def __init__(self, make: Callable[[int], Engine]) -> None:
        self._make, self._engines = make, dict[int, Engine]()  # in order of last use

    def engine(self, number: int) -> Engine:
        engine = self._engines.pop(number) if number in self._engines else self._make(number)
        self._engines[number] = engine
        if len(self._engines) > _MOST_RUNNING:
            self._engines.pop(next(iter(self._engines))).close(grace=0.5)
        return engine

    def close(self, grace: float = 0) -> None:
        for engine in self._engines.values():
            engine.close(grace)


class GamePool:
    """The threads that play games.

    Use it in a `with` block. Entering it starts each engine once, to check its options.
    """

    def __init__(self, setup: Setup, rules: Rules, log: Log) -> None:
        self.setup, self._rules, self._log, self._reaper = setup, rules, log, Reaper()
        self._pool = ThreadPoolExecutor(setup.concurrency, "oddsmith")
        self._tables = [self._table(number) for number in range(setup.concurrency)]
        self._free, self._is_over = SimpleQueue[_Table](), threading.Event()
        for table in self._tables:
            self._free.put(table)
        self.is_interrupted = False
        self.breakdown: str | None = None  # why the games stopped, if an engine stopped them

    def __enter__(self) -> "GamePool":
        try:
            for number in range(len(self.setup.contestants)):
                self.engine(number).start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()
        try:
            while not self._free.empty():  # idle engines may tidy up
                self._free.get().close(grace=0.5)
        finally:
            self._reaper.close()  # which ends every game that is still being played
            self._pool.shutdown(cancel_futures=True)
            for table in self._tables:
                table.close()

    def engine(self, number: int) -> Engine:
        return self._tables[0].engine(number)

    def encounters(
        self,
        ledger: Ledger,
        count: float,
        pairing_of: Callable[[int], Pairing | None],
        warn: Callable[[str], None],
    ) -> Iterator[list[Game]]:
        """The games of the first `count` encounters. Stored ones are not played again.

        `pairing_of` may return None for a game that depends on results which are not yet yielded.
        """
        running, ready, scheduled, done = set[Future[Played]](), dict[int, Game](), 0, 0
        size = self.setup.schedule.games
        with self._finishing_on_ctrl_c(warn):
            while done < count:
                numbers = range(size * done, size * (done + 1))
                if all(each in ready for each in numbers):
                    yield [*map(ready.pop, numbers)]
                    done += 1
                    continue
                if self.breakdown:
                    return
                has_room = len(running) < self.setup.concurrency and scheduled < size * count
                if has_room and (stored := ledger.game(scheduled)):
                    ready[scheduled], scheduled = stored, scheduled + 1
                elif has_room and not self.is_interrupted and (pairing := pairing_of(scheduled)):
                    # The table is taken here: a thread would wait for ever for one that
                    # `__exit__` had closed.
                    running.add(self._pool.submit(self._play, pairing, self._free.get()))
                    scheduled += 1
                elif not running:
                    return
                else:
                    ended, running = wait(running, return_when=FIRST_COMPLETED)
                    for task in sorted(ended, key=lambda each: each.exception() is not None):
                        if game := self._accepted(task.result(), warn):
                            ledger.add(game)
                            ready[game.number] = game

    def _accepted(self, played: Played, warn: Callable[[str], None]) -> Game | None:
        """Store a game, unless it stops the match: a resumed match plays that one again."""
        game, warnings, breakdown = played
        for text in (*warnings, *filter(None, [breakdown])):
            self._log.message("warn", text)
            warn(text)
        if breakdown and not self.setup.recovers:
            advice = "With -recover, such an engine loses the game and is started again."
        elif self.setup.is_strict and (warnings or game.culprit is not None):
            advice = "Without -strict, that would be only a warning."
        else:
            self._log.message("info", f"Game {game.number + 1}: {game.reason}")
            return game
        what = "a PV is wrong" if game.culprit is None else game.reason
        self.breakdown = self.breakdown or f"Stopped at game {game.number + 1}: {what}. {advice}"
        self._log.message("fatal", self.breakdown)
        return None

    def _table(self, table: int) -> _Table:
        return _Table(
            lambda number: Engine(number, table, self.setup, self._rules, self._reaper, self._log)
        )

    def _play(self, pairing: Pairing, table: _Table) -> Played:
        try:
            if self.setup.pause and pairing.number >= self.setup.concurrency:
                self._is_over.wait(self.setup.pause)
            white, black = map(table.engine, self.setup.schedule.seats(pairing.number))
            return Referee(pairing, (white, black), self._rules, self.setup).play()
        finally:
            self._free.put(table)

    @contextmanager
    def _finishing_on_ctrl_c(self, warn: Callable[[str], None]) -> Iterator[None]:
        def interrupt(*_: object) -> None:
            if self.is_interrupted:
                raise KeyboardInterrupt
            self.is_interrupted = True
            warn("Finishing the games in progress. Press Ctrl-C again to stop at once.")

        if threading.current_thread() is not threading.main_thread():
            yield
            return
        before = signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, before)
