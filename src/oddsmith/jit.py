"""How oddsmith compiles its own loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.ccallback import CFunc
from numba.core.environment import Environment
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Nobody calls these from Python, so their wrappers would only lengthen compilation.
INLINE = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class _WithoutCallees(CompileResultCacheImpl):  # type: ignore[misc]
    """Stores a kernel without the globals of its callees, such as Numba's own `np.zeros`.

    Only code that calls back into Python reads them, and loading them imports much of Numba.
    """

    def reduce(self, compiled: Any) -> tuple[Any, ...]:
        return tuple(
            () if isinstance(part, tuple) and any(type(it) is Environment for it in part) else part
            for part in super().reduce(compiled)
        )


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first loading Numba's whole compiler, a fifth of a short run."""

    _impl_class = _WithoutCallees

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
        return None


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and run without the GIL."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True)(function)
    if not numba.config.DISABLE_JIT:
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


def c_function(function: Callable[..., int], words: int) -> Any:
    """Compile a function of so many words for C to call at `.address`, and keep it on disk."""
    compiled = CFunc(function, ((numba.int64,) * words, numba.int64), locals={}, options={})
    compiled._cache = _QuickCache(function)
    compiled.compile()
    return compiled


def inlined(function: Function) -> Function:
    """Compile into each compiled caller. The result cannot be called from Python."""
    return cast(Function, numba.njit(**INLINE)(function))


def jitable(function: Function) -> Function:
    """Like `inlined`, but the function stays plain Python for other callers."""
    return cast(Function, numba.extending.register_jitable(**INLINE)(function))


def intrinsic(definition: Callable[..., Any]) -> Any:
    """A function of compiled code that is defined by the instructions it emits."""
    return numba.extending.intrinsic(definition)


def registered(registration: Any) -> Callable[[Function], Function]:
    """Apply one of Numba's registering decorators, keeping the function's annotations."""

    def register(function: Function) -> Function:
        registration(function)
        return function

    return register
