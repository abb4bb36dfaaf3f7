"""How oddsmith compiles its own loops with Numba, which is imported as late as possible."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# Inlined functions are never called from Python, so wrappers would only lengthen compilation.
INLINE = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class _Lazy:
    """Stands for a Numba dispatcher, so that Numba is imported only when one is used."""

    def __init__(self, function: Callable[..., Any], is_kernel: bool) -> None:
        self._function, self._is_kernel = function, is_kernel

    @cached_property
    def _dispatcher(self) -> Any:
        import numba

        from oddsmith.numba_cache import QuickCache

        if not self._is_kernel:
            return numba.njit(**INLINE)(self._function)
        compiled = numba.njit(nogil=True, no_cfunc_wrapper=True)(self._function)
        if not numba.config.DISABLE_JIT:
            compiled._cache = QuickCache(self._function)
        return compiled

    @property
    def _numba_type_(self) -> Any:
        """The attribute that Numba reads to type this object in compiled code."""
        return self._dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and run without the GIL."""
    return cast(Function, _Lazy(function, is_kernel=True))


def inlined(function: Function) -> Function:
    """Compile into each compiled caller. The result cannot be called from Python."""
    return cast(Function, _Lazy(function, is_kernel=False))


def c_function(function: Callable[..., int], words: int) -> Any:
    """Compile a function of `words` int64 arguments for C to call at `.address`, with caching."""
    from numba import int64
    from numba.core.ccallback import CFunc

    from oddsmith.numba_cache import QuickCache

    compiled = CFunc(function, ((int64,) * words, int64), locals={}, options={})
    compiled._cache = QuickCache(function)
    compiled.compile()
    return compiled


def jitable(function: Function) -> Function:
    """Like `inlined`, but the function stays plain Python for other callers."""
    from numba.extending import register_jitable

    return cast(Function, register_jitable(**INLINE)(function))


def intrinsic(definition: Callable[..., Any]) -> Any:
    """Numba's `intrinsic`: a function for compiled code, defined by the LLVM IR that it emits."""
    from numba import extending

    return extending.intrinsic(definition)


def registered(registration: Any) -> Callable[[Function], Function]:
    """Apply one of Numba's registering decorators, keeping the function's annotations."""

    def register(function: Function) -> Function:
        registration(function)
        return function

    return register
