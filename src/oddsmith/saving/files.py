"""`save` and `load`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from oddsmith import storage
from oddsmith.check.batches import Batch
from oddsmith.check.verdicts import Verdict
from oddsmith.comparison.results import Comparison, Difference
from oddsmith.engines.match import Match
from oddsmith.engines.tournament import Tournament
from oddsmith.errors import InputError
from oddsmith.saving import checks, estimates, matches, odds, slots, tunings
from oddsmith.saving.values import maybe, text, texts
from oddsmith.simulation.estimates import Output
from oddsmith.simulation.results import Run
from oddsmith.slots.sheet import ParSheet
from oddsmith.solver.results import Distribution, Exact
from oddsmith.stats.stored import Record
from oddsmith.tuning.engines import EngineTune
from oddsmith.tuning.models import Tuning

VERSION = 2

# A class comes before its base.
_KINDS: dict[str, tuple[type, Callable[[Any], Record], Callable[[Record], Any]]] = {
    "run": (Run, estimates.run_record, estimates.run_from),
    "output": (Output, estimates.output_record, estimates.output_from),
    "comparison": (Comparison, estimates.comparison_record, estimates.comparison_from),
    "difference": (Difference, estimates.difference_record, estimates.difference_from),
    "exact": (Exact, odds.exact_record, odds.exact_from),
    "distribution": (Distribution, odds.distribution_record, odds.distribution_from),
    "verdict": (Verdict, checks.verdict_record, checks.verdict_from),
    "batch": (Batch, checks.batch_record, checks.batch_from),
    "slot": (ParSheet, slots.sheet_record, slots.sheet_from),
    "tuning": (Tuning, tunings.tuning_record, tunings.tuning_from),
    "match": (Match, matches.match_record, matches.match_from),
    "tournament": (Tournament, matches.tournament_record, matches.tournament_from),
    "engine tune": (EngineTune, matches.tune_record, matches.tune_from),
}


@dataclass(frozen=True)
class Saved:
    """A result, and what the command that made it adds."""

    result: Any
    command: str | None = None
    notes: tuple[str, ...] = ()
    level: float = 0.95  # of the intervals shown
    ratios: tuple[tuple[str, str], ...] = ()  # of a run's outputs
    settings: dict[str, Any] = field(default_factory=dict)  # of a match, a tune or a PAR sheet
    confirmation: Match | None = None  # of an engine's tune
    made_by: dict[str, str] = field(default_factory=storage.provenance)


def save(saved: Saved, path: storage.Location) -> None:
    kind = next(name for name, (home, *_) in _KINDS.items() if isinstance(saved.result, home))
    contents = {
        "made_by": saved.made_by,
        "kind": kind,
        "command": saved.command,
        "notes": saved.notes,
        "level": saved.level,
        "ratios": saved.ratios,
        "settings": saved.settings,
        "result": _KINDS[kind][1](saved.result),
        "confirmation": maybe(matches.match_record, saved.confirmation),
    }
    storage.write(path, "result", VERSION, contents)


def read(path: storage.Location) -> Saved:
    with storage.reading(path, "result", VERSION) as record:
        if record["kind"] not in _KINDS:
            raise InputError(
                f"{path} holds a result of the kind {record['kind']!r:.40}, which this oddsmith "
                "does not know. Upgrade oddsmith."
            )
        return Saved(
            result=_KINDS[record["kind"]][2](record["result"]),
            command=maybe(text, record["command"]),
            notes=texts(record["notes"]),
            level=float(record["level"]),
            ratios=tuple((text(above), text(below)) for above, below in record["ratios"]),
            settings=dict(record["settings"]),
            confirmation=maybe(matches.match_from, record["confirmation"]),
            made_by=dict(record["made_by"]),
        )


def load(path: storage.Location) -> Any:
    """The result that `.save(path)` or `--save` wrote. It needs no model, and runs no code."""
    return read(path).result
