"""Cuts a range of trials into tasks, keeps the workers busy, and returns the results in order."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Protocol

from oddsmith.execution.blocks import BLOCK, Batch, Piece, Stretch, block_end
from oddsmith.stats.moments import Floats

_TASK_SECONDS = 0.03  # short enough for progress and Ctrl-C, long enough to hide the overhead
_WORTH_PROCESSES = 2.0  # seconds of work that repay starting them


class Pool(Protocol):
    def submit(self, first: int, stop: int, summarise: bool) -> Future[Batch]: ...
    def close(self) -> None: ...


class Scheduler:
    """Without a pool, it plays trials here, and asks for a pool once that looks slow."""

    def __init__(
        self, workers: int, play_here: Callable[[int, int], Floats], find_pool: Callable[[], None]
    ) -> None:
        self._workers, self._play_here, self._find_pool = workers, play_here, find_pool
        self._pool: Pool | None = None
        self._tasks: deque[Future[Batch]] = deque()
        self.block, self._task_seconds = BLOCK, _TASK_SECONDS
        self._rate = 0.0  # trials a second on one worker

    def use(self, pool: Pool | None, rate: float | None = None) -> Future[Batch] | None:
        """Close the current pool and go on with another. Returns the task that was next."""
        head = self._tasks[0] if self._tasks else None
        if self._pool:
            self._pool.close()
        self._tasks.clear()
        self._pool, self._rate = pool, rate or self._rate
        return head

    def pieces(self, first: int, stop: int, summarise: bool) -> Iterator[Piece]:
        self._tasks.clear()  # left over, if the last range ended in an error
        ahead = first
        while first < stop:
            if not self._pool and stop - first > self._rate * _WORTH_PROCESSES:
                self._find_pool()
            if not self._tasks:
                ahead = first
            while self._pool and ahead < stop and len(self._tasks) <= 2 * self._workers:
                end = self._task_end(ahead, stop)
                self._tasks.append(self._pool.submit(ahead, end, summarise))
                ahead = end
            batch = self._next_batch(first, stop)
            played = sum(piece.trials for piece in batch.pieces)
            self._rate = min(played / batch.seconds, 64 * self._rate)
            self._task_seconds = max(_TASK_SECONDS, 10 * batch.overhead)
            first += played
            yield from batch.pieces

    def _next_batch(self, first: int, stop: int) -> Batch:
        if self._tasks:
            batch = self._tasks[0].result()  # it stays queued meanwhile, for Ctrl-C to find
            self._tasks.popleft()
            return batch
        started = time.perf_counter()
        end = min(self._task_end(first, stop), block_end(first, self.block))
        return Batch([Stretch(first, self._play_here(first, end))], time.perf_counter() - started)

    def _task_end(self, first: int, stop: int) -> int:
        size, block = int(self._rate * self._task_seconds) + 1, self.block
        if 4 * size < block or first % block:
            return min(stop, first + size, block_end(first, block))
        fair_share = (stop - first) // (2 * self._workers)
        return min(stop, first + block * max(1, min(size, fair_share, 32 * block) // block))
