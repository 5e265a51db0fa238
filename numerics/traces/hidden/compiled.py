"""How this package's loops are compiled.

Kernels that call each other share a file, because numba's cache misses an edit to a callee in
another. It also misses one to an imported constant, or to this file: then delete `__pycache__`.
Callers make the arrays, which compiles faster. Unsigned indices need no test for a sign.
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
borrowing_kernel = _jit(cache=True, nogil=True, _nrt=False)
borrowing = _jit(no_cpython_wrapper=True, forceinline=True, _nrt=False)
"""These make no array, and so need not count the references to those that they pass around."""
