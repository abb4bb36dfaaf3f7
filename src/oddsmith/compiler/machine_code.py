"""An LLVM module as a function that Python can call."""

import re
from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """Takes a module as it is. Numba's own three rounds of optimisation take twice as long."""

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass


def new_module() -> Any:
    return cpu_target.target_context.create_module("model")


def load(module: Any, name: str) -> tuple[Any, int]:
    """The library that holds a module's code, and the address of one of its functions."""
    with global_compiler_lock:
        codegen = cpu_target.target_context.codegen()
        parsed = binding.parse_assembly(str(module))
        parsed.verify()
        simplifier, builder = codegen._function_pass_manager()
        simplifier.run(parsed.get_function(name), builder)
        # Requests to unroll that are still open would make LLVM print warnings.
        parsed = binding.parse_assembly(re.sub(r", !llvm\.loop !\d+", "", str(parsed)))
        optimiser, builder = codegen._module_pass_manager()
        optimiser.run(parsed, builder)
        library = _Library(codegen, name)
        library.add_llvm_module(parsed)
        return library, library.get_pointer_to_function(name)
