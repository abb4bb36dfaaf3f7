"""Interpreted trials, on processes."""

import os
import pickle
import signal
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

import loky
import numpy as np

from oddsmith.errors import ModelError
from oddsmith.execution.blocks import Batch, Stretch
from oddsmith.execution.model_set import ModelSet
from oddsmith.execution.scheduling import Pace
from oddsmith.execution.serialization import pack

_worker: ModelSet | None = None  # set in a worker once the models have loaded and passed the check


class Processes:
    """A `Pool` that plays interpreted trials on local processes."""

    def __init__(self, model_set: ModelSet, sample: Stretch, workers: int) -> None:
        pickled_models, self._workers = pack(model_set), workers
        self._lifeline = Pipe(duplex=False)  # workers exit when this process's end closes
        given = pickled_models, sample, self._lifeline[0]
        self._pool = loky.ProcessPoolExecutor(workers, initializer=_load, initargs=given)

    def is_ready(self) -> bool:
        """Whether the model arrived, and plays the trials of the sample as it does here."""
        return bool(self._pool.submit(_is_loaded).result())

    def pace(self) -> Pace:
        return Pace(self._workers)

    def submit(self, first: int, stop: int, summarise: bool) -> Future[Batch]:
        return self._pool.submit(_play, first, stop)  # type: ignore[no-any-return]

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)
        for end in self._lifeline:
            end.close()


def _end_with_parent(lifeline: Any) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)


def _load(pickled_models: bytes, sample: Stretch, lifeline: Any) -> None:
    global _worker
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    try:
        interpreters, modules = pickle.loads(pickled_models)
        sys.modules.update(modules)
        model_set = ModelSet(interpreters)
        outcomes = model_set.outcomes(sample.first, sample.first + sample.trials)
    except Exception:
        return
    if np.array_equal(outcomes, sample.outcomes):
        _worker = model_set


def _is_loaded() -> bool:
    return _worker is not None


def _play(first: int, stop: int) -> Batch:
    assert _worker
    started = time.perf_counter()
    try:
        stretch = Stretch(first, _worker.outcomes(first, stop))
    except ModelError as error:
        if error.trial is None:
            raise
        # The parent plays these again, to raise the error with its traceback.
        blank = np.empty((_worker.width, stop - first))
        stretch = Stretch(first, blank, [(trial, None) for trial in range(first, stop)])
    played = time.perf_counter()
    _worker.check()
    return Batch([stretch], played - started, overhead=time.perf_counter() - played)
