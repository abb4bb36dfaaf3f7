"""Interpreted trials, on processes."""

import functools
import io
import marshal
import pickle
import signal
import sys
import time
from concurrent.futures import Future
from contextlib import ExitStack
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import loky
import numpy as np

from oddsmith.errors import ModelError
from oddsmith.execution.blocks import Batch, Stretch
from oddsmith.execution.lineup import Lineup

_worker: Lineup | None = None  # in a worker, once the model has arrived whole


class Processes:
    """Workers that are sent the user's code as it is in memory, not as it is on disk."""

    def __init__(self, lineup: Lineup, sample: Stretch, workers: int) -> None:
        inventories = [purity.inventory for purity in lineup.purities]
        own = {name for inventory in inventories for name in inventory.modules}
        with ExitStack() as registered:
            for name in own - cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(sys.modules[name])
                registered.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            # An import inside the model must find the module as it is here, too.
            modules = {
                each.__name__: each
                for inventory in inventories
                for each in inventory.data()
                if isinstance(each, ModuleType) and each.__name__ in own
            }
            functions = [each for inventory in inventories for each in inventory.functions]
            _Pickler(file := io.BytesIO(), functions).dump((lineup.interpreters, modules))
        parcel = file.getvalue()
        self._pool = loky.ProcessPoolExecutor(workers, initializer=_load, initargs=(parcel, sample))

    def is_ready(self) -> bool:
        """Whether the model arrived, and plays the trials of the sample as it does here."""
        return bool(self._pool.submit(_is_loaded).result())

    def submit(self, first: int, stop: int, summarise: bool) -> Future[Batch]:
        return self._pool.submit(_play, first, stop)  # type: ignore[no-any-return]

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends the user's cached functions too, which would otherwise go by name."""

    def __init__(self, file: io.BytesIO, own: list[FunctionType]) -> None:
        super().__init__(file)
        self._own = own

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, functools._lru_cache_wrapper) and value.__wrapped__ in self._own:
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, CodeType):  # cloudpickle drops the file's name, which schemes go by
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _cached(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


def _load(parcel: bytes, sample: Stretch) -> None:
    global _worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    try:
        interpreters, modules = pickle.loads(parcel)
        sys.modules.update(modules)
        lineup = Lineup(interpreters)
        outcomes = lineup.outcomes(sample.first, sample.first + sample.trials)
    except Exception:
        return
    if np.array_equal(outcomes, sample.outcomes):
        _worker = lineup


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
