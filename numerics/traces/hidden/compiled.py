"""How this package's loops are compiled.

Kernels that call each other share a file, because numba's cache misses an edit to a callee in
another. Callers make the arrays, and indices in hot loops are unsigned: the first compiles faster,
the second needs no test for a sign.
"""

from functools import partial

from numba import njit

_FAST = {"contract", "nsz"}
_jit = partial(njit, error_model="numpy", fastmath=_FAST, no_cfunc_wrapper=True)
kernel = _jit(cache=True, nogil=True)
summing_kernel = _jit(cache=True, nogil=True, fastmath=_FAST | {"reassoc"})
"""May add up in any order, so that its sums vectorise."""
inner = _jit(no_cpython_wrapper=True)
inlined = _jit(no_cpython_wrapper=True, forceinline=True)
