"""Calls of functions under `functools.cache` and `lru_cache`."""

import functools
import inspect
import numbers
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.kinds import Value, members_of
from oddsmith.compiler.core.llvm import I64, POINTER
from oddsmith.compiler.library.copying import frozen
from oddsmith.compiler.values.objects import Instance
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.caches import entries_of
from oddsmith.model.fingerprint import values_key
from oddsmith.model.model import Model

# Within each of these groups, values of different classes can be equal, as 1 and 1.0 are.
_MAY_BE_EQUAL = ((numbers.Number, np.bool_), tuple, str)


class _Answer:
    """The cached result of a function without arguments.

    It is a property so that `Compilation.read` can check it again before a program is reused.
    """

    def __init__(self, cache: Any) -> None:
        self._cache = cache

    @property
    def value(self) -> Any:
        return self._cache() if self._cache.cache_info().currsize else None


class _Freshness:
    """Whether a cache's entries equal what its function gives now, as compiled code assumes."""

    def __init__(self, cache: Any, model: Model) -> None:
        self._cache, self._model = cache, model

    @property
    def value(self) -> bool:
        cache = self._cache
        try:
            pairs = [
                (kept, cache.__wrapped__(*it, **named)) for it, named, kept in entries_of(cache)
            ]
        except Exception:
            return False
        return all(_is_alike(self._model, *pair) for pair in pairs)

    @property
    def examples(self) -> list[tuple[Any, ...]]:
        """The arguments of one cached call for each combination of types."""
        rows = [(*values, *named.values()) for values, named, _ in entries_of(self._cache)]
        return [*{_types(row): row for row in reversed(rows)}.values()]


def _types(thing: Any) -> Any:
    inner = dict.fromkeys(map(_types, thing)) if isinstance(thing, tuple | frozenset) else ()
    return type(thing), *inner


def _is_alike(model: Model, old: Any, new: Any) -> bool:
    if type(old) is type(new) and type(old) in (bool, int, float, str) and old == new:
        return True
    return values_key(model, [old]) == values_key(model, [new])


@Rule
def cached_call(code: Emitter, cache: Value, /, *values: Value, **named: Value) -> Any:
    """Call a cached function. Compiled code has a cache of its own, which lasts for one trial."""
    compilation, function, given = code.compilation, cache.constant, (*values, *named.values())
    usage = function.cache_info()
    if usage.maxsize == 0:  # Python neither keeps answers nor hashes the arguments
        return code.call(function.__wrapped__, *values, **named)
    if not given and usage.currsize == 1 and not inspect.signature(function).parameters:
        return compilation.read(
            compilation.once((_Answer, function), lambda: _Answer(function)), "value"
        )
    freshness = compilation.once(
        (_Freshness, function), lambda: _Freshness(function, compilation.model)
    )
    if not compilation.read(freshness, "value"):
        raise Unsupported(
            f"calls `{function.__name__}`, whose cache holds answers that it would no longer give",
            f"call {function.__name__}.cache_clear() after changing what it reads",
        )
    if not all(map(str.isidentifier, named)):
        raise Unsupported("calls a cached function with * or **", "pass the arguments one by one")
    _check_types(code, function, given, compilation.read(freshness, "examples"))
    answers = _answers(code, (function, len(values), *named))
    key = Tuple.of(*given, *(code.call(type, each) for each in given))
    if usage.maxsize is not None and any(isinstance(it, Instance) for it in key.kind.within()):
        # Python recomputes an evicted entry, from objects that may have changed since.
        fits = code.call(operator.lt, code.call(len, answers), usage.maxsize)
        code.guard(fits.word, "fills a cache of objects; give it maxsize=None")
    work = code.call(functools.partial, function.__wrapped__, *values, **named)
    return code.call(_remembered, answers, key, work)


def _check_types(
    code: Emitter, function: Any, given: Sequence[Value], cached: list[tuple[Any, ...]]
) -> None:
    """Refuse arguments of types that the cache could confuse.

    Python answers `f(1.0, 2)` with the cached `f(1, 2)`, which may come from an earlier trial.
    """
    for at, value in enumerate(given):
        cell = code.compilation.cell((_check_types, function, at))
        cell.widen(value.kind)
        for row in (each for each in cached if at < len(each)):
            cell.widen(code.compilation.kind_of(row[at]))
        for kind in cell.kind.reachable():
            classes = {each.python_type for each in members_of(kind)}
            if kind is cell.kind and function.cache_parameters()["typed"]:
                continue
            if kind is cell.kind and len(given) == 1:
                classes -= {int}  # a single int argument never shares an entry with a float
            if any(sum(issubclass(cls, it) for cls in classes) > 1 for it in _MAY_BE_EQUAL):
                raise Unsupported(
                    f"gives `{function.__name__}` {kind}, which its cache may treat as equal",
                    "pass one type",
                )


def _answers(code: Emitter, key: Any) -> Value:
    """A dict that lasts for the trial."""
    slot, cell = code.slot((_answers, key), is_cleared=True), code.compilation.cell((_answers, key))
    with code.rarely(code.compare("eq", code.load_word(I64, slot, "context"), 0)):
        code.store_word(code.admit(cell, code.call(dict)).word, slot, "context")
    return Value.of(cell.kind, code.load_word(POINTER, slot, "context"))


def _remembered(answers: dict[Any, Any], key: Any, work: Any) -> Any:
    if key not in answers:
        answer = work()
        frozen(answer)
        answers[key] = answer
    return answers[key]
