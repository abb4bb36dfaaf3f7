"""Stores a paused trial as bytes. Equal bytes load as the same state, so they may merge.

Pickle preserves types, the bits of floats, the order of dicts and which lists are the same list.
Objects that it would not restore exactly are stored in another way, or raise `Unstorable`. These
bytes never leave the process.
"""

import ast
import dis
import gc
import io
import itertools
import operator
import pickle
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache, partial
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from oddsmith.model.bytecode import nested_code
from oddsmith.model.drawing.lazy import Uniform
from oddsmith.model.inventory import Inventory
from oddsmith.sampling.discrete import Discrete
from oddsmith.solver.states import sets
from oddsmith.solver.states.errors import TooDeep, UnsafeToMerge, Unstorable
from oddsmith.solver.states.shuffles import Shuffled, runs, set_runs

MOST_BYTES = 2**20  # of one state
_LONGEST_SHARED = 100  # characters

_ATOMS = {int, bool, float, type(None)}
_TEXTS = (str, bytes)
_ITERABLES: Any = ((), "", "é", b"", range(0), range(2**64), np.empty(0))
# Types whose default pickling preserves all their state, and the objects that they refer to.
_FAITHFUL: set[Any] = {
    *(type(iter(each)) for each in _ITERABLES),
    *(reversed, enumerate, zip, map, filter, range, slice, partial),
    *(BuiltinFunctionType, MethodWrapperType),
    *(deque, defaultdict, Counter, OrderedDict, SimpleNamespace, Fraction, Decimal, complex),
}
_LIST_ITERATORS: Any = type(iter([])), type(reversed([]))
_VIEWS: dict[Any, Any] = {type(view({})): view for view in (dict.keys, dict.values, dict.items)}
_VIEW_ITERATORS = {type(iter(view({}))): view for view in _VIEWS.values()}
# An object whose class defines either is not stored. Custom pickling methods are ignored.
_HOOKS = ("__del__", "__new__")
_WIDE_ERRORS = {"TypeError", "AttributeError", "Exception", "BaseException"}


class Snapshots(pickle.Pickler):
    """Pickles and unpickles a machine's stack.

    An object that outlives the trial, such as a global table, is shared: it is stored as an index
    into a list, and not copied.
    """

    def __init__(self, inventory: Inventory, owns: Callable[[Any], bool], stand_ins: bool) -> None:
        super().__init__(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        self._file, self._owns = file, owns
        self._is_plain: Callable[[type], bool] = cache(self._is_plain_object)
        codes = [code for each in inventory.functions for code in nested_code(each.__code__)]
        # The methods that `dataclass` writes look at types and identities, but only their own.
        codes = [code for code in codes if not code.co_qualname.startswith("__create_fn__")]
        names = {name for code in codes for name in code.co_names}
        # Equal strings and tuples are the same state, unless the model can tell them apart.
        self._by_value = "id" not in names and not any(map(_compares_identity, codes))
        can_tell = names & {"type", "__class__"} or any(map(_catches_refusals, codes))
        self._stand_ins = stand_ins and not can_tell
        self.has_stored_sets = False
        self._shared: list[Any] = []
        self._places: dict[Hashable, int] = {}  # indices into `_shared`, by id or by text
        self._substitutes: dict[int, Any] = {}
        self._ordinary: set[type] = set()  # the types that `persistent_id` need not examine again
        self._share_all(list(inventory.data()))

    def share(self, *things: Any) -> int:
        """Store these objects by reference from now on. Returns the index of the last one."""
        for thing in things:
            if id(thing) not in self._places:
                self._places[id(thing)] = len(self._shared)
                self._shared.append(thing)
        return self._places[id(things[-1])]

    def dump(self, stack: list[Any]) -> bytes:  # type: ignore[override]
        file = self._file
        try:
            super().dump(stack)
            state = file.getvalue()
        except (pickle.PicklingError, RecursionError) as error:
            raise Unstorable from error
        finally:
            file.seek(0)
            file.truncate()
            self.clear_memo()
            self._substitutes.clear()
        if len(state) > MOST_BYTES:
            raise TooDeep
        return state

    def load(self, state: bytes) -> Any:
        unpickler = pickle.Unpickler(io.BytesIO(state))
        unpickler.persistent_load = self._recall  # type: ignore[method-assign]
        try:
            return unpickler.load()
        except Exception as error:  # as where a key's hash needs a part that is not loaded yet
            raise UnsafeToMerge from error

    def replaced(self, stack: list[Any], old: Any, new: Any) -> Any:
        """A copy of the stack, in which every reference to `old` refers to `new`."""
        if not self._stand_ins or id(old) in self._places:
            raise Unstorable
        self._substitutes[id(old)] = new
        return self.load(self.dump(stack))

    def equivalence_key(self, item: Any) -> Any:
        """A key that is equal for two items only if the model cannot tell them apart."""
        kind = type(item)
        if kind in _ATOMS or (self._by_value and kind in _TEXTS):
            return kind, repr(item)
        if self._by_value and isinstance(item, tuple) and not hasattr(item, "__dict__"):
            return kind, *map(self.equivalence_key, item)
        return id(item)

    def persistent_id(self, thing: Any) -> Any:
        """The index of a shared object, a substitute for the object, or None to pickle it."""
        if (kind := type(thing)) in _ATOMS:
            return None
        if (place := self._places.get(id(thing))) is not None or kind in self._ordinary:
            return place
        if kind is list:
            return self._substitutes.get(id(thing))
        if kind in _TEXTS and self._by_value:
            if len(thing) > _LONGEST_SHARED:  # it counts towards the size of the state instead
                return None
            if thing not in self._places:
                self._places[thing] = self.share(thing)
            return self._places[thing]
        if kind is set or kind is frozenset:
            if not self._stand_ins:
                raise Unstorable
            self.has_stored_sets = True
            return self._substitutes.setdefault(id(thing), sets.STAND_INS[kind](thing))
        if isinstance(thing, type) and "<locals>" in thing.__qualname__:
            raise Unstorable  # a class that this trial made, with attributes of its own
        if isinstance(thing, type | ModuleType | CodeType | Enum) or _is_plain_function(thing):
            return self.share(thing)
        if kind not in (FunctionType, BuiltinFunctionType):
            self._ordinary.add(kind)
        return None

    def reducer_override(self, thing: Any) -> Any:
        kind = type(thing)
        if kind in _FAITHFUL:
            return NotImplemented
        if kind is MethodType:
            return MethodType, (thing.__func__, thing.__self__)
        if kind is CellType:
            return CellType, (), _contents(thing), None, None, _fill
        if kind is FunctionType and not vars(thing) and not thing.__kwdefaults__:
            parts = thing.__code__, thing.__globals__, None, thing.__defaults__, thing.__closure__
            self.share(thing.__globals__)
            return FunctionType, parts
        if kind in sets.STAND_INS:
            return kind, (sorted(sets.items_of(thing), key=repr),)
        if kind is Shuffled:
            return Shuffled, ([],), runs(thing), None, None, set_runs
        if kind in _LIST_ITERATORS:
            return self._iterator_parts(thing)
        if kind in _VIEWS or kind in _VIEW_ITERATORS:
            return _view_parts(thing)
        if kind is itertools.count and "Fraction" not in repr(thing):
            return kind, ast.literal_eval(repr(thing)[len("count") : -1] + ",)")
        if kind is np.ndarray:
            return self._array_parts(thing)
        if isinstance(thing, np.integer | np.bool_ | np.float64 | np.float32):
            return kind, (thing.item(),)
        if isinstance(thing, tuple) and hasattr(kind, "_fields") and not hasattr(thing, "__dict__"):
            return _new_tuple, (kind, tuple(thing))
        if kind is Uniform:
            return Uniform, (thing.rng, thing.ends, thing.scale, thing.shift, thing.is_numpys)
        if self._is_plain(kind):
            return object.__new__, (kind,), object.__getstate__(thing), None, None, _set_state
        raise Unstorable

    def _recall(self, token: Any) -> Any:
        return self._shared[token] if type(token) is int else token

    def _is_plain_object(self, kind: type) -> bool:
        """Whether all of an object's state is in its attributes."""
        return all(
            base.__module__.startswith(("oddsmith.solver.", "collections.abc", "abc", "typing"))
            or (self._owns(base) and not any(hook in vars(base) for hook in _HOOKS))
            for base in kind.__mro__[:-1]
        )

    def _iterator_parts(self, iterator: Any) -> Any:
        make, (items,), *position = iterator.__reduce__()
        if not position:
            return make, (items,)
        # If a list shrinks, its iterator may be past the end, and that cannot be restored.
        if position[0] + (make is reversed) > len(items) or id(items) in self._substitutes:
            raise Unstorable
        return make, (items,), position[0], None, None, _seek

    def _array_parts(self, array: np.ndarray) -> Any:
        base = array.base
        if array.dtype.kind not in "biuf" or not array.flags.writeable:
            raise Unstorable
        if base is None and array.flags.c_contiguous:
            return _array, (bytearray(array.tobytes()), array.dtype.str, array.shape)
        if type(base) is not np.ndarray or not base.flags.c_contiguous:
            raise Unstorable
        offset = array.ctypes.data - base.ctypes.data
        return np.ndarray, (array.shape, array.dtype.str, base, offset, array.strides)

    def _share_all(self, pending: list[Any]) -> None:
        """Share these objects and all that they refer to. A model may not change any of them."""
        seen = set()
        while pending:
            thing = pending.pop()
            kind = type(thing)
            if kind in _ATOMS or id(thing) in seen or (kind in _TEXTS and self._by_value):
                continue
            # Below, issubclass is used since isinstance fails on a dead weak proxy.
            seen.add(id(thing))
            if not (self._by_value and issubclass(kind, tuple) and len(thing) <= 8):
                self.share(thing)
            if issubclass(kind, Discrete):
                pending += thing.labels or ()
            elif issubclass(kind, type | ModuleType):
                pending += vars(thing).values() if self._owns(thing) else ()
            elif issubclass(kind, FunctionType):
                pending += [*(thing.__closure__ or ()), thing.__defaults__, thing.__kwdefaults__]
            else:
                pending += gc.get_referents(thing)
                pending += thing if issubclass(kind, dict) else ()


def _compares_identity(code: CodeType) -> bool:
    return any(
        step.opname == "IS_OP" and not (before.opname == "LOAD_CONST" and before.argval is None)
        for before, step in itertools.pairwise(dis.get_instructions(code))
    )


def _catches_refusals(code: CodeType) -> bool:
    """Whether the code could catch a library's refusal of a stand-in, or an error in `errors`."""
    return any(
        before.opname == "PUSH_EXC_INFO"
        and (step.opname == "POP_TOP" or not _WIDE_ERRORS.isdisjoint(code.co_names))
        for before, step in itertools.pairwise(dis.get_instructions(code))
    )


def _is_plain_function(thing: Any) -> bool:
    """Whether this is a builtin or a top-level function or method, which no trial can have made."""
    if type(thing) is BuiltinFunctionType:
        return isinstance(thing.__self__, ModuleType | None) or thing is object.__new__
    if type(thing) is FunctionType:
        return "<" not in thing.__code__.co_qualname  # which `functools.wraps` leaves alone
    return type(thing) is type(dict.items)


def _contents(cell: CellType) -> tuple[Any, ...] | None:
    try:
        return (cell.cell_contents,)
    except ValueError:
        return None


def _fill(cell: CellType, contents: tuple[Any]) -> None:
    (cell.cell_contents,) = contents


def _seek(iterator: Any, position: int) -> None:
    iterator.__setstate__(position)
    # This fails if the list holds its own iterator, and so is still loading.
    if iterator.__reduce__()[2:] != (position,):
        raise UnsafeToMerge


def _new_tuple(kind: type, items: tuple[Any, ...]) -> Any:
    return tuple.__new__(kind, items)


def _set_state(thing: object, state: Any) -> None:
    for attributes in state if isinstance(state, tuple) else (state,):
        for name, value in (attributes or {}).items():
            object.__setattr__(thing, name, value)


def _array(data: bytearray, dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    return np.frombuffer(data, dtype).reshape(shape).copy()


def _view_parts(thing: Any) -> Any:
    """Reduce a dict's view or iterator. Pickle would copy the items, and miss later changes."""
    table = next((each for each in gc.get_referents(thing) if isinstance(each, dict)), {})
    if type(thing) in _VIEWS:
        return _VIEWS[type(thing)], (table,)
    done = len(table) - operator.length_hint(thing)
    return _view_iterator, (_VIEW_ITERATORS[type(thing)], table, done)


def _view_iterator(view: Callable[..., Any], table: dict[Any, Any], done: int) -> Iterator[Any]:
    deque(itertools.islice(iterator := iter(view(table)), done), maxlen=0)
    return iterator  # type: ignore[no-any-return]
