"""One photon's effect on the filter and its gradient, as a linear map on a grid.

The filter x is the chance of state 2 given the photons so far, and g is its gradient in the
parameters. Given the next gap and colour, the next x is a function of x, and both the next g and
the photon's score are affine in g. So the measures E[1], E[g] and E[g g'] over x obey a closed
linear recursion. They are held as weights on a grid of x.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

ROW, COLUMN = np.triu_indices(4)
"""Symmetric 4 x 4 quantities are held as these ten entries."""


class Moments(NamedTuple):
    """E[1], E[g] and E[g g'] by node. The first node is a burst's start. The last is a sink,
    whose E[g g'] collects the Fisher information."""

    zeroth: np.ndarray
    first: np.ndarray
    second: np.ndarray


class Transfer(NamedTuple):
    """The map g -> a g + b, as [from, to] matrices of the means of 1, a, a², b, a b and b b'."""

    one: np.ndarray
    a: np.ndarray
    aa: np.ndarray
    b: np.ndarray
    ab: np.ndarray
    bb: np.ndarray

    def advance(self, m: Moments) -> Moments:
        cross = (m.first.reshape(-1, len(self.one)) @ self.ab).reshape(4, *m.first.shape)
        return Moments(
            m.zeroth @ self.one,
            m.first @ self.a + m.zeroth @ self.b,
            m.second @ self.aa + cross[ROW, COLUMN] + cross[COLUMN, ROW] + m.zeroth @ self.bb,
        )

    def twice(self) -> "Transfer":
        one, b, bb = self.advance(Moments(self.one, self.b, self.bb))
        ab = self.ab @ self.aa + self.a @ self.ab
        return Transfer(one, self.a @ self.a, self.aa @ self.aa, b, ab, bb)


@dataclass(frozen=True)
class FilterModel:
    """Two states, in either order of efficiency."""

    efficiencies: np.ndarray
    population: float
    k_over_n: float
    mean_burst: float

    @property
    def populations(self) -> np.ndarray:
        return np.array([self.population, 1 - self.population])

    @property
    def contrast(self) -> float:
        return float(self.efficiencies[1] - self.efficiencies[0])

    @property
    def emission(self) -> np.ndarray:
        """The chance of each colour, acceptor first, in each state."""
        return np.stack([self.efficiencies, 1 - self.efficiencies])

    @property
    def pure(self) -> bool:
        """Whether each photon's colour gives the state away."""
        return sorted(self.efficiencies) == [0, 1]

    @property
    def signal(self) -> float:
        """The squared contrast in units of one photon's variance, up to 1."""
        return min(1, self.contrast**2 / float((self.emission @ self.populations).prod()))

    @property
    def blurred(self) -> bool:
        """Whether the filter stays near equilibrium. The photons then fix the efficiency's
        mean, variance and skew on scales too far apart for (E1, E2, p1) to hold in floats."""
        return not self.pure and self.k_over_n + 1 / self.mean_burst > self.signal / 4

    def moment_gradients(self) -> np.ndarray:
        """Rows: the efficiency's mean, its variance, ln k, and the skew (E2 - E1)(p1 - p2).
        Columns: E1, E2, p1, ln k."""
        (p, q), d = self.populations, self.contrast
        variance = [-2 * p * q * d, 2 * p * q * d, (q - p) * d * d, 0]
        return np.array([[p, q, -d, 0], variance, [0, 0, 0, 1], [q - p, p - q, 2 * d, 0]])

    def coordinates(self) -> np.ndarray:
        """The gradients, in (E1, E2, p1, ln k), of the parameters that g is taken in."""
        return self.moment_gradients() if self.blurred else np.eye(4)


def discretise(model: FilterModel, size: int) -> tuple[Moments, Transfer]:
    """A burst's start and one photon's step, on `size` nodes."""
    p, r, contrast = model.populations, model.k_over_n, model.contrast
    reach = p * min(1, r / model.signal)  # how low each state's chance is between photons
    finest = _finest(model, reach)
    axis = _Axis(finest, p, size)
    spacing = 0.42 * (32 / size) ** 0.3
    if r > 0.1:  # a rare state is forgotten abruptly, after ln(1/p) relaxation times
        spacing *= min(1, -3 / math.log(p.min()))
    gaps, gap_weights = _gaps(min(1, 1 / r) * min(1, *(finest / reach)), spacing)
    d_e1, d_e2, d_p1, d_log_k = np.linalg.inv(model.coordinates())[:, :, None, None]

    # The filter's gradient is offset(x) + unit(x) g, which keeps g free of cancellation.
    def unit(x: np.ndarray) -> np.ndarray:
        return (x[0] + reach[0]) * (x[1] + reach[1])

    def offset(x: np.ndarray) -> np.ndarray:
        return model.blurred * (-d_p1 - (x[1] - p[1]) * (d_e2 - d_e1) / contrast)

    # Axes from here on: state or parameter, node, gap.
    x = np.column_stack([p, axis.filters])[:, :, None]
    kept, lost = np.exp(-r * gaps), -np.expm1(-r * gaps)
    y = x * kept + p[:, None, None] * lost
    slope = kept * unit(x)
    d_y = kept * offset(x) - lost * d_p1 - r * gaps * kept * (x[1] * p[0] - x[0] * p[1]) * d_log_k

    sums = np.zeros((size + 2, 21, size + 2))
    variance = 1.0
    for sign, (e1, e2) in zip((1, -1), model.emission, strict=True):
        chance = e1 * y[0] + e2 * y[1]
        variance = variance * chance
        after = np.stack([e1 * y[0], e2 * y[1]]) / chance
        d_after = (e1 * e2 * d_y + sign * y[0] * y[1] * (e1 * d_e2 - e2 * d_e1)) / chance**2
        a = e1 * e2 * slope / chance**2 / unit(after)
        b = (d_after - offset(after)) / unit(after)
        sums[:-1, :, 1:-1] += axis.spread(after, _products(a, b) * gap_weights * chance)
    d_chance = y[0] * d_e1 + y[1] * d_e2 + contrast * d_y
    scores = (_products(contrast * slope, d_chance) / variance) @ gap_weights
    sums[:-1, 2, -1], sums[:-1, 7:, -1], sums[-1, 2, -1] = scores[2], scores[7:].T, 1
    sums = np.ascontiguousarray(sums.transpose(1, 0, 2))

    start = np.eye(size + 2)[0]
    g = ((-d_p1 - offset(x)) / unit(x))[:, 0]
    moments = Moments(start, g * start, g[ROW] * g[COLUMN] * start)
    return moments, Transfer(sums[0], sums[1], sums[2], sums[3:7], sums[7:11], sums[11:])


def _finest(model: FilterModel, reach: np.ndarray) -> np.ndarray:
    """The smallest chance of each state that the grid must tell from 0."""
    smooth = model.populations * min(1, 0.03 * model.k_over_n / model.signal)
    if model.pure:
        return smooth
    # A colour that a state hardly emits puts a pole just beyond certainty of that state, and two
    # such photons in a row put a weaker one nearer still. They need resolving only as far down as
    # the filter goes, which one photon of the other colour sets.
    rare = (model.emission if model.contrast > 0 else model.emission[::-1]).diagonal()
    odds = rare / (rare + abs(model.contrast))
    pole, lowest = rare[::-1] / abs(model.contrast), reach * odds
    nearer = 0.03 * pole * odds[::-1]
    return np.min([smooth, np.maximum(pole, 1e-6 * lowest), np.maximum(nearer, lowest)], axis=0)


def _products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The 21 quantities of a Transfer, in its order."""
    return np.concatenate([[np.ones_like(a), a, a * a], b, a * b, b[ROW] * b[COLUMN]])


def _gaps(shortest: float, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """The trapezoid rule for an exponential gap: even in its logarithm above `shortest`, and
    thinning fast below."""
    s = np.arange(-3.2, math.log(45 / shortest), spacing)
    gaps = shortest * np.exp(s - np.exp(-s))
    weights = gaps * (1 + np.exp(-s)) * np.exp(-gaps)
    return gaps, weights / weights.sum()


class _Axis:
    """Nodes in the filter's log-odds, softened to end at certainty of either state.

    They crowd toward the ends like Chebyshev's, and one is at equilibrium, so that small departures
    from it keep their relative accuracy. Interpolation is local: a single polynomial through all
    the nodes makes the recursion unstable at slow exchange.
    """

    def __init__(self, finest: np.ndarray, equilibrium: np.ndarray, size: int) -> None:
        self.finest = finest
        low, high = self.position(np.eye(2))
        middle = math.asin(2 * (self.position(equilibrium) - low) / (high - low) - 1)
        even = np.linspace(-math.pi / 2, math.pi / 2, size)
        nearest = even[np.abs(even - middle).argmin()]
        angles = even + (middle - nearest) * np.cos(even) / math.cos(nearest)
        self.nodes = low + (high - low) * (1 + np.sin(angles)) / 2
        first = -(1 + finest[1]) * np.expm1(self.nodes - high)
        second = finest[1] * np.expm1(self.nodes - low)
        self.filters = np.stack([first, second]) / (1 + np.exp(self.nodes))

    def position(self, x: np.ndarray) -> np.ndarray:
        return np.log((x[1] + self.finest[1]) / (x[0] + self.finest[0]))

    def spread(self, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Weights [quantity, source, gap] at the points x, as [source, quantity, node]."""
        shares = interpolation(self.nodes, self.position(x), order=16)
        return np.ascontiguousarray(weights.transpose(1, 0, 2)) @ shares


def interpolation(nodes: np.ndarray, points: np.ndarray, order: int) -> np.ndarray:
    """Each node's share in the value at each point, by the polynomial through `order` nodes."""
    stencils = np.lib.stride_tricks.sliding_window_view(nodes, order)
    barycentric = 1 / (stencils[:, :, None] - stencils[:, None] + np.eye(order)).prod(axis=2)
    first = np.clip(np.searchsorted(nodes, points) - order // 2, 0, len(stencils) - 1)
    distances = points[..., None] - stencils[first]
    local = barycentric[first] / np.where(distances == 0, 1e-100, distances)
    local /= local.sum(axis=-1, keepdims=True)
    shares = np.zeros((*points.shape, len(nodes)))
    np.put_along_axis(shares, first[..., None] + np.arange(order), local, axis=-1)
    return shares
