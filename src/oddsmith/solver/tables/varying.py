"""What a variable holds when its value differs between rows, or has not been drawn yet."""

from collections.abc import Hashable
from typing import Any, NoReturn

from oddsmith.solver.signals import Refuted
from oddsmith.solver.tables.codes import Codebook
from oddsmith.solver.tables.table import Array


class Varying:
    """The base class of stand-ins for values. Only the machine can compute with them."""

    __slots__ = ()

    def _escaped(self, *_: Any) -> NoReturn:
        """Code that runs outside the machine should never get one. If it does, nothing is wrong."""
        raise Refuted

    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = _escaped
    __index__ = __int__ = __float__ = __repr__ = __format__ = __iter__ = __len__ = _escaped
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __getattr__ = _escaped
    __getitem__ = __call__ = __neg__ = __mod__ = __floordiv__ = __truediv__ = _escaped

    def __deepcopy__(self, memo: object = None) -> "Varying":
        return self

    __copy__ = __deepcopy__


class Column(Varying):
    """A value that is known in each row. `age` says how often the rows had changed by then."""

    __slots__ = ("age", "codes")

    def __init__(self, codes: Array, age: int) -> None:
        self.codes, self.age = codes, age


class Image:
    """A function of a draw's result, as a dict from code to code. Equal ones are one object."""

    __slots__ = ("codes", "constant", "derived")

    def __init__(self, codes: dict[int, int]) -> None:
        self.codes, images = codes, set(codes.values())
        self.constant = images.pop() if len(images) == 1 else None
        self.derived: dict[Hashable, Image | None] = {}  # by the operation that was applied to it


class Deck:
    """The cards of a shuffled list, and the classes of them that the model has told apart.

    The classes form a tree, whose root is the whole deck. A dealt card is only known to be in some
    class. Since classes never overlap in part, the chances of the next card follow from counts.
    """

    def __init__(self, book: Codebook, counts: dict[int, int]) -> None:
        self.counts, self.root = counts, book.cell(counts)
        self.children: dict[int, list[int]] = {}
        self.parents: dict[int, int] = {}
        self.sizes = {self.root: sum(counts.values())}


class Pile:
    """One shuffle of a deck. `cards` also has those that the model has dealt and dropped."""

    __slots__ = ("cards", "deck")

    def __init__(self, deck: Deck) -> None:
        self.deck, self.cards = deck, list[Draw]()


class Pool:
    """Draws whose order is forgotten. Each of them is one of the `seats`, and it is unknown which.

    If they are exchangeable, every order is as likely. If not, reading the order refutes
    `assumption`.
    """

    __slots__ = ("assumption", "is_exchangeable", "seats")

    def __init__(self, seats: list["Draw"], is_exchangeable: bool, assumption: Hashable) -> None:
        self.seats, self.is_exchangeable, self.assumption = seats, is_exchangeable, assumption


class Draw:
    """A random choice, and what each row knows of it: its result, or a lottery over the results.

    `cell` is None while the draw is in a pool. `spent` is the assumption that nothing more will
    be asked about it, under which the answers given so far were forgotten.
    """

    __slots__ = ("cell", "pile", "pool", "spent")

    def __init__(self, cell: Any, pile: Pile | None = None, spent: Hashable = None) -> None:
        self.cell, self.pile, self.spent = cell, pile, spent
        self.pool: Pool | None = None
        if pile:
            pile.cards.append(self)


class Unknown(Varying):
    """The result of a draw, or with an `image` a function of it, which is not yet revealed."""

    __slots__ = ("draw", "image")

    def __init__(self, draw: Draw, image: Image | None = None) -> None:
        self.draw, self.image = draw, image


class Tally(Varying):
    """A counter: `offset`, plus multiples of amounts that earlier steps of the chain have added.

    `terms` has each amount's number and factor. Reading the counter refutes `assumptions`.
    """

    __slots__ = ("assumptions", "offset", "terms")

    def __init__(
        self, terms: tuple[tuple[int, int], ...], assumptions: frozenset[Hashable], offset: Any
    ) -> None:
        self.terms, self.assumptions, self.offset = terms, assumptions, offset


VARYING = frozenset({Column, Unknown, Tally})
