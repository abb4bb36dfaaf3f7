"""A model as machine code, and the cache that saves compiling it twice."""

import ctypes
import sys
from collections.abc import Collection, Hashable, Sequence
from typing import Any

from oddsmith.compiler import machine_code, trial
from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import PLACE_SHIFT, REASON_SHIFT
from oddsmith.compiler.core.errors import Exit
from oddsmith.compiler.core.image import Datum, Image
from oddsmith.compiler.core.kinds import NONE, Foreign, Kind, Known, signature
from oddsmith.compiler.draws import Choices
from oddsmith.compiler.language import LANGUAGE
from oddsmith.compiler.outcomes import Outcomes
from oddsmith.compiler.translation.assembly import Module
from oddsmith.compiler.values.numbers import Rank
from oddsmith.compiler.values.texts import known_texts
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.bytecode import MISSING
from oddsmith.model.fingerprint import BoundedCache, model_key, sharing, values_key
from oddsmith.model.inventory import Inventory
from oddsmith.model.model import Model
from oddsmith.model.outputs import Outputs

_MOST_CACHED = 64
# Recursion depth: how much of Python's limit the interpreter may already be using, and the most
# that a thread's stack is trusted to hold.
_CALLS_IN_USE, _MOST_CALLS = 100, 5000

_cache: BoundedCache["Program"] = BoundedCache(_MOST_CACHED)


class Program:
    """A compiled model, for any seed, and any values of the same kinds for the `passed` parameters.

    The other parameters are compiled in as constants.

    `play` takes the arguments named in `trial.POINTERS` and `trial.COUNTS`. It writes outcomes
    until a trial leaves, and returns how many it wrote. `exit(status)` then says why that one left.
    """

    def __init__(
        self,
        model: Model,
        passed: Collection[str],
        outputs: Outputs | None,
        bounded: bool,
        choices: Choices,
    ) -> None:
        self.choices = choices
        self._compilation = compilation = Compilation(model, LANGUAGE, choices.needs_cdfs)
        kinds = Tuple(tuple(compilation.kind_of(model.params[name]) for name in passed))
        outcomes = Outcomes(outputs, bounded) if outputs else None
        self._trial = trial.Trial(kinds, passed, outcomes)
        functions = self._trial.functions(compilation, choices)
        self.covers_every_path = all(each.code.covers_every_path for each in functions)
        ranks = {getattr(each, "rank", None) for each in (outcomes.kinds if outcomes else [None])}
        self.is_yes_or_no = self.covers_every_path and ranks <= {Rank.BOOL}  # apart from labels
        self._compiled_attributes = self._current_attributes(model)
        module = Module(compilation, functions)
        self._text = module.text(
            [*trial.loop(compilation, choices, functions[-1]), choices.definitions()]
        )
        self.streams, self.reasons = tuple(compilation.streams), [*compilation.reasons]
        self._places = [model.place, *compilation.places]
        self._engine, self.address = machine_code.load(
            self._text, module.size, trial.PLAY, compilation.deadline, choices.is_optimised
        )
        compilation.deferred.clear()  # a cached program has no more use for what was emitted
        for function in functions:
            function.code = None
        types = [ctypes.c_void_p] * len(trial.POINTERS) + [ctypes.c_int64] * len(trial.COUNTS)
        self.play = ctypes.CFUNCTYPE(ctypes.c_int64, *types)(self.address)  # releases the GIL

    def exit(self, status: int) -> Exit:
        cause, reason = self.reasons[(status % 2**PLACE_SHIFT >> REASON_SHIFT) - 1]
        return Exit(cause, reason, self._places[status >> PLACE_SHIFT])

    def parameters(self, model: Model) -> tuple[Any, int]:
        """Lay out the argument `params`. Returns an object that keeps it alive, and its address."""
        image, values = self._frozen_parameters(model)
        texts = known_texts(image)
        depth = min(sys.getrecursionlimit() - _CALLS_IN_USE, _MOST_CALLS)
        block = image.chunk(lambda: (texts.ctypes.data, depth, *values))
        image.place()
        assert block.address
        return (image, texts), block.address

    def digests(self, model: Model) -> tuple[bytes, bytes]:
        """Digests of the program and of its parameters, which are the same in any process."""
        image, values = self._frozen_parameters(model)
        image.chunk(lambda: values)
        image.fill()
        return self._compilation.image.digest(self._text), image.digest()

    def _frozen_parameters(self, model: Model) -> tuple[Image, Sequence[Datum]]:
        image = Image(self._compilation.image.texts)
        values = self._trial.params.freeze(image, [model.params[it] for it in self._trial.passed])
        image.fill()
        return image, values

    def is_current(self, model: Model) -> bool:
        """Whether the attributes that were compiled in still have the same values."""
        return self._current_attributes(model) == self._compiled_attributes

    def _current_attributes(self, model: Model) -> Hashable:
        readings = self._compilation.readings
        return values_key(model, [getattr(owner, name, MISSING) for owner, name in readings])


def compile_model(
    model: Model,
    inventory: Inventory,
    outputs: Outputs | None,
    bounded: bool,
    choices: Choices = Choices(),  # noqa: B008
) -> Program:
    """The program for a model in its current state, from the cache if possible.

    Without `outputs`, the program stores no outcomes, and only reports how trials end.
    """
    compilation, seen = Compilation(model, LANGUAGE, choices.needs_cdfs), dict[int, int]()
    shared = sharing(inventory)
    kinds = {name: compilation.kind_of(value) for name, value in model.params.items()}
    passed = tuple(name for name, it in kinds.items() if _is_data(it) and name not in shared.params)
    signatures = tuple(signature(kinds[name], seen) for name in passed)
    key = (
        model_key(inventory, passed),
        shared.pairs,
        (*kinds, *passed),
        signatures,
        outputs,
        bounded,
        choices,
    )
    program = _cache.pop(key, None)
    if not (program and program.is_current(model)):
        program = Program(model, passed, outputs, bounded, choices)
    _cache.keep(key, program)
    return program


def _is_data(kind: Kind) -> bool:
    """Whether a parameter can be passed. One that holds a function, say, is compiled in."""
    return not any(isinstance(it, Foreign | Known) and it != NONE for it in kind.reachable())
