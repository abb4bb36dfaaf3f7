"""`copy.copy`, `copy.deepcopy` and `dataclasses.replace`, and freezing what a cache holds."""

import copy
import dataclasses
import inspect
from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType, FunctionType, NoneType
from typing import Any

import numpy as np

from oddsmith.compiler.core.compilation import number
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.intrinsics import require, unchecked
from oddsmith.compiler.core.kinds import Foreign, Kind, Known, Value, members_of
from oddsmith.compiler.core.members import Builtin, BuiltinMethod, Method, bind, find
from oddsmith.compiler.core.merging import splitting
from oddsmith.compiler.values import objects, streams
from oddsmith.compiler.values.dicts import Dict, Labels
from oddsmith.compiler.values.enums import Member
from oddsmith.compiler.values.functions import Closure
from oddsmith.compiler.values.memory import address_of, at_address
from oddsmith.compiler.values.numbers import Number
from oddsmith.compiler.values.objects import Instance
from oddsmith.compiler.values.ranges import Range
from oddsmith.compiler.values.sequences import FROZEN, Seq
from oddsmith.compiler.values.sets import Set
from oddsmith.compiler.values.streams import Sampler, Stream
from oddsmith.compiler.values.texts import Text
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.bytecode import MISSING
from oddsmith.model.drawing.rng import Rng

_PICKLING = (
    "__deepcopy__",
    "__reduce_ex__",
    "__reduce__",
    "__getstate__",
    "__setstate__",
    "__new__",
)


def _is_atom(kind: Kind) -> bool:
    """Whether even a deep copy of such a value cannot be told from the original."""
    if isinstance(kind, Known):
        return isinstance(kind.thing, NoneType | type | FunctionType | BuiltinFunctionType)
    if isinstance(kind, Tuple):
        return all(map(_is_atom, kind.parts))
    members = members_of(kind)
    if members != (kind,):
        return all(map(_is_atom, members))
    return isinstance(kind, Number | Text | Member | Range | Closure | Sampler | BuiltinMethod)


def _check_plain(code: Emitter, kind: Instance, hooks: tuple[str, ...]) -> None:
    """Refuse to copy an object whose class customises copying with one of these methods."""
    hooks += ("append", "extend") * issubclass(kind.root, list)  # `copy` fills a list with these
    for cls, name in ((cls, name) for cls in kind.classes for name in hooks):
        member = find(code, cls, name)
        is_generated = getattr(member, "__module__", None) == "dataclasses"
        is_pythons = isinstance(member, Builtin | BuiltinFunctionType)
        if member is not MISSING and not is_pythons and not is_generated:
            raise Unsupported(
                f"copies a {cls.__name__}, which defines `{name}`",
                "copy it with a method of your own",
            )


def _copy_fields(code: Emitter, instance: Value) -> Value:
    kind = objects.kind_of(instance)
    result = Value.of(kind, code.allocate(kind.fields.size))
    code.copy_words(result.word, instance.word, kind.fields.size)
    objects.set_frozen(code, result, False)
    return result


@splitting()
def _shallow(code: Emitter, x: Value) -> Value:
    kind = x.kind
    if _is_atom(kind) or kind.python_type is Rng or issubclass(kind.python_type, tuple):
        return x
    if isinstance(kind, Seq | Dict | Set) or kind.python_type is np.ndarray:
        return code.call(code.call(getattr, x, "copy"))
    if not isinstance(kind, Instance):
        raise Unsupported(f"copies {kind}")

    def by_method(instance: Value, member: Any) -> Value:
        if member is not MISSING:
            return code.call(bind(code, instance, member))
        _check_plain(code, objects.kind_of(instance), _PICKLING[1:])
        result = _copy_fields(code, instance)
        _change_fields(code, result, lambda each: each, only_base=True)
        return result

    return kind.by_class(code, x, lambda cls: find(code, cls, "__copy__"), by_method)


def _change_fields(
    code: Emitter, instance: Value, change: Callable[[Value], Value], only_base: bool = False
) -> None:
    kind = objects.kind_of(instance)

    def replace(name: str) -> None:
        content = kind.get(code, instance, name, partial(_fail, code))
        kind.set(
            code, instance, name, code.call(_shallow, content) if only_base else change(content)
        )

    for name, cell in kind.cells.items():
        if not _is_atom(cell.kind) and (name == "$base" or not only_base):
            with code.rarely(kind.has(code, instance, name)):
                replace(name)


def _fail(code: Emitter) -> Value:
    raise Fault("reads an attribute that is not set")


@splitting()
def _deep(code: Emitter, value: Value, copies: Value) -> Value:
    """A deep copy. `copies` maps the address of each original copied so far to its copy's."""
    kind = value.kind
    if _is_atom(kind):
        return value
    if isinstance(kind, Tuple | Method):
        return type(kind).of(
            *(code.call(_deep, part, copies) for part in value.parts), form=kind.form
        )
    if kind.python_type is np.ndarray:
        code.call(_note_array, code.call(address_of, value), copies)
        return code.call(_shallow, value)
    if isinstance(kind, Stream):
        key = (
            code.call(address_of, value)
            if kind.is_copy
            else -number(code.compilation.streams, kind.name)
        )
        return code.call(_deep_rng, value, key, copies)
    if not isinstance(kind, Seq | Dict | Set | Instance):
        what = f"makes a deep copy of {kind}"
        raise (
            kind.obstacle()
            if isinstance(kind, Foreign)
            else Unsupported(what, "keep that value out of the object that you copy")
        )
    return code.call(_deep_once, value._replace(constant=MISSING), copies)


def _note_array(address: int, copies: dict[int, int]) -> None:
    require(address not in copies, "makes a deep copy of one array twice; copy it by itself")
    copies[address] = 0


_copy_of_rng = Rule(streams.copied)


def _deep_rng(rng: Any, key: int, copies: dict[int, int]) -> Any:
    result = _copy_of_rng(rng)
    return at_address(copies.setdefault(key, address_of(result)), result)


def _deep_once(original: Any, copies: dict[int, int]) -> Any:
    if known := copies.get(address_of(original), 0):
        return at_address(known, original)
    result = _outer_copy(original, copies)
    copies[address_of(original)] = address_of(result)
    _deepen(result, copies)
    return result


@Rule
def _outer_copy(code: Emitter, original: Value, copies: Value) -> Value:
    """A copy of the container alone. `_deepen` then replaces its contents with copies."""
    if isinstance(kind := original.kind, Instance):
        _check_plain(code, kind, _PICKLING)
        return _copy_fields(code, original)
    if isinstance(kind, Dict) and not _is_atom(kind.factory.kind):
        raise Unsupported("makes a deep copy of a defaultdict's method", "give it a lambda")
    if isinstance(kind, Set):
        result = code.call(_rebuilt, original, copies, kind.form)
    else:
        result = (
            code.call(tuple, code.call(list, original))
            if kind.python_type is tuple
            else code.call(_shallow, original)
        )
    code.facts.join(kind, result.kind)
    return result


def _rebuilt(items: Any, copies: Any, form: Any) -> Any:
    return form([_deep(each, copies) for each in items])


@Rule
def _deepen(code: Emitter, result: Value, copies: Value) -> None:
    if isinstance(result.kind, Instance):
        _change_fields(code, result, lambda each: code.call(_deep, each, copies))
    elif isinstance(result.kind, Seq):
        code.call(_deepen_items, result, copies)
    elif isinstance(result.kind, Dict):
        code.call(_deepen_entries, result, copies)
        kinds = members_of(result.kind.values.kind)  # a copied rng has a different family
        copied = frozenset(
            (None, each.family) for each in kinds if isinstance(each, Stream | Method)
        )
        result.kind.labels.widen(Labels(copied))


@unchecked
def _deepen_items(items: Any, copies: Any) -> None:
    for position in range(len(items)):
        items._items[position] = _deep(items._items[position], copies)


def _deepen_entries(table: Any, copies: Any) -> None:
    if _has_plain_keys(table):
        for position in range(len(table)):
            table._values[position] = _deep(table._values[position], copies)
        return
    entries = list(table.items())
    table.clear()
    for key, value in entries:
        table[_deep(key, copies)] = _deep(value, copies)


_has_plain_keys = Rule(lambda code, table: _is_atom(table.kind.cells["keys"].kind))


def _deep_copy(code: Emitter, x: Value) -> Value:
    return x if _is_atom(x.kind) else code.call(_deep, x, code.call(dict))


@splitting()
def frozen(code: Emitter, value: Value) -> None:
    """Mark all that a value holds as shared, so that a trial which changes it is handed over."""
    kind = value.kind
    if isinstance(kind, Tuple | Closure | Method):
        for part in value.parts:
            code.call(frozen, part)
    elif isinstance(kind, Instance) and any(cls.__eq__ is object.__eq__ for cls in kind.classes):
        raise Unsupported(f"takes {kind} from a cache", "make such objects once, outside the model")
    elif isinstance(kind, Instance | Seq | Dict | Set):
        twins = {
            Instance: _freeze_object,
            Seq: _freeze_items,
            Dict: _freeze_entries,
            Set: _freeze_members,
        }
        code.call(twins[type(kind)], value._replace(constant=MISSING))
    elif not _is_atom(kind):
        raise Unsupported(f"takes {kind} from a cache", "return numbers or tuples from it")


def _freeze_items(items: Any) -> None:
    if items._capacity != FROZEN:
        items._capacity = FROZEN
        for each in items:
            frozen(each)


def _freeze_entries(table: Any) -> None:
    if table._changes != FROZEN:
        table._changes = FROZEN
        for each in table.items():
            frozen(each)


def _freeze_members(items: Any) -> None:
    if items._changes != FROZEN:
        items._changes = FROZEN


def _freeze_object(instance: Any) -> None:
    _freeze_fields(instance)


@Rule
def _freeze_fields(code: Emitter, instance: Value) -> None:
    def freeze(content: Value) -> Value:
        code.call(frozen, content)
        return content

    with code.rarely(code.negate(objects.is_frozen(code, instance))):
        objects.set_frozen(code, instance, True)
        _change_fields(code, instance, freeze)


@splitting()
def _replace(code: Emitter, original: Value, /, **changes: Value) -> Value:
    def rebuild(instance: Value, cls: Any) -> Value:
        if not dataclasses.is_dataclass(cls) or not all(map(str.isidentifier, changes)):
            raise Unsupported(f"calls `replace` on {instance.kind}, or with **")
        fields = dataclasses.fields(cls)
        if inspect.signature(instance.kind.python_type).parameters.keys() != {
            each.name for each in fields if each.init
        }:
            raise Unsupported("calls `replace` on a dataclass with an InitVar", "call the class")
        kept = (each.name for each in fields if each.init and each.name not in changes)
        return code.call(
            cls, **{name: code.call(getattr, instance, name) for name in kept}, **changes
        )

    return original.kind.by_class(code, original, lambda cls: cls, rebuild)


FUNCTIONS: dict[Any, Any] = {
    copy.copy: _shallow,
    copy.deepcopy: Rule(_deep_copy),
    dataclasses.replace: _replace,
}
