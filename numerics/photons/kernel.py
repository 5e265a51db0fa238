"""The compiled likelihood (Gopich, Eq. 1), its first two derivatives, and Newton's climb.

The forward vector is linear in its past, and so are its derivatives in (E1, E2, p1, ln k).
Together they make a jet: 15 pairs of numbers, the value, 4 first and 10 second derivatives.
These kernels share a file because numba's cache misses an edit to a callee in another.
"""

import math
from typing import Any

import numpy as np
from numba import float64, int64, njit
from numba.extending import intrinsic

LANES = 16
TERMS = 15
END = 2 * TERMS + 1
"""The numbers in which a lane ends: its jet, and the power of two taken out of it."""
STRIDE = 48
"""The most steps between rescalings."""
TINY = 1e-60
"""Stands for a probability of 0, so that a vector can always be rescaled."""
STATE = 10, 21
MODEL, BEST, TRIAL, MARKS = range(4)
"""A climb's state has this shape. Its first rows are the best model, `evaluate` there, the next
model to try, and marks, of which the first says that it converged."""

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "nsz"}}
_kernel = njit(cache=True, nogil=True, **_OPTIONS)
_inner = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
_inlined = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)

_TAYLOR = tuple(1 / math.factorial(n) for n in range(13, 0, -1))
_TABLE = STRIDE * LANES
_LN2 = math.log(2)
_ROUNDER = 1.5 * 2**52 + 1023  # adding it leaves a biased exponent in the lowest bits


@intrinsic
def _reinterpret(_: Any, source: Any) -> Any:
    """The bits of a float64 as an int64, and the reverse."""
    target = int64 if source == float64 else float64
    return target(source), lambda context, builder, _, arguments: builder.bitcast(
        arguments[0], context.get_value_type(target)
    )


@_inlined
def _decay(x: float) -> tuple[float, float]:
    """exp(-x) and 1 - exp(-x). Unlike libm's, this vectorises."""
    shifted = _ROUNDER - x * (1 / _LN2)
    rest = -x - (shifted - _ROUNDER) * _LN2
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    scale = _reinterpret(_reinterpret(shifted) << 52)
    excess = scale * rest * series
    return scale + excess, (1 - scale) - excess


@_inlined
def _advance(
    jets: np.ndarray, at: int, photon: tuple, flow: float, gain1: float, gain2: float
) -> tuple[float, float, float, float]:
    """Takes one pair through a gap and a photon; `flow` and the gains are the product rule's.

    Returns what higher derivatives need: the pair after the gap, its sum and its imbalance.
    """
    p1, p2, to1, to2, emit1, emit2 = photon
    old1, old2 = jets[at], jets[at + LANES]
    flow = flow + to2 * old1 - to1 * old2
    new1, new2 = old1 - flow, old2 + flow
    jets[at], jets[at + LANES] = emit1 * new1 + gain1, emit2 * new2 + gain2
    return new1, new2, old1 + old2, p2 * old1 - p1 * old2


@_inner
def _relax(gaps: np.ndarray, start: int, stop: int, rate: float, mixing: np.ndarray) -> None:
    """Tabulates m = 1 - exp(-k gap) and its two derivatives in ln k, for these steps.

    Inside `_sweep`, the exponential's long chain of dependent operations would stall the rest.
    """
    for i in range((stop - start) * LANES):
        x = min(rate * gaps[np.uint64(start * LANES + i)], 100.0)
        kept, mixing[i] = _decay(x)
        mixing[i + _TABLE], mixing[i + 2 * _TABLE] = x * kept, x * kept * (1 - x)


@_inner
def _sweep(
    signs: np.ndarray,
    start: int,
    stop: int,
    model: np.ndarray,
    mixing: np.ndarray,
    jets: np.ndarray,
) -> None:
    """Advances every lane's jet from step `start` to `stop`. The lane loop is the SIMD loop."""
    e1, e2, p1 = model[0], model[1], model[2]
    red1, red2, green1, green2 = e1 + TINY, e2 + TINY, 1 - e1 + TINY, 1 - e2 + TINY
    pair = 2 * LANES
    for step in range(stop - start):
        for lane in range(LANES):
            at = step * LANES + lane
            s = np.float64(signs[np.uint64(start * LANES + at)])
            m, m_k = mixing[np.uint64(at)], mixing[np.uint64(at + _TABLE)]
            m_kk = mixing[np.uint64(at + 2 * _TABLE)]
            emit1 = red1 if s > 0 else green1 if s < 0 else 1.0
            emit2 = red2 if s > 0 else green2 if s < 0 else 1.0
            photon = p1, 1 - p1, m * p1, m * (1 - p1), emit1, emit2

            # v is the vector; a, b, q and k are its derivatives in E1, E2, p1 and ln k.
            v1, v2, v_sum, v_off = _advance(jets, lane, photon, 0.0, 0.0, 0.0)
            a1, a2, a_sum, a_off = _advance(jets, lane + pair, photon, 0.0, s * v1, 0.0)
            b1, b2, b_sum, b_off = _advance(jets, lane + 2 * pair, photon, 0.0, 0.0, s * v2)
            q1, q2, q_sum, q_off = _advance(jets, lane + 3 * pair, photon, -m * v_sum, 0.0, 0.0)
            k1, k2, k_sum, k_off = _advance(jets, lane + 4 * pair, photon, m_k * v_off, 0.0, 0.0)
            flow_qk = m_k * (q_off - v_sum) - m * k_sum
            flow_kk = 2 * m_k * k_off + m_kk * v_off
            _advance(jets, lane + 5 * pair, photon, 0.0, 2 * s * a1, 0.0)
            _advance(jets, lane + 6 * pair, photon, 0.0, s * b1, s * a2)
            _advance(jets, lane + 7 * pair, photon, -m * a_sum, s * q1, 0.0)
            _advance(jets, lane + 8 * pair, photon, m_k * a_off, s * k1, 0.0)
            _advance(jets, lane + 9 * pair, photon, 0.0, 0.0, 2 * s * b2)
            _advance(jets, lane + 10 * pair, photon, -m * b_sum, 0.0, s * q2)
            _advance(jets, lane + 11 * pair, photon, m_k * b_off, 0.0, s * k2)
            _advance(jets, lane + 12 * pair, photon, -2 * m * q_sum, 0.0, 0.0)
            _advance(jets, lane + 13 * pair, photon, flow_qk, 0.0, 0.0)
            _advance(jets, lane + 14 * pair, photon, flow_kk, 0.0, 0.0)


@_inner
def _rescale(jets: np.ndarray, exponents: np.ndarray) -> None:
    """Brings each lane's vector back to order 1 by a power of two, which rounds nothing."""
    for lane in range(LANES):
        biased = _reinterpret(jets[lane] + jets[lane + LANES]) >> 52
        exponents[lane] += biased - 1023
        factor = _reinterpret((2046 - biased) << 52)
        for row in range(2 * TERMS):
            jets[row * LANES + lane] *= factor


@_inner
def _zeros(size: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no SIMD load straddles two."""
    array = np.empty(size + 8)
    for i in range(size + 8):
        array[i] = 0.0
    skip = -np.int64(array.ctypes.data) % 64 // 8
    return array[skip : skip + size]


@_kernel
def run_block(
    gaps: np.ndarray,
    signs: np.ndarray,
    origins: np.ndarray,
    steps: int,
    model: np.ndarray,
    ends: np.ndarray,
    block: int,
) -> None:
    """Leaves the jet and the exponent of each of this block's lanes in its row of `ends`."""
    jets, exponents, mixing = _zeros(2 * TERMS * LANES), _zeros(LANES), _zeros(3 * _TABLE)
    for lane in range(LANES):
        jets[origins[block * LANES + lane] * LANES + lane] = 1.0
    rarest = min(min(model[0], 1 - model[0]), min(model[1], 1 - model[1])) + TINY
    stride = min(STRIDE, int(-560 / math.log(rarest)))  # too few photons to underflow
    first = block * (len(gaps) // len(origins))
    for start in range(first, first + steps, stride):
        stop = min(start + stride, first + steps)
        _relax(gaps, start, stop, model[3], mixing)
        _sweep(signs, start, stop, model, mixing, jets)
        _rescale(jets, exponents)
    for lane in range(LANES):
        for row in range(2 * TERMS):
            ends[block * LANES + lane, row] = jets[row * LANES + lane]
        ends[block * LANES + lane, END - 1] = exponents[lane]


@_kernel
def join(ends: np.ndarray, origins: np.ndarray, p1: float, linked: bool) -> np.ndarray:
    """Multiplies the lanes together; returns the value, gradient and Hessian of the logarithm."""
    total, chain, product = _zeros(21), _zeros(2 * TERMS), _zeros(2 * TERMS)
    lane, lanes = 0, len(origins)
    while lane < lanes:
        width = 2 if lane + 1 < lanes and origins[lane + 1] else 1
        if width == 1 or not linked:
            for row in range(2 * TERMS):
                chain[row] = 0.0
            chain[0] = 1.0
            if width == 2:  # cut off from its past, so it starts at equilibrium
                chain[0], chain[1], chain[6], chain[7] = p1, 1 - p1, 1.0, -1.0
        top = max(ends[lane, END - 1], ends[lane + width - 1, END - 1])
        for origin in range(width):
            at = lane + origin
            weight = 2.0 ** (ends[at, END - 1] - top)
            for state in range(2):
                u, v, term = ends[at, state] * weight, chain[origin], 5
                product[state] += u * v
                for i in range(1, 5):
                    u_i, v_i = ends[at, 2 * i + state] * weight, chain[2 * i + origin]
                    product[2 * i + state] += u_i * v + u * v_i
                    for j in range(i, 5):
                        u_j, v_j = ends[at, 2 * j + state] * weight, chain[2 * j + origin]
                        u_ij, v_ij = ends[at, 2 * term + state] * weight, chain[2 * term + origin]
                        product[2 * term + state] += u_ij * v + u_i * v_j + u_j * v_i + u * v_ij
                        term += 1
        norm = product[0] + product[1]
        total[0] += math.log(norm) + top * _LN2
        for row in range(2 * TERMS):
            chain[row], product[row] = product[row] * (1 / norm), 0.0
        lane += width
        if not (linked and lane + 1 < lanes and origins[lane + 1]):
            term = 5
            for i in range(1, 5):
                slope = chain[2 * i] + chain[2 * i + 1]
                total[i] += slope
                for j in range(i, 5):
                    curve = chain[2 * term] + chain[2 * term + 1]
                    total[4 * i + j] += curve - slope * (chain[2 * j] + chain[2 * j + 1])
                    total[4 * j + i] = total[4 * i + j]
                    term += 1
    return total


@_kernel
def evaluate(
    gaps: np.ndarray, signs: np.ndarray, origins: np.ndarray, steps: int, model: np.ndarray
) -> np.ndarray:
    """The log-likelihood, its gradient and its flattened Hessian at model = (E1, E2, p1, k).

    With fewer `steps` than the lanes have, it is that of a sample: the start of each lane.
    """
    ends = np.empty((len(origins), END))
    for block in range(len(origins) // LANES):
        run_block(gaps, signs, origins, steps, model, ends, block)
    return join(ends, origins, model[2], steps * len(origins) == len(gaps))


@_inner
def _damped_step(terms: np.ndarray, damping: float, work: np.ndarray, step: np.ndarray) -> float:
    """Solves (damping - Hessian) step = gradient; returns the length, or inf if no maximum."""
    for i in range(4):
        step[i] = terms[1 + i]
        for j in range(4):
            work[4 * i + j] = (damping if i == j else 0.0) - terms[5 + 4 * i + j]
    for i in range(4):
        if not work[5 * i] > 0:
            return math.inf
        for j in range(4):
            if j != i:
                ratio = work[4 * j + i] / work[5 * i]
                step[j] -= ratio * step[i]
                for column in range(i, 4):
                    work[4 * j + column] -= ratio * work[4 * i + column]
    length = 0.0
    for i in range(4):
        step[i] /= work[5 * i]
        length += step[i] * step[i]
    return math.sqrt(length)


@_inner
def _trusted_step(terms: np.ndarray, radius: float, work: np.ndarray, step: np.ndarray) -> float:
    """The quadratic model's best step within `radius`; returns its length."""
    length = _damped_step(terms, 0.0, work, step)
    if length <= radius:
        return length
    low, high = 1e-12, 1e30
    for _ in range(40):
        damping = math.sqrt(low * high)
        length = _damped_step(terms, damping, work, step)
        if not length <= radius:
            low = damping
        elif length > 0.8 * radius:
            return length
        else:
            high = damping
    return _damped_step(terms, high, work, step)


@_kernel
def goes_on(
    state: np.ndarray,
    found: np.ndarray,
    start: np.ndarray,
    free: np.ndarray,
    slowest: float,
    tolerance: float,
) -> bool:
    """One step of trust-region Newton: takes what was `found` at state[TRIAL], and puts the next
    trial there, until a step would gain less than `tolerance`. The `state` begins as zeros.

    It moves in u, with E1, E2 and p1 = sin(u)^2 and k = slowest sinh(3 u)^2. Nothing bounds u, and
    a maximum at E = 0, E = 1 or k = 0 is an ordinary one.
    """
    model, best, trial, marks = state[MODEL], state[BEST], state[TRIAL], state[MARKS]
    here, step, slopes, bends = state[4], state[5], state[6], state[7]
    terms, work = state[8], state[9]
    trials, radius, length, promised = marks[1], marks[2], marks[3], marks[4]
    if not trials:
        for i in range(3):
            here[i] = math.asin(math.sqrt(start[i]))
        here[3], radius = math.asinh(math.sqrt(start[3] / slowest)) / 3, 0.3
    else:
        # A fixed population is the lower state's, so the efficiencies must not cross.
        ordered = free[0] and free[1] and not free[2]
        gained = -1.0 if ordered and trial[0] > trial[1] else found[0] - best[0]
        if trials > 1:
            if not gained > 0.25 * promised:
                radius = length / 3
            elif gained > 0.75 * promised:
                radius = min(max(radius, 2 * length), 0.5)
        if trials == 1 or gained > 0:
            for i in range(21):
                best[i] = found[i]
            for i in range(4):
                here[i] += step[i]
                model[i], terms[1 + i] = trial[i], found[1 + i] * slopes[i]
                for j in range(4):
                    terms[5 + 4 * i + j] = found[5 + 4 * i + j] * slopes[i] * slopes[j]
                terms[5 + 5 * i] += found[1 + i] * bends[i] if free[i] else -1.0
        length, promised = _trusted_step(terms, radius, work, step), 0.0
        for i in range(4):
            promised += terms[1 + i] * step[i]
            for j in range(4):
                promised += 0.5 * terms[5 + 4 * i + j] * step[i] * step[j]
        if not promised > tolerance + 1e-15 * abs(best[0]):
            marks[0] = radius > 1e-6 and promised > -tolerance
            return False
    for i in range(4):
        u = here[i] + step[i]
        if not free[i]:
            trial[i] = start[i]
        elif i < 3:
            edge = 1e-15 if i == 2 else 0.0
            trial[i] = min(max(math.sin(u) ** 2, edge), 1 - edge)
            slopes[i], bends[i] = math.sin(2 * u), 2 * math.cos(2 * u)
        else:
            sinh = math.sinh(3 * u + 1e-12)
            trial[i] = slowest * sinh * sinh
            slopes[i], bends[i] = 6 / math.tanh(3 * u + 1e-12), -18 / (sinh * sinh)
    if trials and length < min(3e-5, radius / 2) and promised < 1e-3:
        best[0] += promised  # so short a Newton step needs no further pass to confirm it
        for i in range(4):
            model[i] = trial[i]
        marks[0] = True
        return False
    marks[1], marks[2], marks[3], marks[4] = trials + 1, radius, length, promised
    return trials < 300


@_kernel
def climb(
    gaps: np.ndarray,
    signs: np.ndarray,
    origins: np.ndarray,
    steps: int,
    start: np.ndarray,
    free: np.ndarray,
    slowest: float,
    tolerance: float,
    state: np.ndarray,
) -> None:
    """Takes the `state` from `start` to the end of its climb."""
    found = start
    while goes_on(state, found, start, free, slowest, tolerance):
        found = evaluate(gaps, signs, origins, steps, state[TRIAL])
