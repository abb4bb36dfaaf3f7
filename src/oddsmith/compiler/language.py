"""Collects everything that compiles, from each module's `FUNCTIONS`, `METHODS` and `classify`."""

from collections import defaultdict
from typing import Any

from oddsmith.compiler import draws
from oddsmith.compiler.core.compilation import Language
from oddsmith.compiler.core.emitter import Rule
from oddsmith.compiler.library import (
    arithmetic,
    array_functions,
    array_recipes,
    attributes,
    averages,
    bisection,
    copying,
    elementwise,
    functional,
    generators,
    heaps,
    indexing,
    iteration,
    mathematics,
    namespaces,
    operators,
    output,
    rearranging,
    reductions,
    representing,
    set_algebra,
    sorting,
    tables,
    text_operations,
    zipping,
)
from oddsmith.compiler.values import (
    arrays,
    classes,
    deques,
    dict_views,
    dicts,
    enums,
    exceptions,
    hashing,
    iterators,
    lists,
    memory,
    numbers,
    objects,
    ranges,
    sets,
    streams,
    texts,
    tuples,
)

_MODULES: tuple[Any, ...] = (
    *(numbers, texts, tuples, lists, dicts, sets, deques, ranges, enums, arrays, streams, classes),
    *(array_functions, elementwise, rearranging, set_algebra, text_operations, zipping),
    *(array_recipes, generators, tables),
    *(dict_views, draws, indexing, objects, exceptions, hashing, iterators, memory),
    *(arithmetic, attributes, averages, bisection, copying, functional, heaps, iteration),
    *(mathematics, namespaces, operators, output, representing, reductions, sorting),
)


def _collected() -> Language:
    functions, methods = dict[Any, Any](), defaultdict[type, dict[str, Any]](dict)
    for module in _MODULES:
        for original, compiled in getattr(module, "FUNCTIONS", {}).items():
            functions[original if isinstance(original, str) else id(original)] = compiled
        for cls, table in getattr(module, "METHODS", {}).items():
            methods[cls] |= table
            for name, compiled in table.items():
                if isinstance(compiled, Rule):
                    compiled.name = compiled.name or name
    classifiers = [module.classify for module in _MODULES if hasattr(module, "classify")]
    return Language(functions, dict(methods), classifiers)


LANGUAGE = _collected()
