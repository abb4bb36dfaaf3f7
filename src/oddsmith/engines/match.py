"""Plays a match between two engines, or a tournament between more."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Protocol

from oddsmith.engines.game import Game, Pairing
from oddsmith.engines.resources import Destinations, open_resources
from oddsmith.engines.scores import Standing, count_figures, sprt_figures
from oddsmith.engines.setup import Setup
from oddsmith.engines.tournament import Tournament
from oddsmith.report.result import Result
from oddsmith.stats.sprt import Sprt

_WARN_AFTER = 10  # rounds


@dataclass(frozen=True)
class Match(Result):
    """How a match between two engines came out."""

    result_kind = "match"

    standing: Standing
    names: tuple[str, str]
    seed: int
    interrupted: bool
    checksum: int | None  # of the records
    breakdown: str | None = None  # why it stopped, if an engine stopped it

    def figures(self) -> dict[str, Any]:
        """The figures that `--json` prints. Each is also an attribute, as in `match.elo`."""
        standing, sprt = self.standing, self.standing.sprt
        return {
            "engines": self.names,
            "seed": self.seed,
            **count_figures(standing.games, standing.pairs if standing.unit == "pair" else None),
            **standing.rating._asdict(),
            "pairing_gain": standing.pairing_gain,
            "faults": standing.faults,
            **(sprt_figures(sprt, standing.llr, standing.decision) if sprt else {}),
            "llr_path": standing.llr_path,
            "is_meaningless": standing.is_meaningless,
            "notes": standing.caveats,
            "interrupted": self.interrupted,
        }

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in (figures := self.figures()):
            raise AttributeError(f"This match has no {name!r}. See its .figures().")
        return figures[name]


class Listener(Protocol):
    """Is told of each encounter and each warning, as the match goes on."""

    def warn(self, text: str) -> None: ...
    def encounter(self, games: list[Game], so_far: Match | Tournament, is_new: bool) -> None: ...


def play_match(
    setup: Setup,
    destinations: Destinations,
    listener: Listener,
    *,
    rounds: float,
    seed: int | None = None,
    sprt: Sprt | None = None,
    is_paired: bool = True,
) -> Match | Tournament:
    """Play until the rounds are done or the test decides. Games after the decision are left out."""
    schedule, names = setup.schedule, tuple(each.name for each in setup.contestants)
    standings = {each: Standing(sprt, is_paired) for each in schedule.pairings}
    standing, due, count = standings[0, 1], rounds * len(standings), 0
    if sprt:
        sprt.llr(standing.counts)  # refuses a model that does not suit the counts
    identity = {"kind": "match", "sprt": sprt and asdict(sprt) | {"paired": is_paired}}
    with open_resources(
        setup, destinations, seed, identity, listener.warn, rounds=rounds
    ) as opened:
        pool, book, ledger, records, _, seed = opened
        shown, has_warned, standing.openings = ledger.fact("pairs") or 0, False, len(book)
        if setup.edition == 1:
            standing.forfeited = None
        result: Match | Tournament = Tournament(standings, names, seed)
        if len(names) == 2:
            result = Match(standing, (names[0], names[1]), seed, False, None)

        def pairing_of(number: int) -> Pairing:
            return Pairing(number, book.for_pair(seed, number // schedule.games))

        try:
            for games in pool.encounters(ledger, due, pairing_of, listener.warn):
                pairing, count = schedule.pairing(count), count + 1
                standings[pairing].add(games, pairing[0])
                for game in games:
                    opened.write(game)
                if count > shown:
                    ledger.note("pairs", count)
                listener.encounter(games, result, count > shown)
                is_doubtful = len(names) == 2 and max(_WARN_AFTER, shown) <= count < rounds
                if standing.decision or (is_doubtful and sprt and standing.is_walkover):
                    due = count
                    break
                # A test on such games may never decide, and so never reach its report.
                if is_doubtful and not has_warned and standing.is_meaningless:
                    listener.warn("\n".join(standing.flaws))
                    has_warned = True
        except KeyboardInterrupt:
            pass
    return replace(
        result,
        interrupted=count < due,
        checksum=records.checksum if records else None,
        breakdown=pool.breakdown if count < due else None,
    )
