"""Emits one function, and decides what each call in it becomes: a rule, or another function."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache, partial
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

from oddsmith.compiler.core import advice, merging
from oddsmith.compiler.core.emitter import CONTEXT, Rule, check_size
from oddsmith.compiler.core.errors import DeadEnd, Fault, Unsupported
from oddsmith.compiler.core.kinds import NOTHING, UNKNOWN, Kind, Known, Union, Value
from oddsmith.compiler.core.llvm import BIT, I64, Word, literal
from oddsmith.compiler.core.members import DOUBLE_STAR, STAR, Method, unbound_call
from oddsmith.compiler.library import functional
from oddsmith.compiler.translation import frames
from oddsmith.compiler.translation.binding import bound
from oddsmith.compiler.translation.inference import Function, Inference, result_type
from oddsmith.compiler.translation.loops import LoopEmitter
from oddsmith.compiler.values import classes, iterators
from oddsmith.compiler.values.functions import Body, Closure, body_of
from oddsmith.model.bytecode import MISSING
from oddsmith.model.drawing.routing import generator_of
from oddsmith.model.patching import original_of

_DEEPER = Word(I64, "%deeper")  # how many more levels of calls Python would allow


class Translator(LoopEmitter):
    """The emitter for one `Function`. It resolves each call to a rule or to another function."""

    def __init__(self, inference: Inference, function: Function, choices: Any) -> None:
        super().__init__(inference.compilation, function.spots)
        self._inference, self.function = inference, function
        self.choices, self.site, self.is_opening = choices, function.site, function.is_opening
        self.parameters: list[Word] = []

    def translate(self) -> None:
        function, arguments = self.function, []
        for given in function.arguments:
            if given.constant is not MISSING:
                arguments.append(self.constant(given.constant))
                continue
            start = len(self.parameters)
            words = [Word(each, f"%a{at}") for at, each in enumerate(given.kind.layout, start)]
            self.parameters += words
            arguments.append(Value.held(given.kind, words))
        result = None
        with self.path():
            value = function.run(self, arguments)
            check_size(value.kind)
            function.returns(value)
            result = self.convert(value, function.result.kind)
        self._finish(result)

    def _finish(self, result: Value | None) -> None:
        """Emit a single `ret`, so that LLVM can fold the status once the function is inlined."""
        kind = self.function.result.kind
        ends = [(self.current, True, literal(0), result.words)] if result else []
        if self.may_fail:
            status = self.failed_status()
            ends.append((self.current, False, status, tuple(Word(t, "undef") for t in kind.layout)))
        else:
            self.failure.lines.clear()
        if not ends:  # it loops without end
            return
        self.current = last = self.block()
        phis = [*map(self.phi, (BIT, I64, *kind.layout))]
        for self.current, is_done, status, words in ends:
            for phi, word in zip(phis, (literal(is_done), status, *words), strict=True):
                phi.add(word, self.current)
            self.jump(last)
        self.current, whole = last, Word(result_type(kind), "undef")
        for at, phi in enumerate(phis):
            whole = self.assign(whole.type, f"insertvalue {whole}, {phi.word}, {at}")
        self.emit(f"ret {whole}")

    def convert(self, value: Value, kind: Kind) -> Value:
        return merging.convert(self, value, kind)

    def shared(self, value: Value) -> Value:
        return iterators.shared(self, value)

    def call(self, callee: Any, /, *args: Any, **kwargs: Any) -> Value:
        values = [self.constant(each) for each in args]
        named = {name: self.constant(each) for name, each in kwargs.items()}
        if not isinstance(callee, Value):
            return self._call_object(callee, values, named)
        kind = callee.kind
        if isinstance(kind, Known):
            return self._call_object(kind.thing, values, named)
        if isinstance(kind, Method):
            return self.call(kind.form, *callee.parts, *values, **named)
        if isinstance(kind, Closure):
            captured, defaults = kind.split(callee)
            return self._invoke(kind.form.body, defaults, captured, values, named)
        if isinstance(kind, Union) or kind is UNKNOWN:
            return merging.cases(self, callee, lambda each: self.call(each, *values, **named))
        return self.call(self.call(getattr, callee, "__call__"), *values, **named)

    def _call_object(self, callee: Any, values: list[Value], named: dict[str, Value]) -> Value:
        original = original_of(callee)
        callee = self.compilation.language.functions.get(id(original), original)
        if isinstance(callee, Rule):
            return self._apply(callee, original, values, named)
        if isinstance(callee, FunctionType) and (body := body_of(self.compilation, callee)):
            if body.is_twin and self._is_unknown(values, named):
                return Value(UNKNOWN)
            return self._invoke(body, _defaults(callee), (), values, named)
        if (generator := generator_of(callee)) is not None:
            return self.call(self.call(getattr, generator, callee.__name__), *values, **named)
        if isinstance(callee, MethodType):
            return self.call(callee.__func__, callee.__self__, *values, **named)
        if isinstance(callee, partial):
            return self.call(callee.func, *callee.args, *values, **callee.keywords | named)
        if isinstance(callee, type):
            return classes.construct(self, callee, values, named)
        if compiled := self._equivalent(callee):
            return self.call(compiled, *values, **named)
        if not isinstance(self.compilation.kind_of(callee), Known):
            return self.call(self.constant(callee), *values, **named)
        raise advice.for_call(callee) if callable(callee) else Fault(f"calls {Known(callee)}")

    def _equivalent(self, callee: Any) -> Any:
        """The compiled version of a method of a builtin class, or of a library's wrapper."""
        language, name = self.compilation.language, getattr(callee, "__name__", "")
        if owner := getattr(callee, "__objclass__", None):
            compiled = language.methods.get(owner, {}).get(name)
            return compiled and partial(unbound_call, compiled, owner)
        if type(callee) is not BuiltinMethodType:
            return functional.equivalent(self, callee)
        if isinstance(callee.__self__, type):
            return language.functions.get(callee.__qualname__)
        if type(callee.__self__) in language.methods:
            return self.call(getattr, self.compilation.read(callee, "__self__"), name)
        return None

    def _apply(
        self, rule: Rule, original: Any, values: list[Value], named: dict[str, Value]
    ) -> Value:
        if self._is_unknown(values, named):
            return Value(UNKNOWN)
        if not _accepts(rule.emit, len(values), tuple(named)):
            what = f"`{rule.name}`" if original is rule else Known(original)
            if STAR in named or DOUBLE_STAR in named:
                raise Unsupported(f"calls {what} with * or **", "pass the arguments one by one")
            raise Unsupported(
                f"calls {what} with arguments that do not compile",
                "do without its options, or write a loop",
            )
        return self.constant(rule.emit(self, *values, **named))

    def _is_unknown(self, values: list[Value], named: dict[str, Value]) -> bool:
        return self.is_surveying and any(it.kind is UNKNOWN for it in (*values, *named.values()))

    def _invoke(
        self,
        body: Body,
        defaults: dict[str, Any],
        captured: Sequence[Value],
        values: list[Value],
        named: dict[str, Value],
    ) -> Value:
        code = body.routine.code
        variables = dict(
            zip(code.co_varnames, bound(self, code, defaults, values, named), strict=False)
        )
        if not body.is_twin:
            variables = {
                n: v if n == ".0" else iterators.shared(self, v) for n, v in variables.items()
            }
        variables |= zip(code.co_freevars, captured, strict=False)
        if code.co_flags & inspect.CO_GENERATOR:
            return frames.Frame(self, body).generator(variables)
        return self.enter(body, None, variables)

    def enter(self, body: Body, label: int | None, variables: dict[str, Value]) -> Value:
        names, arguments = tuple(variables), [*variables.values()]
        for each in arguments:
            check_size(each.kind)
        site = 0 if body.draws_by_own_lines else self.site
        # Only the model itself inherits the opening, from the trial. See
        # `Choices.before_first_fork`.
        is_opening = self.is_opening and self.function.creator is None
        self.is_opening &= not is_opening

        def run(code: Translator, values: list[Value]) -> Value:
            return frames.Frame(code, body).run(label, dict(zip(names, values, strict=True)))

        key = label, names, site, is_opening
        function = self._inference.function(body, key, arguments, self.function, run)
        function.site, function.is_opening = site, is_opening
        function.is_rare = body.is_twin and hasattr(body.function, "is_rare")
        self._inference.refresh(function)
        pairs = zip(arguments, function.arguments, strict=True)
        words = [w for mine, theirs in pairs if theirs.constant is MISSING for w in mine.words]
        return self._call_function(function, words)

    def _call_function(self, function: Function, words: list[Word]) -> Value:
        kind = function.result.kind
        self.calls.append((function, self.place))
        if function.code:
            self.loop_count += bool(function.code.loop_count) and not function.is_rare
            self.allocations += bool(function.code.allocations)
        whole = self.invoke(function.name, result_type(kind), (CONTEXT, _DEEPER, *words))
        self.fail_unless(self.extract(whole, 0, BIT), self.extract(whole, 1, I64))
        if kind is NOTHING:
            self.emit("unreachable")
            raise DeadEnd
        if function.constant is not MISSING:
            return self.constant(function.constant)
        return Value.held(kind, [self.extract(whole, at, t) for at, t in enumerate(kind.layout, 2)])


def _defaults(function: FunctionType) -> dict[str, Any]:
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    given = zip(reversed(names), reversed(function.__defaults__ or ()), strict=False)
    return dict(given) | (function.__kwdefaults__ or {})


@cache
def _accepts(emit: Callable[..., Any], count: int, names: tuple[str, ...]) -> bool:
    try:
        inspect.signature(emit).bind(*[None] * (count + 1), **dict.fromkeys(names))
    except TypeError:
        return False
    return True
