"""Keeps the findings for compiled models on disk, so that a later process need not search again.

A file's name is a digest of all that the findings depend on, so no file can be out of date. Any of
them may be deleted, and a folder that cannot be read or written only costs a search.
"""

import hashlib
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
import numpy as np
import platformdirs
import scipy

from oddsmith import storage
from oddsmith.compiler.program import Program
from oddsmith.errors import InputError
from oddsmith.model.identity import StableInventory
from oddsmith.model.interpreter import Interpreter
from oddsmith.simulation.scouting.findings import Findings
from oddsmith.stats.stored import tails_from, tails_record

_KIND, _VERSION = "scouting", 1
_MOST_FILES = 2000
_NAME = "[0-9a-f]" * 64 + ".json"


def file_for(interpreter: Interpreter, program: Program, seed: int) -> Path | None:
    """Where a model's findings belong, or None if ODDSMITH_CACHE is empty.

    The program must cover every path, so that its digests have everything that a trial can read.
    """
    folder = os.environ.get("ODDSMITH_CACHE", platformdirs.user_cache_dir("oddsmith", False))
    if not folder:
        return None
    inventory = StableInventory(interpreter.model)
    codes = (each.__code__ for each in inventory.functions)
    key = (
        program.digests(interpreter.model),
        inventory.identity(),
        [
            (it.co_filename, it.co_firstlineno, it.co_linetable) for it in codes
        ],  # caveats name lines
        (interpreter.max_draws, seed),
        _installation(),
    )
    return Path(folder, _KIND, f"{hashlib.sha256(ascii(key).encode()).hexdigest()}.json")


def load(file: Path) -> Findings | None:
    with suppress(InputError), storage.reading(file, _KIND, _VERSION) as record:
        return Findings(tails_from(record["tails"]), draws=float(record["draws"]))
    return None


def save(file: Path, findings: Findings) -> None:
    """Findings with trouble or an unknown prize are left out: a run must look into those again."""
    if findings.trouble or findings.has_unknown_prize or not findings.tails:
        return
    with suppress(OSError, InputError):
        file.parent.mkdir(0o700, parents=True, exist_ok=True)  # they tell of a game's prizes
        record = {"tails": tails_record(findings.tails), "draws": findings.draws}
        storage.write(file, _KIND, _VERSION, record)
        if len(files := [*file.parent.glob(_NAME)]) > _MOST_FILES:
            for old in sorted(files, key=os.path.getmtime)[: len(files) // 2]:
                old.unlink()


@cache
def _installation() -> object:
    """Changes with any edit or upgrade of oddsmith, or of a library that the search relies on."""
    sources = (each.stat() for each in sorted(Path(storage.__file__).parent.rglob("*.py")))
    versions = sys.version, *(each.__version__ for each in (llvmlite, np, scipy))
    return versions, [(each.st_size, each.st_mtime_ns) for each in sources]
