"""Loads compiled kernels from disk more quickly than Numba does by itself."""

from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.environment import Environment
from numba.core.runtime import rtsys


class _WithoutCallees(CompileResultCacheImpl):  # type: ignore[misc]
    """Stores a kernel without the globals of its callees, such as Numba's own `np.zeros`.

    Only code that calls back into Python reads them, and loading them imports much of Numba.
    """

    def reduce(self, compiled: Any) -> tuple[Any, ...]:
        return tuple(
            () if isinstance(part, tuple) and any(type(it) is Environment for it in part) else part
            for part in super().reduce(compiled)
        )


class QuickCache(FunctionCache):  # type: ignore[misc]
    """A cache that loads machine code without Numba's whole compiler, saving a fifth of a short
    run.
    """

    _impl_class = _WithoutCallees

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
        return None
