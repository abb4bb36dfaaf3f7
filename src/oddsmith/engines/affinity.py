"""Binds the engines of each game to cores of their own."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from oddsmith.errors import InputError

Cores = tuple[int, ...]


def shared_out(wanted: Sequence[int], games: int, threads: int) -> tuple[Cores, ...]:
    """The CPUs of each game. Without `wanted`, a core's second hardware thread is used last."""
    if sys.platform != "linux":
        raise InputError("-use-affinity needs Linux. Leave it out.")
    usable = os.sched_getaffinity(0)
    if missing := sorted({*wanted} - usable):
        raise InputError(f"-use-affinity names CPU {missing[0]}, but has only {sorted(usable)}.")
    cores = [*dict.fromkeys(wanted)] or sorted(usable, key=lambda cpu: (_is_second(cpu), cpu))
    if games * threads > len(cores):
        raise InputError(
            f"-use-affinity has {len(cores)} CPUs, but {games} games of {threads} threads need "
            f"{games * threads}. Lower -concurrency."
        )
    return tuple(tuple(cores[game * threads :][:threads]) for game in range(games))


def _is_second(cpu: int) -> bool:
    path = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    return path.exists() and int(path.read_text().replace("-", ",").split(",")[0]) != cpu


@contextmanager
def bound_to(cores: Cores) -> Iterator[None]:
    """Bind this thread to the CPUs. An engine that it starts inherits the binding."""
    if not cores or sys.platform != "linux":
        yield
        return
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
