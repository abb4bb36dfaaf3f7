"""Tunes an engine's options, by playing θ⁺ against θ⁻."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from oddsmith.engines.engine import BadOption, Engine
from oddsmith.engines.game import Game, Pairing
from oddsmith.engines.match import Keeping, venue
from oddsmith.engines.openings import Book
from oddsmith.engines.setup import Setup
from oddsmith.stats.spsa import RULE, Chooser, Parameter, Point, Schedule, nudged, stepped


@dataclass(frozen=True)
class Plan:
    parameters: tuple[Parameter, ...]
    updates: int
    pairs_per_update: int = 4
    inflight_factor: int = 8  # update u starts from the θ that update u - this left
    id: str = "tune"

    @property
    def schedule(self) -> Schedule:
        """It counts pairs."""
        return Schedule(self.updates * self.pairs_per_update)


@dataclass
class EngineTune:
    plan: Plan
    seed: int
    path: list[Point]  # θ at the start, and after each update
    faults: list[dict[str, Any]] = field(default_factory=list)  # with the values in force
    same: int = 0  # pairs whose two games had the same moves

    @property
    def parameters(self) -> dict[str, float]:
        return {
            each.name: each.value(x)
            for each, x in zip(self.plan.parameters, self.path[-1], strict=True)
        }

    @property
    def interrupted(self) -> bool:
        return len(self.path) <= self.plan.updates

    @property
    def notes(self) -> list[str]:
        pairs, notes = (len(self.path) - 1) * self.plan.pairs_per_update, []
        if self.faults:
            notes.append(f"{len(self.faults):,} games were forfeited, and counted as losses.")
        if self.same > pairs / 2:
            notes.append(
                f"In {self.same:,} of {pairs:,} pairs, both games had the same moves. The nudges "
                "are too small to matter, or the engine ignores these options."
            )
        return notes

    def pairing(self, number: int, book: Book) -> Pairing | None:
        """None while the updates that it builds on are still being played."""
        plan, (update, pair) = self.plan, divmod(number // 2, self.plan.pairs_per_update)
        if (known := max(0, update - plan.inflight_factor + 1)) >= len(self.path):
            return None
        chooser = Chooser(self.seed, plan.id)
        signs = chooser.signs(plan.parameters, update)
        sides = nudged(plan.parameters, plan.schedule, self._step(update), self.path[known], signs)
        plus, minus = (
            as_options(chooser.values(plan.parameters, each, update, pair)) for each in sides
        )
        opening = book[chooser.below(len(book), "opening", update, pair, book.digest)]
        return Pairing(number, opening, (plus, minus))

    def update(self, lead: int) -> None:
        """Take the next update's wins less losses. That is a sum, and not a mean."""
        plan, update = self.plan, len(self.path) - 1
        signs = Chooser(self.seed, plan.id).signs(plan.parameters, update)
        self.path.append(
            stepped(plan.parameters, plan.schedule, self._step(update), self.path[-1], signs, lead)
        )

    def _step(self, update: int) -> int:
        return update * self.plan.pairs_per_update + 1


def as_options(values: dict[str, float]) -> dict[str, str]:
    return {
        name: f"{value:.10g}" if isinstance(value, float) else str(value)
        for name, value in values.items()
    }


def tune_engine(
    setup: Setup,
    keeping: Keeping,
    plan: Plan,
    seed: int | None,
    show: Callable[[EngineTune, bool], None],
    warn: Callable[[str], None],
) -> EngineTune:
    """`show` is called after each update, and told whether that is new or from the ledger."""
    identity = {"kind": "tune", "rule": RULE, **asdict(plan)}
    identity["parameters"] = {each.name: asdict(each) for each in plan.parameters}

    def check(engine: Engine) -> None:
        for parameter in plan.parameters:
            _check(engine, parameter)

    with venue(setup, keeping, seed, identity, warn, check) as (arena, book, ledger, records, seed):
        tune = EngineTune(plan, seed, [[each.start for each in plan.parameters]])
        shown, lead = ledger.fact("pairs") or 0, 0
        try:
            pairs = arena.pairs(ledger, plan.schedule.length, lambda n: tune.pairing(n, book), warn)
            for count, pair in enumerate(pairs, 1):
                tune.same += pair[0].digest == pair[1].digest
                for game in pair:
                    lead += game.first_half_points - 1
                    if records:
                        records.write(game.record)
                    if game.culprit is not None:
                        _note_fault(tune, game, book, warn if count > shown else None)
                if not count % plan.pairs_per_update:
                    tune.update(lead)
                    ledger.note("pairs", max(count, shown))
                    show(tune, count > shown)
                    lead = 0
        except KeyboardInterrupt:
            pass
    return tune


def _check(engine: Engine, parameter: Parameter) -> None:
    for end in (parameter.low, parameter.high):
        option = engine.option(parameter.name, f"{end:.15g}")
    if option.name.lower() in map(str.lower, engine.contestant.options):
        raise BadOption(f"{option.name} is both set and tuned. Leave out its option.")
    if option.kind == "spin" and not parameter.is_whole:
        raise BadOption(f"{option.name} takes whole numbers, so it must be tuned as int.")


def _note_fault(
    tune: EngineTune, game: Game, book: Book, warn: Callable[[str], None] | None
) -> None:
    pairing = tune.pairing(game.number, book)
    assert pairing
    assert game.culprit is not None
    values = dict(pairing.options[game.culprit])
    tune.faults.append({"game": game.number + 1, "reason": game.reason, "values": values})
    if warn:
        warn(
            f"Game {game.number + 1}: {game.reason}, with "
            f"{', '.join(map('='.join, values.items()))}"
        )
