"""Puts the emitted functions together as the text of one LLVM module."""

import re
from collections.abc import Iterator, Sequence

from oddsmith.compiler.core.emitter import FIRST_REGION, REASON_SHIFT
from oddsmith.compiler.core.errors import Cause
from oddsmith.compiler.core.knowledge import Knowledge, number
from oddsmith.compiler.translation.inference import Function, result_type
from oddsmith.compiler.translation.loops import Loop

_NAME = re.compile(r"@(?:later|data|f)\d+\b")
# Instructions that unrolling may add to a model. It turns a walk through a slot's lines into
# straight code that is 2.3 times as fast.
_UNROLLING_BUDGET = 8_000
_TINY = 60  # instructions of a function that is always inlined
_FIXED_METADATA = """
!0 = !{!"branch_weights", i32 1000000, i32 1}
!1 = !{!"branch_weights", i32 1, i32 1000000}
!2 = !{!"memory"}
!3 = !{i64 0, i64 281474976710656}
!4 = !{!"llvm.loop.unroll.full"}
"""


class Module:
    """`functions` has callees before their callers, and the trial last."""

    def __init__(self, knowledge: Knowledge, functions: Sequence[Function]) -> None:
        self._knowledge, self._functions = knowledge, functions
        self._metadata: list[str] = []
        self._recursive = _recursive(functions)
        self._inlined = {functions[-1]} | {each for each in functions if each.is_opening}
        self._sizes: dict[Function, int] = {}  # with all that it calls
        self.size = 0  # instructions in all, once the text is made
        self._plan_unrolling()

    def text(self, others: Sequence[str]) -> str:
        """`others` are more definitions, which may name the functions."""
        knowledge = self._knowledge
        definitions = {each: self._definition(each) for each in self._functions}
        data, names = knowledge.image.definitions()

        def resolved(match: re.Match[str]) -> str:
            if (name := match[0]).startswith("@later") and name not in names:
                names[name] = str(knowledge.deferred[int(name[6:])]())
            return names.get(name, name)

        distinct: dict[str, str] = {}
        for function, definition in definitions.items():
            text, name = _NAME.sub(resolved, definition), f"@{function.name}"
            if function in self._recursive:
                distinct[f"{text}; {name}"] = name
            else:  # copies for lists from different places are mostly the same code
                names[name] = distinct.setdefault(text, name)
        self.size += sum(text.count("\n") for text in distinct)
        parts = [text.replace("@self", name, 1) for text, name in distinct.items()]
        parts += [_NAME.sub(resolved, each) for each in (*others, *data)]
        return "\n".join([*parts, *knowledge.declarations.values(), *self._all_metadata()])

    def _definition(self, function: Function) -> str:
        code, returned = function.code, result_type(function.result.kind)
        size = self._knowledge.later(lambda: 8 * self._knowledge.context_words, "context").text
        context = f"ptr noalias writable align 8 dereferenceable({size}) %context"
        parameters = ", ".join([context, "i64 %depth", *map(str, code.parameters)])
        is_inlined = function in self._inlined or self._sizes[function] <= _TINY
        options = " alwaysinline" * (is_inlined and function not in self._recursive)
        opening = self._depth_check(returned) if function in self._recursive else "br label %b0"
        return (
            f"define internal {returned} @self({parameters}) nounwind{options} {{\n"
            f"%deeper = sub i64 %depth, 1\n{opening}\n{code.text()}\n}}"
        )

    def _depth_check(self, returned: str) -> str:
        """Recursion can also go on for ever without a loop, so it looks for Ctrl-C too."""
        knowledge = self._knowledge
        too_deep = Cause.HAND_OVER, "recurses too deeply; keep a list of what is left to do instead"
        deep, stopped = (
            number(knowledge.reasons, each) << REASON_SHIFT
            for each in (too_deep, (Cause.STOPPED, "was stopped"))
        )
        return f"""%slot = getelementptr i64, ptr %context, i64 {knowledge.slot("stop")}
%flag = load ptr, ptr %slot
%stop = load atomic i64, ptr %flag monotonic, align 8
%running = icmp eq i64 %stop, 0
%shallow = icmp sgt i64 %depth, 0
%onward = and i1 %running, %shallow
br i1 %onward, label %b0, label %leave, !prof !0
leave:
%status = select i1 %running, i64 {deep}, i64 {stopped}
%left = insertvalue {returned} zeroinitializer, i64 %status, 1
ret {returned} %left"""

    def _plan_unrolling(self) -> None:
        """Callees of a loop that is unrolled are inlined, so that its constants reach them."""
        budget = _UNROLLING_BUDGET

        def size_of(calls: Sequence[Function]) -> int:
            return sum(self._sizes.get(each, _UNROLLING_BUDGET) for each in calls)

        for function in self._functions:
            unrolled: list[tuple[Loop, int]] = []
            for loop in reversed(function.code.loops):  # inner ones first
                inner = sum(added for each, added in unrolled if each.is_within(loop))
                added = (loop.turns - 1) * (loop.size + inner + size_of(loop.calls))
                if loop.size and added <= min(budget, loop.most_added):
                    budget, self.size = budget - added, self.size + added // 2
                    unrolled.append((loop, added))
                    loop.unrolling = f", !llvm.loop !{self._loop_node()}"
                    self._inline_all(loop.calls)
            own = function.code.size + sum(added for _, added in unrolled)
            self._sizes[function] = own + size_of(function.calls)

    def _inline_all(self, functions: Sequence[Function]) -> None:
        for function in set(functions) - self._inlined:
            self._inlined.add(function)
            self._inline_all(function.calls)

    def _loop_node(self) -> int:
        """LLVM knows a loop by a node that refers to itself."""
        node = 10**6 + len(self._metadata)
        self._metadata.append(f"!{node} = distinct !{{!{node}, !4}}")
        return node

    def _all_metadata(self) -> Iterator[str]:
        yield _FIXED_METADATA
        yield from self._metadata
        for region in self._knowledge.regions.values():
            tag = FIRST_REGION + 2 * region
            yield f"!{tag} = !{{!{tag + 1}, !{tag + 1}, i64 0}}"
            yield f'!{tag + 1} = !{{!"region {region}", !2, i64 0}}'


def _recursive(functions: Sequence[Function]) -> set[Function]:
    """At least one function of every cycle of calls: those that are called before they appear."""
    rank = {function: at for at, function in enumerate(functions)}
    return {callee for each in functions for callee in each.calls if rank[callee] >= rank[each]}
