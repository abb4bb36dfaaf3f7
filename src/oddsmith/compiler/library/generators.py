"""The generators of `random` and `numpy.random`, which all draw from the trial's main stream."""

import random
from functools import partial
from typing import Any

import numpy as np

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.kinds import NONE, Kind, Value
from oddsmith.compiler.core.merging import splitting
from oddsmith.compiler.values.streams import Stream, seen_as
from oddsmith.model.drawing import routing
from oddsmith.model.drawing.rng import Rng
from oddsmith.model.trial_context import context_of
from oddsmith.random.streams import MAIN


def classify(compilation: Compilation, thing: Any) -> Kind | None:
    if type(thing) not in routing.METHODS:
        if routing.is_generator(thing):
            raise Unsupported(f"draws from `{type(thing).__name__}`, a subclass of a generator")
        return None
    is_routed = id(thing) in context_of(compilation.model).routes.generators
    return Stream(MAIN, type(thing)) if is_routed else None


def _draw(name: str, code: Emitter, generator: Value, /, *values: Value, **named: Value) -> Value:
    return code.call(code.call(getattr, seen_as(generator, Rng), name), *values, **named)


def _making(cls: type) -> Rule:
    def make(code: Emitter, seed: Value | None = None, /) -> Value:
        if seed and seed.kind.python_type is cls is np.random.Generator:
            return seed
        if seed and seed.kind != NONE:
            raise Unsupported("seeds a generator of its own", "leave the seed out")
        return Value(Stream(MAIN, cls))

    emit = splitting()(make).emit
    return Rule(lambda code, *values, **named: emit(code, *values, *named.values()))


def _seed(code: Emitter, /, *values: Value, **named: Value) -> None:
    for seed in (*values, *named.values()):
        code.call(_leave_unless_none, seed)


@splitting()
def _leave_unless_none(code: Emitter, seed: Value) -> None:
    if seed.kind != NONE:
        raise Fault("seeds a generator inside a trial")


METHODS: dict[type, dict[str, Any]] = {
    cls: {name: Rule(partial(_draw, own)) for name, own in table.items()}
    for cls, table in routing.METHODS.items()
}
for _cls in (random.Random, np.random.RandomState):
    METHODS[_cls]["seed"] = Rule(lambda code, it, /, *seed, **named: _seed(code, *seed, **named))

_uniform = Rule(
    lambda code, *size, **named: _draw("random", code, Value(Stream(MAIN)), *size, **named)
)
FUNCTIONS: dict[Any, Any] = {
    np.random.default_rng: _making(np.random.Generator),
    np.random.RandomState: _making(np.random.RandomState),
    np.random.ranf: _uniform,
    np.random.sample: _uniform,
    np.random.seed: Rule(_seed),
    random.Random: _making(random.Random),
}
