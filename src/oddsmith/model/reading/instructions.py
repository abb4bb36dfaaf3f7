"""Translates each instruction of Python 3.11 to 3.15 into the few steps that the reader knows.

A step is a name and an argument. A jump's argument is a pair: its target offset, and a detail that
depends on the kind of jump.
"""

import dis
import operator
import sys
from typing import Any

from oddsmith.model.reading import primitives

SimpleSteps = list[tuple[str, Any]]

_VERSION = sys.version_info[:2]
ITERATOR_SLOTS = 2 if _VERSION >= (3, 15) else 1  # an index lies on top of the iterator
UNKNOWN = "uses syntax that cannot be read"


def _apply(function: Any, count: int) -> tuple[str, Any]:
    return "APPLY", (function, count)


NONE, NOT, BOOL = ("CONST", None), _apply(operator.not_, 1), _apply(bool, 1)
_POP, _NULL, _TOP, _SWAP = ("POP", 1), ("PUSH_NULL", None), ("COPY", 1), ("SWAP", 2)
_THIRD_TO_TOP = [_SWAP, ("SWAP", 3)]  # a, b, c becomes b, c, a
_SLICE = [NONE, _apply(slice, 3)]
_GET_ITEM = _apply(operator.getitem, 2)
_SET_ITEM = [*_THIRD_TO_TOP, _apply(operator.setitem, 3), _POP]
_FORMAT = _apply(format, 2)
_ITERATE = [_apply(primitives.iterate, 1), *[_NULL] * (ITERATOR_SLOTS - 1)]

_FIXED: dict[str, SimpleSteps] = {
    **{name: [] for name in ("NOP", "NOT_TAKEN", "RESUME", "PRECALL", "COPY_FREE_VARS")},
    # These are translated as part of a neighbouring instruction.
    **{name: [] for name in ("KW_NAMES", "SET_FUNCTION_ATTRIBUTE", "RETURN_GENERATOR", "END_SEND")},
    "POP_TOP": [_POP],
    "POP_EXCEPT": [_POP],
    "POP_ITER": [("POP", ITERATOR_SLOTS)],
    "END_FOR": [("POP", 2 if _VERSION == (3, 12) else 1)],
    "PUSH_NULL": [_NULL],
    "PUSH_EXC_INFO": [("HANDLE", None)],
    "RERAISE": [("RAISE", None)],
    "RETURN_VALUE": [("RETURN", None)],
    "LOAD_ASSERTION_ERROR": [("CONST", AssertionError)],
    "TO_BOOL": [BOOL],
    "UNARY_NOT": [NOT],
    "UNARY_NEGATIVE": [_apply(operator.neg, 1)],
    "UNARY_POSITIVE": [_apply(operator.pos, 1)],
    "UNARY_INVERT": [_apply(operator.invert, 1)],
    "BINARY_SUBSCR": [_GET_ITEM],
    "STORE_SUBSCR": _SET_ITEM,
    "DELETE_SUBSCR": [_apply(operator.delitem, 2), _POP],
    "BINARY_SLICE": [*_SLICE, _GET_ITEM],
    "STORE_SLICE": [*_SLICE, *_SET_ITEM],
    "GET_ITER": _ITERATE,
    "GET_YIELD_FROM_ITER": _ITERATE,
    "GET_LEN": [_TOP, _apply(len, 1)],
    "LIST_TO_TUPLE": [("LIST_TO_TUPLE", None)],
    "FORMAT_SIMPLE": [("CONST", ""), _FORMAT],
    "FORMAT_WITH_SPEC": [_FORMAT],
    "CHECK_EXC_MATCH": [("COPY", 2), _SWAP, _apply(isinstance, 2)],
    "MATCH_SEQUENCE": [_TOP, _apply(primitives.is_sequence, 1)],
    "MATCH_MAPPING": [_TOP, _apply(primitives.is_mapping, 1)],
    "MATCH_KEYS": [("COPY", 2), ("COPY", 2), _apply(primitives.match_keys, 2)],
    # UNREADABLE takes the reason, and how many values the instruction pops and pushes.
    "BEFORE_WITH": [("UNREADABLE", ("uses `with`", 1, 2))],
    "LOAD_SPECIAL": [("UNREADABLE", ("uses `with`", 1, 1)), _NULL],
    "WITH_EXCEPT_START": [("UNREADABLE", ("uses `with`", 0, 1))],
    "LOAD_BUILD_CLASS": [("UNREADABLE", ("defines a class", 0, 1))],
    "DELETE_GLOBAL": [("UNREADABLE", ("deletes a global", 0, 0))],
    "BUILD_TEMPLATE": [("UNREADABLE", ("uses a template string", 2, 1))],
    "CHECK_EG_MATCH": [("UNREADABLE", ("uses `except*`", 0, 1)), ("RAISE", None)],
}
_RENAMED = {
    **dict.fromkeys(("LOAD_FAST", "LOAD_FAST_CHECK", "LOAD_FAST_BORROW"), "LOAD"),
    **dict.fromkeys(("LOAD_DEREF", "LOAD_CLOSURE"), "LOAD"),
    **dict.fromkeys(("STORE_FAST", "STORE_DEREF"), "STORE"),
    **{"LOAD_CONST": "CONST_AT", "LOAD_SMALL_INT": "CONST", "LOAD_FAST_AND_CLEAR": "HIDE"},
    **{name: name for name in ("COPY", "SWAP", "CALL", "CALL_KW", "MAKE_CELL", "DICT_MERGE")},
    **{name: name for name in ("BUILD_LIST", "BUILD_CONST_KEY_MAP")},
}
_PAIRS = {
    "LOAD_FAST_LOAD_FAST": ("LOAD", "LOAD"),
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW": ("LOAD", "LOAD"),
    "STORE_FAST_LOAD_FAST": ("STORE", "LOAD"),
    "STORE_FAST_STORE_FAST": ("STORE", "STORE"),
}
_BUILDERS = {
    "BUILD_TUPLE": primitives.build_tuple,
    "BUILD_SET": primitives.build_set,
    "BUILD_STRING": primitives.build_text,
}
_GATHERERS: dict[str, Any] = {
    "LIST_APPEND": list.append,
    "LIST_EXTEND": list.extend,
    "SET_ADD": set.add,
    "SET_UPDATE": set.update,
    "MAP_ADD": dict.__setitem__,
    "DICT_UPDATE": dict.update,
}
_ARITHMETIC = {
    **{"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod"},
    **{"**": "pow", "@": "matmul", "<<": "lshift", ">>": "rshift"},
    **{"&": "and", "|": "or", "^": "xor"},
}
_OPERATORS = {
    **{sign: getattr(operator, f"__{name}__") for sign, name in _ARITHMETIC.items()},
    **{f"{sign}=": getattr(operator, f"i{name}") for sign, name in _ARITHMETIC.items()},
    **{"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne},
    **{">": operator.gt, ">=": operator.ge, "[]": operator.getitem},
}
_CONVERSIONS: list[SimpleSteps] = [[], [_apply(str, 1)], [_apply(repr, 1)], [_apply(ascii, 1)]]
_INTRINSICS = {
    "INTRINSIC_UNARY_POSITIVE": _FIXED["UNARY_POSITIVE"],
    "INTRINSIC_LIST_TO_TUPLE": _FIXED["LIST_TO_TUPLE"],
}
_UNKNOWN: SimpleSteps = [("UNREADABLE", (UNKNOWN, 0, 1)), ("RAISE", None)]


def simple_steps(instruction: dis.Instruction) -> SimpleSteps:
    name, number, value = instruction.opname, instruction.arg or 0, instruction.argval
    if name in _RENAMED:
        return [(_RENAMED[name], number)]
    if name in _FIXED:
        return _FIXED[name]
    if name in _PAIRS:
        return list(zip(_PAIRS[name], divmod(number, 16), strict=True))
    if name in _BUILDERS:
        return [_apply(_BUILDERS[name], number)]
    if name in _GATHERERS:
        return [("GATHER", (_GATHERERS[name], number))]
    if "JUMP" in name:
        return _jump(name, value)
    match name:
        case "LOAD_GLOBAL":
            return [("GLOBAL", value), *_beside_callee(number & 1)]
        case "STORE_GLOBAL":
            return [("SET_GLOBAL", value)]
        case "LOAD_ATTR" | "LOAD_METHOD":
            is_method = name == "LOAD_METHOD" or (_VERSION >= (3, 12) and number & 1)
            return [("CONST", value), _apply(getattr, 2), *_beside_callee(is_method)]
        case "LOAD_SUPER_ATTR":  # `super`, the class and the instance are on the stack
            attribute = [("CONST", value), _apply(getattr, 2)]
            return [("CALL", 1), *attribute, *_beside_callee(number & 1)]
        case "STORE_ATTR":
            return [("CONST", value), *_THIRD_TO_TOP, _apply(setattr, 3), _POP]
        case "DELETE_ATTR":
            return [("CONST", value), _apply(delattr, 2), _POP]
        case "BINARY_OP":
            return [_apply(_OPERATORS[instruction.argrepr], 2)]
        case "COMPARE_OP":
            is_coerced = _VERSION >= (3, 13) and number & 16
            return [_apply(_OPERATORS[value], 2), *([BOOL] if is_coerced else [])]
        case "IS_OP":
            return [_apply(operator.is_not if number else operator.is_, 2)]
        case "CONTAINS_OP":
            return [_SWAP, _apply(operator.contains, 2), *[NOT] * number]
        case "RETURN_CONST":
            return [("CONST_AT", number), ("RETURN", None)]
        case "LOAD_COMMON_CONSTANT":
            return [("CONST", vars(dis)["_common_constants"][number])]
        case "BUILD_MAP":
            return [_apply(primitives.build_dict, 2 * number)]
        case "BUILD_SLICE":
            return _SLICE[number - 2 :]
        case "UNPACK_SEQUENCE":
            return [("CONST", number), _apply(primitives.unpack, 2), ("SPREAD", number)]
        case "UNPACK_EX":
            after, before = divmod(number, 256)
            unpack = _apply(primitives.unpack_starred, 3)
            return [("CONST", before), ("CONST", after), unpack, ("SPREAD", before + 1 + after)]
        case "CALL_FUNCTION_EX":
            return [*([] if number & 1 or _VERSION >= (3, 14) else [_NULL]), ("CALL_STARRED", None)]
        case "CALL_INTRINSIC_1":
            return _INTRINSICS.get(instruction.argrepr, _UNKNOWN)
        case "CONVERT_VALUE":
            return _CONVERSIONS[number]
        case "FORMAT_VALUE":
            specification = [] if number & 4 else [("CONST", "")]
            return [*specification, _SWAP, *_CONVERSIONS[number & 3], _SWAP, _FORMAT]
        case "BUILD_INTERPOLATION":
            return [("UNREADABLE", ("uses a template string", 2 + (number & 1), 1))]
        case "MATCH_CLASS":
            return [("CONST", number), _SWAP, _apply(primitives.match_class, 4)]
        case "IMPORT_NAME":
            return [("IMPORT", value)]
        case "IMPORT_FROM":
            return [_TOP, ("CONST", value), _apply(getattr, 2)]
        case "RAISE_VARARGS":
            return [("POP", number - 1), ("RAISE", None)] if number else [("RAISE_AGAIN", None)]
    return _UNKNOWN


def _beside_callee(is_called: int) -> SimpleSteps:
    """The steps that fill a call's second callee slot with a null. Python 3.13 swapped the two."""
    if not is_called:
        return []
    return [_NULL] if _VERSION >= (3, 13) else [_NULL, _SWAP]


def _jump(name: str, offset: int) -> SimpleSteps:
    """The steps of a jump. A branch's detail is the truth value on which it jumps."""
    if name.endswith("_OR_POP"):
        return [_TOP, ("BRANCH", (offset, "TRUE" in name)), _POP]
    if name.endswith("_NONE"):
        return [NONE, _apply(operator.is_, 2), ("BRANCH", (offset, "NOT" not in name))]
    if "_IF_" in name:
        return [("BRANCH", (offset, "TRUE" in name))]
    return [("JUMP", (offset, None))]
