"""A tournament's ratings and its cross table."""

from oddsmith.engines.tournament import RankedEngine, Tournament
from oddsmith.report.escaping import on_one_line
from oddsmith.report.layout import aligned

ABOUT_RATINGS = "Elo is logistic, against the average engine, with 95 % intervals."
ABOUT_CROSS_TABLE = "The cross table has the wins, draws and losses of each row's engine."

_MOST_CROSSED = 30  # engines

Table = list[list[str]]


def rating_table(places: list[RankedEngine]) -> Table:
    has_forfeits = any(each.forfeits for each in places)
    header = ["Rank", "Name", "Elo", "+/-", "Games", "Score", "Draws", *["Forfeits"] * has_forfeits]
    rows = [
        [
            *(str(rank), on_one_line(it.name), f"{it.elo:z.1f}", f"{it.elo_error95:.1f}"),
            *(f"{sum(it.games):,}", f"{it.score:.1%}", f"{it.games[1] / sum(it.games):.1%}"),
            *[f"{it.forfeits:,}"] * has_forfeits,
        ]
        for rank, it in enumerate(places, 1)
    ]
    return [header, *rows] if rows else []


def cross_table(tournament: Tournament, places: list[RankedEngine]) -> Table:
    """Each engine's score against each other, with the best rated first."""
    engines = [each.engine for each in places] or range(len(tournament.names))

    def cell(engine: int, other: int) -> str:
        lost, drawn, won = games = tournament.against(engine, other)
        return f"+{won} ={drawn} -{lost}" if any(games) else "."

    rows = [
        [str(rank), on_one_line(tournament.names[it]), *(cell(it, other) for other in engines)]
        for rank, it in enumerate(engines[:_MOST_CROSSED], 1)
    ]
    header = ["", "Name", *map(str, range(1, len(engines) + 1))]
    return [row[: 2 + _MOST_CROSSED] for row in (header, *rows)]


def table_lines(tournament: Tournament, with_cross_table: bool) -> list[str]:
    lines = _aligned(rating_table(places := tournament.places()))
    if not with_cross_table:
        return lines
    crossed = _aligned(cross_table(tournament, places))
    return [*lines, "", *crossed, "", ABOUT_RATINGS, ABOUT_CROSS_TABLE, *tournament.caveats]


def _aligned(table: Table) -> list[str]:
    """The rows as lines, with names aligned left and figures right."""
    width = max((len(row[1]) for row in table), default=0)
    return aligned([[row[0], row[1].ljust(width), *row[2:]] for row in table])
