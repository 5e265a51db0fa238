"""One step of expectation-maximisation, from a pass over the data. See `TraceModel.point`."""

import math

import numpy as np

from twostate.numerics.traces.hidden.compiled import inner, kernel

_LONGEST = 1.5


@kernel
def step_kinetics(
    point: np.ndarray,
    gradient: np.ndarray,
    information: np.ndarray,
    start_score: np.ndarray,
    bend: float,
    bounds: np.ndarray,
    moved: np.ndarray,
) -> float:
    """Moves the log rates and the exposure. Returns the step's squared length in standard errors.

    `information` is theirs were the path known, and is used up. `bend` is the exposure's curvature.
    """
    jumps = len(gradient) - 1
    # The exposure steps alone: where it stops at an end of its range, the rates must not follow.
    moved[jumps] = gradient[jumps] / (bend + 1)
    for i in range(jumps):
        # A rate's curvature is its expected number of jumps, where that exceeds the number seen.
        information[i, i] += max(start_score[i] - gradient[i], 0.0) + 1e-3
        moved[i] = gradient[i]
    for i in range(jumps):  # Gaussian elimination, in the upper triangle
        for j in range(i + 1, jumps):
            factor = information[i, j] / information[i, i]
            moved[j] -= factor * moved[i]
            for k in range(j, jumps):
                information[j, k] -= factor * information[i, k]
    for i in range(jumps - 1, -1, -1):
        for j in range(i + 1, jumps):
            moved[i] -= information[i, j] * moved[j]
        moved[i] /= information[i, i]
    for i in range(jumps + 1):
        moved[i] = _within(point[i] + min(max(moved[i], -_LONGEST), _LONGEST), bounds, i)
    length = bend * (moved[jumps] - point[jumps]) ** 2
    for i in range(jumps):
        part = 0.0
        for j in range(i, jumps):
            part += information[i, j] * (moved[j] - point[j])
        length += part * part / information[i, i]
    return length


@kernel
def step_emission(
    point: np.ndarray,
    first: int,
    scores: np.ndarray,
    kinds: int,
    molecules_differ: bool,
    bounds: np.ndarray,
    moved: np.ndarray,
) -> tuple[float, float]:
    """Moves the first `kinds` of levels and log noise, which begin at `first`. Returns the step's
    squared length in a trace's errors, and what the traces' own values cost (after Laplace).

    Each trace's own estimate is drawn towards the mean of all as far as their real scatter allows
    (DerSimonian and Laird), so that a short trace borrows from the others.
    """
    states, traces = scores.shape[2], scores.shape[3]
    own, weight, length, penalty = np.empty(traces), np.empty(traces), 0.0, 0.0
    for noise in range(kinds):
        least = 1e-300
        for i in range(states):
            for t in range(traces):
                least = max(least, 1e-12 * scores[1, noise, i, t])
        for i in range(states):
            at = first + (noise * states + i) * traces
            total, mean = 0.0, 0.0
            for t in range(traces):
                weight[t] = scores[1, noise, i, t] + least
                own[t] = scores[0, noise, i, t] / weight[t]
                if noise:  # as a variance, in which the step is exact; its logarithm is biased
                    moved[at + t] = math.exp(2 * (point[at + t] - point[at]))
                    own[t] = moved[at + t] * (1 + 2 * own[t])
                else:
                    own[t] += point[at + t]
                total, mean = total + weight[t], mean + weight[t] * own[t]
            mean, excess, room = mean / total, 1.0 - traces, 1e-300
            unit = 1 / (2 * mean + 1e-12) ** 2 if noise else 1.0
            for t in range(traces):
                excess += unit * weight[t] * (own[t] - mean) ** 2
                room += unit * weight[t] * (1 - weight[t] / total)
            between = max(excess, 0.0) / room if molecules_differ and traces > 1 else 0.0
            total, mean = 0.0, 0.0
            for t in range(traces):
                if between:
                    penalty += math.log1p(unit * weight[t] * between) / 2
                weight[t] = unit * weight[t] / (1 + unit * weight[t] * between)
                total, mean = total + weight[t], mean + weight[t] * own[t]
            for t in range(traces):
                drawn = weight[t] * (own[t] - mean / total)
                penalty += between * drawn**2 / 2
                value = mean / total + between * drawn
                if noise:
                    value = point[at] + math.log(max(value, 1e-4 * moved[at + t])) / 2
                moved[at + t] = _within(value, bounds, at + t)
                length += scores[1, noise, i, t] * (moved[at + t] - point[at + t]) ** 2 / traces
    return length, penalty


@inner
def _within(value: float, bounds: np.ndarray, at: int) -> float:
    return min(max(value, bounds[0, at]), bounds[1, at])
