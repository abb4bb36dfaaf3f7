"""Cuts a range of trials into tasks, keeps the workers busy, and returns the results in order."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple, Protocol

from oddsmith.execution.blocks import BLOCK, SHEAF, Batch, Piece, Stretch, block_end
from oddsmith.stats.moments import Floats

_TASK_SECONDS = 0.03  # short enough for progress and Ctrl-C, long enough to hide the overhead
_WORTH_PROCESSES = 2.0  # seconds of work that repay starting them


class Pace(NamedTuple):
    """How a pool's tasks should be sized: its workers, and each task's time and most blocks."""

    workers: int
    seconds: float = _TASK_SECONDS
    most_blocks: int = 32


class Pool(Protocol):
    """Workers that play ranges of trials: `Threads`, `Processes` or `Remote`."""

    def pace(self) -> Pace: ...
    def submit(self, first: int, stop: int, summarise: bool) -> Future[Batch]: ...
    def close(self) -> None: ...


class Scheduler:
    """Sizes tasks by the measured speed of trials, and hands them to a pool.

    Without a pool, it calls `play_here`, and calls `find_pool` once the work left looks long.
    """

    def __init__(
        self, play_here: Callable[[int, int], Floats], find_pool: Callable[[], None]
    ) -> None:
        self._play_here, self._find_pool = play_here, find_pool
        self._pool: Pool | None = None
        # The pending tasks, each with the trial at which it stops.
        self._tasks: deque[tuple[Future[Batch], int]] = deque()
        self.block, self._overhead = BLOCK, 0.0
        self._rate = 0.0  # trials a second on one worker

    def use(self, pool: Pool | None, rate: float | None = None) -> Future[Batch] | None:
        """Close the current pool and switch to another. Returns the oldest pending task."""
        head = self._tasks[0][0] if self._tasks else None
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
            while self._pool and ahead < stop:
                if len(self._tasks) > 2 * (pace := self._pool.pace()).workers:
                    break
                end = self._task_end(ahead, stop, pace)
                self._tasks.append((self._pool.submit(ahead, end, summarise), end))
                ahead = end
            batch = self._next_batch(first, stop)
            played = sum(piece.trials for piece in batch.pieces)
            self._rate = min(played / batch.seconds, 64 * self._rate)
            self._overhead = batch.overhead
            first += played
            yield from batch.pieces

    def _next_batch(self, first: int, stop: int) -> Batch:
        if self._tasks:
            task = self._tasks[0][0]  # it stays queued meanwhile, for Ctrl-C to find
            while not task.done():
                with suppress(TimeoutError):  # on Windows, Ctrl-C cannot end a wait for a lock
                    task.exception(timeout=0.2)
            batch = task.result()
            if first + sum(piece.trials for piece in batch.pieces) < self._tasks.popleft()[1]:
                self._tasks.clear()  # it stopped at a fault, so the others would not follow on
            return batch
        started = time.perf_counter()
        end = min(self._task_end(first, stop, Pace(1)), block_end(first, self.block))
        return Batch([Stretch(first, self._play_here(first, end))], time.perf_counter() - started)

    def _task_end(self, first: int, stop: int, pace: Pace) -> int:
        size, block = int(self._rate * max(pace.seconds, 10 * self._overhead)) + 1, self.block
        if 4 * size < block or first % block:
            return min(stop, first + size, block_end(first, block))
        fair_share = (stop - first) // (2 * pace.workers)
        end = first + block * max(1, min(min(size, fair_share) // block, pace.most_blocks))
        whole_sheaves = end - end % (SHEAF * block)
        return min(stop, whole_sheaves if whole_sheaves > first else end)
