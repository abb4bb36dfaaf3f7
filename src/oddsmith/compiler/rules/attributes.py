"""What follows a dot: a field, a constant of a module or class, or a method."""

import inspect
import math
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.kinds import (
    BIT,
    I64,
    INT,
    Array,
    Fields,
    Member,
    Pointer,
    Unsupported,
    Value,
)
from oddsmith.compiler.core.merging import member_attribute, present
from oddsmith.compiler.rules import arrays, lists, rng, tables
from oddsmith.compiler.rules.sequences import is_tuple
from oddsmith.model.bytecode import MISSING


@dataclass(frozen=True)
class Method:
    """The form of a method, whose one part is the object that it is bound to."""

    function: Any

    def __str__(self) -> str:
        return "a method"


def attribute(code: Emitter, owner: Value, name: str) -> Value:
    owner = present(code, owner)
    kind, form, thing = owner.kind, owner.form, owner.constant
    if isinstance(thing, ModuleType | type) and hasattr(thing, name):
        return code.constant(code.knowledge.read(thing, name))
    if name in (fields := _field_names(form)):
        if thing is not MISSING:
            return code.constant(getattr(thing, name))
        return owner.parts[fields.index(name)]
    if isinstance(form, Array) and name in ("shape", "ndim", "size"):
        shape = Value.record(tuple, *arrays.shape_of(owner))
        return shape if name == "shape" else code.call(len if name == "ndim" else math.prod, shape)

    cls = (
        kind.enum if isinstance(kind, Member) else form.owner if isinstance(form, Fields) else form
    )
    if isinstance(cls, type) and code.knowledge.model.owns(cls):
        member = inspect.getattr_static(cls, name, MISSING)
        if isinstance(member, FunctionType) and code.knowledge.model.owns(member):
            return Value.record(Method(member), owner)
        if isinstance(kind, Member) and all(hasattr(each, name) for each in kind.enum):
            return member_attribute(code, owner, name)
        if type(member) is property:
            return code.call(member.fget, owner)
        if member is not MISSING and (
            isinstance(member, staticmethod | classmethod) or not hasattr(member, "__get__")
        ):
            return attribute(code, code.constant(cls), name)

    owner = tables.as_table(owner) or owner
    if name in (methods := _methods(owner)):
        return Value.record(Method(methods[name]), owner)
    raise Unsupported(f"uses `.{name}` of {kind}")


def _field_names(form: Any) -> tuple[str, ...]:
    if isinstance(form, Fields):
        return () if form.owner is dict else form.names
    if form is slice:
        return "start", "stop", "step"
    return ("start", "step") if form is range else getattr(form, "_fields", ())


def _methods(owner: Value) -> dict[str, Any]:
    if isinstance(owner.kind, Pointer):
        return rng.METHODS.get(owner.kind, {})
    if owner.kind == INT:
        return {"bit_length": _bit_length}
    if isinstance(owner.form, Array):
        return arrays.METHODS
    if hasattr(owner.form, "_fields"):
        return lists.TUPLE_METHODS | {"_replace": _replace}
    if owner.form is list or is_tuple(owner):
        return lists.METHODS if owner.form is list else lists.TUPLE_METHODS
    return tables.METHODS.get(owner.form, {})


@Rule
def _replace(code: Emitter, record: Value, /, **changes: Value) -> Value:
    return code.call(
        record.form, **dict(zip(record.form._fields, record.parts, strict=True)) | changes
    )


@Rule
def _bit_length(code: Emitter, number: Value, /) -> Value:
    size = code.native("llvm.abs.i64", I64, number.word, BIT(0))
    return Value.of(INT, code.builder.sub(I64(64), code.builder.ctlz(size, BIT(0))))
