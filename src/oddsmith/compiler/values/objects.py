"""Instances of the user's classes.

A class and its subclasses share one layout, with a field for each attribute that any of them is
ever given. The header has the class's number, whether all trials share the object, and a byte for
each field that says whether it is set.
"""

import functools
import inspect
import struct
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from types import MemberDescriptorType, SimpleNamespace
from typing import Any, ClassVar

from oddsmith.compiler.core.compilation import Compilation, number
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import CHANGES_SHARED, Fault, Unsupported
from oddsmith.compiler.core.image import Data, Datum, Image
from oddsmith.compiler.core.kinds import NOTHING, Cell, Facts, Kind, Value
from oddsmith.compiler.core.llvm import I64, LIKELY, POINTER, Word
from oddsmith.compiler.core.members import Builtin, bind, find
from oddsmith.compiler.core.merging import choose, merged
from oddsmith.compiler.values import exceptions
from oddsmith.compiler.values.numbers import INT
from oddsmith.model.bytecode import MISSING
from oddsmith.model.inventory import slot_values

_CLASS, _BYTE = "i16", "i8"
_FROZEN, _FIRST_FLAG = 2, 3  # bytes of the header
_BASE, _HASH = "$base", "$hash"  # fields: the list or dict that it extends, and a constant's hash
CONTAINERS = (list, dict)


class Layout:
    """The fields of a class and its subclasses, which grow in number during inference."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self._cells: dict[str, Cell] = {}
        self._positions: dict[str, int] = {}  # of the fields that anything is stored in
        self._numbers: dict[type, int] = {}
        self._growth, self._mentions = compilation.cell(), compilation.cell()
        self.size = compilation.later(lambda: self._start(len(self._positions)))
        self.header_bytes = compilation.later(lambda: 8 * self._start(0))

    def cell(self, name: str) -> Cell:
        if name not in self._cells:
            self._cells[name] = self._compilation.cell()
            self._mentions.notify()
        return self._cells[name]

    def mentioned(self) -> list[str]:
        """The names that the model reads or sets."""
        self._mentions.watch()
        return [*self._cells]

    def fields(self) -> dict[str, Cell]:
        """The cells of the stored fields. The current function is emitted again if more appear."""
        self._growth.watch()
        return {name: self._cells[name] for name in self._positions}

    def add(self, name: str) -> Cell:
        if name not in self._positions:
            self._positions[name] = len(self._positions)
            self._growth.notify()
        return self.cell(name)

    def number(self, cls: type) -> int:
        return number(self._numbers, cls)

    def flag(self, code: Emitter, instance: Value, name: str) -> Word:
        return code.offset(instance.word, _FIRST_FLAG + self._positions[name], _BYTE)

    def address(self, code: Emitter, instance: Value, name: str) -> Word:
        start = self._compilation.later(
            lambda: self._start(self._positions[name]), (id(self), name)
        )
        return code.offset(instance.word, start)

    def _start(self, position: int) -> int:
        before = [*self._positions][:position]
        header = -(-(_FIRST_FLAG + len(self._positions)) // 8)
        return header + sum(len(self._cells[name].kind.layout) for name in before)

    def freeze(self, image: Image, thing: Any) -> Data:
        held = _attributes(thing) | {_HASH: object.__hash__(thing)}
        flags = bytes(name in held for name in self._positions)
        header = struct.pack("hb", self.number(type(thing)), 1) + flags
        data: list[Datum] = [*memoryview(header.ljust(8 * self._start(0), b"\0")).cast("q")]
        for name, cell in self.fields().items():
            kind = cell.kind
            data += kind.freeze(image, held[name]) if name in held else [0] * len(kind.layout)
        return data


@dataclass(frozen=True)
class Instance(Kind):
    """The address of an object of one of `classes`, which share the base `root` and a layout."""

    fields: Layout
    classes: frozenset[type]
    root: type

    layout: ClassVar[tuple[str, ...]] = (POINTER,)

    @property
    def python_type(self) -> type:
        """The nearest base class that all its classes share."""
        first = min(self.classes, key=self.fields.number)
        return next(it for it in first.__mro__ if all(issubclass(cls, it) for cls in self.classes))

    @property
    def family(self) -> Hashable:
        return self.root

    @property
    def shape(self) -> Hashable:
        return self.classes

    @property
    def cells(self) -> dict[str, Cell]:
        return self.fields.fields()

    def joined(self, other: Any, facts: Facts) -> Kind:
        return Instance(self.fields, self.classes | other.classes, self.root)

    def admit_constants(self, compilation: Compilation, things: Sequence[Any]) -> bool:
        columns = defaultdict(list)
        for name, each in (pair for thing in things for pair in _attributes(thing).items()):
            columns[name].append(each)
        for name, column in columns.items():
            compilation.admit(self.fields.add(name), column)
        return True

    def holds(self, thing: Any) -> bool:
        return type(thing) in self.classes

    def freeze(self, image: Image, thing: Any) -> Sequence[Datum]:
        return (image.shared(thing, partial(self.fields.freeze, image, thing)),)

    def blank(self, code: Emitter, cls: type) -> Value:
        """A new object with no attributes."""
        instance = Value.of(self, code.allocate(self.fields.size))
        code.clear_bytes(instance.word, self.fields.header_bytes)
        code.store_word(Word(_CLASS, str(self.fields.number(cls))), instance.word, "class")
        for container in (each for each in CONTAINERS if issubclass(cls, each)):
            self.set(code, instance, _BASE, code.call(container))
        return instance

    def by_class(
        self,
        code: Emitter,
        value: Value,
        key: Callable[[type], Any],
        then: Callable[[Value, Any], Value],
    ) -> Value:
        groups: list[tuple[Any, list[type]]] = []
        for cls in sorted(self.classes, key=self.fields.number):
            found = key(cls)
            alike = (classes for each, classes in groups if _is_same_member(each, found))
            if (group := next(alike, None)) is None:
                groups.append((found, group := []))
            group.append(cls)
        if len(groups) == 1:
            return then(value, groups[0][0])
        numbers = [[*map(self.fields.number, classes)] for _, classes in groups]
        blocks = code.switch(code.load_word(_CLASS, value.word, "class"), numbers)
        arms = (
            partial(
                then,
                Value(Instance(self.fields, frozenset(classes), self.root), value.words),
                found,
            )
            for found, classes in groups
        )
        return merged(code, zip((each[0] for each in numbers), blocks, arms, strict=True))

    def attribute(self, code: Emitter, value: Value, name: str) -> Value | None:
        def resolve(instance: Value, member: Any) -> Value:
            if _comes_first(member):
                return _read_member(code, instance, name, member)
            return self.get(
                code, instance, name, partial(_from_class, code, instance, name, member)
            )

        return self.by_class(code, value, lambda cls: find(code, cls, name), resolve)

    def plain(self, code: Emitter, value: Value) -> Value:
        if not issubclass(self.root, CONTAINERS):
            return value
        return code.load(
            self.fields.cell(_BASE).kind, self.fields.address(code, value, _BASE), _BASE
        )

    def get(self, code: Emitter, value: Value, name: str, otherwise: Callable[[], Any]) -> Value:
        """An attribute stored in the object itself, or `otherwise()` if it has none."""
        if value.constant is not MISSING and not name.startswith("$"):
            held = _attributes(value.constant, with_base=False)
            return code.constant(held[name] if name in held else otherwise())
        if (kind := self.fields.cell(name).kind) is NOTHING:
            return code.constant(otherwise())

        def load() -> Value:
            return code.load(kind, self.fields.address(code, value, name), name)

        return choose(code, self.has(code, value, name), load, otherwise, LIKELY)

    def has(self, code: Emitter, value: Value, name: str) -> Word:
        flag = code.load_word(_BYTE, self.fields.flag(code, value, name), f"has {name}")
        return code.compare("ne", flag, 0)

    def set(self, code: Emitter, value: Value, name: str, content: Value) -> None:
        content = code.admit(self.fields.add(name), content)
        code.store(content, self.fields.address(code, value, name), name)
        self._mark(code, value, name, 1)

    def _mark(self, code: Emitter, value: Value, name: str, is_set: int) -> None:
        code.store_word(
            Word(_BYTE, str(is_set)), self.fields.flag(code, value, name), f"has {name}"
        )


def _is_same_member(a: Any, b: Any) -> bool:
    return a is b or (isinstance(a, Builtin) and isinstance(b, Builtin) and a == b)


def kind_of(instance: Value) -> Instance:
    assert isinstance(instance.kind, Instance)
    return instance.kind


def _comes_first(member: Any) -> bool:
    """Whether Python reads this member of a class even if the object has such an attribute."""
    if isinstance(member, Builtin):
        return inspect.isdatadescriptor(vars(member.owner).get(member.name))
    is_slot = isinstance(member, MemberDescriptorType)
    return inspect.isdatadescriptor(member) and hasattr(type(member), "__get__") and not is_slot


def _read_member(code: Emitter, instance: Value, name: str, member: Any) -> Value:
    """Read an attribute through a member of the class, such as a property.

    After an AttributeError, Python would try `__getattr__`, so such a trial is handed over.
    """
    has_hook = any(hasattr(cls, "__getattr__") for cls in kind_of(instance).classes)
    with exceptions.handing_over(code, AttributeError, has_hook):
        if isinstance(member, functools.cached_property):
            return _cached(code, instance, name, member)
        return bind(code, instance, member)


def _from_class(code: Emitter, instance: Value, name: str, member: Any) -> Value:
    if member is not MISSING and not isinstance(member, MemberDescriptorType):
        return _read_member(code, instance, name, member)

    def fall_back(each: Value, hook: Any) -> Value:
        if hook is MISSING:
            raise Fault(f"reads `.{name}` of {each.kind}, which has none", AttributeError)
        return code.call(bind(code, each, hook), name)

    return instance.kind.by_class(
        code, instance, lambda cls: find(code, cls, "__getattr__"), fall_back
    )


def _cached(code: Emitter, instance: Value, name: str, member: Any) -> Value:
    if not all(cls.__dictoffset__ for cls in kind_of(instance).classes):
        raise Fault(f"caches `.{name}` in an object that has only slots")
    content = code.shared(code.call(member.func, instance))
    if any(each.cells for each in content.kind.within()):  # a shared object would keep it for good
        check_changeable(code, instance)
    with code.rarely(code.negate(is_frozen(code, instance))):
        kind_of(instance).set(code, instance, name, content)
    return content


def is_frozen(code: Emitter, instance: Value) -> Word:
    flag = code.load_word(_BYTE, code.offset(instance.word, _FROZEN, _BYTE), "frozen")
    return code.compare("ne", flag, 0)


def set_frozen(code: Emitter, instance: Value, is_shared: bool) -> None:
    code.store_word(
        Word(_BYTE, str(int(is_shared))), code.offset(instance.word, _FROZEN, _BYTE), "frozen"
    )


def check_changeable(code: Emitter, instance: Value) -> None:
    code.guard(code.negate(is_frozen(code, instance)), CHANGES_SHARED)


def _attributes(thing: Any, with_base: bool = True) -> dict[str, Any]:
    held = dict(getattr(thing, "__dict__", ()))
    held |= slot_values(thing)
    container = next((each for each in CONTAINERS if with_base and isinstance(thing, each)), None)
    return held | {_BASE: container(thing)} if container else held


def _check_name(name: Value) -> None:
    if type(name.constant) is not str:
        raise Unsupported("computes the name for `__setattr__` or `__delattr__`", "use setattr")


def _set_attribute(code: Emitter, owner: Value, name: Value, content: Value, /) -> Value:
    def store(instance: Value, member: Any) -> Value:
        if isinstance(member, property):
            if member.fset is None:
                raise Fault(f"sets the property `.{name.constant}`", AttributeError)
            code.call(member.fset, instance, content)
        elif hasattr(type(member), "__set__") and not isinstance(member, MemberDescriptorType):
            code.call(type(member).__set__, member, instance, content)
        elif member is False:
            raise Fault(f"sets `.{name.constant}`, which is not among the slots")
        else:
            check_changeable(code, instance)
            kind_of(instance).set(code, instance, name.constant, content)
        return code.constant(None)

    def target(cls: type) -> Any:
        member = find(code, cls, name.constant)
        if isinstance(member, Builtin) and (name.constant.startswith("__") or _comes_first(member)):
            raise Unsupported(f"sets `.{name.constant}`")
        return member if hasattr(type(member), "__set__") else bool(cls.__dictoffset__)

    _check_name(name)
    if not isinstance(owner.kind, Instance):
        raise Unsupported(f"sets an attribute of {owner.kind}", "keep what changes in an object")
    return owner.kind.by_class(code, owner, target, store)


def _delete_attribute(code: Emitter, owner: Value, name: Value, /) -> None:
    _check_name(name)
    kind = owner.kind
    if not isinstance(kind, Instance) or any(hasattr(cls, name.constant) for cls in kind.classes):
        raise Unsupported(f"deletes `.{name.constant}` of {kind}", "set it to None")
    check_changeable(code, owner)

    def missing() -> Value:
        raise Fault(f"deletes `.{name.constant}` of {kind}, which has none", AttributeError)

    kind.get(code, owner, name.constant, missing)
    kind._mark(code, owner, name.constant, 0)


def _hash(code: Emitter, instance: Value, /) -> Value:
    if not isinstance(kind := instance.kind, Instance):
        raise Unsupported(f"uses {kind} as a key")
    kind.fields.add(_HASH).widen(INT)
    address = Value.of(INT, code.op("lshr", code.cast("ptrtoint", instance.word, I64), 3))
    return choose(
        code,
        is_frozen(code, instance),
        lambda: kind.get(code, instance, _HASH, lambda: address),
        lambda: address,
    )


def _fill_namespace(code: Emitter, instance: Value, /, **named: Value) -> None:
    check_changeable(code, instance)
    for name, content in named.items():
        if not name.isidentifier():
            raise Unsupported("makes a SimpleNamespace with **", "name its attributes one by one")
        kind_of(instance).set(code, instance, name, content)


_SETTING = {"__setattr__": Rule(_set_attribute), "__delattr__": Rule(_delete_attribute)}
METHODS: dict[type, dict[str, Any]] = {
    object: _SETTING | {"__hash__": Rule(_hash), "__init__": Rule(lambda code, instance, /: None)},
    SimpleNamespace: _SETTING | {"__init__": Rule(_fill_namespace)},
    BaseException: _SETTING,
}
