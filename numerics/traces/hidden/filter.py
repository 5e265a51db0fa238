"""The likelihood under a baseline: a switching Kalman filter, for eight models at once.

Given the frames so far, the baseline is taken to be normal at each level. A frame's terms each
update one of those normals, and what arrives at a level is merged into one again.
"""

import math

import numpy as np

from twostate.numerics.traces.hidden.compiled import kernel
from twostate.numerics.traces.hidden.emissions.shape import NO_TAILS, normal, unskewed
from twostate.numerics.traces.hidden.lanes import (
    LANES,
    exp,
    larger,
    load,
    log,
    smaller,
    sqrt,
    store,
)

CHUNK = 32
"""The frames whose log-likelihood is summed. Their scores' scatter gives the information."""
_FURTHEST = 12.0
"""In widths. A value further out is as unlikely as one there, and moves the baseline no more."""
TAILS, OUTLIERS, STEP, MEMORY, VARIANCE = range(5)


@kernel
def run_filter(
    signal: np.ndarray,
    offsets: np.ndarray,
    emitted: np.ndarray,
    shows: np.ndarray,
    terms: np.ndarray,
    shares: np.ndarray,
    lumping: float,
    span: float,
    is_shaped: bool,
    weights: np.ndarray,
    start: np.ndarray,
    changes: np.ndarray,
    common: np.ndarray,
    logs: np.ndarray,
    table: np.ndarray,
    room: np.ndarray,
) -> None:
    """`logs[chunk]` gets the log-likelihoods. Arrays from `weights` to `logs` end in the lanes.

    `terms` has each term's component and first level, by rising level; one past the `shares` is an
    outlier. `changes` are added to each trace's levels and log noise, and are the skews. If `table`
    has room, it gets the first model's [frame, term] densities, and last its predicted baseline.
    `room` has eight rows, each of three lanes for every term or state.
    """
    states, levels, count, chunk = len(shows), emitted.shape[1], terms.shape[1], 0
    ahead, next_ahead, level, means = room[0], room[1], room[2], room[3]
    variances, merged, looks, found = room[4], room[5], room[6], room[7]
    firsts = np.zeros(levels + 1, np.int64)
    for k in range(count):
        firsts[terms[1, k] + 1] = k + 1
    tails = sqrt(load(common, TAILS) + NO_TAILS)
    memory, step, outliers = load(common, MEMORY), load(common, STEP), load(common, OUTLIERS)
    zero, kept = step * 0.0, (1.0 - outliers) * (1 / math.sqrt(2 * math.pi))
    for trace in range(len(offsets) - 1):
        origin = emitted[0, 0, trace]  # or a large offset would round the changes away
        for a in range(levels):
            store(level, a, load(changes, a) + (emitted[0, a, trace] - origin))
            store(means, a, zero)
            store(variances, a, load(common, VARIANCE))
        for k in range(count):
            c, a = terms[0, k], terms[1, k]
            mean = variance = skew = gap = zero
            for b in range(levels if c < len(shares) else 0):
                share = shares[c, b]
                if share:
                    power = exp((load(changes, levels + b) + emitted[1, b, trace]) * 2.0)
                    away = load(level, b) - load(level, a)
                    mean, variance = mean + away * share, variance + power * share
                    skew, gap = skew + load(changes, 2 * levels + b) * share, gap + away
            store(looks, 3 * k, mean + load(level, a))
            store(looks, 3 * k + 1, variance + gap * gap * lumping)
            store(looks, 3 * k + 2, skew)
        for i in range(states):
            store(ahead, i, load(start, i))
        total = zero
        for t in range(offsets[trace], offsets[trace + 1]):
            y = signal[t] - origin
            for k in range(count):
                mean, variance = load(means, terms[1, k]), load(variances, terms[1, k])
                if terms[0, k] == len(shares):
                    density = outliers * (1 / span) if y == y else zero
                elif y != y:
                    density = zero + 1.0
                else:
                    density = narrow = 1.0 / sqrt(load(looks, 3 * k + 1) + variance)
                    z = (y - load(looks, 3 * k) - mean) * narrow
                    if is_shaped:
                        u, slope, _ = unskewed(z, load(looks, 3 * k + 2))
                        z, root = normal(u, tails)
                        density = density / (slope * root)
                    z = larger(smaller(z, _FURTHEST), -_FURTHEST)
                    density, gain = density * kept * exp(z * z * -0.5), variance * narrow
                    mean, variance = mean + gain * z, variance - gain * gain
                store(found, 3 * k, density)
                store(found, 3 * k + 1, density * mean)
                store(found, 3 * k + 2, density * (mean * mean + variance))
            if len(table):
                for k in range(count):
                    table[t - offsets[0], k] = found[3 * k * LANES]
                baseline = 0.0
                for i in range(states):
                    baseline += ahead[i * LANES] * means[shows[i] * LANES]
                table[t - offsets[0], count] = baseline
            for b in range(3 * levels):
                store(merged, b, zero)
            chance = zero
            for j in range(states):
                b, arriving, moment, square = shows[j], zero, zero, zero
                for i in range(states):
                    a, mass, first, second = shows[i], zero, zero, zero
                    for k in range(firsts[a], firsts[a + 1]):
                        weight = load(weights, (terms[0, k] * states + i) * states + j)
                        mass = mass + weight * load(found, 3 * k)
                        first = first + weight * load(found, 3 * k + 1)
                        second = second + weight * load(found, 3 * k + 2)
                    before = load(ahead, i)
                    arriving, moment = arriving + before * mass, moment + before * first
                    square = square + before * second
                store(next_ahead, j, arriving)
                store(merged, 3 * b, load(merged, 3 * b) + arriving)
                store(merged, 3 * b + 1, load(merged, 3 * b + 1) + moment)
                store(merged, 3 * b + 2, load(merged, 3 * b + 2) + square)
                chance = chance + arriving
            for b in range(levels):
                share_of = 1.0 / load(merged, 3 * b)
                mean = load(merged, 3 * b + 1) * share_of
                variance = larger(load(merged, 3 * b + 2) * share_of - mean * mean, 0.0)
                store(means, b, mean * memory)
                store(variances, b, variance * memory * memory + step)
            for j in range(states):
                store(ahead, j, load(next_ahead, j) * (1.0 / chance))
            total = total + log(chance)
            if (t - offsets[trace] + 1) % CHUNK == 0 or t + 1 == offsets[trace + 1]:
                store(logs, chunk, total)
                chunk, total = chunk + 1, zero
