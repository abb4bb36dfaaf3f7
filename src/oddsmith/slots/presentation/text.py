"""A PAR sheet as tables, as text and as a record."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from rich.cells import cell_len

from oddsmith.report.escaping import on_one_line, printable
from oddsmith.report.layout import paragraph
from oddsmith.report.numbers import plain, with_interval
from oddsmith.slots.sheet import BATCH_SPINS, BATCHES, ParSheet, Simulated

ROUNDS = tuple(10**power for power in range(3, 8))
BANKROLLS, SESSIONS = (20, 50, 100, 200, 500), (100, 500, 1000)


class View(NamedTuple):
    """The level, bankrolls and session lengths for which a sheet's figures are shown."""

    level: float = 0.9
    bankrolls: Sequence[float] = BANKROLLS
    sessions: Sequence[int] = SESSIONS


class Cell(NamedTuple):
    """A value in a table, with how to format it."""

    value: str | int | float | Fraction | Simulated
    decimals: int = 0
    is_percent: bool = False

    def __str__(self) -> str:
        value, scale, sign = self.value, 100 if self.is_percent else 1, " %" * self.is_percent
        if isinstance(value, str):
            return on_one_line(value)
        almost = 100 - 10**-self.decimals
        if isinstance(value, Simulated):
            if self.is_percent and almost < value.low * scale and value.high <= 1:
                return f"over {almost:.{self.decimals}f} % (simulated)"
            mean, low, high = with_interval(
                value.mean * scale, (value.low * scale, value.high * scale)
            )
            return f"{mean}{sign} (simulated: {low} to {high})"
        if isinstance(value, int):
            return f"{value:,}"
        number = float(value * scale)
        if isinstance(value, Fraction) and 0 < number < 10**-self.decimals:
            return f"{number:.1e}{sign}"
        if self.is_percent and almost < number < 100:
            return f"over {almost:.{self.decimals}f} %"
        text = f"{number:,.{self.decimals}f}"
        return text + sign if self.is_percent or "." not in text else text.rstrip("0").rstrip(".")


class Table(NamedTuple):
    """One table of the sheet, as the text, the page and the workbook all show it."""

    title: str
    header: Sequence[str]  # empty for a list of labelled figures
    rows: list[list[Cell]]


USUAL = View()


def tables(sheet: ParSheet, view: View = USUAL) -> list[Table]:
    kinds = {"Paid spins": False} | ({"Free spins": True} if sheet.slot.rules.free else {})
    return [
        _summary(sheet, view.level),
        *(_combinations(sheet, title, free) for title, free in kinds.items()),
        _win_ranges(sheet),
        Table(
            f"Return after many rounds, {plain(100 * view.level)} % of the time",
            ("rounds", "from", "to"),
            [
                [Cell(rounds), *(Cell(end, 1 + (rounds > 10**4), True) for end in ends)]
                for rounds in ROUNDS
                for ends in [sheet.band(rounds, view.level)]
            ],
        ),
        _survival(sheet, view),
        *(_symbols(sheet, title, free) for title, free in kinds.items()),
    ]


def notes_of(sheet: ParSheet) -> list[str]:
    simulated = (
        "This game's spins have too many outcomes to count. The figures marked simulated come "
        f"from {BATCHES * BATCH_SPINS:,} spins of seed {sheet.seed}, and have 95 % intervals."
    )
    if sheet.unseen_rtp >= 0.0001:
        simulated += (
            f" Prizes too rare for those spins return {Cell(sheet.unseen_rtp, 2, True)} of bets, "
            "which the bands and their intervals may leave out."
        )
    return [*sheet.notes, *[simulated] * (not sheet.is_exact)]


def heading(sheet: ParSheet) -> str:
    rules = sheet.slot.rules
    rows = "-".join(map(str, rules.rows if len(set(rules.rows)) > 1 else rules.rows[:1]))
    pays = f"lines: {len(rules.lines)}" if rules.lines else "ways"
    cost = plain(float(rules.cost))
    return f"reels: {len(rules.rows)}, rows: {rows}, {pays}, credits a bet: {cost}"


def describe(sheet: ParSheet, view: View = USUAL) -> str:
    first, *others = map(_as_text, tables(sheet, view))
    title = f"{on_one_line(sheet.slot.name)} ({heading(sheet)})"
    return printable("\n\n".join([title, first, *map(paragraph, notes_of(sheet)), *others]))


def slot_record(sheet: ParSheet, view: View = USUAL) -> dict[str, Any]:
    exact = ["mean", "variance", "line_rtp", "scatter_rtp", "feature_rtp", "feature_chance"]
    exact += ["feature_spins", "feature_win", "hit_rate", "top_win", "top_win_chance"]
    figures = {name: getattr(sheet, name) for name in exact}
    fractions = {name: str(it) for name, it in figures.items() if isinstance(it, Fraction)}
    if isinstance(sheet.top_win_chance, Simulated):
        del fractions["top_win"]  # it is only the greatest seen
    has_feature = bool(sheet.slot.rules.free)
    return {
        "model": sheet.slot.name,
        "is_exact": sheet.is_exact,
        "seed": None if sheet.is_exact else sheet.seed,
        "cycle": sheet.cycle,
        "rtp": sheet.rtp,
        **figures,
        "standard_deviation": sheet.standard_deviation,
        "level": view.level,
        "volatility_index": sheet.volatility_index(view.level),
        "fractions": fractions,
        "symbol_counts": sheet.symbol_counts(),
        "combinations": sheet.combinations(),
        "free_symbol_counts": sheet.symbol_counts(True) if has_feature else None,
        "free_combinations": sheet.combinations(True) if has_feature else None,
        "win_ranges": sheet.win_ranges,
        "bands": {rounds: sheet.band(rounds, view.level) for rounds in ROUNDS},
        "survival": [
            {"bankroll": bankroll, "rounds": rounds, "chance": chance}
            for rounds in view.sessions
            for bankroll, chance in zip(
                view.bankrolls, sheet.survivals(view.bankrolls, rounds), strict=True
            )
        ],
        "notes": notes_of(sheet),
    }


def _one_in(chance: Fraction | Simulated) -> Cell:
    if not float(chance):
        return Cell("not seen" if isinstance(chance, Simulated) else "never")
    if isinstance(chance, Simulated):
        return Cell(Simulated(1 / chance.mean, 1 / chance.high, 1 / chance.low))
    return Cell(1 / chance, 2 if chance > 1e-3 else 0)


def _summary(sheet: ParSheet, level: float) -> Table:
    rules = sheet.slot.rules
    top = "top win" if isinstance(sheet.hit_rate, Fraction) else "top win seen"
    figures = {
        "return to player": Cell(sheet.rtp, 6, True),
        "  as a fraction": Cell(str(sheet.rtp)),
        f"  from {'lines' if rules.lines else 'ways'}": Cell(sheet.line_rtp, 6, True),
        "  from scatters": rules.scatter is not None and Cell(sheet.scatter_rtp, 6, True),
        "  from free spins": rules.free and Cell(sheet.feature_rtp, 6, True),
        "hit rate": Cell(sheet.hit_rate, 4, True),
        "SD of a round, in bets": Cell(sheet.standard_deviation, 4),
        f"volatility index at {plain(100 * level)} %": Cell(sheet.volatility_index(level), 4),
        "free spins, 1 in": rules.free and _one_in(sheet.feature_chance),
        "  mean length, in spins": rules.free and Cell(sheet.feature_spins, 4),
        "  mean win, in bets": rules.free and Cell(sheet.feature_win, 4),
        f"{top} of a paid spin, in bets": Cell(sheet.top_win, 4),
        "  1 in": _one_in(sheet.top_win_chance),
        "cycle": Cell(sheet.cycle),
    }
    return Table("Summary", (), [[Cell(label), cell] for label, cell in figures.items() if cell])


def _combinations(sheet: ParSheet, title: str, free: bool) -> Table:
    rules = sheet.slot.rules
    has_times = bool(rules.lines) and any(times > 1 for times in rules.wilds.values())
    pays = "bets" if rules.lines else "mean bets"
    rows = [
        [
            Cell(each.symbol),
            Cell(each.length),
            *[Cell(each.multiplier)] * has_times,
            Cell(each.pays, 4),
            Cell(each.hits),
            _one_in(1 / each.one_in),
            Cell(each.rtp, 4, True),
        ]
        for each in sheet.combinations(free)
    ]
    header = "symbol", "count", *["times"] * has_times, pays, "hits", "1 in", "return"
    return Table(f"{title}: what pays", header, rows)


def _win_ranges(sheet: ParSheet) -> Table:
    rows = [
        [
            Cell(f"{low:,} to under {high:,}" if low else f"under {high}"),
            Cell(chance, 4, True),
            _one_in(chance),
        ]
        for low, high, chance in sheet.win_ranges
    ]
    return Table("Wins of a paid spin", ("bets", "chance", "1 in"), rows)


def _survival(sheet: ParSheet, view: View) -> Table:
    columns = [sheet.survivals(view.bankrolls, rounds) for rounds in view.sessions]
    return Table(
        "Chance that a bankroll lasts",
        ("bets", *(f"{rounds:,} rounds" for rounds in view.sessions)),
        [
            [Cell(bankroll, 2), *(Cell(chance, 1, True) for chance in chances)]
            for bankroll, *chances in zip(view.bankrolls, *columns, strict=True)
        ],
    )


def _symbols(sheet: ParSheet, title: str, free: bool) -> Table:
    counts = sheet.symbol_counts(free)
    rows = [*counts.items(), ("total", [sum(reel) for reel in zip(*counts.values(), strict=True)])]
    header = "symbol", *(f"reel {reel + 1}" for reel in range(len(sheet.slot.rules.rows)))
    return Table(f"{title}: symbols", header, [[Cell(name), *map(Cell, it)] for name, it in rows])


def _as_text(table: Table) -> str:
    rows = [[*table.header]] * bool(table.header) + [[*map(str, row)] for row in table.rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    has_labels = all(isinstance(row[0].value, str) for row in table.rows)
    lines = [table.title] * bool(table.header)
    for row in rows:
        line = ""
        for column, (text, width) in enumerate(zip(row, widths, strict=True)):
            gap = " " * (width - cell_len(text))
            is_left = not table.header or (has_labels and column == 0)
            line += "  " + (text + gap if is_left else gap + text)
        lines.append(line.rstrip())
    return "\n".join(lines)
