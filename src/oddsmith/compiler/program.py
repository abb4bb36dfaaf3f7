"""The loop over trials as machine code, and the cache that saves compiling it twice."""

import ctypes
import itertools
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from oddsmith.compiler import machine_code
from oddsmith.compiler.core.classifying import Classifier
from oddsmith.compiler.core.emitter import Emitter, Exit, Knowledge
from oddsmith.compiler.core.freezing import freeze
from oddsmith.compiler.core.kinds import (
    ADDRESS,
    F64,
    FLOAT,
    I64,
    NO_TABLE,
    NONE,
    NOTHING,
    Kind,
    Known,
    Maybe,
    Rank,
    Record,
    Seq,
    Unsupported,
    Value,
    rank_of,
    signature,
)
from oddsmith.compiler.core.merging import as_float, present
from oddsmith.compiler.rules import numbers, sequences
from oddsmith.compiler.rules.rng import Choices, open_stream
from oddsmith.compiler.rules.scheme import Under
from oddsmith.compiler.translation.translator import Translator
from oddsmith.model.bytecode import MISSING
from oddsmith.model.fingerprint import model_key, values_key
from oddsmith.model.inventory import Inventory
from oddsmith.model.model import Model
from oddsmith.model.outputs import Outputs
from oddsmith.random.streams import MAIN

Chooser = type[Choices] | Under

_MOST_PASSES = 40
_MOST_CACHED = 64
_SMALL_BLOCK = 4096  # words of constant data up to which LLVM gets to see and fold it
_POINTERS = ("keys", "limits", "params", "arena", "outcomes", "exit", "stop")
_COUNTS = ("stride", "first", "count", "max_draws")

_serial = itertools.count()
_cache: OrderedDict[object, "Program"] = OrderedDict()


class Program:
    """A compiled model, for any seed and any parameters of the same kinds.

    `play` takes the arguments named in `_POINTERS` and `_COUNTS`. It writes outcomes until a trial
    leaves, and returns how many it wrote. `exits[exit[0]]` then says why that trial left.
    """

    def __init__(
        self,
        model: Model,
        params: Record,
        outputs: Outputs | None,
        bounded: bool,
        choices: Chooser,
    ) -> None:
        self.params = params
        knowledge = Knowledge(model, choices.needs_ladders)
        for _ in range(_MOST_PASSES):
            knowledge.facts.settled = True
            code, results = _emit(knowledge, params, outputs, bounded, choices)
            if knowledge.facts.settled:
                break
        else:
            raise Unsupported("nests its values without end")
        self.exits: list[Exit] = code.exits
        self.streams = tuple(code.streams)
        self.covers_every_path = code.covers_every_path
        self._readings = knowledge.readings
        self._read_then = self._read_now(model)
        self.is_yes_or_no = code.covers_every_path and set(map(rank_of, results)) == {Rank.BOOL}
        self._data = [
            _define(holder, freeze(*knowledge.constants[key]))
            for key, holder in code.frozen.items()
        ]
        self.library, self.address = machine_code.load(
            code.builder.module, code.builder.function.name
        )
        types = [ctypes.c_void_p] * len(_POINTERS) + [ctypes.c_int64] * len(_COUNTS)
        self.play = ctypes.CFUNCTYPE(ctypes.c_int64, *types)(self.address)  # releases the GIL

    def is_current(self, model: Model) -> bool:
        """Whether the attributes that were compiled in still have the same values."""
        return self._read_now(model) == self._read_then

    def _read_now(self, model: Model) -> Hashable:
        return values_key(model, [getattr(owner, name, MISSING) for owner, name in self._readings])


def compile_model(
    model: Model,
    inventory: Inventory,
    outputs: Outputs | None,
    bounded: bool,
    choices: Chooser = Choices,
) -> Program:
    """The program for a model as it is now. Without `outputs`, it only shows how trials end."""
    kinds = tuple(
        Classifier(model.owns, choices.needs_ladders).kind(value) for value in model.params.values()
    )
    params = Record(kinds, tuple)
    contents = model_key(inventory, with_params=_holds_objects(params))
    key = contents, tuple(model.params), signature(params), outputs, bounded, choices
    program = _cache.pop(key, None)
    if not (program and program.is_current(model)):
        program = Program(model, params, outputs, bounded, choices)
    _cache[key] = program
    if len(_cache) > _MOST_CACHED:
        _cache.popitem(last=False)
    return program


def _holds_objects(kind: Kind) -> bool:
    """Whether some parameter is compiled in, as a function is, rather than passed."""
    if isinstance(kind, Record):
        return any(map(_holds_objects, kind.parts))
    if isinstance(kind, Seq | Maybe):
        return _holds_objects(kind.items.kind if isinstance(kind, Seq) else kind.present)
    return isinstance(kind, Known) and kind not in (NONE, NOTHING, NO_TABLE)


def _emit(
    knowledge: Knowledge,
    params: Record,
    outputs: Outputs | None,
    bounded: bool,
    choices: Chooser,
) -> tuple[Emitter, list[Kind]]:
    """One pass over the model. Also gives the kinds of its outputs."""
    module = machine_code.new_module()
    types = [ADDRESS] * len(_POINTERS) + [I64] * len(_COUNTS)
    function = ir.Function(module, ir.FunctionType(I64, types), f"oddsmith_{next(_serial)}")
    given = dict(zip(_POINTERS + _COUNTS, function.args, strict=True))
    for name in _POINTERS[:-1]:
        given[name].add_attribute("noalias")
    code = Translator(knowledge, function, given["arena"], given["stop"])
    code.choices = choices(code, given["keys"])
    builder, model = code.builder, knowledge.model
    values = code.load(params, given["params"]).parts
    limits = [
        code.load(FLOAT, code.offset(given["limits"], end)).word
        for end in range(2 * len(outputs.names if outputs else ()))
    ]
    before, seeding, body = builder.block, code.block("seeding"), code.block("trial")
    builder.branch(seeding)

    builder.position_at_end(seeding)
    done = builder.phi(I64)
    done.add_incoming(I64(0), before)
    builder.position_at_end(body)
    results: list[Value] = []
    with code.path():
        code.choices.begin(builder.add(given["first"], done))
        result = code.call(
            model.function, open_stream(code, MAIN), **dict(zip(model.params, values, strict=True))
        )
        results = _outputs(code, result, outputs) if outputs else []
        outcomes = [
            _within(code, each, limits[2 * row], limits[2 * row + 1], bounded)
            for row, each in enumerate(results)
        ]
        for row, outcome in enumerate(outcomes + code.choices.extras() if outputs else ()):
            position = builder.add(done, builder.mul(given["stride"], I64(row)))
            code.store(outcome, code.offset(given["outcomes"], position))
        following = builder.add(done, I64(1))
        with builder.if_then(builder.icmp_signed("==", following, given["count"]), likely=False):
            builder.ret(following)
        done.add_incoming(following, builder.block)
        builder.branch(seeding)

    builder.position_before(before.terminator)  # only now is it known which streams the model opens
    code.choices.prepare(given["first"])
    builder.position_at_end(seeding)
    builder.store(I64(0), code.arena_used)
    builder.store(given["max_draws"], code.draws_left)
    code.choices.start(builder.add(given["first"], done))
    builder.branch(body)

    builder.position_at_end(code.exit_number.parent)
    builder.store(code.exit_number, given["exit"])
    builder.ret(done)
    return code, [each.kind for each in results]


def _outputs(code: Emitter, result: Value, outputs: Outputs) -> list[Value]:
    """A trial's outputs, if they are the ones that the interpreter expects."""
    result = present(code, result)
    if not outputs.is_tuple:
        return [numbers.number(code, result)[0]]
    names = getattr(result.form, "_fields", outputs.names)
    if not sequences.is_tuple(result) or names != outputs.names:
        raise Unsupported(f"returns {result.kind}")
    return [
        numbers.number(code, part)[0] for part in sequences.unpack(code, result, len(names)).parts
    ]


def _within(code: Emitter, output: Value, low: Any, high: Any, bounded: bool) -> Value:
    """An output as a double, if it lies between these limits."""
    builder, word = code.builder, as_float(code, output, exactly=False)
    if not bounded and output.word.type != F64:  # the default limits hold every int
        return Value.of(FLOAT, word)
    for symbol, limit in ((">=", low), ("<=", high)):
        code.guard(builder.fcmp_ordered(symbol, word, limit), "returns a number out of bounds")
    return Value.of(FLOAT, builder.fadd(word, F64(0.0)))  # -0.0 becomes 0.0


def _define(holder: Any, block: NDArray[np.int64]) -> NDArray[np.int64]:
    """Make a global hold the address of a block of constants."""
    if len(block) <= _SMALL_BLOCK:
        words = ir.ArrayType(I64, len(block))
        data = ir.GlobalVariable(holder.parent, words, f"{holder.name}.data")
        data.initializer, holder.initializer = words(block.tolist()), data.bitcast(ADDRESS)
        data.linkage, data.global_constant = "internal", True
    else:
        holder.initializer = I64(block.ctypes.data).inttoptr(ADDRESS)
    holder.linkage, holder.global_constant = "internal", True
    return block
