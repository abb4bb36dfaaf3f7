"""Scouts a model, unless it has not changed since that was last done."""

from collections.abc import Sequence
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from oddsmith.compiler.program import Program
from oddsmith.model.fingerprint import Recent, model_key
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.inventory import Inventory
from oddsmith.simulation.scouting.findings import Findings
from oddsmith.simulation.scouting.paths import every_path

if TYPE_CHECKING:
    from oddsmith.simulation.scouting.probe import Proof

SEED = 0
_MOST_CACHED = 64


class _Kept(NamedTuple):
    findings: Findings
    proof: "Proof | None"


_cache: Recent[_Kept] = Recent(_MOST_CACHED)


def scout(
    interpreter: Interpreter,
    inventory: Inventory,
    program: Program | None,
    centres: Sequence[float] = (),
) -> Findings:
    """`program` is the run's own, if it has one. `centres` are those of the weighted outputs."""
    scheme = interpreter.scheme if interpreter.scheme and interpreter.scheme.extras else None
    key = model_key(inventory), program, scheme, interpreter.max_draws, SEED
    kept = _cache.pop(key, None)
    is_vouched_for = program and program.covers_every_path
    if not (kept and (is_vouched_for or _plays_alike(kept.proof, interpreter, inventory, centres))):
        if findings := every_path(interpreter, centres):
            kept = _Kept(findings, None)
        else:
            from oddsmith.simulation.scouting.rounds import (
                Rounds,
            )  # which small games need not load

            rounds = Rounds(interpreter, inventory, program is not None, SEED, centres)
            kept = _Kept(rounds.findings(), rounds.proof())
    _cache.keep(key, kept)
    return kept.findings


def _plays_alike(
    proof: "Proof | None", interpreter: Interpreter, inventory: Inventory, centres: Sequence[float]
) -> bool:
    """A model in Python may read what no key accounts for, such as a file or a data frame."""
    things = (thing for _, thing in inventory.foreign)
    if not proof or not all(callable(it) or isinstance(it, ModuleType) for it in things):
        return False
    from oddsmith.simulation.scouting.probe import Probe

    return Probe(interpreter, inventory, False, centres=centres).confirms(proof)
