"""A run on a remote worker: loaded, compiled and checked once, then played task by task."""

import copy
import os
import pickle
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from types import ModuleType
from typing import NamedTuple

import numpy as np

from oddsmith.compiler.core.errors import Cause
from oddsmith.compiler.player import Player
from oddsmith.errors import BrokenCluster, ModelError
from oddsmith.execution.blocks import SHEAF, Batch, Piece, Stretch, block_end, block_size
from oddsmith.execution.model_set import ModelSet, Players
from oddsmith.execution.threads import CompiledTasks
from oddsmith.model.files import Digests
from oddsmith.model.trial_context import USERS_CODE
from oddsmith.stats.summary import Reducer, Summary
from oddsmith.storage import digest_of

_MOST_JOBS = 8
_IMPORT = uuid.uuid4().hex

_jobs: dict[str, "Job"] = {}
_shared: dict[str, ModelSet] = {}


class JobSpec(NamedTuple):
    """Everything that a worker needs to set up a run."""

    pickled_models: bytes  # from `serialization.pack`
    sample: Stretch  # the client's first trials, which the worker must reproduce
    reducer: Reducer | None
    compile: bool


def new_key() -> str:
    return f"{_this_process()} {uuid.uuid4().hex}"


def _this_process() -> str:
    return f"{_IMPORT}-{os.getpid()}"


def share_with_threads(key: str, model_set: ModelSet) -> None:
    """Hand the models to workers in this process, where unpickling would redefine their classes."""
    _shared[key] = model_set


def forget(key: str) -> None:
    _shared.pop(key, None)
    if job := _jobs.pop(key, None):
        job.stop()


def job_for(key: str, spec: bytes) -> "Job":
    if not (job := _jobs.get(key)):
        with USERS_CODE:
            job = _jobs[key] = _jobs.get(key) or Job(key, pickle.loads(spec))
            if len(_jobs) > _MOST_JOBS:
                del _jobs[next(iter(_jobs))]
    return job


class Job:
    """One run's models on one worker. Creating it checks that they give the client's outcomes."""

    def __init__(self, key: str, spec: JobSpec) -> None:
        self._modules: dict[str, ModuleType] = {}
        if key.startswith(f"{_this_process()} "):
            interpreters = [copy.copy(each) for each in _shared[key].interpreters]
        else:
            try:
                interpreters, self._modules = pickle.loads(spec.pickled_models)
            except Exception as error:
                raise BrokenCluster(
                    f"A worker cannot load the model ({type(error).__name__}: {error}). Install "
                    "the libraries that it uses on every worker."
                ) from None
        self._reducer, self._players = spec.reducer, None
        self._matching_files: set[str] = set()
        with self._users_code():
            self._model_set = ModelSet(interpreters)
            if spec.compile:
                with suppress(Exception):  # whatever stops the compiler, the interpreter can go on
                    sides = zip(interpreters, self._model_set.purities, strict=True)
                    self._players = Players([Player(each, it.inventory) for each, it in sides])
        self._tasks = self._players and CompiledTasks(self._players, spec.reducer)
        self._block = block_size(self._model_set.width)
        first, expected, _ = spec.sample
        (played,) = self.play(first, first + spec.sample.trials, summarise=False, files={}).pieces
        assert isinstance(played, Stretch)
        if played.gaps or not np.array_equal(played.outcomes, expected):
            raise BrokenCluster(
                f"{interpreters[0].model.name} gives different outcomes on a worker. Give every "
                "worker the same libraries, and any files that the model reads while it plays."
            )

    def play(self, first: int, stop: int, summarise: bool, files: Digests) -> Batch:
        """Play one task, up to any trial that fails. The client replays that trial to report it."""
        self._compare(files)
        started, pieces = time.perf_counter(), list[Piece]()
        while first < stop:
            in_sheaf = list[Piece]()
            for _ in range(SHEAF):
                end = min(stop, block_end(first, self._block))
                in_sheaf.append(piece := self._piece(first, end, summarise))
                if getattr(piece, "gaps", ()):
                    return Batch(pieces + in_sheaf, time.perf_counter() - started)
                if (first := end) == stop or not end % (SHEAF * self._block):
                    break
            summaries = [each for each in in_sheaf if isinstance(each, Summary)]
            pieces += [reduce(Summary.merge, summaries)] if len(summaries) == SHEAF else in_sheaf
        return Batch(pieces, time.perf_counter() - started)

    def stop(self) -> None:
        if self._players:
            self._players.stop()

    def _compare(self, files: Digests) -> None:
        """Raise if this worker's copy of a file differs from the client's.

        A missing file is allowed: it may not be needed here, and a trial that does need it fails.
        """
        for path in files.keys() - self._matching_files:
            if digest_of(path) not in (None, files[path]):
                raise BrokenCluster(
                    f"A worker's copy of {path} differs from the one that was read here. Give "
                    "every worker the same file, or read it outside the model, so that its data "
                    "travel with the run."
                )
            self._matching_files.add(path)

    def _piece(self, first: int, stop: int, summarise: bool) -> Piece:
        """Play a range of trials that lies within one block."""
        if self._tasks:
            (piece,) = self._tasks.play(first, stop, summarise).pieces
            if isinstance(piece, Summary) or not piece.gaps:
                return piece
            if any(exit and exit.cause is not Cause.HAND_OVER for _, exit in piece.gaps):
                return piece
            spans = [(trial, trial + 1) for trial, _ in piece.gaps]
        else:
            piece = Stretch(first, np.empty((self._model_set.width, stop - first)))
            spans = [(first, stop)]
        with self._users_code():
            for start, end in spans:
                if (failed := self._interpret(piece, start, end)) is not None:
                    return Stretch(first, piece.outcomes[:, : failed + 1 - first], [(failed, None)])
            self._model_set.check()
        if summarise and stop - first == self._block:
            return Summary.of(piece.outcomes, first, None, self._reducer)
        return Stretch(first, piece.outcomes)

    def _interpret(self, into: Stretch, first: int, stop: int) -> int | None:
        """Fill in these trials up to the first that fails, and return that trial's number."""
        try:
            if first < stop:
                outcomes = self._model_set.outcomes(first, stop)
                into.outcomes[:, first - into.first : stop - into.first] = outcomes
        except ModelError as error:
            if error.trial is None:
                raise
            earlier = self._interpret(into, first, error.trial)
            return error.trial if earlier is None else earlier
        return None

    @contextmanager
    def _users_code(self) -> Iterator[None]:
        """Put the run's modules in `sys.modules` for a while only, as a worker serves many runs."""
        with USERS_CODE:
            before = {name: sys.modules.get(name) for name in self._modules}
            sys.modules.update(self._modules)
            try:
                yield
            finally:
                for name, module in before.items():
                    if module is None:
                        del sys.modules[name]
                    else:
                        sys.modules[name] = module
