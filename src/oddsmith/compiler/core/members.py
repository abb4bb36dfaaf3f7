"""Looks methods and attributes up in a value's class, as Python does."""

import operator
from collections.abc import Callable
from functools import partial
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any, ClassVar, NamedTuple

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.kinds import Foreign, Record, Value
from oddsmith.compiler.core.merging import cases
from oddsmith.model.bytecode import MISSING

# The keys under which a call's keywords carry `*args` of unknown length, and `**kwargs`.
STAR, DOUBLE_STAR = "*", "**"
OPERATORS: dict[Callable[..., Any], str] = {
    getattr(operator, f"__{name}__"): name
    for name in "add sub mul truediv floordiv mod pow lshift rshift and or xor".split()  # noqa: SIM905
}
COMPARISONS: dict[Callable[..., Any], Callable[..., Any]] = {  # each with its mirror image
    operator.eq: operator.eq,
    operator.ne: operator.ne,
    operator.lt: operator.gt,
    operator.le: operator.ge,
    operator.gt: operator.lt,
    operator.ge: operator.le,
}
_SIMPLE = (type(None), bool, int, float, str, tuple, list, dict, set, frozenset)
_PLAIN_PYTHON = ("collections.abc", "_collections_abc")  # whose mixins compile as they are


class Method(Record):
    """A bound method. Its form is the function, and its one part is `self`."""

    has_subject: ClassVar[bool] = True

    @property
    def python_type(self) -> type:
        return MethodType


class BuiltinMethod(Method):
    """A bound method of one of Python's own classes. Its form is a rule or a twin."""

    python_type: ClassVar[type] = BuiltinMethodType


class Builtin(NamedTuple):
    """A method of one of Python's own classes. `compiled` is None if it has no rule or twin."""

    compiled: Any
    owner: type
    name: str


def find(code: Emitter, cls: type, name: str, after: type | None = None) -> Any:
    """The member of a class, or MISSING. `after` is as for `super`."""
    compilation = code.compilation

    def search() -> Any:
        order = cls.__mro__[cls.__mro__.index(after) + 1 :] if after else cls.__mro__
        for base in order:
            if name in (table := compilation.language.methods.get(base, {})):
                return Builtin(table[name], base, name)
            if name in vars(base):
                member = vars(base)[name]
                is_readable = compilation.model.owns(base) or base.__module__ in _PLAIN_PYTHON
                if is_readable or not hasattr(member, "__get__"):
                    return member
                return Builtin(None, base, name)
        return MISSING

    return compilation.once((find, cls, name, after), search)


def bind(code: Emitter, owner: Value, member: Any) -> Value:
    """Apply the descriptor protocol to a member of a class that is read through `owner`."""
    if isinstance(member, Builtin):
        if member.compiled is None or isinstance(owner.kind, Foreign):
            raise _uncompiled(owner, member.name)
        if member.owner is not object and member.owner is not owner.kind.python_type:
            owner = owner.kind.plain(code, owner)
        if isinstance(member.compiled, property):
            return code.call(member.compiled.fget, owner)
        return BuiltinMethod.of(owner, form=member.compiled)
    if isinstance(member, property):
        return code.call(member.fget, owner)
    if isinstance(member, staticmethod):
        return code.constant(member.__func__)
    if isinstance(member, classmethod):
        return Method.of(code.call(type, owner), form=member.__func__)
    if isinstance(member, FunctionType) or hasattr(member, "cache_info"):
        return Method.of(owner, form=member)
    if hasattr(type(member), "__get__") and not isinstance(member, MethodType):
        return code.call(type(member).__get__, member, owner, code.call(type, owner))
    return code.constant(member)


def _uncompiled(owner: Value, name: str) -> Unsupported:
    if isinstance(owner.kind, Foreign):
        return owner.kind.obstacle()
    return Unsupported(f"uses `.{name}` of {owner.kind}")


@Rule
def unbound_call(
    code: Emitter, compiled: Value, cls: Value, owner: Value, /, *args: Value, **named: Value
) -> Value:
    """A call such as `list.append(items, item)`."""

    def invoke(each: Value) -> Value:
        if not issubclass(each.kind.python_type, cls.constant):
            raise Fault(f"passes {each.kind} to a method of {cls.constant.__name__}")
        return code.call(
            bind(code, each, Builtin(compiled.constant, cls.constant, "")), *args, **named
        )

    return cases(code, owner, invoke)


def special(
    code: Emitter,
    value: Value,
    name: str,
    *arguments: Any,
    otherwise: Callable[[Value], Any] | None = None,
) -> Value:
    """Call a special method such as `__len__`, or `otherwise(value)` if the class has none."""

    def invoke(owner: Value, member: Any) -> Value:
        if member is not MISSING and member is not None:
            return code.call(bind(code, owner, member), *arguments)
        if otherwise is None or member is None:
            # For other classes, Python may fall back on a protocol that is not followed here.
            error = TypeError if owner.kind.python_type in _SIMPLE else None
            raise Fault(f"uses {owner.kind}, which has no `{name}`", error)
        return code.constant(otherwise(owner))

    return cases(
        code,
        value,
        lambda each: each.kind.by_class(code, each, lambda c: find(code, c, name), invoke),
    )


def has_member(value: Value, name: str) -> bool:
    classes = getattr(value.kind, "classes", [value.kind.python_type])
    if len(answers := {hasattr(cls, name) for cls in classes}) > 1:
        raise Unsupported(f"mixes classes with and without `{name}`", "define it for them all")
    return answers.pop()


def plain(code: Emitter, value: Value) -> Value:
    return value.kind.plain(code, value)


def comparisons(compare: Callable[..., Any]) -> dict[str, Rule]:
    """The six methods, from one function of the operator, the emitter and the operands."""
    return {f"__{op.__name__}__": Rule(partial(compare, op)) for op in COMPARISONS}
