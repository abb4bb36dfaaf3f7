"""Scouts a model: by playing every path if it has few, and else by guided trials."""

from collections import OrderedDict
from collections.abc import Hashable

from oddsmith.compiler.program import Program
from oddsmith.model.fingerprint import model_key
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.inventory import Inventory
from oddsmith.scouting.expedition import Expedition
from oddsmith.scouting.findings import Findings
from oddsmith.scouting.guided import guided_samples
from oddsmith.scouting.landmarks import Landmarks
from oddsmith.scouting.paths import every_path

_FEWEST_TRIALS, _MOST_TRIALS = 1000, 2000
_MOST_CACHED = 32

_cache: OrderedDict[Hashable, Findings] = OrderedDict()


def scout(
    interpreter: Interpreter, inventory: Inventory, trials: int, program: Program | None
) -> Findings:
    """Scout for a run of so many trials. The findings do not depend on whether it is compiled."""
    effort = min(max(trials, _FEWEST_TRIALS), _MOST_TRIALS)
    if not (program and program.covers_every_path):  # it may read what no key accounts for
        return _scout(interpreter, inventory, effort)
    key = program, model_key(inventory), effort
    _cache[key] = findings = _cache.pop(key, None) or _scout(interpreter, inventory, effort)
    if len(_cache) > _MOST_CACHED:
        _cache.popitem(last=False)
    return findings


def _scout(interpreter: Interpreter, inventory: Inventory, trials: int) -> Findings:
    exhaustive, guided = Expedition(interpreter), Expedition(interpreter)
    if sample := every_path(exhaustive, trials):
        return Findings((sample,), complete=True, seen=frozenset(exhaustive.seen))
    samples = guided_samples(guided, Landmarks(inventory.data()), trials)
    trouble = exhaustive.trouble or guided.trouble
    cost = max(1, (guided.draws + guided.lines / 10) / guided.trials)
    return Findings(tuple(samples), trouble=trouble, cost=cost, seen=frozenset(guided.seen))
