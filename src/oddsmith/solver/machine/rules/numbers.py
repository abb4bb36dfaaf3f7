"""Arithmetic on counters and on lazy uniforms."""

import operator
from collections import Counter
from typing import Any

from oddsmith.model.drawing.lazy import Uniform
from oddsmith.solver.machine.computing import FAILED, compute
from oddsmith.solver.machine.intrinsics import kinds_of
from oddsmith.solver.machine.lotteries import on_uniform
from oddsmith.solver.machine.machine import Machine
from oddsmith.solver.machine.rules.common import ON_NUMBERS, PASS, Args, Rules
from oddsmith.solver.signals import Refuted
from oddsmith.solver.tables.codes import TAGS
from oddsmith.solver.tables.table import tags_in
from oddsmith.solver.tables.varying import Tally

rule = Rules()

_SIGNS = {operator.add: 1, operator.iadd: 1, operator.sub: -1, operator.isub: -1}


@rule(*_SIGNS, operator.mul, operator.imul, operator.neg)
def _count(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    """Add to a counter, or scale it, without reading it."""
    if not (tallies := [each for each in args if type(each) is Tally]):
        return PASS
    assumptions = frozenset[Any]().union(*(each.assumptions for each in tallies))
    if function in _SIGNS:
        factors = [1, _SIGNS[function]]
    else:
        factors = [-1] if len(args) == 1 else [args[1], args[0]]
    terms = Counter[int]()
    for each, factor in zip(args, factors, strict=True):
        if type(each) is Tally and type(factor) is int:
            terms.update({number: factor * times for number, times in each.terms})
        elif type(each) is Tally or not kinds_of(machine, each) <= {int, bool}:
            raise Refuted(*assumptions)
    offsets = [each.offset if type(each) is Tally else each for each in args]
    if tags_in(codes := machine.rows.reveal(compute(machine, function, offsets))) & TAGS:
        raise Refuted(*assumptions)
    return Tally(tuple(sorted(terms.items())), assumptions, machine.rows.value(codes))


@rule(*ON_NUMBERS)
def _narrow(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    places = [at for at, each in enumerate(args) if type(each) is Uniform]
    if len(places) != 1 or keywords or not machine.is_lazy:
        return PASS
    return PASS if (result := on_uniform(machine, function, args, *places)) is FAILED else result
