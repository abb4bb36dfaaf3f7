"""A game's log as rounds: each different win and stake, and how many rounds had it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from oddsmith.errors import InputError
from oddsmith.tables.large import LargeTable
from oddsmith.tables.layout import words_of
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
_IS_TOTAL = "lower(first_cell) IN ('total', 'totals', 'total:', 'sum', 'grand total')"
_IS_EMPTY = "win IS NULL AND stake IS NULL AND id IS NULL AND first_cell IS NULL"


class Columns(NamedTuple):
    """By name, or by number from 1. None leaves a column to be found."""

    win: str | None = None
    stake: str | None = None
    round: str | None = None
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
        result = self._table.database.execute("SELECT win, stake, count FROM rounds ORDER BY ALL")
        while rows := result.fetchmany(_CHUNK):
            wins, stakes, counts = np.array(rows, float).T
            yield wins, stakes, counts.astype(np.int64)

    def _find(self, columns: Columns) -> tuple[dict[str, int], dict[str, int]]:
        table, name = self._table, self._table.grid.name
        win = table.column(columns.win, WINS, "--win")
        stake = table.column(columns.stake, STAKES if columns.bet is None else (), "--stake")
        round_id = table.column(columns.round, ROUNDS, "--round")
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
        rows = f"SELECT *, {broken} AS broken FROM filled_cells WHERE NOT ({_IS_EMPTY})"
        rounds = f"SELECT win, stake, broken, 1 AS rows, 1 AS staked FROM ({rows})"
        if has_ids:  # rounding hides the order in which threads add
            stake = "max(stake)" if columns.stakes == "once" else "round(sum(stake), 9)"
            rounds = (
                f"SELECT round(sum(win), 9) AS win, {stake} AS stake, max(broken) AS broken, "
                "count(*) AS rows, "
                f"count_if(stake > 0) AS staked FROM ({rows}) GROUP BY id"
            )
        stake = "stake" if has_stakes else repr(float(columns.bet or 1))
        database = self._table.database
        database.execute(
            f"CREATE TEMP TABLE rounds AS SELECT win, {stake}::DOUBLE AS stake, count(*) AS count, "
            "sum(rows) AS rows, "
            f"max(broken) AS broken, min(staked) AS fewest, max(staked) AS most FROM ({rounds}) "
            "GROUP BY 1, 2"
        )
        number, fewest, most = database.execute(
            "SELECT max(broken), min(fewest), max(most) FROM rounds"
        ).fetchone()
        if number:
            rule, problem = list(rules.items())[number - 1]
            raise self._table.refuse_row(
                f"({rule}) AND NOT ({_IS_EMPTY})", problem, "filled_numbered"
            )
        if has_stakes and has_ids and number is not None:
            if not fewest:
                self._refuse_round(
                    "= 0",
                    "its round has no stake. Give a free spin the id of the round that led to it.",
                )
            if most > 1 and columns.stakes is None:
                self._refuse_round(
                    "> 1",
                    "several rows of its round have a stake. Say --stakes once if they repeat the "
                    "round's stake, or --stakes sum if each was paid.",
                )

    def _refuse_round(self, staked: str, problem: str) -> None:
        ids = (
            "SELECT id FROM filled_cells WHERE id NOT NULL GROUP BY id HAVING "
            f"coalesce(count_if(stake > 0), 0) {staked} LIMIT 1"
        )
        raise self._table.refuse_row(f"id = ({ids})", problem, "filled_numbered")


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
