"""The entry points of a task on a remote worker.

These names must never change, so that a worker of any version can refuse a task from another. The
module imports little, because a Dask scheduler loads it too.
"""

import sys
from typing import Any

from oddsmith import version
from oddsmith.errors import BrokenCluster


def versions() -> str:
    return f"oddsmith {version.__version__} on Python {sys.version_info[0]}.{sys.version_info[1]}"


def check(expected: str) -> None:
    if expected != versions():
        raise BrokenCluster(
            f"A worker has {versions()}, but this run needs {expected}, or its outcomes could "
            "differ. Install the same versions on every worker."
        )


def play(expected: str, key: str, spec: bytes, *task: Any) -> Any:
    check(expected)
    from oddsmith.execution.jobs import job_for

    return job_for(key, spec).play(*task)
