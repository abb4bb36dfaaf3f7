"""The entry point of scouting, which caches its findings for each model."""

from collections.abc import Sequence
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from oddsmith.compiler.program import Program
from oddsmith.model.fingerprint import BoundedCache, model_key
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.inventory import Inventory
from oddsmith.simulation.scouting.findings import Findings
from oddsmith.simulation.scouting.paths import every_path

if TYPE_CHECKING:
    from oddsmith.simulation.scouting.probe import SpotCheck

SEED = 0
_MOST_CACHED = 64


class _Cached(NamedTuple):
    findings: Findings
    spot_check: "SpotCheck | None"


_cache: BoundedCache[_Cached] = BoundedCache(_MOST_CACHED)


def scout(
    interpreter: Interpreter,
    inventory: Inventory,
    program: Program | None,
    centres: Sequence[float] = (),
) -> Findings:
    """Find a model's rare outcomes, or reuse the findings if the model has not changed.

    `program` is the run's compiled program. Without one, the search is interpreted and about a
    hundredth of the size. `centres` has the centre of each weighted output.
    """
    scheme = interpreter.scheme if interpreter.scheme and interpreter.scheme.extras else None
    key = model_key(inventory), program, scheme, interpreter.max_draws, SEED
    cached = _cache.pop(key, None)
    is_fully_compiled = program and program.covers_every_path
    if not (
        cached
        and (is_fully_compiled or _plays_alike(cached.spot_check, interpreter, inventory, centres))
    ):
        if findings := every_path(interpreter, centres):
            cached = _Cached(findings, None)
        else:
            cached = _searched(interpreter, inventory, program, centres)
    _cache.keep(key, cached)
    return cached.findings


def _searched(
    interpreter: Interpreter,
    inventory: Inventory,
    program: Program | None,
    centres: Sequence[float],
) -> _Cached:
    # Imported late, as small games need neither, and findings from disk need no search.
    from oddsmith.simulation.scouting import disk_cache

    file = None
    if program and program.covers_every_path and not interpreter.scheme:
        file = disk_cache.file_for(interpreter, program, SEED)
    if file and (findings := disk_cache.load(file)):
        return _Cached(findings, None)
    from oddsmith.simulation.scouting.rounds import Rounds

    rounds = Rounds(interpreter, inventory, program is not None, SEED, centres)
    findings = rounds.findings()
    if file and rounds.probe.is_compiled:
        disk_cache.save(file, findings)
    return _Cached(findings, rounds.spot_check())


def _plays_alike(
    spot_check: "SpotCheck | None",
    interpreter: Interpreter,
    inventory: Inventory,
    centres: Sequence[float],
) -> bool:
    """Whether trials from the cached search still give the same outcomes.

    An interpreted model may read data that the cache's key does not cover, such as a file or a data
    frame.
    """
    things = (thing for _, thing in inventory.foreign)
    if not spot_check or not all(callable(it) or isinstance(it, ModuleType) for it in things):
        return False
    from oddsmith.simulation.scouting.probe import Probe

    return Probe(interpreter, inventory, False, centres=centres).confirms(spot_check)
