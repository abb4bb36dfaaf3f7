"""Stores what a model returns as a column of doubles, as `model.outputs` does in Python."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.intrinsics import code_at, require
from oddsmith.compiler.core.kinds import NONE, Kind, Value
from oddsmith.compiler.core.llvm import F64, POINTER, Word
from oddsmith.compiler.core.merging import cases
from oddsmith.compiler.values import enums, numbers
from oddsmith.compiler.values.numbers import word
from oddsmith.model import labels
from oddsmith.model.outputs import Field, Outputs
from oddsmith.model.reading import primitives

_OTHER = "returns other outputs than its first trial did"
_BASIS, _PRIME = labels.BASIS - 2**64, labels.PRIME - 2**64  # as signed words


@dataclass
class Outcomes:
    """Emits the code that stores a trial's outputs. `bounded` says that the user gave bounds."""

    outputs: Outputs
    bounded: bool
    kinds: set[Kind] = field(default_factory=set)  # that its numbers can have

    def __post_init__(self) -> None:
        self._store_item = Rule(self._store_number)

    def store(self, code: Emitter, result: Value, row: Value) -> None:
        """`row` is the trial's position in each column. The result must not be a union."""
        parts = zip(self.outputs.fields, self.outputs.spans, self._parts(code, result), strict=True)
        stored = [self._store_output(code, *each, row) for each in parts]
        extras = code.choices.extras(code, stored[0])
        for at, extra in enumerate(extras, len(self.outputs.columns)):
            _put(code, extra.word, code.constant(at), row)

    def _parts(self, code: Emitter, result: Value) -> Sequence[Value]:
        cls, names = result.kind.python_type, self.outputs.names
        match self.outputs.form:
            case "value":
                return [result]
            case "tuple" if issubclass(cls, tuple) and getattr(cls, "_fields", names) == names:
                return code.call(primitives.unpack, result, len(names)).parts
            case "dict" if issubclass(cls, dict):
                code.call(_require_size, result, len(names))
                return [code.call(_entry, result, each.key) for each in self.outputs.fields]
            case "dataclass" if dataclasses.is_dataclass(cls):
                result.kind.by_class(
                    code, result, _field_names, lambda _, own: _check(code, own, names)
                )
                return [code.call(getattr, result, name) for name in names]
        raise (Fault if result.kind == NONE else Unsupported)(f"returns {result.kind}")

    def _store_output(
        self, code: Emitter, output: Field, span: range, part: Value, row: Value
    ) -> Word | None:
        at = code.constant(span[0])
        if output.size is not None:
            cases(code, part, lambda each: self._store_list(code, each, span, row))
            return None
        if not output.is_label:
            return self._store_number(code, part, at, row).word
        _put(code, cases(code, part, lambda each: _label_number(code, each)).word, at, row)
        return None

    def _store_list(self, code: Emitter, items: Value, span: range, row: Value) -> None:
        if not issubclass(items.kind.python_type, list | tuple | np.ndarray):
            raise Fault(_OTHER)
        code.call(_require_size, items, len(span))
        code.call(_store_each, self._store_item, items, span[0], row)

    def _store_number(self, code: Emitter, output: Value, at: Value, row: Value) -> Value:
        """The trial is handed over if the number is outside its limits."""
        output = cases(code, output, lambda each: numbers.number(code, each)[0])
        self.kinds.update(output.kind.within())
        double = numbers.as_float(code, output)
        if self.bounded or F64 in output.kind.layout:  # the default limits hold every int
            limits = code.offset(code.get("limits", POINTER), code.op("mul", at.word, 2))
            for end, predicate in enumerate(("oge", "ole")):
                limit = code.load_word(F64, code.offset(limits, end), "limits")
                code.guard(code.compare(predicate, double, limit), "returns a number out of bounds")
            double = code.op("fadd", double, 0.0)  # -0.0 becomes 0.0
        _put(code, double, at, row)
        return Value.of(numbers.FLOAT, double)


def _put(code: Emitter, double: Word, at: Value, row: Value) -> None:
    position = code.op("add", row.word, code.op("mul", code.get("stride"), at.word))
    code.store_word(double, code.offset(code.get("outcomes", POINTER), position), "outcomes")


def _field_names(cls: type) -> tuple[str, ...]:
    return tuple(each.name for each in dataclasses.fields(cls))


def _check(code: Emitter, own: tuple[str, ...], names: tuple[str, ...]) -> Value:
    if set(own) != set(names):
        raise Fault(_OTHER)
    return code.constant(None)


def _label_number(code: Emitter, label: Value) -> Value:
    cls = label.kind.python_type
    if isinstance(label.kind, enums.Member) and not issubclass(cls, int | float):
        return enums.tabulated(code, label, labels.Label, lambda it: labels.Label.of(it).number)
    if not issubclass(cls, str) or issubclass(cls, Enum):
        raise Fault(_OTHER)
    if isinstance(label.constant, str):
        return code.constant(labels.number_of(label.constant))
    return code.call(_number_of, label)


def _number_of(name: str) -> float:
    total = word(_BASIS)
    for position in range(len(name)):
        total = (total ^ code_at(name, position)) * _PRIME
    return float(int(total >> labels.DROPPED_BITS))


def _require_size(items: Any, size: int) -> None:
    require(len(items) == size, "returns other outputs than its first trial did")


def _entry(table: Any, key: Any) -> Any:
    require(key in table, "returns other outputs than its first trial did")
    return table[key]


def _store_each(store: Any, items: Any, at: int, row: int) -> None:
    for each in items:
        store(each, at, row)
        at += 1
