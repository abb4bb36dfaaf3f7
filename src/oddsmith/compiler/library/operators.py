"""Operators, and builtins such as `len` and `bool`, dispatched to special methods as in Python."""

import operator
from collections.abc import Callable
from enum import EnumMeta
from functools import partial
from types import FunctionType, GenericAlias, MethodType, NoneType
from typing import Any

from oddsmith.compiler.core import intrinsics
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.kinds import NONE, Foreign, Known, Union, Value, members_of
from oddsmith.compiler.core.llvm import BIT
from oddsmith.compiler.core.members import (
    COMPARISONS,
    OPERATORS,
    Builtin,
    Method,
    find,
    has_member,
    plain,
    special,
)
from oddsmith.compiler.core.merging import cases, is_one_of, tag_of
from oddsmith.compiler.values import lists, numbers
from oddsmith.compiler.values.arrays import Array
from oddsmith.compiler.values.enums import Member
from oddsmith.compiler.values.exceptions import Caught
from oddsmith.compiler.values.iterators import Shared
from oddsmith.compiler.values.memory import Struct
from oddsmith.compiler.values.numbers import BOOL, FLOAT, INT, Number, Operator, is_pythons
from oddsmith.compiler.values.objects import Instance
from oddsmith.compiler.values.streams import Stream
from oddsmith.model.bytecode import MISSING
from oddsmith.model.drawing.rng import Rng
from oddsmith.random.streams import MAIN

_NOT_IMPLEMENTED = Known(NotImplemented)
_FOLDED = (bool, int, float, str)


def _folded(op: Operator, *operands: Value) -> Any:
    """Constant folding: the result if the operands are constants and it is cheap, or else None."""
    things = [each.constant for each in operands]
    if not all(type(each) in _FOLDED for each in things):
        return None
    is_text = any(type(each) is str for each in things)
    if (is_text and op is operator.mul) or (
        op in (operator.pow, operator.lshift) and not is_text and abs(things[1]) > 1024
    ):
        return None
    try:
        result = op(*things)
    except (ArithmeticError, TypeError, ValueError):
        return None
    return result if type(result) in _FOLDED else None


def _or_else(code: Emitter, result: Value, otherwise: Callable[[], Any]) -> Value:
    if _NOT_IMPLEMENTED not in members_of(result.kind):
        return result
    return cases(code, result, lambda each: otherwise() if each.kind == _NOT_IMPLEMENTED else each)


def _try(code: Emitter, value: Value, name: str, other: Value) -> Value:
    return special(code, value, name, other, otherwise=lambda _: NotImplemented)


def _dispatch_binary(
    code: Emitter, a: Value, b: Value, name: str, reflected: str, last: Callable[[], Any]
) -> Value:
    """Try the left operand's method, then the right's reflected method, then `last`.

    As in Python, a subclass on the right can take the first turn.
    """
    is_comparison = not reflected.startswith("__r") or reflected == "__rshift__"

    def ask(x: Value, y: Value, left: type, right: type) -> Value:
        turns = [(x, name, y), (y, reflected, x)]
        if left is right and not is_comparison and not isinstance(y.kind, Foreign):
            return _or_else(code, _try(code, *turns[0]), last)
        overrides = is_comparison or find(code, left, reflected) != find(code, right, reflected)
        if left is not right and issubclass(right, left) and overrides:
            turns.reverse()
        return _or_else(
            code, _try(code, *turns[0]), lambda: _or_else(code, _try(code, *turns[1]), last)
        )

    classes = {*getattr(a.kind, "classes", ()), *getattr(b.kind, "classes", ())}
    members = (
        (find(code, cls, it), find(code, object, it)) for cls in classes for it in (name, reflected)
    )
    is_inherited = all(own == inherited for own, inherited in members)
    if is_inherited or not (isinstance(a.kind, Instance) and isinstance(b.kind, Instance)):
        return ask(a, b, a.kind.python_type, b.kind.python_type)

    def with_left(x: Value, left: type) -> Value:
        def relation(right: type) -> type:  # other classes all behave as unrelated ones do
            return right if issubclass(right, left) else object

        return b.kind.by_class(code, b, relation, lambda y, right: ask(x, y, left, right))

    def role(cls: type) -> type:
        has_heirs = any(it is not cls and issubclass(it, cls) for it in b.kind.classes)  # type: ignore[attr-defined]
        return cls if has_heirs or not is_comparison else NoneType

    return a.kind.by_class(code, a, role, with_left)


def _binary(op: Operator, is_in_place: bool, code: Emitter, a: Value, b: Value, /) -> Any:
    if (result := _folded(op, a, b)) is not None:
        return result
    name = OPERATORS[op]
    if is_pythons(a.kind) and is_pythons(b.kind):
        if name not in ("and", "or", "xor"):
            a, b = numbers.without_bools(code, a), numbers.without_bools(code, b)
        if FLOAT in (a.kind, b.kind):
            a, b = (Value.of(FLOAT, numbers.as_float(code, each)) for each in (a, b))

    def refuse() -> Value:
        raise Fault(f"uses `{name}` on {a.kind} and {b.kind}", TypeError)

    def operate(x: Value, y: Value) -> Value:
        if isinstance(x.kind, Number) and isinstance(y.kind, Number):
            return numbers.arithmetic(code, op, x, y)
        ordinary = partial(_dispatch_binary, code, x, y, f"__{name}__", f"__r{name}__", refuse)
        # For a list, Python asks an array or an object on the right before it works in place.
        is_asked = isinstance(y.kind, Instance | Array | Foreign) and issubclass(
            x.kind.python_type, list
        )
        if not is_in_place or (is_asked and has_member(y, f"__r{name}__") and plain(code, y) is y):
            return ordinary()
        result = _or_else(code, _try(code, x, f"__i{name}__", y), ordinary)
        # A subclass of list or dict was changed in place, so the result is the same object.
        is_inherited = isinstance(find(code, x.kind.python_type, f"__i{name}__"), Builtin)
        return x if isinstance(x.kind, Instance) and is_inherited else result

    return cases(code, a, lambda x: cases(code, b, partial(operate, x)))


def _compare(op: Operator, code: Emitter, a: Value, b: Value, /) -> Any:
    if (result := _folded(op, a, b)) is not None:
        return result
    if is_pythons(a.kind) and is_pythons(b.kind):
        return numbers.compare(code, op, a, b)

    def last(x: Value, y: Value) -> Any:
        if op not in (operator.eq, operator.ne):
            raise Fault(f"puts {x.kind} and {y.kind} in order", TypeError)
        return code.call(operator.is_ if op is operator.eq else operator.is_not, x, y)

    def compare(x: Value, y: Value) -> Value:
        name, reflected = (f"__{each.__name__}__" for each in (op, COMPARISONS[op]))
        return _dispatch_binary(code, x, y, name, reflected, partial(last, x, y))

    return cases(code, a, lambda x: cases(code, b, partial(compare, x)))


def _identical(code: Emitter, a: Value, b: Value, /) -> Any:
    """`is`, for the values whose identity the language fixes."""
    for one, other in ((a, b), (b, a)):
        if isinstance(one.kind, Known):
            word = is_one_of(code, other, [it for it in members_of(other.kind) if it == one.kind])
            return Value.of(BOOL, word) if word.integer is None else bool(word.integer)
    if all(isinstance(it, Known) for each in (a, b) for it in members_of(each.kind)):
        return Value.of(BOOL, code.compare("eq", tag_of(code, a), tag_of(code, b)))
    if isinstance(a.kind, Union) or isinstance(b.kind, Union):
        return cases(code, a, lambda x: cases(code, b, partial(_identical, code, x)))
    if any(isinstance(each.kind, Caught | Method) for each in (a, b)):
        raise Unsupported(f"compares {a.kind} with `is`", "use isinstance, or ==")
    if a.kind.family != b.kind.family:
        return False
    has_address = isinstance(a.kind, Struct | Instance | Shared | Stream) and a.form is not tuple
    if isinstance(a.kind, Stream) and a.kind.name != MAIN:  # each call of `stream` makes another
        raise Unsupported("compares named streams", "compare a name that you keep beside each")
    if isinstance(a.kind, Stream) and a.kind.role is not Rng:
        raise Unsupported("compares two generators", "compare a name that you keep beside each")
    if isinstance(a.kind, Stream) and not a.words:
        return True
    if a.kind is BOOL or isinstance(a.kind, Member) or (has_address and a.words):
        return Value.of(BOOL, code.compare("eq", a.word, b.word))
    if a.kind is INT:  # CPython has one object for each small int, and no promise for the rest
        is_small = code.compare("ule", code.op("add", a.word, 5), 261)
        code.guard(
            code.op("or", is_small, code.compare("ne", a.word, b.word)),
            "compares large ints with `is`; use ==",
        )
        return Value.of(BOOL, code.compare("eq", a.word, b.word))
    raise Unsupported(f"compares {a.kind} with `is`", "use ==")


def negate(code: Emitter, value: Value, /) -> Any:
    truth = code.call(bool, value)
    if isinstance(truth.constant, bool):
        return not truth.constant
    return Value.of(BOOL, code.negate(truth.word))


def _truth(code: Emitter, value: Any = False, /) -> Any:
    value = code.constant(value)
    if type(value.constant) in _FOLDED or value.kind == NONE:
        return bool(value.constant)
    if value.kind is BOOL:
        return value

    def by_length(each: Value) -> Any:
        size = special(code, each, "__len__", otherwise=lambda _: 1)
        return code.call(operator.ne, _size(code, size, each), 0)

    return _expect(code, special(code, value, "__bool__", otherwise=by_length), BOOL)


def _expect(code: Emitter, value: Value, kind: Any) -> Value:
    def check(each: Value) -> Value:
        if each.kind != kind:
            raise Unsupported(f"returns {each.kind} from a method that must give {kind}")
        return each

    return cases(code, value, check)


def _size(code: Emitter, size: Value, owner: Value) -> Value:
    if not any(isinstance(each, Instance) for each in members_of(owner.kind)):
        return size
    word = numbers.index(code, size)
    code.guard(code.compare("sge", word, 0), "has a negative length")
    return Value.of(INT, word)


def _contains(code: Emitter, values: Value, wanted: Value, /) -> Value:
    search = lambda each: code.call(lists.search, each, wanted)  # noqa: E731
    return code.call(bool, special(code, values, "__contains__", wanted, otherwise=search))


def _unary(op: Operator, code: Emitter, value: Value, /) -> Any:
    result = _folded(op, value)
    return special(code, value, f"__{op.__name__}__") if result is None else result


def _get_item(code: Emitter, container: Value, key: Value, /) -> Any:
    if (
        type(container.constant) is str
        and type(key.constant) is int
        and abs(key.constant) < len(container.constant)
    ):
        return container.constant[key.constant]
    is_class = isinstance(container.constant, type) and not isinstance(container.constant, EnumMeta)
    if is_class and (member := find(code, container.constant, "__class_getitem__")) is not MISSING:
        if not isinstance(member, Builtin):
            return code.call(code.call(getattr, container, "__class_getitem__"), key)
        alias = partial(GenericAlias, container.constant, ())  # as `Stack[int]`, to be called
        return code.compilation.once((_get_item, container.constant), alias)
    return special(code, container, "__getitem__", key)


def _change(name: str, code: Emitter, container: Value, /, *arguments: Value) -> None:
    special(code, container, name, *arguments)


def _unequal(code: Emitter, value: Value, other: Value, /) -> Value:
    equal = special(code, value, "__eq__", other)
    return cases(
        code, equal, lambda each: each if each.kind == _NOT_IMPLEMENTED else negate(code, each)
    )


def _same_method(code: Emitter, method: Value, other: Value, /) -> Any:
    if other.kind.python_type is not MethodType:
        return NotImplemented
    if not (isinstance(method.kind, Method) and isinstance(other.kind, Method)):
        raise Unsupported("compares methods", "compare their names")
    if not isinstance(method.form, FunctionType):
        raise Unsupported("compares getters", "compare their results")
    return method.form is other.form and code.call(operator.is_, *method.parts, *other.parts)


def _require(code: Emitter, condition: Value, reason: Value) -> None:
    assert isinstance(reason.constant, str)
    holds = code.call(bool, condition)
    if holds.constant is False:
        raise Unsupported(reason.constant)
    code.guard(holds.word, reason.constant)


def _likely(code: Emitter, condition: Value) -> Value:
    return Value.of(BOOL, code.native("llvm.expect.i1", BIT, code.call(bool, condition).word, True))


def _hand_over(code: Emitter, reason: Value) -> None:
    raise Fault(reason.constant)


_UNORDERED = {
    f"__{op.__name__}__": Rule(lambda code, a, b, /: NotImplemented) for op in COMPARISONS
}
_BY_IDENTITY = _UNORDERED | {"__ne__": Rule(_unequal)}  # `==` then falls back on `is`
METHODS: dict[type, dict[str, Any]] = {
    object: _BY_IDENTITY,
    MethodType: _UNORDERED | {"__eq__": Rule(_same_method), "__ne__": Rule(_unequal)},
    NoneType: _BY_IDENTITY | {"__bool__": Rule(lambda code, none, /: False)},
}
FUNCTIONS: dict[Any, Any] = {
    **{op: Rule(partial(_binary, op, False)) for op in OPERATORS},
    **{
        getattr(operator, f"i{name}"): Rule(partial(_binary, op, True))
        for op, name in OPERATORS.items()
    },
    **{op: Rule(partial(_compare, op)) for op in COMPARISONS},
    **{
        op: Rule(partial(_unary, op))
        for op in (operator.neg, operator.pos, operator.invert, operator.abs)
    },
    abs: Rule(partial(_unary, operator.abs)),
    bool: Rule(_truth),
    intrinsics.hand_over: Rule(_hand_over),
    intrinsics.likely: Rule(_likely),
    intrinsics.require: Rule(_require),
    len: Rule(lambda code, it, /: _size(code, special(code, it, "__len__"), it)),
    operator.contains: Rule(_contains),
    operator.delitem: Rule(partial(_change, "__delitem__")),
    operator.getitem: Rule(_get_item),
    operator.index: Rule(
        lambda code, x, /: x if x.kind is INT else Value.of(INT, numbers.index(code, x))
    ),
    operator.is_: Rule(_identical),
    operator.is_not: Rule(lambda code, a, b, /: negate(code, code.call(operator.is_, a, b))),
    operator.not_: Rule(negate),
    operator.setitem: Rule(partial(_change, "__setitem__")),
    operator.truth: Rule(_truth),
}
