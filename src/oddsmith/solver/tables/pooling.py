"""Forgets the order of draws, for an operation such as `sum` or `sorted` that ignores it.

Ten dice then have 3,003 cases rather than 60 million. The model may still read the order later:
see `Rows.unseat`.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from oddsmith.solver.tables.rows import Rows
from oddsmith.solver.tables.table import as_array, sorted_rows
from oddsmith.solver.tables.varying import Draw, Pool, Unknown


def in_any_order(rows: Rows, items: list[Any], unordered: Hashable, spent: Hashable) -> list[Any]:
    """The same items in some order, which the caller must use up before the model runs again.

    `unordered` is the assumption that their order is of no use. If `spent` is given, it is the
    assumption that their values are of no further use either, so that only a total has to be kept.
    """
    uses = Counter(_draws_in(items))
    alike, result = defaultdict[Hashable, list[Unknown]](list), []
    for item in items:
        if type(item) is Unknown and uses[draw := item.draw] == 1 and not draw.spent:
            cell = draw.cell if type(draw.cell) is int else None
            alike[draw.pool, draw.pile, cell, item.image].append(item)
        else:
            result.append(item)
    for members in alike.values():
        pool, draws = members[0].draw.pool, [each.draw for each in members]
        if pool and len(members) == len(pool.seats):
            result += [Unknown(seat, members[0].image) for seat in pool.seats]
        elif pool or len(members) == 1:
            result += members
        else:
            result += [Unknown(it, members[0].image) for it in _pool(rows, draws, unordered, spent)]
    return result


def in_unknown_order(rows: Rows, items: Sequence[Any], assumption: Hashable) -> list[Unknown]:
    """Stand-ins for items whose order is lost. Only `in_any_order` can use them."""
    cells = sorted_rows(rows.reveal_all(items), len(rows))
    pool = Pool([Draw(rows.cell(each)) for each in cells], False, assumption)
    members = [Draw(None) for _ in items]
    for draw in members:
        draw.pool = pool
    return [*map(Unknown, members)]


def _pool(rows: Rows, draws: list[Draw], unordered: Hashable, spent: Hashable) -> list[Draw]:
    """Put draws into a new pool, and return the draws that stand for them."""
    first, *rest = columns = [rows.codes(draw.cell) for draw in draws]
    is_exchangeable = type(first) is int or all(
        (as_array(each, len(rows)) == first).all() for each in rest
    )
    cells = [*map(rows.cell, sorted_rows(columns, len(rows)))]
    seats = [Draw(cell, draws[0].pile) for cell in cells]
    copies = [Draw(cell, None, spent) for cell in cells] if spent else seats.copy()
    pool = Pool(copies, is_exchangeable, unordered)
    for draw in draws:
        draw.cell, draw.pool = None, pool
    return seats


def _draws_in(items: Sequence[Any]) -> Iterator[Draw]:
    for item in items:
        if type(item) is Unknown:
            yield item.draw
        elif issubclass(type(item), tuple):
            yield from _draws_in(item)
