"""Puts the emitted functions together as the text of one LLVM module."""

import re
from collections.abc import Iterator, Sequence

from oddsmith.compiler.core.compilation import Compilation, number
from oddsmith.compiler.core.emitter import REASON_SHIFT, region_node
from oddsmith.compiler.core.errors import Cause
from oddsmith.compiler.translation import inlining
from oddsmith.compiler.translation.inference import Function, result_type

_NAME = re.compile(r"@(?:later|data|f)\d+\b")
_FIXED_METADATA = """
!0 = !{!"branch_weights", i32 1000000, i32 1}
!1 = !{!"branch_weights", i32 1, i32 1000000}
!2 = !{!"memory"}
!3 = !{i64 0, i64 281474976710656}
!4 = !{!"llvm.loop.unroll.full"}
"""


class Module:
    """The LLVM module of a program. `functions` has callees before callers, and the trial last."""

    def __init__(self, compilation: Compilation, functions: Sequence[Function]) -> None:
        self._compilation, self._functions = compilation, functions
        self._metadata: list[str] = []
        self._recursive = _recursive(functions)
        self._inlined = {functions[-1]} | {each for each in functions if each.is_opening}
        self.size = 0  # instructions in all, once the text is made
        for loop, added in inlining.loops_to_unroll(functions).items():
            loop.unrolling, self.size = f", !llvm.loop !{self._loop_node()}", self.size + added // 2
            self._inline_all(loop.calls)  # so that the loop's constants reach them

    def text(self, others: Sequence[str]) -> str:
        """The module's text. `others` are further definitions, which may call the functions."""
        compilation = self._compilation
        data, names = compilation.image.definitions()

        def resolved(match: re.Match[str]) -> str:
            if (name := match[0]).startswith("@later") and name not in names:
                names[name] = str(compilation.deferred[int(name[6:])]())
            return names.get(name, name)

        # Merge identical functions. Copies for lists of different origins often have the same code.
        distinct, kept = dict[str, Function](), dict[Function, Function]()
        for function in self._functions:
            text = _NAME.sub(resolved, self._definition(function))
            text += f"; {function.name}" * (function in self._recursive)
            kept[function] = distinct.setdefault(text, function)
            names[f"@{function.name}"] = f"@{kept[function].name}"
        calls = {each: [kept[callee] for callee in each.calls] for each in distinct.values()}
        chosen = inlining.attributes(calls, {kept[it] for it in self._inlined}, self._recursive)
        self.size += sum(text.count("\n") for text in distinct)
        parts = [
            text.replace("@self", f"@{it.name}", 1).replace("nounwind", f"nounwind {chosen[it]}", 1)
            for text, it in distinct.items()
        ]
        parts += [_NAME.sub(resolved, each) for each in (*others, *data)]
        return "\n".join([*parts, *compilation.declarations.values(), *self._all_metadata()])

    def _definition(self, function: Function) -> str:
        code, returned = function.code, result_type(function.result.kind)
        size = 8 * self._compilation.context_words
        context = f"ptr noalias writable align 8 dereferenceable({size}) %context"
        parameters = ", ".join([context, "i64 %depth", *map(str, code.parameters)])
        # Code that is not optimised keeps every value on the stack, and so counts as many calls.
        levels = code.size // 200 if code.size > inlining.MOST_OPTIMISED else 1
        opening = self._depth_check(returned) if function in self._recursive else "br label %b0"
        return (
            f"define internal {returned} @self({parameters}) nounwind {{\n"
            f"%deeper = sub i64 %depth, {levels}\n{opening}\n{code.text()}\n}}"
        )

    def _depth_check(self, returned: str) -> str:
        """Check the depth of recursion, and for Ctrl-C, since recursion can run long too."""
        compilation = self._compilation
        too_deep = Cause.HAND_OVER, "recurses too deeply; keep a list of what is left to do instead"
        deep, stopped = (
            number(compilation.reasons, each) << REASON_SHIFT
            for each in (too_deep, (Cause.STOPPED, "was stopped"))
        )
        return f"""%slot = getelementptr i64, ptr %context, i64 {compilation.slot("stop")}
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

    def _inline_all(self, functions: Sequence[Function]) -> None:
        for function in set(functions) - self._inlined:
            self._inlined.add(function)
            self._inline_all(function.calls)

    def _loop_node(self) -> int:
        """A new metadata node that asks for unrolling. LLVM requires it to refer to itself."""
        node = 10**6 + len(self._metadata)
        self._metadata.append(f"!{node} = distinct !{{!{node}, !4}}")
        return node

    def _all_metadata(self) -> Iterator[str]:
        yield _FIXED_METADATA
        yield from self._metadata
        for region in self._compilation.regions.values():
            tag = region_node(region)
            yield f"!{tag} = !{{!{tag + 1}, !{tag + 1}, i64 0}}"
            yield f'!{tag + 1} = !{{!"region {region}", !2, i64 0}}'


def _recursive(functions: Sequence[Function]) -> set[Function]:
    """At least one function of every cycle of calls: those that are called before they appear."""
    rank = {function: at for at, function in enumerate(functions)}
    return {callee for each in functions for callee in each.calls if rank[callee] >= rank[each]}
