"""Trials on the workers of a `concurrent.futures.Executor`, or of a Dask cluster."""

import pickle
import time
from asyncio import CancelledError
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from oddsmith.cores import worker_count
from oddsmith.errors import BrokenCluster, InputError, OddsmithError
from oddsmith.execution import jobs, worker
from oddsmith.execution.blocks import SHEAF, Batch, Stretch
from oddsmith.execution.model_set import ModelSet
from oddsmith.execution.scheduling import Pace
from oddsmith.execution.serialization import pack
from oddsmith.model.files import FileWatch
from oddsmith.stats.summary import Reducer

_TASK_SECONDS = 1.0  # a hundred times what Dask spends on a task
_MOST_BLOCKS = 64 * SHEAF


class Remote:
    """A `Pool` on the user's executor, which it leaves open.

    The user's code and tables travel as pickles, and compile once on each worker. A
    `functools.singledispatch` helper cannot travel. Nor does a file that the model reads while it
    plays: a worker with a different copy is refused once the client has read its own, in the first
    trials or in scouting. So is a worker with another version of oddsmith, another minor version of
    Python, or other outcomes in the first trials.

    A task lasts about a second, and about two are in flight for each of the workers' threads.
    `workers` gives the size of an executor that does not reveal it. Dask replays a lost worker's
    tasks, and waits while there are no workers. If the executor itself fails, the run ends with
    `BrokenCluster`, and its checkpoint is up to date.
    """

    def __init__(self, executor: Any, workers: int | None, files: FileWatch) -> None:
        self._is_dask = hasattr(executor, "nthreads") and hasattr(executor, "scheduler_info")
        if not (self._is_dask or isinstance(executor, Executor)):
            raise InputError(
                f"executor is {executor!r:.60}, but must be a concurrent.futures.Executor or a "
                "Dask Client. For a scheduler's address, pass distributed.Client(address)."
            )
        self._executor, self._given = executor, workers
        self._workers = workers or getattr(executor, "_max_workers", None) or worker_count(None)
        self._key, self._counted = jobs.new_key(), 0.0
        self._options = {"pure": False} if self._is_dask else {}
        self._pending = WeakSet[_Task]()
        self._files = files

    def send(
        self, model_set: ModelSet, sample: Stretch, reducer: Reducer | None, compile: bool
    ) -> None:
        """Pickle the run for the workers, and check the versions of those that Dask has now."""
        try:
            spec = pickle.dumps(jobs.JobSpec(pack(model_set), sample, reducer, compile))
        except Exception as error:
            name = model_set.interpreters[0].model.name
            raise InputError(
                f"{name} cannot be sent to the executor's workers ({error}). Keep files, locks "
                "and connections out of the model, or run it without an executor."
            ) from None
        jobs.share_with_threads(self._key, model_set)
        # As a Dask task's result, the run is sent once to each worker, and survives the loss of any
        # of them.
        self._spec = self._submit(bytes, spec) if self._is_dask else spec
        for address in self._dask_workers():  # those that join later are checked by their tasks
            check = self._submit(
                worker.check, worker.versions(), workers=[address], allow_other_workers=True
            )
            _Task(check).result()

    def pace(self) -> Pace:
        if self._is_dask and not self._given and time.monotonic() > self._counted + 5:
            self._workers = max(1, sum(self._dask_workers().values()))
            self._counted = time.monotonic()
        return Pace(self._workers, _TASK_SECONDS, _MOST_BLOCKS)

    def submit(self, first: int, stop: int, summarise: bool) -> Any:
        job = worker.versions(), self._key, self._spec
        arguments = *job, first, stop, summarise, self._files.digests()
        self._pending.add(task := _Task(self._submit(worker.play, *arguments)))
        return task

    def close(self) -> None:
        for task in self._pending:
            task.cancel()
        jobs.forget(self._key)
        self._spec = None

    def _dask_workers(self) -> dict[str, int]:
        return _guarded(self._executor.nthreads) if self._is_dask else {}

    def _submit(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        return _guarded(
            lambda: self._executor.submit(function, *arguments, **self._options, **options)
        )


class _Task:
    def __init__(self, future: Any) -> None:
        self._future = future

    def done(self) -> bool:
        return bool(self._future.done())

    def exception(self, timeout: float) -> None:
        """Wait for the task, but no longer than `timeout`. `result` reports any failure."""
        with suppress(Exception, CancelledError):
            self._future.exception(timeout=timeout)

    def result(self) -> Batch:
        return _guarded(self._future.result)  # type: ignore[no-any-return]

    def cancel(self) -> None:
        try:
            self._future.cancel()
        except Exception:  # the cluster is gone, and its tasks with it
            return


def _guarded(call: Callable[[], Any]) -> Any:
    try:
        return call()
    except OddsmithError:
        raise
    except (Exception, CancelledError) as error:
        is_lost = isinstance(error, BrokenExecutor) or "after shutdown" in str(error)
        raise BrokenCluster(
            f"The executor failed with {type(error).__name__}: {str(error).rstrip('.')}. "
            + ("" if is_lost else "Its scheduler and workers must be up, and have oddsmith. ")
            + "If the run has a checkpoint, start it again to go on from there."
        ) from error
