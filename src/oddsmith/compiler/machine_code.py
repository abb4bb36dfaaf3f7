"""Compiles an LLVM module and loads it, so that Python can call its functions."""

import ctypes
import os
import re
import subprocess
import sys
import time
from functools import cache
from typing import Any

from llvmlite import binding
from numba.core.compiler_lock import global_compiler_lock

from oddsmith.compiler import llvm_backend
from oddsmith.compiler.core.compilation import over_budget
from oddsmith.compiler.core.errors import TooCostly

# LLVM cannot be interrupted. So a module that may take half a second gets a process of its own,
# which Ctrl-C or the time budget can end.
_MOST_IN_PROCESS = {True: 2500, False: 10_000}  # instructions, by whether they are optimised
# The C functions that LLVM calls where the processor has no instruction for an intrinsic.
_FOR_INTRINSICS = ("ceil", "floor", "fma", "memcpy", "memmove", "memset", "rint", "trunc")


def load(
    text: str, size: int, name: str, deadline: float, is_optimised: bool = True
) -> tuple[Any, int]:
    """The engine that holds a module's code, and the address of one of its functions."""
    is_large = size > _MOST_IN_PROCESS[is_optimised]
    code = _in_another_process(text, is_optimised, deadline) if is_large else None
    with global_compiler_lock:
        for called in {
            *re.findall(r"^declare [^@]*@(\w+)\(", text, re.MULTILINE),
            *_FOR_INTRINSICS,
        }:
            _bind(called)
        code = code or llvm_backend.object_code(text, is_optimised)
        engine = binding.create_mcjit_compiler(
            binding.parse_assembly(""), llvm_backend.target_machine()
        )
        engine.add_object_file(binding.ObjectFileRef.from_data(code))
        engine.finalize_object()
        return engine, engine.get_function_address(name)


@cache
def _bind(name: str) -> None:
    """Resolve a name in the C library that Python uses. LLVM would crash on a missing one."""
    library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
    if not hasattr(library, name):
        raise TooCostly(f"calls `{name}`, which this system's C library lacks")
    binding.add_symbol(name, ctypes.cast(library[name], ctypes.c_void_p).value)


def _in_another_process(text: str, is_optimised: bool, deadline: float) -> bytes | None:
    """The object code, or None if a child process cannot make it, as in a frozen application."""
    if getattr(sys, "frozen", False) or not sys.executable:
        return None
    command = [sys.executable, "-S", "-P", llvm_backend.__file__, str(is_optimised)]
    settings = os.environ | {"PYTHONPATH": os.path.dirname(os.path.dirname(binding.__path__[0]))}
    try:
        finished = subprocess.run(
            command,
            input=text.encode(),
            capture_output=True,
            env=settings,
            timeout=deadline - time.monotonic(),
        )
    except subprocess.TimeoutExpired:
        raise over_budget() from None
    except OSError:
        return None
    # Status 1 is a Python exception, which compiling in this process will safely raise again.
    if finished.returncode not in (0, 1):
        raise RuntimeError(f"LLVM ended with status {finished.returncode}")
    return None if finished.returncode else finished.stdout
