"""Tells the user everything that keeps a model from compiling, and what to write instead."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.errors import Exit
from oddsmith.compiler.core.kinds import UNKNOWN
from oddsmith.compiler.draws import Choices
from oddsmith.compiler.language import LANGUAGE
from oddsmith.compiler.outcomes import Outcomes
from oddsmith.compiler.translation.inference import Function
from oddsmith.compiler.trial import Trial
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.places import Place

_OTHERWISE = "write that step in another way, with plain numbers, strings, lists and classes"


def explanation(interpreter: Interpreter, met: Iterable[Exit], look_further: bool) -> str:
    """The warning that says why a model is interpreted.

    `met` has only the first obstacle of each trial, so `look_further` searches the code for more.
    """
    found = {(each.place, each.reason) for each in met}
    if look_further:
        with suppress(Exception):  # if the search fails, still report the obstacles that were met
            found |= {each for each in _all_obstacles(interpreter) if str(UNKNOWN) not in each[1]}
    lines = [_line(*each) for each in sorted(found)]
    opening = f"{interpreter.model.name} runs interpreted, far more slowly:"
    return f"{opening} {lines[0]}" if len(lines) == 1 else "\n  ".join([opening, *lines])


def _line(place: Place, reason: str) -> str:
    what, _, advice = reason.partition("; ")
    advice = advice or _OTHERWISE
    return f"at {place} it {what}. {advice[0].upper()}{advice[1:]}."


def _all_obstacles(interpreter: Interpreter) -> Iterator[tuple[Place, str]]:
    """The obstacles on every path. One inside a twin is reported at the line that calls it."""
    outcomes = Outcomes(outputs, False) if (outputs := interpreter.outputs) else None
    model, trial = interpreter.model, Trial(Tuple(()), (), outcomes)
    root = trial.functions(Compilation(model, LANGUAGE), Choices(), is_surveying=True)[-1]
    pending, seen = [(root, model.place)], set[tuple[Function, Place]]()
    while pending:
        function, caller = call = pending.pop()
        if call not in seen:
            seen.add(call)
            yield from ((place or caller, reason) for place, reason in function.code.obstacles)
            pending += [(callee, place or caller) for callee, place in function.code.calls]
