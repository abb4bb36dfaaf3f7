"""The nodes of a game's Markov chain that are found so far, and the edges between them."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from oddsmith.solver.budget import Budget
from oddsmith.solver.machine.attempt import Attempt
from oddsmith.solver.machine.batches import START, Batch, Ended, Failed, Shape
from oddsmith.solver.signals import Refuted
from oddsmith.solver.tables.codes import TAGS
from oddsmith.solver.tables.packing import Counted
from oddsmith.solver.tables.table import Array, Table, Weights, as_array, distinct, tags_in

Terms = tuple[tuple[tuple[int, int], ...], ...]


class Edges(NamedTuple):
    """Edges that treat counters alike.

    A node stands for any values of its counters. The target's counter i is `rewards[i]`, plus the
    source's counters that `terms[i]` lists with their factors.
    """

    sources: Array
    targets: Array
    weights: Weights
    terms: Terms
    rewards: list[Array]


class Ending(NamedTuple):
    """An outcome. The outputs at the positions `counted` are its node's counters instead."""

    outcome: Any
    counted: tuple[int, ...]


class Chain:
    """Nodes are numbered as they are found, and 0 is the start of the trial."""

    def __init__(self, attempt: Attempt, budget: Budget, are_floats: bool, counts: bool) -> None:
        self.attempt, self.budget, self.are_floats = attempt, budget, are_floats
        self.size, self.edges = 1, list[Edges]()
        self.waiting = [self._start(START, [], np.zeros(1, int))]  # nodes that are not expanded yet
        self.endings: dict[Ending, int] = {}
        self.faults: dict[int, Failed] = {}
        self.counters = set[Hashable]()  # the assumptions that its counters rest on
        self.reach = np.ones(1)  # a lower bound on the expected visits to each node
        self.has_unexplored, self._counts = False, counts
        self._nodes: dict[Shape, dict[bytes, int]] = {}

    def ending(self, ending: Ending) -> int:
        if ending not in self.endings:
            self.endings[ending] = self._new_node()
        return self.endings[ending]

    def add_ended(self, ended: Ended) -> None:
        self._add_edges(ended.table, tuple(each.terms for each in ended.counters))

    def add_fault(self, failed: Failed) -> int:
        self.faults[node := self._new_node()] = failed
        self._add_edges(replace(failed.table, columns=[node]), ())
        return node

    def add_unexplored(self, table: Table) -> None:
        self.has_unexplored = True
        self._add_edges(replace(table, columns=[self._new_node()]), ())

    def add_states(self, batch: Batch, may_recur: bool) -> None:
        """Lead each row to the node of its state."""
        table, shape = batch.table, batch.shape
        shape, columns, terms, offsets = self._without_counters(shape, table.columns, may_recur)
        first, places = distinct(columns, len(table))
        states = np.zeros((len(first), len(columns) + 1), np.int64)
        for at, column in enumerate(columns):
            states[:, at] = column if type(column) is int else column[first]
        known = self._nodes.setdefault(shape, {})
        size, before = self.size, self.size - len(known)
        keys = states.view(f"V{8 * states.shape[1]}").ravel().tolist()
        nodes = np.array([known.setdefault(key, before + len(known)) for key in keys])
        self.size = before + len(known)
        if self.size > size:
            self.budget.check_states(self.size)
            self.budget.states += self.size - size
            self.budget.store((self.size - size) * (len(columns) + 12))
            self.waiting.append(
                self._start(shape, [*states[nodes >= size].T[:-1]], nodes[nodes >= size])
            )
        self.budget.spend(5 * len(first))
        self._add_edges(replace(table, columns=[nodes[places], *offsets]), terms)

    def shape_of(self, node: int) -> Shape:
        return next((it for it, nodes in self._nodes.items() if node in nodes.values()), START)

    def with_path(self, shape: Shape, path: tuple[int, ...]) -> Shape:
        return self._interned(replace(shape, path=path))

    def joined(self, count: int, chances: Callable[[Weights], Array]) -> tuple[Array, Array, Array]:
        """The sources, targets and chances of the first `count` of `edges`."""
        parts = [(it.sources, it.targets, chances(it.weights)) for it in self.edges[:count]]
        sources, targets, joined = map(np.concatenate, zip(*parts, strict=True))
        return sources, targets, joined

    def _start(self, shape: Shape, columns: list[Any], nodes: Array) -> Batch:
        weights = Weights(np.ones(len(nodes), float if self.are_floats else int))
        return Batch(shape, Table(columns, nodes, weights), has_drawn=False)

    def _new_node(self) -> int:
        self.size += 1
        self.budget.check_states(self.size)
        return self.size - 1

    def _add_edges(self, table: Table, terms: Terms) -> None:
        """The table's columns are the targets, and then the codes of the rewards."""
        table, _ = table.merged()
        targets, *rewards = (as_array(each, len(table)) for each in table.columns)
        self.edges.append(
            Edges(table.sources, targets, table.weights, terms, [it >> 2 for it in rewards])
        )
        self.budget.spend(5 * len(table))
        self.budget.store(len(table) * (3 + table.weights.denominator.bit_length() // 64))
        if self.size > len(self.reach):
            self.reach = np.concatenate([self.reach, np.zeros(self.size)])
        np.add.at(self.reach, targets, self.reach[table.sources] * table.weights.floats())

    def _without_counters(
        self, shape: Shape, columns: list[Any], may_start: bool
    ) -> tuple[Shape, list[Any], Terms, list[Any]]:
        """Move the amount in each counter from the states to the edges that lead there."""
        attempt, values, columns = self.attempt, [*shape.layout.values], columns.copy()
        places = [at for at, it in enumerate(values) if it is None or type(it) is Counted]
        counters, offsets = list[Counted](), []
        for column, at in enumerate(places):
            counter, assumption = values[at], ("counter", shape.names[at])
            is_candidate = may_start and self._counts and shape.names[at] in attempt.counters
            is_int = is_candidate and not tags_in(columns[column]) & TAGS
            if is_int and not counter and assumption not in attempt.refuted:
                counter = Counted((), frozenset({assumption}))
            if counter:
                values[at] = counter._replace(terms=((len(counters), 1),))
                counters.append(counter)
                offsets.append(columns[column])
                columns[column] = 0
        if not counters:
            return shape, columns, (), []
        assumptions = frozenset[Hashable]().union(*(each.assumptions for each in counters))
        terms = [term for each in counters for term in each.terms]
        if len(dict(terms)) < len(terms) or any(abs(factor) > 1 for _, factor in terms):
            raise Refuted(*assumptions)  # a counter that is copied or multiplied may diverge
        self.counters |= assumptions
        shape = replace(shape, layout=shape.layout._replace(values=tuple(values)))
        return self._interned(shape), columns, tuple(each.terms for each in counters), offsets

    def _interned(self, shape: Shape) -> Shape:
        key = shape.structure, shape.layout, shape.path
        return self.attempt.shapes.setdefault(key, shape)  # type: ignore[no-any-return]
