"""Matches a call's arguments to a function's parameters."""

import inspect
import operator
from functools import partial
from types import CodeType
from typing import Any

from oddsmith.compiler.core.emitter import Emitter
from oddsmith.compiler.core.errors import Fault
from oddsmith.compiler.core.intrinsics import require
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.members import DOUBLE_STAR, STAR
from oddsmith.compiler.core.merging import choose
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.reading import primitives

_MISMATCH = "calls a function with arguments that do not match its parameters"


def bound(
    code: Emitter,
    function: CodeType,
    defaults: dict[str, Any],
    values: list[Value],
    named: dict[str, Value],
) -> list[Value]:
    """A value for each parameter, in the order of `co_varnames`."""
    count, names = function.co_argcount, function.co_varnames
    takes_rest = function.co_flags & inspect.CO_VARARGS
    takes_keywords = function.co_flags & inspect.CO_VARKEYWORDS
    named = dict(named)
    rest, keywords = named.pop(STAR, None), named.pop(DOUBLE_STAR, None)
    if keywords:
        keywords = code.call(dict, keywords)  # a copy, from which the arguments are taken out
    if len(values) > count and not takes_rest:
        raise Fault(_MISMATCH)

    def by_name(name: str, may_be_named: bool) -> Value:
        if may_be_named and name in named:
            return named.pop(name)
        if may_be_named and keywords:
            return _take(code, keywords, name, partial(by_name, name, False))
        if name not in defaults:
            raise Fault(_MISMATCH)
        return code.constant(defaults[name])

    arguments = values[:count]
    filled = names[function.co_posonlyargcount : len(arguments)]
    if named.keys() & filled:
        raise Fault(_MISMATCH)
    refused, taken = (*filled, *named), 0  # the most that has been taken from `rest`
    for at in range(len(arguments), count + function.co_kwonlyargcount):
        otherwise = partial(by_name, names[at], at >= function.co_posonlyargcount)
        if rest and at < count and names[at] not in named and taken == at - len(values):
            is_there = code.call(operator.gt, code.call(len, rest), taken).word
            positional = partial(code.call, operator.getitem, rest, taken)
            arguments.append(choose(code, is_there, positional, otherwise))
            taken += 1
        else:
            arguments.append(otherwise())
    if rest and (not takes_rest or len(values) + taken < count):
        code.call(require, code.call(operator.le, code.call(len, rest), taken), _MISMATCH)
    if takes_rest:
        extra = Tuple.of(*values[count:])
        if rest:
            others = code.call(operator.getitem, rest, code.call(slice, taken, None))
            extra = code.call(primitives.joined, extra, others)
        arguments.append(extra)
    if takes_keywords:
        table = code.call(primitives.build_dict, *(each for pair in named.items() for each in pair))
        if keywords:
            for name in refused:
                code.call(_refuse, keywords, name)
            code.call(dict.update, table, keywords)
        arguments.append(table)
    elif named:
        raise Fault(_MISMATCH)
    elif keywords:
        code.call(require, code.call(operator.not_, keywords), _MISMATCH)
    return arguments


def _take(code: Emitter, keywords: Value, name: str, default: Any) -> Value:
    def present() -> Value:
        value = code.call(operator.getitem, keywords, name)
        code.call(operator.delitem, keywords, name)
        return value

    return choose(code, code.call(operator.contains, keywords, name).word, present, default)


def _refuse(keywords: dict[str, Any], name: str) -> None:
    require(name not in keywords, _MISMATCH)
