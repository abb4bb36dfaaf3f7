"""Tunes an engine's options, by playing θ⁺ against θ⁻."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

from oddsmith.engines.engine import BadOption, Engine
from oddsmith.engines.game import Game, Pairing
from oddsmith.engines.openings import Book
from oddsmith.engines.resources import Destinations, open_resources
from oddsmith.engines.setup import EDITION, Setup
from oddsmith.report.result import Result
from oddsmith.stats.spsa import RULE, Parameter, Point, Schedule, SeededChoices, nudged, stepped


@dataclass(frozen=True)
class Plan:
    """The parameters to tune, and the length and batch size of the tune."""

    parameters: tuple[Parameter, ...]
    updates: int
    pairs_per_update: int = 4
    lag: int = 1  # update u plays the θ after update u - lag. Only edition 1 has more than 1
    id: str = "tune"
    follows_book: bool = False  # in its order, rather than drawing openings with replacement
    edition: int = EDITION

    @property
    def schedule(self) -> Schedule:
        """SPSA's gains. Their iteration count is in pairs, as in fishtest."""
        least = 0.5 if self.edition > 1 else 0
        return Schedule(self.updates * self.pairs_per_update, least_whole_nudge=least)


@dataclass
class EngineTune(Result):
    """An engine's tune, as far as it has come."""

    result_kind = "engine tune"

    plan: Plan
    seed: int
    path: list[Point]  # θ at the start, and after each update
    faults: list[dict[str, Any]] = field(default_factory=list)  # with the values in force
    same: int = 0  # pairs whose two games had the same moves
    breakdown: str | None = None  # why it stopped, if an engine stopped it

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
            what = "their pairs were left out" if self.plan.edition > 1 else "counted as losses"
            notes.append(f"{len(self.faults):,} games were forfeited, and {what}.")
        if self.same > pairs / 2:
            notes.append(
                f"In {self.same:,} of {pairs:,} pairs, both games had the same moves. The nudges "
                "are too small to matter, or the engine ignores these options."
            )
        return notes

    def pairing(self, number: int, book: Book) -> Pairing | None:
        """A game's opening and options. None until the updates that it depends on are done."""
        plan, (update, pair) = self.plan, divmod(number // 2, self.plan.pairs_per_update)
        if (known := max(0, update - plan.lag + 1)) >= len(self.path):
            return None
        chooser = SeededChoices(self.seed, plan.id)
        signs = chooser.signs(plan.parameters, update)
        sides = nudged(plan.parameters, plan.schedule, self._step(update), self.path[known], signs)
        plus, minus = (
            as_options(chooser.values(plan.parameters, each, update, pair)) for each in sides
        )
        if plan.follows_book:
            return Pairing(number, book.for_pair(self.seed, number // 2), (plus, minus))
        opening = book[chooser.below(len(book), "opening", update, pair, book.digest)]
        return Pairing(number, opening, (plus, minus))

    def update(self, lead: int) -> None:
        """Move θ by the next update's wins less losses, which is a sum and not a mean."""
        plan, update = self.plan, len(self.path) - 1
        signs = SeededChoices(self.seed, plan.id).signs(plan.parameters, update)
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
    destinations: Destinations,
    plan: Plan,
    seed: int | None,
    show: Callable[[EngineTune, bool], None],
    warn: Callable[[str], None],
) -> EngineTune:
    """Run the tune. `show` is called after each update, and told whether it is new or stored."""
    identity = {
        **{"kind": "tune", "rule": RULE, "id": plan.id, "updates": plan.updates},
        **{"pairs_per_update": plan.pairs_per_update, "inflight_factor": plan.lag},
        "parameters": {each.name: asdict(each) for each in plan.parameters},
        "the use of the book's order": plan.follows_book or None,
    }

    def check(engine: Engine) -> None:
        for parameter in plan.parameters:
            _check(engine, parameter)

    with open_resources(setup, destinations, seed, identity, warn, check) as opened:
        pool, book, ledger, *_, seed = opened
        tune = EngineTune(plan, seed, [[each.start for each in plan.parameters]])
        shown, lead, pairing_of = ledger.fact("pairs") or 0, 0, partial(tune.pairing, book=book)
        try:
            pairs = pool.encounters(ledger, plan.schedule.length, pairing_of, warn)
            for count, pair in enumerate(pairs, 1):
                tune.same += pair[0].digest == pair[1].digest
                if plan.edition == 1 or all(game.culprit is None for game in pair):
                    lead += sum(game.half_points_of(0) - 1 for game in pair)
                for game in pair:
                    opened.write(game)
                    if game.culprit is not None:
                        _note_fault(tune, game, book, warn if count > shown else None)
                if not count % plan.pairs_per_update:
                    tune.update(lead)
                    ledger.note("pairs", max(count, shown))
                    show(tune, count > shown)
                    lead = 0
        except KeyboardInterrupt:
            pass
    tune.breakdown = pool.breakdown
    return tune


def _check(engine: Engine, parameter: Parameter) -> None:
    for end in (parameter.low, parameter.high):
        option = engine.option(parameter.name, f"{end:.15g}")
    if option.name.lower() in map(str.lower, engine.contestant.options):
        raise BadOption(f"{option.name} is both set and tuned. Leave out its option.")
    if option.is_whole and not parameter.is_whole:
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
