"""A function's bytecode as Numba's blocks of statements."""

import dis
from collections.abc import Iterator
from functools import lru_cache
from graphlib import TopologicalSorter
from types import CellType, CodeType, FunctionType
from typing import Any

from numba.core import analysis, bytecode, byteflow, errors, interpreter, ir

from oddsmith.compiler.core.kinds import Unsupported
from oddsmith.model.places import Place

_UNREADABLE = "uses syntax that Numba cannot read"
_CONSTRUCTS = {
    "IMPORT_NAME": "imports inside a function",
    "LOAD_BUILD_CLASS": "defines a class",
    "UNPACK_EX": "unpacks with *",
    "DICT_MERGE": "passes arguments with **",
    **dict.fromkeys(("MATCH_CLASS", "MATCH_MAPPING", "MATCH_SEQUENCE"), "matches a pattern"),
    **dict.fromkeys(("BEFORE_WITH", "LOAD_SPECIAL"), "uses `with`"),
    **dict.fromkeys(
        ("FORMAT_VALUE", "FORMAT_SIMPLE", "FORMAT_WITH_SPEC", "CONVERT_VALUE"), "builds a string"
    ),
}


class Unreadable(Unsupported):
    def __init__(self, reason: str, place: Place) -> None:
        super().__init__(reason)
        self.place = place


class _LiteralReader(interpreter.Interpreter):  # type: ignore[misc]
    """Keeps the statements as the bytecode has them, where Numba would rename and fold."""

    def store(self, value: Any, name: str, redefine: bool = False) -> Any:
        scope = self.current_scope
        target = (scope.redefine if redefine else scope.get_or_define)(name, loc=self.loc)
        self.current_block.append(ir.Assign(value=value, target=target, loc=self.loc))
        self.definitions[name].append(value)
        return target

    def get(self, name: str) -> Any:
        name = f"implicit{name[1:]}" if name.startswith(".") else name
        return self.current_scope.get_or_define(name, loc=self.loc)

    def _remove_unused_temporaries(self) -> None:
        pass

    def post_process(self, peepholes: Any, func_ir: Any) -> Any:
        return func_ir

    def op_LOAD_GLOBAL(self, inst: Any, *args: Any, **kwargs: Any) -> None:
        super().op_LOAD_GLOBAL(inst, *args, **kwargs)
        read = self.current_block.body[-1]
        read.value = ir.Expr("global", self.loc, name=read.value.name)  # looked up when emitted

    def op_LOAD_CONST(self, inst: Any, res: str) -> None:
        self.store(ir.Const(self.code_consts[inst.arg], self.loc), res)

    def op_BUILD_CONST_KEY_MAP(
        self, inst: Any, keys: str, keytmps: list[str], values: list[str], res: str
    ) -> None:
        for key, name in zip(self.definitions[keys][0].value, keytmps, strict=True):
            self.store(ir.Const(key, self.loc), name)
        self.op_BUILD_MAP(inst, list(zip(keytmps, values, strict=True)), len(values), res)

    def op_LOAD_FAST_AND_CLEAR(self, inst: Any, res: str) -> None:
        self.store(ir.Expr("set_aside", self.loc, value=self.get(self.code_locals[inst.arg])), res)

    def op_DELETE_FAST(self, inst: Any) -> None:
        self.store(ir.Expr.undef(self.loc), self.code_locals[inst.arg])

    def op_LIST_APPEND(self, inst: Any, target: str, value: str, **_: str) -> None:
        self._gather("append", target, value)

    def op_LIST_EXTEND(self, inst: Any, target: str, value: str, **_: str) -> None:
        made = self.definitions[target]
        is_empty = len(made) == 1 and getattr(made[0], "items", None) == []
        self._gather("fill" if is_empty else "extend", target, value)

    def _gather(self, how: str, target: str, value: str) -> None:
        into, item = self.get(target), self.get(value)
        self.store(ir.Expr("gather", self.loc, how=how, into=into, value=item), target)

    def op_LIST_TO_TUPLE(self, inst: Any, const_list: str, res: str) -> None:
        # Python builds `(*a, b)` as a list. As a tuple from the start, its parts keep their kinds.
        for made in self.definitions[const_list][:1]:
            if getattr(made, "op", None) == "build_list":
                made.op = "build_tuple"
        self.store(ir.Expr("to_tuple", self.loc, value=self.get(const_list)), res)

    def op_CALL_INTRINSIC_1(self, inst: Any, operand: Any, **names: str) -> None:
        if operand.name == "INTRINSIC_LIST_TO_TUPLE":
            self.op_LIST_TO_TUPLE(inst, **names)
        else:
            super().op_CALL_INTRINSIC_1(inst, operand, **names)


class Source:
    """A function's blocks in an order where only loops jump back, and what is live in each."""

    def __init__(self, code: CodeType) -> None:
        self.has_handlers = any(it.opname == "PUSH_EXC_INFO" for it in dis.get_instructions(code))
        code, self.obstacles = _simplified(code)
        cells = tuple(CellType(None) for _ in code.co_freevars)
        identity = bytecode.FunctionIdentity.from_function(FunctionType(code, {}, closure=cells))
        identity.is_generator = False  # or Numba looks for the handler that wraps a generator
        try:
            self.blocks = _LiteralReader(identity).interpret(bytecode.ByteCode(identity)).blocks
        except (errors.NumbaError, errors.UnsupportedBytecodeError, NotImplementedError) as error:
            line = getattr(getattr(error, "loc", None), "line", code.co_firstlineno)
            raise Unreadable(_UNREADABLE, Place(code.co_filename, line)) from error
        graph = analysis.compute_cfg_from_blocks(self.blocks)
        uses = analysis.compute_use_defs(self.blocks)
        live = analysis.compute_live_map(graph, self.blocks, uses.usemap, uses.defmap)
        self.order = list(_downward(graph))
        self.live = {label: set(live[label]) | set(code.co_cellvars) for label in self.blocks}
        self.looping = {
            head: {name for label in loop.body for name in uses.defmap[label]} & self.live[head]
            for head, loop in graph.loops().items()
        }
        self.first_lines = {
            head: min(each.loc.line for label in loop.body for each in self.blocks[label].body)
            for head, loop in graph.loops().items()
        }


def _downward(graph: Any) -> Iterator[int]:
    """Each block after all that lead down to it, and otherwise as the source has them."""
    dominators, sorter = graph.dominators(), TopologicalSorter[int]()
    for label in graph.nodes():
        before = [source for source, _ in graph.predecessors(label)]
        sorter.add(label, *(each for each in before if label not in dominators[each]))
    sorter.prepare()
    ready: set[int] = set()
    while ready := ready | set(sorter.get_ready()):
        yield (label := min(ready))
        ready.remove(label)
        sorter.done(label)


@lru_cache(maxsize=1024)
def read(code: CodeType, file: str) -> Source:
    """`file` is part of the key because code from two files can compare equal."""
    return Source(code)


def _simplified(code: CodeType) -> tuple[CodeType, dict[int, str]]:
    """The code with `raise` for what cannot be compiled, and by line, what that was.

    Exception handlers go too, since only the interpreter ever reaches them.
    """
    steps, obstacles = bytearray(code.co_code), dict[int, str]()
    for step in dis.get_instructions(code):
        reason = _CONSTRUCTS.get(step.opname)
        if step.opname == "SET_ADD":  # Numba takes the wrong operand; this twin it reads right
            steps[step.offset] = dis.opmap["LIST_APPEND"]
        elif (
            not reason
            and step.opname != "EXTENDED_ARG"
            and not hasattr(byteflow.TraceRunner, f"op_{step.opname}")
        ):
            reason = _UNREADABLE
        if reason:
            steps[step.offset : step.offset + 2] = dis.opmap["RAISE_VARARGS"], 0
            if step.offset and steps[step.offset - 2] == dis.EXTENDED_ARG:
                steps[step.offset - 1] = 0
            obstacles.setdefault((step.positions and step.positions.lineno) or 0, reason)
    _keep_calls_whole(code, steps)
    return code.replace(co_code=bytes(steps), co_exceptiontable=b""), obstacles


def _keep_calls_whole(code: CodeType, steps: bytearray) -> None:
    """Python 3.14 writes `any`, `all` and `tuple` of a generator twice: as a loop, behind a test
    that they are the builtins, and as a call. This jumps straight to the call.
    """
    test = ["COPY", "LOAD_COMMON_CONSTANT", "IS_OP", "POP_JUMP_IF_FALSE"]
    listed = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for at, first in enumerate(listed):
        window = listed[at : at + len(test)]
        # From 3.15, `case True:` is the same test but for its constant.
        if [step.opname for step in window] == test and callable(_common_constant(window[1])):
            jump = window[-1]
            high, low = divmod(jump.arg or 0, 256)
            idle = [dis.opmap["NOP"], 0] * ((jump.offset - first.offset) // 2)
            # It ends where the old jump's cache did, so the distance stays.
            patch = bytes([*idle, dis.EXTENDED_ARG, high, dis.opmap["JUMP_FORWARD"], low])
            steps[first.offset : first.offset + len(patch)] = patch


def _common_constant(step: dis.Instruction) -> Any:
    return vars(dis)["_common_constants"][step.arg]  # as Numba looks it up
