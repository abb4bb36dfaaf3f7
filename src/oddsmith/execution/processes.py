"""Interpreted trials, on processes."""

import pickle
import signal
import sys
import time
from concurrent.futures import Future
from contextlib import ExitStack

import cloudpickle
import loky
import numpy as np

from oddsmith.errors import ModelError
from oddsmith.execution.blocks import Batch, Stretch
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.inventory import Inventory
from oddsmith.model.purity import Purity

_worker: tuple[Interpreter, Purity] | None = None  # in a worker, once the model has arrived whole


class Processes:
    """Workers that are sent the user's code as it is in memory, not as it is on disk."""

    def __init__(
        self, interpreter: Interpreter, inventory: Inventory, sample: Stretch, workers: int
    ) -> None:
        with ExitStack() as registered:
            for name in inventory.modules - cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(sys.modules[name])
                registered.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            parcel = cloudpickle.dumps(interpreter)
        self._pool = loky.ProcessPoolExecutor(workers, initializer=_load, initargs=(parcel, sample))

    def is_ready(self) -> bool:
        """Whether the model arrived, and plays the trials of the sample as it does here."""
        return bool(self._pool.submit(_is_loaded).result())

    def submit(self, first: int, stop: int, summarise: bool) -> Future[Batch]:
        return self._pool.submit(_play, first, stop)  # type: ignore[no-any-return]

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)


def _load(parcel: bytes, sample: Stretch) -> None:
    global _worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    try:
        interpreter = pickle.loads(parcel)
        outcomes = interpreter.outcomes(sample.first, sample.first + sample.trials)
    except Exception:
        return
    if np.array_equal(outcomes, sample.outcomes):
        _worker = interpreter, Purity(interpreter.model)


def _is_loaded() -> bool:
    return _worker is not None


def _play(first: int, stop: int) -> Batch:
    assert _worker
    (interpreter, purity), started = _worker, time.perf_counter()
    assert interpreter.outputs
    try:
        stretch = Stretch(first, purity.outcomes(interpreter, first, stop))
    except ModelError as error:
        if error.trial is None:
            raise
        # The parent plays these again, to raise the error with its traceback.
        blank = np.empty((len(interpreter.outputs.names), stop - first))
        stretch = Stretch(first, blank, [(trial, None) for trial in range(first, stop)])
    purity.check()
    return Batch([stretch], time.perf_counter() - started)
