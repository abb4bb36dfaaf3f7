"""Checkpoints: files from which a stopped run resumes, with the result of an unbroken run."""

import base64
import errno
import hashlib
import json
import os
import time
import warnings
import zlib
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oddsmith import storage
from oddsmith.errors import InputError, ModelError
from oddsmith.execution.blocks import Tally
from oddsmith.execution.model_set import ModelSet
from oddsmith.execution.runner import QUICK_DRAWS
from oddsmith.model.files import Digests, stamp_of
from oddsmith.model.identity import comparable, lines_named
from oddsmith.model.packages import package_digests
from oddsmith.random.streams import Seed, choose_seed
from oddsmith.stats.moments import Floats
from oddsmith.stats.stored import summary_from, summary_record

VERSION = 1
SECONDS_APART = 2.0


class Look(NamedTuple):
    """The number of trials at which a run with `precision` next checks its interval.

    It is stored because it depends on the earlier checks, which a resumed run does not repeat.
    """

    precision: float
    trials: int


class Files(NamedTuple):
    """The files that the model read during its trials, with their digests."""

    folder: str  # of the model; the files may move together with it
    digests: Digests


class CheckpointState(NamedTuple):
    """The contents of a checkpoint file."""

    seed: int | None = None
    run: dict[str, Any] | None = None  # identifies the models, their packages and the scheme
    opening: Floats | None = None  # the outcomes of the first trials, to detect a changed model
    tally: Tally = Tally()
    seconds: float = 0.0
    look: Look | None = None
    files: Files | None = None


class Checkpoint:
    """A checkpoint file. `stored` is what the file held when this run started.

    Call `begin`, then `confirm` after the first trials, `save` as the run goes, and `close`.
    """

    def __init__(self, path: storage.Location) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"checkpoint is {path!r}, but must be the name of a file.")
        self._name, self._path = path, os.path.abspath(path)
        self._stamp, self._is_writing, self._held = stamp_of(self._path), False, ExitStack()
        self.stored = self._now = _read(path) if os.path.lexists(path) else CheckpointState()
        self._due, self._is_failing = time.monotonic() + SECONDS_APART, False

    def begin(self, model_set: ModelSet) -> None:
        """Lock the file until `close`, and check that it belongs to this run."""
        with ExitStack() as stack:
            self._lock(stack)
            self._take_over(model_set)
            self._held = stack.pop_all()

    def close(self) -> None:
        self._held.close()

    def _lock(self, stack: ExitStack) -> None:
        """Take a file lock, which the system releases however the process ends."""
        import filelock  # imported late, as only runs with a checkpoint need it

        try:
            if not (
                path := storage.lock_path(self._path)
            ).parent.is_dir():  # filelock would make it
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
            stack.enter_context(filelock.FileLock(path, blocking=False))
        except filelock.Timeout:
            raise self._in_use() from None
        except OSError as error:
            raise InputError(f"Cannot write {self._name}: {error.strerror}.") from None
        stack.callback(_remove, path)
        self._check_unchanged()

    def _check_unchanged(self) -> None:
        """Raise if another run has written the file since this one last read or wrote it.

        That run may have finished before the lock was taken, or be on a machine that ignores locks.
        """
        if not self._is_writing and stamp_of(self._path) not in (self._stamp, None):
            raise self._in_use()

    def _in_use(self) -> InputError:
        return InputError(f"Another run is using {self._name}. Let it end, or name another file.")

    def _take_over(self, model_set: ModelSet) -> None:
        """Refuse to resume a different run. Overwrite the file if it holds no trials."""
        interpreters, self._watch = model_set.interpreters, model_set.files
        self._files = Files(os.path.dirname(os.path.abspath(interpreters[0].model.place.file)), {})
        run = {
            "drawing": _drawing(model_set),
            "given": interpreters[0].given,
            "models": [each.identity() for each in model_set.lasting],
            "packages": package_digests(model_set.lasting),
        }
        self._now = self.stored._replace(seed=interpreters[0].seed, run=run)
        storage.sweep(self._path)
        # A model that failed at once can be fixed and run again without deleting the file.
        if not self.stored.tally.trials:
            return self._write()
        before, now = _described(self.stored, self._now), _described(self._now, self.stored)
        if change := storage.first_change(before, now):
            raise self._refusal(change)

    def confirm(self, opening: Tally, model_set: ModelSet) -> None:
        """Check that the stored first trials and extreme trials give the same outcomes again.

        This catches changes that the digests miss, such as one in a library, and new bounds that
        exclude a stored outcome.
        """
        outcomes, before = np.concatenate(opening.rest, axis=1), self.stored.opening
        self._now = self._now._replace(opening=outcomes)
        if before is None or not self.stored.tally.trials:
            return
        self._confirm_files()
        count = min(outcomes.shape[1], before.shape[1])
        if not np.array_equal(outcomes[:, :count], before[:, :count]):
            raise self._refusal("the model's first trials have changed")
        summary = self.stored.tally.summary()
        for row, extremes in enumerate(zip(summary.least, summary.greatest, strict=True)):
            for value, trial in extremes:
                try:
                    again = model_set.quick_row(trial, QUICK_DRAWS)
                except ModelError as error:
                    raise InputError(
                        f"{self._name} holds a trial that now fails. {error}"
                    ) from None
                if again and again[row] != value:
                    raise self._refusal(f"the outcome of trial {trial} has changed")
        self._write()

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, tally: Tally, seconds: float, look: Look | None) -> str | None:
        """Write the trials so far. If that fails, warn and let the run continue.

        Returns the text of the warning on the first failure, and otherwise None.
        """
        self._check_unchanged()
        if path := self._watch.edited():
            raise self._refusal(f"the file {path} has changed")
        noted = self._watch.digests().items()
        # A file that is already gone was a temporary one.
        digests = {path: digest for path, digest in noted if os.path.exists(path)}
        files = self._files._replace(digests=self._files.digests | digests)
        self._now = self._now._replace(tally=tally, seconds=seconds, look=look, files=files)
        started = time.monotonic()
        try:
            self._write()
        except InputError as error:
            if self._is_failing:
                return None
            self._is_failing = True
            text = f"{error} The run goes on, and the last checkpoint stays until a write succeeds."
            warnings.warn(text, RuntimeWarning, stacklevel=2)
            return text
        finally:  # on a slow disk, spend at most a twentieth of the run on saving
            self._due = time.monotonic() + max(SECONDS_APART, 20 * (time.monotonic() - started))
        return None

    def _confirm_files(self) -> None:
        """Raise if a file that the model read has changed, unless the model writes that file.

        Call this after the first trials, which show what the model writes.
        """
        folder, digests = self.stored.files or self._files
        for path, digest in digests.items():
            if os.path.isabs(path) and Path(path).drive == Path(folder).drive:
                moved = os.path.normpath(Path(self._files.folder, os.path.relpath(path, folder)))
                path = moved if os.path.exists(moved) else path
            if path not in self._watch.written:
                if (now := storage.digest_of(path)) != digest:
                    raise self._refusal(f"the file {path} {'has changed' if now else 'is gone'}")
                self._files.digests[path] = digest

    def _refusal(self, change: str) -> InputError:
        return InputError(
            f"Cannot go on from {self._name}: {change}. Undo that, or name another file to start "
            "a new run."
        )

    def _write(self) -> None:
        state, self._is_writing = _record(self._now), True  # Ctrl-C may come before the new stamp
        try:
            contents = {"state": state, "sha256": _checksum(state)}
            storage.write(self._path, "checkpoint", VERSION, contents)
        except InputError:
            self._is_writing = False
            raise
        self._stamp, self._is_writing = stamp_of(self._path), False


def checkpoint_and_seed(path: storage.Location | None, seed: Seed) -> tuple[Checkpoint | None, int]:
    """The checkpoint at `path`, if any, and the seed, which defaults to the stored one."""
    checkpoint = None if path is None else Checkpoint(path)
    return checkpoint, choose_seed(checkpoint.stored.seed if checkpoint and seed is None else seed)


def _remove(lock: Path) -> None:
    with suppress(OSError):  # Windows cannot remove an open file, but there filelock does it later
        lock.unlink()


def _drawing(model_set: ModelSet) -> str:
    """A string that identifies the scheme of variance reduction, if there is one."""
    if not (scheme := model_set.interpreters[0].scheme):
        return "plain"
    sides = zip(model_set.lasting, model_set.interpreters, strict=True)
    lines = [lines_named(inventory, each.scheme or scheme) for inventory, each in sides]
    if any(lines) or scheme.learnt:  # a comment can move another draw to the line that is named
        return hashlib.sha256(
            json.dumps([scheme.title, lines, *scheme.learnt]).encode()
        ).hexdigest()
    return json.dumps(scheme.options or scheme.title)


def _described(one: CheckpointState, other: CheckpointState) -> dict[str, Any]:
    """What identifies the run `one`, labelled for messages, in a form comparable with `other`."""
    assert one.run
    assert other.run
    models, others = one.run["models"], other.run["models"]
    described = {
        "the number of models": len(models),
        "the seed": one.seed,
        "the way of drawing": one.run["drawing"],
        "the condition": one.run.get("given"),
    }
    for name in sorted(one.run.get("packages", {}).keys() & other.run.get("packages", {})):
        described[f"the package {name}"] = one.run["packages"][name]
    for side, (model, its) in enumerate(zip(models, others, strict=False)):
        described[f"in {'ab'[side]}," if len(models) > 1 else ""] = comparable(model, its)
    return described


def _record(stored: CheckpointState) -> dict[str, Any]:
    tally = stored.tally
    return {
        "seed": str(stored.seed),
        "run": stored.run,
        "trials": tally.trials,
        "seconds": stored.seconds,
        "look": stored.look and [float(stored.look.precision), stored.look.trials],
        "opening": None if stored.opening is None else _packed(stored.opening),
        "sheaves": tally.sheaves and summary_record(tally.sheaves),
        "blocks": tally.blocks and summary_record(tally.blocks),
        "rest": _packed(np.concatenate(tally.rest, axis=1)) if tally.rest else None,
        **({"files": stored.files._asdict()} if stored.files and stored.files.digests else {}),
    }


def _read(path: storage.Location) -> CheckpointState:
    with storage.reading(path, "checkpoint", VERSION) as record:
        if _checksum(state := record["state"]) != record["sha256"]:
            raise ValueError("its contents do not match its checksum")
        sheaves, blocks = (state[it] and summary_from(state[it]) for it in ("sheaves", "blocks"))
        rest = (_unpacked(state["rest"]),) if state["rest"] else ()
        return CheckpointState(
            int(state["seed"]),
            state["run"],
            _unpacked(state["opening"]) if state["opening"] else None,
            Tally(sheaves, blocks, rest, state["trials"]),
            state["seconds"],
            state["look"] and Look(*state["look"]),
            Files(**state["files"]) if "files" in state else None,
        )


def _checksum(state: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()


def _packed(outcomes: Floats) -> dict[str, Any]:
    doubles = zlib.compress(outcomes.astype("<f8").tobytes(), 1)
    return {"rows": len(outcomes), "doubles": base64.b64encode(doubles).decode()}


def _unpacked(record: dict[str, Any]) -> Floats:
    doubles = np.frombuffer(zlib.decompress(base64.b64decode(record["doubles"])), "<f8")
    return doubles.astype(float).reshape(record["rows"], -1)
