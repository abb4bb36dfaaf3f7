"""A game's log as rounds: each different win and stake, and how many rounds had it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from oddsmith.errors import InputError
from oddsmith.tables.columns import LargeTable
from oddsmith.tables.layout import TOTAL_NAMES, words_of
from oddsmith.tables.theories import is_lookup

_AMOUNTS = ("{}", "{} amount", "total {}", "{} cents", "{} credits")
WINS = tuple(
    form.format(word)
    for word in ("win", "wins", "won", "payout", "prize", "return")
    for form in _AMOUNTS
)
STAKES = tuple(form.format(word) for word in ("stake", "bet", "wager") for form in _AMOUNTS)
ROUNDS = tuple(
    f"{word}{end}"
    for word in ("round", "game round")
    for end in ("", " id", "id", " no", " number")
)
LABELS = ("item", "label", "name", "outcome", "result", "drop", "symbol", "loot", "reward")
HEADINGS = (*WINS, *STAKES, *ROUNDS, *LABELS)

_CHUNK = 2**18
_MOST_LABELS = 10**6
_IS_TOTAL = f"rtrim(lower(first_cell), ': ') IN {TOTAL_NAMES}"
_DIFFERENT = "the rows of its round have different stakes, so they do not repeat one."
_SEVERAL = (
    "several rows of its round have a stake. Say --stakes once if they repeat the round's stake, "
    "--stakes sum if each was paid, or --round none if each row is a round."
)


class Columns(NamedTuple):
    """By name, or by number from 1. None leaves a column to be found."""

    win: str | None = None
    stake: str | None = None
    round: str | None = None  # or "none", if each row is a round whatever the columns are called
    bet: float | None = None  # of every round, where no column has it
    stakes: Literal["sum", "once"] | None = None  # where several rows of a round have one


class Totals(NamedTuple):
    rows: int
    rounds: int
    win: float
    stake: float
    greatest_stake: float
    least_multiple: float
    greatest_multiple: float


class Log:
    def __init__(self, table: LargeTable, columns: Columns) -> None:
        self._table, self.notes = table, list[str]()
        numbers, texts = self._find(columns)
        table.select(numbers, texts | {"first_cell": 0})
        absent = {"stake": "NULL::DOUBLE", "id": "NULL::VARCHAR"}
        filled = "".join(
            f", {value} AS {name}" for name, value in absent.items() if name not in numbers | texts
        )
        for view in ("cells", "numbered"):
            table.database.execute(f"CREATE VIEW filled_{view} AS SELECT *{filled} FROM {view}")
        self._gather("stake" in numbers, "id" in texts, columns)
        self.totals = Totals(
            *table.database.execute(
                "SELECT sum(rows), sum(count), fsum(win * count), fsum(stake * count), max(stake), "
                "min(win / stake), max(win / stake) FROM rounds"
            ).fetchone()
        )
        if not self.totals.rounds:
            raise InputError(f"{table.grid.name} has no rows of data.")

    def chunks(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Wins, stakes and counts."""
        result = self._table.database.execute(
            "SELECT win, stake, sum(count)::BIGINT FROM rounds GROUP BY ALL ORDER BY ALL"
        )
        while rows := result.fetchmany(_CHUNK):
            wins, stakes, counts = np.array(rows, float).T
            yield wins, stakes, counts.astype(np.int64)

    def _find(self, columns: Columns) -> tuple[dict[str, int], dict[str, int]]:
        table, name = self._table, self._table.grid.name
        win = table.column(columns.win, WINS, "--win")
        stake = table.column(columns.stake, STAKES if columns.bet is None else (), "--stake")
        round_id = (
            None if columns.round == "none" else table.column(columns.round, ROUNDS, "--round")
        )
        if win is None:
            win = 0 if len(table.names) == 1 else table.column(None, ("outcome", "result"), "--win")
        if win is None:
            lookup = " If it is a lookup table, give it as --table." * is_lookup(table)
            listed = ", ".join(each or f"{at + 1}" for at, each in enumerate(table.names))
            raise InputError(
                f"{name}: name the column of wins with --win. It has: {listed}.{lookup}"
            )
        if stake is None and columns.bet is None:
            for at, heading in enumerate(table.names):
                if at != win and set(words_of(heading).split()) & {*STAKES, "cost", "amount"}:
                    raise InputError(
                        f"{name}: give --stake {heading!r} if that has the stakes, and otherwise "
                        "--bet."
                    )
        found = {"wins": win, "stakes": stake, "round ids": round_id}
        used = [
            f"{role} from {table.names[at] or at + 1!r}"
            for role, at in found.items()
            if at is not None
        ]
        self.notes.append(
            f"Read {', '.join(used)}."
            + f" Each round's stake is taken as {columns.bet or 1:g}." * (stake is None)
        )
        return {"win": win} | (
            {} if stake is None else {"stake": stake}
        ), {} if round_id is None else {"id": round_id}

    def _gather(self, has_stakes: bool, has_ids: bool, columns: Columns) -> None:
        """One pass over the file, which also finds whether any row breaks a rule."""
        rules = {
            _IS_TOTAL: "this looks like a total, which would count as a round. Remove it.",
            "win IS NULL": "the win is missing. Write 0 for a round that won nothing.",
            "NOT abs(win) < 1e100": "the win is not a number.",
            "NOT (stake >= 0 AND stake < 1e100)": "the stake must be a number of at least 0.",
        }
        if has_ids:
            rules["id IS NULL"] = "the round id is missing."
        elif has_stakes:
            rules["NOT coalesce(stake, 0) > 0"] = (
                "there is no stake. A free spin belongs to the round that led to it: name the "
                "column of round ids with --round."
            )
        broken = (
            f"CASE {' '.join(f'WHEN {rule} THEN {n}' for n, rule in enumerate(rules, 1))} ELSE 0 "
            "END"
        )
        table, is_once = self._table, columns.stakes == "once"
        rows = f"SELECT id, win, stake, ({broken})::TINYINT AS broken FROM filled_cells"
        parts = table.parts(rows, "id") if has_ids else [f"({rows})"]
        # How many stakes a round has, of which only 0, 1 and more matter.
        staked = (
            "coalesce(1 + (min(nullif(stake, 0)) < max(stake))::INT, 0)"
            if is_once
            else "count(nullif(stake, 0))"
        )
        stake = "stake" if has_stakes else repr(float(columns.bet or 1))
        table.database.execute(
            "CREATE TEMP TABLE rounds (win DOUBLE, stake DOUBLE, count BIGINT, rows BIGINT, "
            "broken TINYINT, fewest BIGINT, most BIGINT)"
        )
        for part in parts:
            rounds = f"SELECT win, stake, broken, 1 AS rows, 1 AS staked FROM {part}"
            if has_ids:
                paid = "max(stake)" if is_once else _rounded("sum(stake)", "sum(stake)")
                rounds = (
                    f"SELECT {_rounded('sum(win)', 'max(abs(win))')} AS win, {paid} AS stake, "
                    f"max(broken) AS broken, count(*) AS rows, {staked} AS staked FROM {part} "
                    "GROUP BY id"
                )
            table.database.execute(
                f"INSERT INTO rounds SELECT win, {stake}::DOUBLE, count(*), sum(rows), "
                f"max(broken), min(staked), max(staked) FROM ({rounds}) GROUP BY 1, 2"
            )
        number, fewest, most = table.database.execute(
            "SELECT max(broken), min(fewest), max(most) FROM rounds"
        ).fetchone()
        if number:
            rule, problem = list(rules.items())[number - 1]
            raise table.refuse_row(rule, problem, "filled_numbered")
        if has_stakes and has_ids and number is not None:
            if not fewest:
                problem = (
                    "its round has no stake. Give a free spin the id of the round that led to it."
                )
                self._refuse_round(parts, f"{staked} = 0", problem)
            if most > 1 and columns.stakes != "sum":
                self._refuse_round(parts, f"{staked} > 1", _DIFFERENT if is_once else _SEVERAL)

    def _refuse_round(self, parts: list[str], condition: str, problem: str) -> None:
        for part in parts:
            ids = f"SELECT id FROM {part} GROUP BY id HAVING {condition} LIMIT 1"
            if self._table.database.execute(ids).fetchone():
                raise self._table.refuse_row(f"id = ({ids})", problem, "filled_numbered")


def _rounded(total: str, size: str) -> str:
    """SQL for a total to 13 digits of its size, which hides the order in which threads add."""
    digits = f"12 - floor(log10(least(greatest({size}, 1e-100), 1e12)))::INT"
    return f"round({total}, {digits})"


def count_labels(table: LargeTable, wanted: str | None) -> dict[str, int]:
    """How often each label is in a log of drops."""
    column = 0 if len(table.names) == 1 else table.column(wanted, LABELS, "--win")
    if column is None:
        raise InputError(f"{table.grid.name}: name the column of outcomes with --win.")
    table.select({}, {"label": column})
    query = f"SELECT label, count(*) FROM cells GROUP BY ALL ORDER BY ALL LIMIT {_MOST_LABELS + 1}"
    counts = dict(table.database.execute(query).fetchall())
    if None in counts:
        raise table.refuse_row("label IS NULL", "the outcome is missing.")
    if len(counts) > _MOST_LABELS:
        raise InputError(f"{table.grid.name} has over {_MOST_LABELS:,} different outcomes.")
    return counts
