"""A table while the machine plays it. Looking at a draw splits each row by what is seen."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from oddsmith.solver.budget import Budget
from oddsmith.solver.signals import Pause, Refuted
from oddsmith.solver.tables.codes import LOTTERY, Codebook
from oddsmith.solver.tables.table import (
    Array,
    Codes,
    Table,
    as_array,
    distinct,
    ragged,
    simplified,
    tags_in,
)
from oddsmith.solver.tables.varying import Column, Deck, Draw, Image, Pile, Tally, Unknown

_WORTH_MERGING = 2000  # rows


class Part(NamedTuple):
    """The options of a lottery that have the same image."""

    cell: int
    weight: int
    image: int


class Lotteries:
    """The images and decks of one solution, and how they divide its lotteries."""

    def __init__(self, book: Codebook) -> None:
        self.book = book
        self._images: dict[Hashable, Image] = {}
        self._decks: dict[Hashable, Deck] = {}
        self._parts: dict[tuple[int, Image | None], list[Part]] = {}

    def image(self, codes: dict[int, int]) -> Image:
        if (key := (*codes, *codes.values())) not in self._images:
            self._images[key] = Image(codes)
        return self._images[key]

    def identity(self, options: Sequence[int]) -> Image:
        return self._images.get((*options, *options)) or self.image({it: it for it in options})

    def pile(self, counts: dict[int, int]) -> Pile:
        counts = dict(sorted(counts.items()))
        return Pile(self._decks.setdefault(tuple(counts.items()), Deck(self.book, counts)))

    def parts(self, cell: int, image: Image | None) -> list[Part]:
        if (parts := self._parts.get((cell, image))) is None:
            by_image: dict[int, dict[int, int]] = {}
            for option, weight in zip(*self.book.lottery(cell), strict=True):
                by_image.setdefault(image.codes[option] if image else option, {})[option] = weight
            parts = self._parts[cell, image] = [
                Part(self.book.cell(weights), sum(weights.values()), code)
                for code, weights in by_image.items()
            ]
        return parts

    def classes(self, deck: Deck, cell: int, image: Image | None) -> list[int]:
        """The children of a class of cards. The first image to divide the class decides them."""
        if cell not in deck.children:
            deck.children[cell] = [part.cell for part in self.parts(cell, image)]
            for child in deck.children[cell]:
                deck.parents[child] = cell
                deck.sizes[child] = sum(map(deck.counts.__getitem__, self.book.lottery(child)[0]))
        return deck.children[cell]


class Rows:
    """The rows of one run of the machine. Their columns are held by the model's variables."""

    def __init__(self, lotteries: Lotteries, budget: Budget, table: Table, is_merged: bool) -> None:
        self.lotteries, self.book, self.budget = lotteries, lotteries.book, budget
        self.sources, self.weights = table.sources, table.weights
        self.is_merged = is_merged  # whether merging equal rows would be of no use
        # Each change of the rows, as the old row of each new one. Columns catch up when read.
        self._changes: list[Array] = []

    def __len__(self) -> int:
        return len(self.sources)

    def codes(self, cell: Any) -> Codes:
        """The codes of a `Column`. A code is returned as it is."""
        if type(cell) is int:
            return cell
        for index in self._changes[cell.age :]:
            cell.codes = cell.codes[index]
        cell.age = len(self._changes)
        return cell.codes

    def cell(self, codes: Codes) -> Any:
        """The inverse of `codes`."""
        codes = codes if type(codes) is int else simplified(codes)
        return codes if type(codes) is int else Column(codes, len(self._changes))

    def value(self, codes: Codes) -> Any:
        """What a variable holds for these codes. Each row's lottery is drawn independently."""
        cell = self.cell(codes)
        if tags_in(codes) & LOTTERY:
            return Unknown(Draw(cell))
        return self.book.value(cell) if type(cell) is int else cell

    def different(self, codes: Codes) -> tuple[list[int], Any]:
        """The different codes, and each row's place among them."""
        if type(codes) is int:
            return [codes], 0
        first, places = distinct([codes], len(codes))
        return codes[first].tolist(), places

    def mapped(self, codes: Codes, function: Callable[[int], int]) -> Codes:
        if type(codes) is int:
            return function(codes)
        found, places = self.different(codes)
        return simplified(np.array([*map(function, found)])[places])

    def combinations(self, values: Sequence[Any]) -> tuple[list[tuple[Any, ...]], Array]:
        """The different combinations that these values take, and each row's place among them."""
        first, places = distinct(columns := self.reveal_all(values), len(self))
        self.budget.spend(len(first) * (2 + len(columns)))
        found = [self.book.values(as_array(it, len(self))[first].tolist()) for it in columns]
        return [*zip(*found, strict=True)], places

    def options(self, draw: Draw) -> Sequence[int]:
        """The results that a draw may have in any row."""
        if type(draw.cell) is int:
            return self.book.lottery(draw.cell).options
        draws = draw.pool.seats if draw.pool else [draw]
        cells = {cell for each in draws for cell in self.different(self.codes(each.cell))[0]}
        return tuple(sorted({it for cell in cells for it in self.book.lottery(cell).options}))

    def known(self, value: Any) -> Codes | None:
        """A value's codes, if no row has to be split to tell."""
        if type(value) is Column:
            return self.codes(value)
        if type(value) is not Unknown:
            return self.book.code(value)
        if value.draw.pool:
            return None
        cells, image = self.codes(value.draw.cell), value.image
        if image is None:
            return None if tags_in(cells) & LOTTERY else cells
        found, places = self.different(cells)
        parts = [self.lotteries.parts(cell, image) for cell in found]
        if any(len(each) > 1 for each in parts):
            return None
        return (
            parts[0][0].image
            if type(cells) is int
            else np.array([it[0].image for it in parts])[places]
        )

    def reveal(self, value: Any) -> Codes:
        """A value's codes, after splitting the rows as far as is needed to know it in each."""
        if type(value) is Tally:
            raise Refuted(*value.assumptions)
        while (codes := self.known(value)) is None:
            draw = value.draw
            if draw.pool:
                self.unseat(draw)
            elif draw.spent:
                raise Refuted(draw.spent)
            elif draw.pile:
                self._deal(draw, draw.pile, value.image)
            else:
                self._roll(draw, value.image)
        return codes

    def reveal_all(self, values: Sequence[Any]) -> list[Codes]:
        for value in values:  # each may change the rows, and so outdate the codes of the others
            if type(value) is not Column:
                self.reveal(value)
        return [*map(self.reveal, values)]

    def unseat(self, draw: Draw) -> None:
        """Choose which seat of its pool a draw is."""
        pool = draw.pool
        assert pool
        if not pool.is_exchangeable:
            raise Refuted(pool.assumption)
        count = len(pool.seats)
        index, chosen = self._split(np.zeros(len(self), int), np.full(len(self), count))
        self._change(index, 1, count)
        *cells, last = [as_array(self.codes(seat.cell), len(self)) for seat in pool.seats]
        taken, freed = last, pool.seats.pop()
        for at, (seat, codes) in enumerate(zip(pool.seats, cells, strict=True)):
            taken = np.where(chosen == at, codes, taken)
            seat.cell = self.cell(np.where(chosen == at, last, codes))
        if draw.pile and not freed.pile:  # a spent copy, whose card the pile has already counted
            draw.pile.cards.remove(draw)
        draw.cell, draw.pile, draw.spent = self.cell(taken), freed.pile, freed.spent
        draw.pool = freed.cell = None

    def _roll(self, draw: Draw, image: Image | None) -> None:
        """Narrow an independent draw to the options that have the same image."""
        cells, places = self.different(self.codes(draw.cell))
        parts = [self.lotteries.parts(cell, image) for cell in cells]
        index, chosen = self._split_by(parts, places)
        totals = [sum(part.weight for part in each) for each in parts]
        common = math.lcm(*totals)
        weights = [
            part.weight * (common // total)
            for each, total in zip(parts, totals, strict=True)
            for part in each
        ]
        self._change(index, np.array(weights, _whole_numbers(common))[chosen], common)
        draw.cell = self.cell(np.array([part.cell for each in parts for part in each])[chosen])

    def _deal(self, draw: Draw, pile: Pile, image: Image | None) -> None:
        """Move a card down to a child of its class, by the number of cards that each has left."""
        deck, lotteries = pile.deck, self.lotteries
        cells, places = self.different(self.codes(draw.cell))
        classes = [
            lotteries.classes(deck, it, image) if len(lotteries.parts(it, image)) > 1 else [it]
            for it in cells
        ]
        index, chosen = self._split_by(classes, places)
        children = [child for each in classes for child in each]
        left = np.array([deck.sizes[child] for child in children])[chosen]
        for other in pile.cards:
            cell = other.cell
            if (
                other is not draw
                and cell is not None
                and (type(cell) is not int or cell != deck.root)
            ):
                found, at = self.different(self.codes(cell))
                inside = np.array([_within(deck, each, children) for each in found], np.int8)
                left -= inside[at if type(at) is int else at[index], chosen]
        totals = np.bincount(index, left).astype(int)[index]
        common = math.lcm(*np.flatnonzero(np.bincount(totals)).tolist())
        kept = np.flatnonzero(left)
        factors = common // totals[kept].astype(_whole_numbers(common))
        self._change(index[kept], left[kept] * factors, common)
        draw.cell = self.cell(np.array(children)[chosen[kept]])

    def _split_by(self, options: Sequence[Sequence[Any]], places: Any) -> tuple[Array, Array]:
        """A new row for each of `options[place]`: its old row, and its place in all the options."""
        counts, places = np.array([*map(len, options)]), as_array(places, len(self))
        return self._split((np.cumsum(counts) - counts)[places], counts[places])

    def _split(self, starts: Array, counts: Array) -> tuple[Array, Array]:
        size = int(counts.sum())
        if size > _WORTH_MERGING and not self.is_merged:
            raise Pause
        self.budget.check_rows(size)
        return ragged(starts, counts)

    def _change(self, index: Array, numerators: Any, denominator: int) -> None:
        self._changes.append(index)
        self.sources, self.is_merged = self.sources[index], False
        self.weights = self.weights.take(index).times(numerators, denominator)


def _whole_numbers(largest: int) -> Any:
    return np.int64 if largest < 2**62 else object


def _within(deck: Deck, cell: int, classes: list[int]) -> list[bool]:
    """Whether a card of the class `cell` is known to be in each of `classes`."""
    ancestors = {cell}
    while cell in deck.parents:
        ancestors.add(cell := deck.parents[cell])
    return [each in ancestors for each in classes]
