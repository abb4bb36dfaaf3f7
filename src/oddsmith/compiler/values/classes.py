"""Which of the user's classes compile, and how their objects are made."""

import functools
import inspect
from enum import EnumMeta
from types import FunctionType, SimpleNamespace
from typing import Any, is_typeddict

from oddsmith.compiler.core import advice
from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.kinds import Kind, Value
from oddsmith.compiler.core.members import Builtin, bind, find
from oddsmith.compiler.core.merging import cases, splitting
from oddsmith.compiler.values import enums, exceptions, tuples
from oddsmith.compiler.values.objects import CONTAINERS, Instance, Layout

_DESCRIPTORS = (property, functools.cached_property, classmethod, staticmethod)
_HOOKS = ("__getattribute__", "__del__", "__missing__")


def _is_unusual_descriptor(name: str, member: Any) -> bool:
    """Whether a member of a class is a descriptor that compiled code does not follow."""
    cls, hooks = type(member), ("__get__", "__set__")
    for base in (each for each in _DESCRIPTORS if isinstance(member, each)):
        if any(getattr(cls, hook, None) is not getattr(base, hook, None) for hook in hooks):
            return True
    if name == "__dict__":
        return not inspect.isgetsetdescriptor(member)
    return hasattr(cls, "__delete__") and not hasattr(cls, "__set__")


def _objection(compilation: Compilation, cls: type) -> str | None:
    """Why objects of a class do not compile. It completes "the class ..."."""
    own = [base for base in cls.__mro__ if compilation.model.owns(base)]
    for name in (hook for hook in _HOOKS if any(hook in vars(base) for base in own)):
        return f"defines `{name}`"
    for name in (
        name for base in own for name, it in vars(base).items() if _is_unusual_descriptor(name, it)
    ):
        return f"has an unusual descriptor for `{name}`"
    if type(cls).__call__ is not type.__call__:
        return "has a metaclass that makes its objects"
    for base in (each for each in cls.__mro__[:-1] if each not in own):
        is_plain = base.__module__ in ("abc", "typing", "collections.abc", "_collections_abc")
        if not (is_plain or base in (*CONTAINERS, SimpleNamespace) or base in exceptions.METHODS):
            return f"extends `{base.__name__}`"
        if base in CONTAINERS:  # CPython sometimes bypasses overrides of these methods
            replaced = {name for each in own for name in vars(each) if name in vars(base)}
            for name in replaced - {"__init__", "__repr__", "__doc__"}:
                if name.startswith("__"):
                    return f"replaces `{name}` of `{base.__name__}`"
    return None


def _kind_for(compilation: Compilation, cls: type) -> Instance:
    def derive() -> Instance:
        container = next((each for each in CONTAINERS if issubclass(cls, each)), object)
        own = [it for it in cls.__mro__ if compilation.model.owns(it) and issubclass(it, container)]
        root = own[-1] if own else cls
        return Instance(
            compilation.once((Layout, root), lambda: Layout(compilation)), frozenset([cls]), root
        )

    kind: Instance = compilation.once((Instance, cls), derive)
    return kind


def classify(compilation: Compilation, thing: Any) -> Kind | None:
    cls = type(thing)
    if not compilation.once((classify, cls), lambda: _is_compiled(compilation, cls)):
        return None
    (kind := _kind_for(compilation, cls)).admit_constants(compilation, [thing])
    return kind


def _is_compiled(compilation: Compilation, cls: type) -> bool:
    return (cls is SimpleNamespace or compilation.model.owns(cls)) and not _objection(
        compilation, cls
    )


def construct(code: Emitter, cls: type, values: list[Value], named: dict[str, Value]) -> Value:
    """Emit a call of a class that has no rule of its own."""
    compilation = code.compilation
    if isinstance(cls, EnumMeta) and len(values) == 1 and not named:
        return enums.by_value(code, cls, *values)
    if is_typeddict(cls):
        return code.call(dict, *values, **named)
    if issubclass(cls, tuple) and tuples.is_named_tuple(cls):
        return tuples.construct(code, cls, values, named)
    if cls is not SimpleNamespace and not compilation.model.owns(cls):
        if issubclass(cls, BaseException):
            return Value(exceptions.Error(cls))
        raise advice.for_call(cls)
    if objection := _objection(compilation, cls):
        raise Unsupported(f"makes a {cls.__name__}, whose class {objection}", "use a plain class")
    is_own_maker = isinstance(cls.__new__, FunctionType)
    instance = code.call(cls.__new__, cls, *values, **named) if is_own_maker else _blank(code, cls)

    def initialise(each: Value, method: Any) -> Value:
        is_objects = isinstance(method, Builtin) and method.owner is object
        if method is not None and not (is_own_maker and is_objects):
            result = code.call(bind(code, each, method), *values, **named)
            if result.constant is not None and not code.is_surveying:
                raise Fault("returns something from `__init__`")
        return each

    def method_of(made: type) -> Any:
        return find(code, made, "__init__") if issubclass(made, cls) else None

    return cases(code, instance, lambda it: it.kind.by_class(code, it, method_of, initialise))


def _new(code: Emitter, cls: Value, /) -> Value:
    if not isinstance(cls.constant, type) or not _is_compiled(code.compilation, cls.constant):
        raise Unsupported(f"calls `__new__` for {cls.kind}", "use a plain class")
    if issubclass(cls.constant, (*CONTAINERS, SimpleNamespace, BaseException)):
        raise Fault(f"calls `object.__new__` for a {cls.constant.__name__}")
    return _blank(code, cls.constant)


def _blank(code: Emitter, cls: type) -> Value:
    if inspect.isabstract(cls):
        raise Fault(f"makes a {cls.__name__}, whose class is abstract")
    return _kind_for(code.compilation, cls).blank(code, cls)


FUNCTIONS: dict[Any, Any] = {object.__new__: splitting()(_new)}
