"""How many workers to use."""

from functools import cache

import loky

from oddsmith.errors import whole_number

MOST_WORKERS = 1024

_usable_cores = cache(loky.cpu_count)  # cached, as it reads files to find a container's quota


def worker_count(workers: int | None) -> int:
    """The number asked for, or else one for each core."""
    if workers is None:
        return int(_usable_cores())
    return whole_number("workers", workers, 1, MOST_WORKERS)
