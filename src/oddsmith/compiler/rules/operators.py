"""Each operator, sent to the rule for the kinds of its operands."""

import operator
from collections import Counter
from collections.abc import Callable
from enum import EnumMeta
from functools import partial
from typing import Any

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.kinds import Array, Fields, Record, Unsupported, Value
from oddsmith.compiler.core.merging import present
from oddsmith.compiler.rules import arrays, comparisons, lists, numbers, tables
from oddsmith.compiler.rules.numbers import Operator
from oddsmith.compiler.rules.sequences import in_range, indexed, is_tuple, item, length
from oddsmith.model.bytecode import MISSING

_ARITHMETIC = "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor"


def _binary(op: Operator, code: Emitter, a: Value, b: Value, /) -> Value:
    a, b = present(code, a), present(code, b)
    if isinstance(a.form, Array) or isinstance(b.form, Array):
        return arrays.elementwise(code, op, a, b)
    if op is operator.add and type(a.constant) is type(b.constant) is str:
        return code.constant(a.constant + b.constant)
    if op is operator.mul and b.form and not a.form:
        a, b = b, a
    if op in (operator.add, operator.mul) and (a.form is list or is_tuple(a)):
        if op is operator.add and not (b.form is list if a.form is list else is_tuple(b)):
            raise Unsupported(f"adds {a.kind} and {b.kind}")
        if op is operator.add and isinstance(a.kind, Record) and isinstance(b.kind, Record):
            return Value.record(tuple, *a.parts, *b.parts)
        return _like(
            code, a, code.call(lists.joined if op is operator.add else lists.repeated, a, b)
        )
    return numbers.arithmetic(code, op, a, b)


def _like(code: Emitter, source: Value, items: Value) -> Value:
    return items if source.form is list else code.call(lists.as_tuple, items)


def in_place(code: Emitter, op: Operator, a: Value, b: Value) -> Value:
    """An operator such as +=, which changes a list or an array instead of making another."""
    a = present(code, a)
    if a.form is list:
        if op is not operator.add:
            raise Unsupported(f"uses {op.__name__} in place on a list")
        code.call(lists.METHODS["extend"], a, b)
        return a
    result = _binary(op, code, a, b)
    if not isinstance(a.form, Array):
        return result
    if result.form != a.form:
        raise Unsupported("changes the type of an array in place")
    arrays.assign(code, a, code.call(slice, None, None), result)
    return a


def _compare(op: Operator, code: Emitter, a: Value, b: Value, /) -> Value:
    if isinstance(a.form, Array) or isinstance(b.form, Array):
        return arrays.elementwise(code, op, a, b)
    if a.form is b.form is set:
        return code.call(tables.compare_sets, op, a, b)
    if op not in (operator.eq, operator.ne):
        return comparisons.ordered(code, op, a, b)
    same = comparisons.equal(code, a, b)
    return same if op is operator.eq else comparisons.negate(code, same)._replace(kind=same.kind)


def _contains(code: Emitter, values: Value, wanted: Value, /) -> Value:
    values = present(code, values)
    if table := tables.as_table(values):
        return code.call(tables.has, table, wanted)
    return comparisons.contains(code, values, wanted)


def _get_item(code: Emitter, container: Value, key: Value, /) -> Value:
    container = present(code, container)
    thing, fixed, form = container.constant, key.constant, container.form
    if isinstance(thing, EnumMeta):
        names = code.knowledge.once((thing, "names"), lambda: dict(thing.__members__))
        return _get_item(code, code.constant(names), key)
    if type(thing) is dict and isinstance(fixed, str | int) and fixed in thing:
        return code.constant(thing[fixed])
    if (
        isinstance(form, Fields)
        and form.owner is dict
        and type(fixed) is str
        and fixed in form.names
    ):
        return container.parts[form.names.index(fixed)]
    if table := tables.as_table(container):
        if table.form is Counter:
            return code.call(tables.get, table, key, 0)
        return code.call(tables.look_up, table, key)
    if isinstance(form, Array):
        return arrays.take(code, container, key)
    if type(thing) in (list, tuple) and type(fixed) is int and -len(thing) <= fixed < len(thing):
        return code.constant(thing[fixed])
    if isinstance(container.kind, Record) and container.kind.is_tuple:
        parts = container.parts
        ends = [part.constant for part in key.parts] if key.form is slice else [MISSING]
        if all(isinstance(end, int | None) for end in ends) and ends[-1] != 0:
            return Value.record(tuple, *parts[slice(*ends)])
        if type(fixed) is int and -len(parts) <= fixed < len(parts):
            return parts[fixed]
    if key.form is slice:
        if form is not list and not is_tuple(container):
            raise Unsupported(f"slices {container.kind}")
        return _like(code, container, code.call(lists.sliced, container, key))
    values = indexed(code, container)
    return item(code, values, in_range(code, numbers.index(code, key), length(code, values)))


def _set_item(code: Emitter, container: Value, key: Value, value: Value, /) -> None:
    container = present(code, container)
    if container.form in (dict, Counter):
        code.call(tables.store, container, key, value)
    elif isinstance(container.form, Array):
        arrays.assign(code, container, key, value)
    elif container.form is list and key.form is not slice:
        position = in_range(code, numbers.index(code, key), length(code, container))
        lists.put(code, container, position, value)
    elif container.form is list:
        code.call(lists.assign_slice, container, key, value)
    else:
        raise Unsupported(f"assigns to part of {container.kind}")


def _delete_item(code: Emitter, container: Value, key: Value, /) -> None:
    if container.form not in (list, dict):
        raise Unsupported(f"deletes part of {container.kind}")
    if container.form is list and key.form is slice:
        code.call(lists.assign_slice, container, key, ())
        return
    code.call(lists.METHODS["pop"] if container.form is list else tables.remove, container, key)


def _unary(op: Operator, code: Emitter, value: Value, /) -> Value:
    return numbers.unary(code, op, value)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{
        op: Rule(partial(_binary, op)) for op in operator.attrgetter(*_ARITHMETIC.split())(operator)
    },
    **{op: Rule(partial(_compare, op)) for op in numbers.SYMBOLS},
    **{op: Rule(partial(_unary, op)) for op in (operator.neg, operator.pos, operator.invert)},
    operator.not_: Rule(lambda code, x, /: comparisons.negate(code, comparisons.truth(code, x))),
    operator.is_: Rule(comparisons.identical),
    operator.is_not: Rule(
        lambda code, a, b, /: comparisons.negate(code, comparisons.identical(code, a, b))
    ),
    operator.contains: Rule(_contains),
    operator.getitem: Rule(_get_item),
    operator.setitem: Rule(_set_item),
    operator.delitem: Rule(_delete_item),
}
