"""Which columns of a log have the wins, the stakes and the rounds, and what its wins mean."""

from typing import NamedTuple

from oddsmith.errors import InputError
from oddsmith.tables.choices import Stakes, Wins
from oddsmith.tables.columns import LargeTable
from oddsmith.tables.layout import is_numeric, listed, words_of
from oddsmith.tables.numbers import looks_numeric
from oddsmith.tables.theories import is_lookup

_AMOUNTS = ("{}", "{} amount", "total {}", "{} cents", "{} credits")
WINS = tuple(
    form.format(word)
    for word in ("win", "wins", "winnings", "won", "payout", "prize", "return")
    for form in _AMOUNTS
)
STAKES = tuple(form.format(word) for word in ("stake", "bet", "wager") for form in _AMOUNTS)
NETS = ("profit", "net", "net win", "net profit", "net result", "pnl", "p l", "profit loss")
ROUNDS = tuple(
    f"{word}{end}"
    for word in ("round", "game round")
    for end in ("", " id", "id", " no", " number")
)
LABELS = ("item", "label", "name", "outcome", "result", "drop", "symbol", "loot", "reward")
HEADINGS = (*WINS, *NETS, *STAKES, *ROUNDS, *LABELS)

_PAID = {"win", "winnings", "payout", "paid", "prize"}  # words of a column that may have the wins
_NOT_PAID = {"multiplier", "multiple", "mult", "x", "profit", "net", "pnl"}
WAYS = (
    "--wins net if it leaves out the stake, --wins multiple if it counts in stakes, or --wins "
    "cents if it counts in hundredths"
)


class Columns(NamedTuple):
    """The options of `oddsmith audit` that say how to read a log.

    A column is given by its name, or by its number from 1. None means that it is found by its
    header.
    """

    win: str | None = None
    stake: str | None = None
    round: str | None = None  # or "none", if each row is a round whatever the columns are called
    bet: float | None = None  # the stake of every round, if no column has it
    stakes: Stakes | None = None  # how to combine the stakes of a round's rows
    wins: Wins | None = None  # what the column of wins holds


def find_columns(table: LargeTable, columns: Columns) -> tuple[dict[str, int], dict[str, int]]:
    """The numeric columns (`win`, `stake`) and the text column (`id`), as positions by role."""
    name = table.grid.name
    stake = table.column(columns.stake, STAKES if columns.bet is None else (), "--stake")
    round_id = None if columns.round == "none" else table.column(columns.round, ROUNDS, "--round")
    win = table.column(columns.win, NETS if columns.wins == "net" else WINS, "--win")
    if win is None and stake is None and columns.bet is None:
        win = table.column(None, ("outcome", "result", "roll"), "--win")
    win = 0 if len(table.names) == 1 else win
    rivals = [
        at
        for at, heading in enumerate(table.names)
        if at != win and _PAID & set(words_of(heading).split()) and is_numeric(table.rows, at)
    ]
    if win is None or (rivals and columns.win is None and words_of(table.names[win]) == "won"):
        lookup = " If it is a lookup table, give it as --table." * is_lookup(table)
        raise InputError(
            f"{name}: no column plainly has the wins. Name one of "
            f"{listed(table.names, range(len(table.names)))} with --win. Add {WAYS}.{lookup}"
        )
    if stake is None and columns.bet is None:
        for at, heading in enumerate(table.names):
            if (
                at != win
                and set(words_of(heading).split()) & {*STAKES, "cost", "amount"}
                and is_numeric(table.rows, at)
            ):
                raise InputError(
                    f"{name}: give --stake {heading!r} if that has the stakes, and otherwise --bet."
                )
    numbers = {"win": win} | ({} if stake is None else {"stake": stake})
    return numbers, {} if round_id is None else {"id": round_id}


def kind_of_wins(table: LargeTable, numbers: dict[str, int], columns: Columns) -> Wins:
    """What the column of wins holds. Raises if its name or a column of profits casts doubt."""
    words = set(words_of(heading := table.names[numbers["win"]]).split())
    units, name = table.units[numbers["win"]], table.grid.name
    paid_in = table.units[numbers["stake"]] if "stake" in numbers else set()
    if "x" in paid_in or len((units | paid_in) - {"", "x", "%", "/"}) > 1 or {"x", ""} <= units:
        raise InputError(f"{name}: the wins and stakes mix units. Write them all alike.")
    if "x" in units and columns.wins not in (None, "multiple"):
        raise InputError(f"{name} has wins such as 2x, which are multiples. Leave out --wins.")
    wins: Wins | None = columns.wins or ("multiple" if "x" in units else None)
    if wins == "multiple" and columns.stakes == "sum":
        raise InputError("Wins that are multiples need one stake a round, not --stakes sum.")
    if wins or ("stake" not in numbers and columns.bet is None):
        return wins or "paid"
    staked = words_of(table.names[numbers.get("stake", numbers["win"])]).split()
    if (
        words & _NOT_PAID
        or ("cents" in words) != ("cents" in staked)
        or _contradicts_net(table, numbers)
    ):
        raise InputError(
            f"{name}: say --wins paid if {heading!r} is what was paid, in the unit of "
            f"the stakes. Say {WAYS}."
        )
    return "paid"


def _contradicts_net(table: LargeTable, numbers: dict[str, int]) -> bool:
    """Whether a column of profits differs from win minus stake in most early winning rounds."""
    nets = [at for at, name in enumerate(table.names) if words_of(name) in NETS]
    if not nets or "stake" not in numbers:
        return False
    used = numbers["win"], numbers["stake"], nets[0]
    rows = [row for row in table.rows[:100] if all(looks_numeric(row.cells[at]) for at in used)]
    figures = zip(*(table.figures(rows, at) for at in used), strict=True)
    fits = [abs(win - stake - net) <= stake / 10 for win, stake, net in figures if win]
    return 2 * sum(fits) < len(fits)
