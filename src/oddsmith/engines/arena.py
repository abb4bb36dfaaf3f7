"""Games side by side, stored as they end, and handed on in pairs in the order they were
scheduled.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from queue import SimpleQueue

from oddsmith.engines.engine import Engine
from oddsmith.engines.game import Game, Pairing, play
from oddsmith.engines.ledger import Ledger
from oddsmith.engines.processes import Reaper
from oddsmith.engines.rules import Rules
from oddsmith.engines.setup import Setup

Pair = tuple[Game, Game]


class Arena:
    """Use it in a `with` block. `engines` have started, and have all the options that were
    given.
    """

    def __init__(self, setup: Setup, rules: Rules) -> None:
        self.setup, self._rules, self._reaper = setup, rules, Reaper()
        self._pool = ThreadPoolExecutor(setup.concurrency, "oddsmith")
        self._tables = [self._table() for _ in range(setup.concurrency)]
        self._free = SimpleQueue[tuple[Engine, Engine]]()
        for table in self._tables:
            self._free.put(table)
        self.engines, self.is_interrupted = self._tables[0], False

    def __enter__(self) -> "Arena":
        try:
            for engine in self.engines:
                engine.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            while not self._free.empty():  # idle engines may tidy up
                for engine in self._free.get():
                    engine.close(grace=0.5)
        finally:
            self._reaper.close()  # which ends every game that is still being played
            self._pool.shutdown(cancel_futures=True)
            for table in self._tables:
                for engine in table:
                    engine.close()

    def pairs(
        self,
        ledger: Ledger,
        count: float,
        pairing_of: Callable[[int], Pairing | None],
        warn: Callable[[str], None],
    ) -> Iterator[Pair]:
        """The first `count` pairs, from the ledger as far as it has them.

        `pairing_of` a game's number may be None until more pairs have been handed on.
        """
        running, ready, scheduled, done = set[Future[Game]](), dict[int, Game](), 0, 0
        with self._finishing_on_ctrl_c(warn):
            while done < count:
                if 2 * done in ready and 2 * done + 1 in ready:
                    yield ready.pop(2 * done), ready.pop(2 * done + 1)
                    done += 1
                    continue
                has_room = len(running) < self.setup.concurrency and scheduled < 2 * count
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
                        ledger.add(game := task.result())
                        ready[game.number] = game

    def _table(self) -> tuple[Engine, Engine]:
        rules, (first, second) = self._rules, self.setup.contestants
        shared = rules.protocol, rules.required_options, self.setup.patience, self._reaper
        return Engine(first, *shared), Engine(second, *shared)

    def _play(self, pairing: Pairing, table: tuple[Engine, Engine]) -> Game:
        try:
            return play(pairing, table, self._rules, self.setup)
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
