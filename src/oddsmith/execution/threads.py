"""Compiled trials, on threads."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from oddsmith.compiler.core.errors import Cause
from oddsmith.execution.blocks import Batch, Piece, Stretch, block_end, block_size
from oddsmith.execution.model_set import Players
from oddsmith.execution.scheduling import Pace
from oddsmith.stats.summary import Reducer, Summary


class Threads:
    """A `Pool` that plays compiled trials on threads."""

    def __init__(self, players: Players, reducer: Reducer | None, workers: int) -> None:
        self._players, self._tasks = players, CompiledTasks(players, reducer)
        self._pool, self._workers = ThreadPoolExecutor(workers, "oddsmith"), workers

    def pace(self) -> Pace:
        return Pace(self._workers)

    def submit(self, first: int, stop: int, summarise: bool) -> Future[Batch]:
        return self._pool.submit(self._tasks.play, first, stop, summarise)

    def close(self) -> None:
        self._players.stop()
        self._pool.shutdown(cancel_futures=True)


class CompiledTasks:
    """Plays ranges of compiled trials block by block. Threads may share one instance."""

    def __init__(self, players: Players, reducer: Reducer | None) -> None:
        self._players, self._reducer = players, reducer
        self._own = threading.local()
        self._latest: Summary | None = None

    def play(self, first: int, stop: int, summarise: bool) -> Batch:
        started, pieces = time.perf_counter(), list[Piece]()
        block = block_size(self._players.width)
        while first < stop:
            count = min(stop, block_end(first, block)) - first
            is_block = summarise and count == block
            if is_block and not hasattr(self._own, "block"):
                self._own.block = np.empty((self._players.width, block))
            outcomes = self._own.block if is_block else np.empty((self._players.width, count))
            gaps = []
            for trial, exit in self._players.play(first, outcomes):
                gaps.append((trial, exit))
                if exit.cause is not Cause.HAND_OVER:  # the run ends here
                    pieces.append(Stretch(first, outcomes[:, : trial + 1 - first].copy(), gaps))
                    return Batch(pieces, time.perf_counter() - started)
            if is_block and not gaps:
                self._latest = summary = Summary.of(outcomes, first, self._latest, self._reducer)
                pieces.append(summary)
            else:
                pieces.append(Stretch(first, outcomes.copy() if is_block else outcomes, gaps))
            first += count
        return Batch(pieces, time.perf_counter() - started)
