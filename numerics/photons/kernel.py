"""The compiled likelihood (Gopich, Eq. 1), its first two derivatives, and Newton's climb.

The forward vector is linear in its past, and so are its derivatives in (E1, E2, p1, ln k).
Together they make a jet: 15 pairs of numbers, the value, 4 first and 10 second derivatives.
These kernels share a file because numba's cache misses an edit to a callee in another.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import float64, int64, njit
from numba.extending import intrinsic

LANES = 16
TERMS = 15
POWER = 2 * TERMS
"""After a jet's numbers comes the power of two that was taken out of it."""
ENDS = 4, POWER + 1
"""A lane leaves four jets: the two of its head, and its tail's first and last. See `_run`."""
STRIDE = 48
"""The most steps between rescalings."""
STATE = 10, 21
MODEL, BEST, TRIAL, MARKS, _HERE, _STEP, _SLOPES, _BENDS, _TERMS, _WORK = range(STATE[0])
"""The rows of a climb's state: the best model, `evaluate` there, the next model to try, and marks,
of which the first says that it converged. Then the best coordinates, the step from there, the
model's first and second derivatives in them, `evaluate` in them, and working space."""

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "nsz"}}
_kernel = njit(cache=True, nogil=True, **_OPTIONS)
_inner = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
_inlined = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)

_HALVINGS = 6
_TAYLOR = tuple(-((-(0.5**_HALVINGS)) ** n) / math.factorial(n) for n in range(8, 0, -1))
"""Of 1 - exp(-x / 64). The halvings are undone by squaring, which also damps its error."""
_TABLE, _JETS = STRIDE * LANES, POWER * LANES
_LN2 = math.log(2)


class Lanes(NamedTuple):
    """Flat arrays, indexed [block, step, lane]; a gap of 0 with a sign of 0 is padding."""

    gaps: np.ndarray
    signs: np.ndarray
    """+1 for an acceptor photon, -1 for a donor photon."""
    blocks: int
    steps: int


class Aim(NamedTuple):
    """How closely a climb goes to its maximum."""

    tolerance: float
    """It ends where a step would gain less."""
    last_length: float
    last_gain: float
    """A Newton step within both of these is the last, and needs no pass to confirm it."""
    single: bool
    """Whether single precision will do, which is twice as fast."""


@intrinsic
def _reinterpret(_: Any, source: Any) -> Any:
    """The bits of a float64 as an int64, and the reverse."""
    target = int64 if source == float64 else float64
    return target(source), lambda context, builder, _, arguments: builder.bitcast(
        arguments[0], context.get_value_type(target)
    )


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

    libm's exponential does not vectorise. In fewer loops, this one's long chain of dependent
    operations would stall the processor.
    """
    real, size = mixing.dtype.type, (stop - start) * LANES
    for i in range(size):
        mixing[i + _TABLE] = min(rate * gaps[np.uint64(start * LANES + i)], 40.0)
    for i in range(size):
        m = real(0)
        for coefficient in _TAYLOR:
            m = (m + real(coefficient)) * mixing[i + _TABLE]
        mixing[i] = m
    for i in range(size):
        m, x = mixing[i], mixing[i + _TABLE]
        for _ in range(_HALVINGS):
            m += m * (real(1) - m)
        m_k = x - x * m
        mixing[i], mixing[i + _TABLE], mixing[i + 2 * _TABLE] = m, m_k, m_k - m_k * x


@_inner
def _sweep(
    signs: np.ndarray,
    start: int,
    stop: int,
    model: np.ndarray,
    tiny: float,
    mixing: np.ndarray,
    jets: np.ndarray,
) -> None:
    """Advances every lane's jet from step `start` to `stop`. The lane loop is the SIMD loop."""
    real = jets.dtype.type
    nil, one, p1, p2 = real(0), real(1), real(model[2]), real(1 - model[2])
    red1, green1 = real(model[0] + tiny), real(1 - model[0] + tiny)
    red2, green2 = real(model[1] + tiny), real(1 - model[1] + tiny)
    pair = 2 * LANES
    for step in range(stop - start):
        for lane in range(LANES):
            at = step * LANES + lane
            s = real(signs[np.uint64(start * LANES + at)])
            m, m_k = mixing[np.uint64(at)], mixing[np.uint64(at + _TABLE)]
            m_kk = mixing[np.uint64(at + 2 * _TABLE)]
            emit1 = red1 if s > 0 else green1 if s < 0 else one
            emit2 = red2 if s > 0 else green2 if s < 0 else one
            photon = p1, p2, m * p1, m * p2, emit1, emit2

            # v is the vector; a, b, q and k are its derivatives in E1, E2, p1 and ln k.
            v1, v2, v_sum, v_off = _advance(jets, lane, photon, nil, nil, nil)
            a1, a2, a_sum, a_off = _advance(jets, lane + pair, photon, nil, s * v1, nil)
            b1, b2, b_sum, b_off = _advance(jets, lane + 2 * pair, photon, nil, nil, s * v2)
            q1, q2, q_sum, q_off = _advance(jets, lane + 3 * pair, photon, -m * v_sum, nil, nil)
            k1, k2, k_sum, k_off = _advance(jets, lane + 4 * pair, photon, m_k * v_off, nil, nil)
            flow_qk = m_k * (q_off - v_sum) - m * k_sum
            flow_kk = (m_k + m_k) * k_off + m_kk * v_off
            _advance(jets, lane + 5 * pair, photon, nil, (s + s) * a1, nil)
            _advance(jets, lane + 6 * pair, photon, nil, s * b1, s * a2)
            _advance(jets, lane + 7 * pair, photon, -m * a_sum, s * q1, nil)
            _advance(jets, lane + 8 * pair, photon, m_k * a_off, s * k1, nil)
            _advance(jets, lane + 9 * pair, photon, nil, nil, (s + s) * b2)
            _advance(jets, lane + 10 * pair, photon, -m * b_sum, nil, s * q2)
            _advance(jets, lane + 11 * pair, photon, m_k * b_off, nil, s * k2)
            _advance(jets, lane + 12 * pair, photon, -(m + m) * q_sum, nil, nil)
            _advance(jets, lane + 13 * pair, photon, flow_qk, nil, nil)
            _advance(jets, lane + 14 * pair, photon, flow_kk, nil, nil)


@_inner
def _rescale(jets: np.ndarray, powers: np.ndarray) -> None:
    """Brings each lane's vector back to order 1 by a power of two, which rounds nothing."""
    for lane in range(LANES):
        biased = _reinterpret(np.float64(jets[lane] + jets[lane + LANES])) >> 52
        powers[lane] += biased - 1023
        factor = jets.dtype.type(_reinterpret((2046 - biased) << 52))
        for row in range(POWER):
            jets[row * LANES + lane] *= factor


@_inner
def _zeros(size: int, real: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no SIMD load straddles two."""
    array: np.ndarray = np.empty(size + 16, real)
    for i in range(size + 16):
        array[i] = 0.0
    skip = -np.int64(array.ctypes.data) % 64 // array.itemsize
    return array[skip : skip + size]


@_inner
def _remembers(
    lanes: Lanes,
    start: int,
    stop: int,
    model: np.ndarray,
    tiny: float,
    jets: np.ndarray,
    powers: np.ndarray,
    determinants: np.ndarray,
) -> float:
    """The logarithm of how much any lane's vector still depends on the state that it began in.

    That is its transfer matrix's determinant over the diagonal's product. These steps update the
    determinants' logarithms, which a subtraction would lose to rounding.
    """
    red = math.log((model[0] + tiny) * (model[1] + tiny))
    green = math.log((1 - model[0] + tiny) * (1 - model[1] + tiny))
    for step in range(start, stop):
        for lane in range(LANES):
            at = np.uint64(step * LANES + lane)
            colour = red if lanes.signs[at] > 0 else green if lanes.signs[at] < 0 else 0.0
            determinants[lane] += colour - model[3] * lanes.gaps[at]
    most = -math.inf
    for lane in range(LANES):
        diagonal = np.float64(jets[lane]) * jets[_JETS + LANES + lane]
        power = powers[lane] + powers[LANES + lane] + (_reinterpret(diagonal) >> 52) - 1023
        most = max(most, determinants[lane] - power * _LN2)
    return most


@_inner
def _merge(jets: np.ndarray, powers: np.ndarray) -> None:
    """Adds the second jet to the first. Either alone may hold an unlikely jump, whose huge
    derivatives would have to cancel."""
    for lane in range(LANES):
        top = max(powers[lane], powers[LANES + lane])
        first, second = 2.0 ** (powers[lane] - top), 2.0 ** (powers[LANES + lane] - top)
        powers[lane] = top
        for at in range(lane, _JETS, LANES):
            jets[at] = first * jets[at] + second * jets[_JETS + at]


@_inner
def _keep(jets: np.ndarray, powers: np.ndarray, ends: np.ndarray, which: int) -> None:
    for lane in range(LANES):
        for row in range(POWER):
            ends[lane, which, row] = jets[row * LANES + lane]
        ends[lane, which, POWER] = powers[lane]


@_inner
def _run(
    lanes: Lanes, steps: int, model: np.ndarray, ends: np.ndarray, block: int, real: type
) -> None:
    """A lane may begin inside a burst, so it runs from both states until it has forgotten which.

    That much is its head. The two jets are then in proportion, and one does for the tail. A sample
    has only tails, which begin at equilibrium. The jets of a part that a lane lacks stay 0.
    """
    jets, mixing = _zeros(2 * _JETS, real), _zeros(3 * _TABLE, real)
    powers, determinants = _zeros(2 * LANES, np.float64), _zeros(LANES, np.float64)
    head = steps == lanes.steps
    for lane in range(LANES):
        if head:
            jets[lane] = jets[_JETS + LANES + lane] = 1.0
        else:
            jets[lane], jets[LANES + lane] = model[2], 1 - model[2]
            jets[6 * LANES + lane], jets[7 * LANES + lane] = 1.0, -1.0
    # `tiny` stands for a probability of 0, so that a vector can always be rescaled.
    tiny, room, digits = (1e-60, 560, 37) if jets.itemsize == 8 else (1e-15, 60, 14)
    rarest = math.log(min(model[0], 1 - model[0], model[1], 1 - model[1]) + tiny)
    stride = min(STRIDE, int(-room / rarest))  # too few photons to underflow
    # Second derivatives magnify what is left by the square of the rarest probability.
    forgotten = 2 * (rarest + math.log(min(model[2], 1 - model[2]))) - digits
    first = block * lanes.steps
    for start in range(first, first + steps, stride):
        stop = min(start + stride, first + steps)
        _relax(lanes.gaps, start, stop, model[3], mixing)
        for origin in range(1 + head):
            _sweep(lanes.signs, start, stop, model, tiny, mixing, jets[origin * _JETS :])
            _rescale(jets[origin * _JETS :], powers[origin * LANES :])
        if head:
            head = (
                _remembers(lanes, start, stop, model, tiny, jets, powers, determinants) > forgotten
            )
            if not head or stop == first + steps:
                for origin in range(2):
                    _keep(jets[origin * _JETS :], powers[origin * LANES :], ends, origin)
            if not head:
                _merge(jets, powers)
                _keep(jets, powers, ends, 2)
    if not head:
        _keep(jets, powers, ends, 3)


@_kernel
def run_block(
    lanes: Lanes, steps: int, model: np.ndarray, single: bool, ends: np.ndarray, block: int
) -> None:
    """Fills in the `ends` of this block's lanes, which begin as zeros."""
    if single:
        _run(lanes, steps, model, ends[block * LANES :], block, np.float32)
    else:
        _run(lanes, steps, model, ends[block * LANES :], block, np.float64)


@_inlined
def _through(chain: np.ndarray, head: np.ndarray, product: np.ndarray) -> None:
    """Takes the jet `chain` through the transfer matrix whose rows are the two jets of `head`."""
    top = max(head[0, POWER], head[1, POWER])
    for row in range(POWER):
        product[row] = 0.0
    for origin in range(2):
        weight = math.ldexp(1.0, int(head[origin, POWER] - top))
        for state in range(2):
            u, v, term = head[origin, state] * weight, chain[origin], 5
            product[state] += u * v
            for i in range(1, 5):
                u_i, v_i = head[origin, 2 * i + state] * weight, chain[2 * i + origin]
                product[2 * i + state] += u_i * v + u * v_i
                for j in range(i, 5):
                    u_j, v_j = head[origin, 2 * j + state] * weight, chain[2 * j + origin]
                    u_ij, v_ij = head[origin, 2 * term + state] * weight, chain[2 * term + origin]
                    product[2 * term + state] += u_ij * v + u_i * v_j + u_j * v_i + u * v_ij
                    term += 1
    biased = _reinterpret(product[0] + product[1]) >> 52
    for row in range(POWER):
        chain[row] = product[row] * _reinterpret((2046 - biased) << 52)
    chain[POWER] += top + biased - 1023


@_inner
def _add_log(total: np.ndarray, jet: np.ndarray, sign: float) -> None:
    """Adds the logarithm of the vector's sum, with its gradient and Hessian, times `sign`."""
    norm, term = 1 / (jet[0] + jet[1]), 5
    total[0] += sign * (jet[POWER] * _LN2 - math.log(norm))
    for i in range(1, 5):
        slope = (jet[2 * i] + jet[2 * i + 1]) * norm
        total[i] += sign * slope
        for j in range(i, 5):
            curve = jet[2 * term] + jet[2 * term + 1] - slope * (jet[2 * j] + jet[2 * j + 1])
            total[4 * j + i] = total[4 * i + j] = total[4 * i + j] + sign * curve * norm
            term += 1


@_kernel
def join(ends: np.ndarray) -> np.ndarray:
    """Multiplies the lanes together; returns the value, gradient and Hessian of the logarithm."""
    total = _zeros(21, np.float64)
    chain, product = _zeros(POWER + 1, np.float64), _zeros(POWER, np.float64)
    chain[0] = 1.0
    for lane in range(len(ends)):
        head = ends[lane, 0, 0] + ends[lane, 0, 1] > 0
        if head:
            _through(chain, ends[lane], product)
        if ends[lane, 3, 0] + ends[lane, 3, 1] > 0:
            _add_log(total, chain, 1.0)
            if head:  # the chain is now a multiple of the tail's first jet
                _add_log(total, ends[lane, 2], -1.0)
            for row in range(POWER + 1):
                chain[row] = ends[lane, 3, row]
    _add_log(total, chain, 1.0)
    return total


@_kernel
def evaluate(lanes: Lanes, steps: int, model: np.ndarray, single: bool) -> np.ndarray:
    """The log-likelihood, its gradient and its flattened Hessian at model = (E1, E2, p1, k).

    With fewer `steps` than the lanes have, it is that of a sample: the start of each lane.
    """
    ends = np.zeros((lanes.blocks * LANES, *ENDS))
    for block in range(lanes.blocks):
        run_block(lanes, steps, model, single, ends, block)
    return join(ends)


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
    aim: Aim,
) -> bool:
    """One step of trust-region Newton: takes what was `found` at state[TRIAL], and puts the next
    trial there, until the `aim` is reached. The `state` begins as zeros.

    It moves in u, with E1, E2 and p1 = sin(u)^2 and k = slowest sinh(3 u)^2. Nothing bounds u, and
    a maximum at E = 0, E = 1 or k = 0 is an ordinary one.
    """
    model, best, trial, marks = state[MODEL], state[BEST], state[TRIAL], state[MARKS]
    here, step, slopes, bends = state[_HERE], state[_STEP], state[_SLOPES], state[_BENDS]
    terms, work = state[_TERMS], state[_WORK]
    trials, radius, length, promised = marks[1], marks[2], marks[3], marks[4]
    last = False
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
        last = length < min(aim.last_length, radius / 2) and promised < aim.last_gain
        if not (last or promised > aim.tolerance + 1e-15 * abs(best[0])):
            marks[0] = radius > 1e-6 and promised > -aim.tolerance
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
    if last:
        best[0] += promised
        for i in range(4):
            model[i] = trial[i]
        marks[0] = True
        return False
    marks[1], marks[2], marks[3], marks[4] = trials + 1, radius, length, promised
    return trials < 300


@_kernel
def climb(
    lanes: Lanes,
    steps: int,
    start: np.ndarray,
    free: np.ndarray,
    slowest: float,
    aim: Aim,
    state: np.ndarray,
) -> None:
    """Takes the `state` from `start` to the end of its climb."""
    found = start
    while goes_on(state, found, start, free, slowest, aim):
        found = evaluate(lanes, steps, state[TRIAL], aim.single)
