"""What the machine does with builtins, so as to reveal no more than each one looks at.

A function's rules are tried in the order of the modules below, until one does not give `PASS`.
"""

from oddsmith.solver.machine.rules import (
    consumers,
    containers,
    hidden_sets,
    iteration,
    numbers,
    objects,
)
from oddsmith.solver.machine.rules.common import Rule

RULES: dict[int, list[Rule]] = {}  # by the function's id, as some callables have no hash
for _module in hidden_sets, numbers, objects, iteration, consumers, containers:
    for _function, _rule in _module.rule:
        RULES.setdefault(id(_function), []).append(_rule)
