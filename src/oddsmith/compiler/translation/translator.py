"""Calls: to a rule, to a function that is inlined, or to a class."""

import inspect
from collections.abc import Callable, Iterator
from enum import EnumMeta
from functools import _lru_cache_wrapper, partial
from types import FunctionType, MethodType
from typing import Any

from oddsmith.compiler.core.classifying import Classifier
from oddsmith.compiler.core.emitter import Emitter, Knowledge, Rule, Step
from oddsmith.compiler.core.kinds import STREAM, Known, Unsupported, Value, within
from oddsmith.compiler.core.merging import present
from oddsmith.compiler.rules import (
    arrays,
    attributes,
    comparisons,
    lists,
    mathematics,
    operators,
    sequences,
    tables,
)
from oddsmith.compiler.translation.frames import Closure, Frame, Generator, Sink
from oddsmith.compiler.translation.source import Unreadable
from oddsmith.model.bytecode import references
from oddsmith.model.places import is_oddsmith
from oddsmith.sampling.discrete import Discrete

_FUNCTIONS = {
    id(original): compiled
    for module in (arrays, comparisons, lists, mathematics, operators, sequences, tables)
    for original, compiled in module.FUNCTIONS.items()
}
_MOST_COPIES, _LARGE = 16, 15_000  # of a recursive function; instructions
_MOST_CALLS = 20_000


class Translator(Emitter):
    def __init__(self, knowledge: Knowledge, function: Any, arena: Any, stop: Any) -> None:
        super().__init__(knowledge, function, arena, stop)
        self._running: dict[int, Frame] = {}
        self._calls = 0

    def call(self, callee: Any, /, *args: Any, **kwargs: Any) -> Value:
        values = [self.constant(each) for each in args]
        named = {name: self.constant(each) for name, each in kwargs.items()}
        if isinstance(callee, Value):
            callee = present(self, callee)
            if isinstance(callee.form, attributes.Method):
                return self.call(callee.form.function, *callee.parts, *values, **named)
            if isinstance(callee.form, Closure):
                return self._invoke(callee.form, values, named)
            if not isinstance(callee.kind, Known):
                return self.call(attributes.attribute(self, callee, "__call__"), *values, **named)
            callee = callee.kind.thing
        elif self.knowledge.model.owns(type(callee)) and not isinstance(callee, Rule | type):
            return self.call(
                attributes.attribute(self, self.constant(callee), "__call__"), *values, **named
            )
        callee = _FUNCTIONS.get(id(callee), callee)
        if isinstance(callee, Rule):
            _bind(callee.emit, [self, *values], named)
            return self.constant(callee.emit(self, *values, **named))
        if isinstance(callee, MethodType):
            return self.call(callee.__func__, callee.__self__, *values, **named)
        if isinstance(callee, _lru_cache_wrapper) and STREAM not in within(
            Value.record(tuple, *values, *named.values()).kind
        ):
            return self.call(callee.__wrapped__, *values, **named)
        if isinstance(callee, partial):
            return self.call(callee.func, *callee.args, *values, **callee.keywords | named)
        if isinstance(callee, FunctionType) and self._may_inline(callee):
            return self._invoke(Closure(callee, None), values, named)
        if isinstance(callee, type):
            return self._construct(callee, values, named)
        raise Unsupported(f"calls {Known(callee)}")

    def fold(self, source: Value, start: Any, step: Step, until: bool | None = None) -> Value:
        if not isinstance(source.form, Generator):
            source = self.call(_each, source)
        return self._inline(
            source.form.closure, source.parts, Sink(self.constant(start), step, until)
        )

    def _may_inline(self, function: FunctionType) -> bool:
        """Other libraries' functions stay out, because nothing watches what they read."""
        return is_oddsmith(function.__globals__) or self.knowledge.model.owns(function)

    def _invoke(self, closure: Closure, values: list[Value], named: dict[str, Value]) -> Value:
        bound = _bind(closure.function, values, named)
        bound.apply_defaults()
        arguments = []
        for name, given in bound.arguments.items():
            role = bound.signature.parameters[name].kind
            if role is inspect.Parameter.VAR_KEYWORD:
                raise Unsupported("takes arguments with **")
            is_many = role is inspect.Parameter.VAR_POSITIONAL
            arguments.append(Value.record(tuple, *given) if is_many else self.constant(given))
        if inspect.isgeneratorfunction(closure.function):
            return Value.record(Generator(closure), *arguments)
        return self._inline(closure, arguments, None)

    def _inline(self, closure: Closure, arguments: list[Value], sink: Sink | None) -> Value:
        depth = sum(frame.function is closure.function for frame in self._running.values())
        self._calls += 1
        if depth and self.knowledge.model.owns(closure.function):
            self._check_depth(closure.function, depth)
        if self._calls > _MOST_CALLS:
            raise Unsupported("is too large to compile")
        try:
            frame = Frame(self, closure, self._running, sink)
        except Unreadable as problem:
            self.place = problem.place
            raise
        return frame.run(arguments)

    def _check_depth(self, function: FunctionType, depth: int) -> None:
        """Recursion is unrolled, the less deeply the more it branches."""
        branches = sum(each.value is function for each in references(function)) or 2
        copies = sum(branches**level for level in range(depth + 1))
        if copies > _MOST_COPIES or (depth > 1 and self.size() > _LARGE):
            raise Unsupported("recurses deeply; a loop would compile")

    def _construct(self, cls: type, values: list[Value], named: dict[str, Value]) -> Value:
        if isinstance(cls, EnumMeta) and len(values) == 1 and not named:
            members = self.knowledge.once((cls, "values"), lambda: {m.value: m for m in cls})  # type: ignore[var-annotated]
            return self.call(tables.look_up, members, *values)
        if issubclass(cls, tuple) and Classifier(self.knowledge.model.owns).is_named_tuple(cls):
            bound = _bind(cls, values, named)
            bound.apply_defaults()
            return Value.record(cls, *map(self.constant, bound.args))
        if cls is Discrete:
            raise Unsupported("builds a Discrete in every trial; build it once, outside the model")
        if issubclass(cls, BaseException):
            raise Unsupported("raises an exception")
        if cls.__module__ == "builtins":
            raise Unsupported(f"calls {Known(cls)}")
        raise Unsupported(f"makes an object of the class {Known(cls)}")


def _each(values: Any) -> Iterator[Any]:
    for each in values:  # noqa: UP028, as `yield from` does not compile
        yield each


def _bind(
    function: Callable[..., Any], args: list[Any], kwargs: dict[str, Value]
) -> inspect.BoundArguments:
    try:
        return inspect.signature(function, follow_wrapped=False).bind(*args, **kwargs)
    except TypeError as error:
        raise Unsupported(
            f"calls a function with arguments that do not compile ({error})"
        ) from None
