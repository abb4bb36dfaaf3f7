"""The code around a model: one trial with its outcomes stored, and the loop over trials."""

from collections.abc import Collection
from dataclasses import dataclass
from types import FunctionType, MethodType

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import CONTEXT, Emitter
from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.llvm import BIT, I64, LIKELY, POINTER, Word, literal
from oddsmith.compiler.core.merging import cases
from oddsmith.compiler.draws import Choices
from oddsmith.compiler.outcomes import Outcomes
from oddsmith.compiler.translation.inference import Function, Inference, result_type
from oddsmith.compiler.translation.translator import Translator
from oddsmith.compiler.values import numbers
from oddsmith.compiler.values.streams import DRAWS_LEFT, Stream
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.random.streams import MAIN

PLAY = "play"
POINTERS = ("keys", "limits", "params", "arena", "outcomes", "exit", "stop")
COUNTS = ("stride", "first", "count", "max_draws")
# The words at `params`, before the parameters themselves.
TEXTS, DEPTH, PARAMETERS = range(3)


@dataclass
class Trial:
    """Emits the function that calls the model once and stores its outputs.

    Without `outcomes`, it stores nothing, and only reports how the trial ends.
    """

    params: Tuple  # the kinds of the parameters that are passed rather than compiled in
    passed: Collection[str]
    outcomes: Outcomes | None

    def functions(
        self, compilation: Compilation, choices: Choices, is_surveying: bool = False
    ) -> list[Function]:
        """Every function that a trial needs, with callees before callers and the trial last."""

        def emit(inference: Inference, function: Function) -> None:
            code = Translator(inference, function, choices)
            code.is_surveying = is_surveying
            code.translate()
            function.code = code

        inference = Inference(compilation, emit)
        return inference.solve(inference.new(self._emit, [Value(numbers.INT)] * 2))

    def _emit(self, code: Translator, arguments: list[Value]) -> Value:
        model, (number, row) = code.compilation.model, arguments
        code.place = model.place
        code.site = code.choices.site(model.place)
        address = code.offset(code.get("params", POINTER), PARAMETERS)
        passed = dict(
            zip(self.passed, code.load(self.params, address, "params").parts, strict=True)
        )
        code.choices.begin(code, number.word)
        function = getattr(model.function, "__func__", model.function)
        code.is_opening = isinstance(model.function, FunctionType | MethodType) and model.owns(
            function
        )
        if not code.is_opening:
            code.choices.before_first_fork(code)
        result = code.call(
            model.function, *[Value(Stream(MAIN))] * model.takes_rng, **model.params | passed
        )
        if code.is_opening:
            raise Unsupported("is not a plain function", "write the model as an ordinary `def`")
        if outcomes := self.outcomes:
            cases(code, result, lambda each: outcomes.store(code, each, row))
        return code.constant(None)


def loop(compilation: Compilation, choices: Choices, trial: Function) -> list[str]:
    """The function `PLAY`, which writes outcomes until a trial leaves, and returns how many."""
    code, ahead = Emitter(compilation, {}), Emitter(compilation, {})
    given = {
        name: Word(POINTER if name in POINTERS else I64, f"%{name}") for name in POINTERS + COUNTS
    }
    code.emit(
        f"{CONTEXT.text} = alloca i64, {compilation.later(lambda: compilation.context_words)}"
    )
    for name in (*POINTERS, "stride"):
        code.put(name, given[name])
    code.put("arena size", code.load_word(I64, code.offset(given["arena"], -1), "params"))
    code.put("texts", code.load_word(POINTER, code.offset(given["params"], TEXTS), "params"))
    depth = code.load_word(I64, code.offset(given["params"], DEPTH), "params")
    choices.prepare(code, given["first"])
    before, head, played, left, finished = code.current, *(code.block() for _ in range(4))
    code.jump(head)

    code.current = head
    row = code.phi(I64)
    row.add(literal(0), before)
    number = code.op("add", given["first"], row.word)
    code.put("arena used", 0)
    code.put(DRAWS_LEFT, given["max_draws"])
    for slot in compilation.cleared_slots:
        code.store_word(0, code.offset(CONTEXT, slot), "context")
    choices.start(code, number)
    result = code.invoke(
        trial.name, result_type(trial.result.kind), (CONTEXT, depth, number, row.word)
    )
    code.branch(code.extract(result, 0, BIT), played, left, LIKELY)

    code.current = played
    row.add(following := code.op("add", row.word, choices.end(code)), played)
    code.branch(code.compare("ne", following, given["count"]), head, finished, LIKELY)
    code.current = finished
    code.emit(f"ret {following}")
    code.current = left
    code.store_word(code.extract(result, 1, I64), given["exit"], "outcomes")
    code.emit(f"ret {row.word}")

    choices.look_ahead(ahead)
    ahead.emit("ret void")
    for each in (code, ahead):
        each.failure.lines.clear()
    parameters = (
        f"{it.type} {'noalias ' * (name in POINTERS[:-1])}{it.text}" for name, it in given.items()
    )
    return [
        f"define i64 @{PLAY}({', '.join(parameters)}) nounwind {{\n{code.text()}\n}}",
        f"define internal void @look_ahead({CONTEXT}) alwaysinline {{\n{ahead.text()}\n}}",
    ]
