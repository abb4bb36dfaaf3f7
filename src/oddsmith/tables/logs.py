"""Reads a game's log as rounds: each distinct win and stake, and how many rounds had them.

No row of a log of wins is dropped, apart from empty rows and titles. A bad row is an error that
names it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddsmith.errors import InputError
from oddsmith.tables.columns import LargeTable, quoted
from oddsmith.tables.layout import TOTAL_NAMES, is_numeric, words_of
from oddsmith.tables.log_columns import LABELS, WAYS, WINS, Columns, find_columns, kind_of_wins

_REMARKS = dict.fromkeys(("status", "state", "result", "outcome"), "status") | {
    "currency": "currency"
}
_LOST = ("lost", "loss", "lose", "l")
_UNSETTLED = ("void", "voided", "cancelled", "canceled", "pending", "open", "refunded")
_FEWEST_WINS = 20  # needed to judge whether wins grow with stakes
_CHUNK = 2**18
_MOST_LABELS = 10**6
_IS_TOTAL = f"rtrim(lower(first_cell), ': ') IN {TOTAL_NAMES}"
_DIFFERENT = "the rows of its round have different stakes, so they do not repeat one."
_SEVERAL = (
    "several rows of its round have a stake. Say --stakes once if they repeat the round's stake, "
    "--stakes sum if each was paid, or --round none if each row is a round."
)


class Totals(NamedTuple):
    """A log's counts, sums and extremes. A multiple is a round's win divided by its stake."""

    rows: int
    rounds: int
    win: float
    stake: float
    greatest_stake: float
    least_multiple: float
    greatest_multiple: float


class Log:
    """A game's log, validated and grouped into rounds in the DuckDB table `rounds`.

    With `may_be_rolls`, a log that has no column named for stakes or wins is read as plain
    outcomes, such as dice rolls, and `is_money` is false.
    """

    def __init__(self, table: LargeTable, columns: Columns, may_be_rolls: bool) -> None:
        self._table, self.notes = table, list[str]()
        numbers, texts = find_columns(table, columns)
        self._heading = table.names[numbers["win"]]
        is_staked = "stake" in numbers or columns.bet is not None or columns.wins is not None
        self.is_money = is_staked or not may_be_rolls or words_of(self._heading) in WINS
        self._describe(numbers | texts, columns)
        self._remarks = self._find_remarks(numbers) if "stake" in numbers else {}
        table.select(numbers, texts | self._remarks | {"first_cell": 0})
        self.wins = kind_of_wins(table, numbers, columns)
        absent = {"stake": "NULL::DOUBLE", "id": "NULL::VARCHAR"}
        filled = "".join(
            f", {value} AS {name}" for name, value in absent.items() if name not in numbers | texts
        )
        for view in ("cells", "numbered"):
            table.database.execute(f"CREATE VIEW filled_{view} AS SELECT *{filled} FROM {view}")
        self._gather("stake" in numbers, "id" in texts, columns)
        self._settle_wins(columns)
        self.totals = Totals(
            *table.database.execute(
                "SELECT sum(rows), sum(count), fsum(win * count), fsum(stake * count), max(stake), "
                "min(win / stake), max(win / stake) FROM rounds"
            ).fetchone()
        )
        if not self.totals.rounds:
            raise InputError(f"{table.grid.name} has no rows of data.")

    def chunks(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Arrays of the distinct wins and stakes, and their counts, a chunk at a time."""
        result = self._table.database.execute(
            "SELECT win, stake, sum(count)::BIGINT FROM rounds GROUP BY ALL ORDER BY ALL"
        )
        while rows := result.fetchmany(_CHUNK):
            wins, stakes, counts = np.array(rows, float).T
            yield wins, stakes, counts.astype(np.int64)

    def _find_remarks(self, numbers: dict[str, int]) -> dict[str, int]:
        """The columns of status and currency, which can change what a row's figures mean."""
        table = self._table
        texts = (at for at in range(len(table.names)) if not is_numeric(table.rows, at))
        found = ((_REMARKS.get(words_of(table.names[at])), at) for at in texts)
        return {role: at for role, at in found if role and at not in numbers.values()}

    def _remark_rules(self) -> dict[str, str]:
        rules = {}
        if (at := self._remarks.get("currency")) is not None:
            first = quoted(self._table.rows[0].cells[at].lower())
            rules[f"lower(currency) <> {first}"] = "this is another currency. Check each by itself."
        if "status" in self._remarks:
            paid = {"paid": "win >= stake AND win > 0", "net": "win > 0", "multiple": "win >= 1"}
            paid["cents"] = "win >= 100 * stake AND win > 0"
            rules[f"lower(status) IN {_LOST} AND {paid[self.wins]}"] = (
                "the bet was lost but has a win, so that column may hold what it could have won. "
                "Give each round what it paid."
            )
            is_unpaid = "win IS NULL" if self.wins == "net" else "coalesce(win, 0) = 0"
            rules[f"lower(status) IN {_UNSETTLED} AND {is_unpaid}"] = (
                "this bet was not settled, but would count as lost. Remove such rows."
            )
        return rules

    def _describe(self, found: dict[str, int], columns: Columns) -> None:
        roles = {
            "win": "wins" if self.is_money else "outcomes",
            "stake": "stakes",
            "id": "round ids",
        }
        used = (f"{roles[it]} from {self._table.names[at] or at + 1!r}" for it, at in found.items())
        taken = f" Each round's stake is taken as {columns.bet or 1:g}."
        self.notes.append(
            f"Read {', '.join(used)}." + taken * (self.is_money and "stake" not in found)
        )

    def _settle_wins(self, columns: Columns) -> None:
        """Convert each round's win to the amount paid. Refuse a column that may mean something
        else.
        """
        run, name = self._table.database.execute, self._table.grid.name
        least, most, blanks, others = run(
            "SELECT min(win), max(win), sum(count) FILTER (win IS NULL), "
            "count(*) FILTER (win NOT IN (0, 1)) FROM rounds"
        ).fetchone()
        is_guessed = self.is_money and columns.win is None and self.wins == "paid"
        if is_guessed and self._heading and (least, most, others) == (0, 1, 0):
            raise InputError(
                f"{name}: {self._heading!r} is always 0 or 1, so it may only say whether a round "
                "was won. Name the column of amounts with --win, even if it is this one."
            )
        if columns.wins is None and self.wins == "paid" and self._wins_ignore_stakes():
            raise InputError(
                f"{name}: {self._heading!r} does not grow with the stake. Say --wins paid if it is "
                f"what was paid. Say {WAYS}."
            )
        if self.wins == "net" and bool(blanks) == (least is not None and least < 0):
            problem = "both as a negative number and as an empty cell" if blanks else "nowhere"
            raise InputError(
                f"{name}: with --wins net, a lost stake is shown {problem}. Write each loss as a "
                "negative number."
            )
        if self.wins == "net":
            paid = _rounded("win + stake", "abs(win) + stake")
            run(f"UPDATE rounds SET win = coalesce({paid}, 0)")
            self.notes += [f"Took {blanks:,} rounds without a net win as lost."] if blanks else []
        elif self.wins == "multiple":
            run("UPDATE rounds SET win = win * stake")
        elif self.wins == "cents":
            run("UPDATE rounds SET win = win / 100")
        elif blanks:
            run("DELETE FROM rounds WHERE win IS NULL")
            self.notes.append(f"Left out {blanks:,} rows in which that column is empty.")

    def _wins_ignore_stakes(self) -> bool:
        """Whether wins clearly grow less than half as fast as stakes, as bare multipliers do.

        It regresses log win on log stake. Amounts paid have a slope of 1, and multipliers of 0.
        """
        count, *means = self._table.database.execute(
            "SELECT sum(count), "
            + ", ".join(f"sum(count * {it}) / sum(count)" for it in ["x", "y", "x*x", "x*y", "y*y"])
            + " FROM (SELECT count, ln(stake) x, ln(win) y FROM rounds WHERE win > 0 AND stake > 0)"
        ).fetchone()
        x, y, xx, xy, yy = means if count else (0,) * 5
        if not count or count < _FEWEST_WINS or (spread := xx - x * x) < 1e-6:
            return False
        slope = (xy - x * y) / spread
        error = (max((yy - y * y) / spread - slope**2, 0) / (count - 2)) ** 0.5
        return bool(slope < min(0.5, 1 - 6 * error))

    def _gather(self, has_stakes: bool, has_ids: bool, columns: Columns) -> None:
        """Fill the table `rounds` in one pass over the file, and raise if any row breaks a rule."""
        rules = {
            _IS_TOTAL: "this looks like a total, which would count as a round. Remove it.",
            "win IS NULL": "the win is missing. Write 0 for a round that won nothing.",
            "NOT abs(win) < 1e100": "the win is not a number.",
            "NOT (stake >= 0 AND stake < 1e100)": "the stake must be a number of at least 0.",
        }
        rules |= self._remark_rules()
        if self.wins == "net" or not (self.is_money or has_ids):
            del rules["win IS NULL"]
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
        # Count each round's stakes. Only the difference between 0, 1 and more matters.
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
    """SQL that rounds a sum to 13 digits of `size`, so that the threads' order does not show."""
    digits = f"12 - floor(log10(least(greatest({size}, 1e-100), 1e12)))::INT"
    return f"round({total}, {digits})"


def count_labels(table: LargeTable, wanted: str | None) -> dict[str, int]:
    """How often each label appears in a log of drops."""
    column = 0 if len(table.names) == 1 else table.column(wanted, LABELS, "--win")
    if column is None:
        raise InputError(f"{table.grid.name}: name the column of outcomes with --win.")
    table.select({}, {"label": column})
    query = f"SELECT label, count(*) FROM cells GROUP BY ALL ORDER BY ALL LIMIT {_MOST_LABELS + 1}"
    counts = dict(table.database.execute(query).fetchall())
    if None in counts:
        raise table.refuse_row("label IS NULL", "the outcome is missing.")
    if len(counts) > _MOST_LABELS:
        raise InputError(
            f"{table.grid.name} has over {_MOST_LABELS:,} different outcomes. Check that --win "
            "names the column of outcomes."
        )
    return counts
