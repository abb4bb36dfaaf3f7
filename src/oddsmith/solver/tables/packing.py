"""Turns the values of a paused trial into a layout and a table, and back.

The layout says which values depend on which draws. Tables with equal layouts can be joined, and
their equal rows are the same state. Draws that no value depends on are dropped here.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from oddsmith.solver.tables.codes import LOTTERY
from oddsmith.solver.tables.rows import Rows
from oddsmith.solver.tables.table import Codes, Table, sorted_rows
from oddsmith.solver.tables.varying import Column, Deck, Draw, Image, Pile, Pool, Tally, Unknown


class Counted(NamedTuple):
    """In a layout, a `Tally`. Its column has the offset."""

    terms: tuple[tuple[int, int], ...]
    assumptions: frozenset[Hashable]


class Layout(NamedTuple):
    """How a table's columns make values. The columns of the values precede those of the draws."""

    # None for a value that is its column, or a `Counted`, or a draw's number and an image.
    values: tuple[Any, ...]
    # Each draw's pile and pool by number, what it was spent under, and whether it has a column.
    draws: tuple[tuple[int | None, int | None, Hashable, bool], ...]
    decks: tuple[Deck, ...]
    pools: tuple[tuple[tuple[int, ...], bool, Hashable], ...]


def pack(rows: Rows, leaves: Sequence[Any]) -> tuple[Layout, Table]:
    """`leaves` are codes and varying values."""
    leaves = [_known(rows, leaf) if type(leaf) is Unknown else leaf for leaf in leaves]
    uses = Counter(leaf.draw for leaf in leaves if type(leaf) is Unknown)
    seats = {seat for draw in uses if draw.pool for seat in draw.pool.seats}
    values, columns, draws = list[Any](), list[Codes](), dict[Draw, int]()
    for leaf in leaves:
        if type(leaf) is int or type(leaf) is Column:
            values.append(None)
            columns.append(rows.codes(leaf))
        elif type(leaf) is Tally:
            values.append(Counted(leaf.terms, leaf.assumptions))
            columns.append(rows.known(leaf.offset))
        elif (it := leaf.draw).pile or it.pool or it.spent or uses[it] > 1 or it in seats:
            values.append((draws.setdefault(it, len(draws)), leaf.image))
        else:  # nothing else depends on it, so a cell can hold it
            values.append(None)
            columns.append(_lotteries(rows, it, leaf.image))
    pools = _numbered(draw.pool for draw in draws)
    for pool in pools:
        _add_anonymous(rows, draws, pool.seats)
    piles = _numbered(draw.pile for draw in draws)
    for pile in piles:
        _add_anonymous(rows, draws, filter(is_dealt, pile.cards))
    described = []
    for draw in draws:
        if has_column := is_dealt(draw):
            columns.append(rows.codes(draw.cell))
        described.append((piles.get(draw.pile), pools.get(draw.pool), draw.spent, has_column))
    layout = Layout(
        tuple(values),
        tuple(described),
        tuple(pile.deck for pile in piles),
        tuple(
            (tuple(sorted(draws[seat] for seat in it.seats)), it.is_exchangeable, it.assumption)
            for it in pools
        ),
    )
    rows.budget.check_states(1, len(rows) * sum(type(each) is not int for each in columns))
    return layout, Table(columns, rows.sources, rows.weights)


def unpack(rows: Rows, layout: Layout, columns: Sequence[Codes]) -> list[Any]:
    piles = [*map(Pile, layout.decks)]
    pools = [Pool([], *each[1:]) for each in layout.pools]
    draws, last = [], len(columns) - sum(each[3] for each in layout.draws)
    cells = map(rows.cell, columns[last:])
    for pile, pool, spent, has_column in layout.draws:
        draws.append(draw := Draw(None, None if pile is None else piles[pile], spent))
        if pool is not None:
            draw.pool = pools[pool]
        else:
            draw.cell = next(cells) if has_column else layout.decks[pile or 0].root
    for each, (numbers, *_) in zip(pools, layout.pools, strict=True):
        each.seats = [draws[number] for number in numbers]
    values, codes, value_of = [], iter(columns), rows.book.value
    for entry in layout.values:
        if entry is None:
            is_plain = type(code := next(codes)) is int and not code & LOTTERY
            values.append(value_of(code) if is_plain else rows.value(code))
        elif type(entry) is Counted:
            values.append(Tally(*entry, rows.value(next(codes))))
        else:
            values.append(Unknown(draws[entry[0]], entry[1]))
    return values


def is_dealt(draw: Draw) -> bool:
    """Whether a draw has a cell of its own, unlike one in a pool or a card that is face down."""
    cell = draw.cell
    return cell is not None and not (
        draw.pile and type(cell) is int and cell == draw.pile.deck.root
    )


def _known(rows: Rows, leaf: Unknown) -> Any:
    codes = None if leaf.image is None and not is_dealt(leaf.draw) else rows.known(leaf)
    return leaf if codes is None else rows.cell(codes)


def _lotteries(rows: Rows, draw: Draw, image: Image | None) -> Codes:
    """The lottery of an image of an independent draw, in each row."""

    def of(cell: int) -> int:
        parts = rows.lotteries.parts(cell, image)
        return rows.book.cell({part.image: part.weight for part in parts})

    return rows.mapped(rows.codes(draw.cell), of) if image else rows.codes(draw.cell)


def _numbered(things: Iterable[Any]) -> dict[Any, int]:
    return {thing: number for number, thing in enumerate(dict.fromkeys(filter(None, things)))}


def _add_anonymous(rows: Rows, draws: dict[Draw, int], candidates: Iterable[Draw]) -> None:
    """Number the draws that no value depends on. Their order means nothing, so they are sorted."""
    anonymous = [each for each in candidates if each not in draws]
    cells = sorted_rows([rows.codes(each.cell) for each in anonymous], len(rows))
    for draw, codes in zip(anonymous, cells, strict=True):
        draw.cell, draws[draw] = rows.cell(codes), len(draws)
