"""Files that users keep. Each is JSON that names its format and version, never a pickle."""

import hashlib
import json
import os
import platform
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError

Location = str | os.PathLike[str]

_version_of = cache(version)  # cached, as it reads the disk


def provenance() -> dict[str, str]:
    return {
        "oddsmith": _version_of("oddsmith"),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }


def digest_of(path: str) -> str | None:
    """A file's SHA-256, or None if it is unreadable or is a pipe, which reading would drain."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_whole(path: Location, data: bytes) -> None:
    """Replace a file atomically, so that a crash or a full disk leaves the old one as it was."""
    target = Path(path).resolve()
    try:
        if target.exists() and not target.is_file():  # such as /dev/stdout
            target.write_bytes(data)
            return
        # Write beside the target: on Windows, a file keeps a temporary folder's owner-only rights.
        partial = target.with_name(_prefix(target) + secrets.token_hex(4))
        try:
            with partial.open("xb") as file:
                with suppress(OSError):
                    shutil.copymode(target, partial)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def unused_name(path: Path, label: str) -> Path:
    """Such as reels-96.csv, or reels-96-2.csv if that exists. A folder has no suffix to keep."""
    stem, suffix = (path.name, "") if path.is_dir() else (path.stem, path.suffix)
    labels = (label if at == 1 else f"{label}-{at}" for at in count(1))
    return next(
        it for each in labels if not (it := path.with_name(f"{stem}-{each}{suffix}")).exists()
    )


def sweep(path: Location) -> None:
    """Remove the partial files left by a process that was killed while writing `path`."""
    target = Path(os.path.realpath(path))
    with suppress(OSError):
        for partial in target.parent.glob(f"{_prefix(target)}{'?' * 8}"):
            partial.unlink()


def lock_path(path: Location) -> Path:
    target = Path(os.path.realpath(path))
    return target.with_name(f"{_prefix(target)}lock")


def _prefix(target: Path) -> str:
    return f".oddsmith-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]}-"


def write(path: Location, kind: str, number: int, contents: dict[str, Any]) -> None:
    record = {"format": f"oddsmith {kind}", "version": number, "made_by": provenance(), **contents}
    write_whole(path, json.dumps(record, allow_nan=False).encode() + b"\n")


@contextmanager
def reading(path: Location, kind: str, newest: int) -> Iterator[dict[str, Any]]:
    """Yield a file's record. A KeyError or the like in the `with` block is reported as damage."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    record: Any = None
    with suppress(ValueError, RecursionError):
        record = json.loads(data)
    found = str(record.get("format")) if isinstance(record, dict) else ""
    if not found.startswith("oddsmith "):
        raise InputError(f"{path} is not an oddsmith {kind} file, or is damaged.")
    if found != f"oddsmith {kind}":
        raise InputError(f"{path} is an {found:.40} file, but a {kind} file is needed here.")
    try:
        if record["version"] > newest:
            raise InputError(
                f"{path} is in version {record['version']} of its format, and this oddsmith reads "
                f"up to version {newest}. Upgrade oddsmith."
            )
        yield record
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{path} is damaged ({type(error).__name__}: {error}).") from None


def first_change(before: Any, now: Any, name: str = "") -> str | None:
    """A phrase such as "seed has changed from 1 to 2" for the first difference, or None."""
    if isinstance(before, dict) and isinstance(now, dict):
        parts = ((before.get(key), now.get(key), f"{name} {key}".strip()) for key in before | now)
        return next(filter(None, (first_change(*part) for part in parts)), None)
    if before == now:
        return None
    was, new = ("not set" if each is None else str(each) for each in (before, now))
    return f"{name} has changed" + f" from {was} to {new}" * (max(len(was), len(new)) <= 40)
