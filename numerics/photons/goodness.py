"""Whether a model fits: the real colours against colours that it draws at the real arrival times.

Each colouring is reduced to a few dozen sums. Over the recolourings these are nearly normal, so
the real colouring's Mahalanobis distance from them gives one p-value for all (Hotelling's test).
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numba import njit

from twostate.numerics.photons.data import ACCEPTOR, Photons
from twostate.numerics.photons.threads import SHARED
from twostate.numerics.threads import each_of

LEVEL = 0.005
"""A model fails below this p-value: half of the 1% that all checks together may cost."""
RECOLOURINGS = 160
FEWEST = 40
"""The fewest bursts, pairs or stretches behind one sum: fewer would be far from normal."""
_ABSORBED = 3  # the directions that a fit takes out of the sums, by simulation
_EDGES = np.linspace(0, 1, 41)
_TAILS = np.array([0.02, 0.06, 0.15, 0.3, 0.5, 0.7, 0.85, 0.94, 0.98])
_GAP_SHARES = np.array([0.01, 0.04, 0.15, 0.4, 0.75])
_SCALES = 10  # stretches of 2, 4, ... 1,024 photons


@dataclass(frozen=True)
class Recolouring:
    """The real colours against colours drawn from a model at the real arrival times."""

    p_value: float | None
    """None where the photons are too few for any test."""
    passed: bool
    parts: Mapping[str, float]
    """The p-value of each group of statistics alone: these show where a misfit lies."""
    recolourings: int
    photons: int
    """Those that were checked: of a very large data set, a sample of the bursts."""
    misplaced: float | None
    """The size of the misfit: the share of bursts that the model puts in the wrong bin of
    efficiency, beyond what chance does. None where the bursts are too few."""
    missed: float
    """The same for all the sums: the log-likelihood that a model would gain by matching them,
    beyond chance, per 1,000 photons."""
    histogram: Mapping[str, list[float]]
    """Burst efficiencies: the bins' `edges`, the `observed` counts, and the recolourings' mean
    (`expected`) and standard deviation (`spread`)."""


def check_by_recolouring(
    photons: Photons,
    draw: Callable[[np.random.Generator], np.ndarray],
    fitted: int,
    rng: np.random.Generator,
) -> Recolouring:
    """`draw` recolours the photons by a model with `fitted` parameters."""
    summary, seeds = _Summary(photons), rng.integers(2**63, size=RECOLOURINGS)

    def drawn_sums(row: int) -> dict[str, np.ndarray]:
        return summary.of(draw(np.random.default_rng(seeds[row])))

    is_large = RECOLOURINGS * len(photons) >= SHARED
    rows = [summary.of(photons.colours), *each_of(drawn_sums, RECOLOURINGS, is_large)]
    groups = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    efficiencies = groups["burst_efficiencies"]
    groups["burst_efficiencies"] = _counts(efficiencies, _fair_edges(efficiencies[1:]))

    p_value, excess = _tested(np.hstack([*groups.values()]), min(fitted, _ABSORBED))
    parts = {name: _tested(sums, 0)[0] for name, sums in groups.items()}
    observed, *drawn = _counts(efficiencies, _EDGES[1:-1] - 1e-9)
    moved = abs(np.array([observed, *drawn]) - np.mean(drawn, axis=0)).sum(1) / 2 / photons.bursts
    return Recolouring(
        p_value=p_value,
        passed=p_value is None or p_value >= LEVEL,
        parts={name: part for name, part in parts.items() if part is not None},
        recolourings=RECOLOURINGS,
        photons=len(photons),
        misplaced=math.sqrt(max(moved[0] ** 2 - moved[1:].mean() ** 2, 0))
        if photons.bursts >= FEWEST
        else None,
        missed=1000 * excess / 2 / len(photons),
        histogram={
            "edges": _EDGES.tolist(),
            "observed": observed.tolist(),
            "expected": np.mean(drawn, axis=0).tolist(),
            "spread": np.std(drawn, axis=0).tolist(),
        },
    )


class _Summary:
    """The sums that stand for a colouring of these arrival times."""

    def __init__(self, photons: Photons) -> None:
        self.offsets, self.mean = photons.offsets, photons.acceptors / len(photons)
        self.sizes, inside = photons.sizes, np.isfinite(photons.gaps)
        gaps = np.where(inside, photons.gaps, 0)
        shares = _GAP_SHARES[inside.sum() * _GAP_SHARES >= 4 * FEWEST]
        edges = np.quantile(gaps[inside], shares) if len(shares) else []
        self.gap_bins = np.searchsorted(edges, gaps).astype(np.uint8)
        self.pairs = np.bincount(self.gap_bins[inside], minlength=len(_GAP_SHARES) + 1) >= FEWEST
        stretches = (self.sizes >> np.arange(1, _SCALES + 1)[:, None]).sum(axis=1)
        # Higher powers have longer tails, and need more stretches.
        self.powers = stretches[:, None] >= FEWEST * np.array([1, 4, 16])
        self.powers[0, 1:] = False  # two photons have no shape beyond their variance

        usual = np.add.reduceat(gaps, self.offsets[:-1]) / np.maximum(self.sizes - 1, 1)
        waits = np.where(inside, gaps / (usual + 1e-300).repeat(self.sizes) - 1, 0)
        self.waits = (waits + np.roll(waits, -1)).astype(np.float32)
        self.dimness = (usual - usual.mean()) * np.sqrt(self.sizes)
        self.timed = np.array([inside.sum(), photons.bursts]) >= FEWEST
        # How colour goes with the count rate of diffusing molecules is for the focus to fit.
        self.timed &= not photons.surroundings
        self.has_further = photons.colours.max() > ACCEPTOR

    def of(self, colours: np.ndarray) -> dict[str, np.ndarray]:
        acceptors, pairs, powers, wait = _sums(
            (colours == ACCEPTOR).view(np.uint8),
            self.offsets,
            self.sizes.max(),
            self.mean,
            self.gap_bins,
            self.waits,
        )
        own = (
            np.add.reduceat(colours <= ACCEPTOR, self.offsets[:-1], dtype=np.int32)
            if self.has_further
            else self.sizes
        )
        efficiencies = acceptors / np.maximum(own, 1)
        total = acceptors.sum() - self.mean * len(colours)
        return {
            "burst_efficiencies": efficiencies,
            "colour_correlation": np.r_[pairs[self.pairs], powers[1:, 0][self.powers[1:, 0]]],
            "colour_runs": np.r_[total, powers[:, 1:][self.powers[:, 1:]]],
            "brightness": np.array([wait, self.dimness @ (acceptors / self.sizes - self.mean)])[
                self.timed
            ],
        }


@njit(cache=True, nogil=True)
def _sums(
    colours: np.ndarray,
    offsets: np.ndarray,
    longest: int,
    mean: float,
    gap_bins: np.ndarray,
    waits: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Each burst's acceptors and, in x = colour - mean: the products of neighbours by their gap,
    powers 2 to 4 of the totals of stretches by their length, and x times the waits beside it."""
    acceptors, pairs = np.zeros(len(offsets) - 1), np.zeros(len(_GAP_SHARES) + 1)
    powers, wait = np.zeros((_SCALES, 3)), 0.0
    totals = np.empty(longest)
    for burst in range(len(acceptors)):
        start, size = offsets[burst], offsets[burst + 1] - offsets[burst]
        before, count = 0.0, 0
        for photon in range(start, start + size):
            totals[photon - start] = x = colours[photon] - mean
            pairs[gap_bins[photon]] += before * x
            wait += waits[photon] * x
            before, count = x, count + colours[photon]
        acceptors[burst] = count
        for scale in range(_SCALES):
            size //= 2
            second = third = fourth = 0.0
            for i in range(size):
                totals[i] = x = totals[2 * i] + totals[2 * i + 1]
                second, third, fourth = second + x**2, third + x**3, fourth + x**4
            powers[scale, 0] += second
            powers[scale, 1] += third
            powers[scale, 2] += fourth
    return acceptors, pairs, powers, wait


def _fair_edges(efficiencies: np.ndarray) -> np.ndarray:
    """Bins that are finer in the tails, and that expect enough bursts each."""
    bursts = efficiencies.shape[1]
    enough = np.minimum(_TAILS, 1 - _TAILS) * bursts >= FEWEST / 2
    return np.quantile(efficiencies[:16], _TAILS[enough])


def _counts(efficiencies: np.ndarray, inner_edges: np.ndarray) -> np.ndarray:
    bins = np.searchsorted(inner_edges, efficiencies)
    return np.array([np.bincount(row, minlength=len(inner_edges) + 1) for row in bins])


def _tested(sums: np.ndarray, absorbed: int) -> tuple[float | None, float]:
    """The p-value of the first row against the others, less the directions in which it was fitted,
    and its squared distance from them beyond chance."""
    from scipy.special import betainc

    centred = sums - sums.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    varied = lengths > 1e-9 * abs(sums).max(axis=0)
    if not varied.any():
        return None, 0.0
    axes, weights, _ = np.linalg.svd(centred[:, varied] / lengths[varied], full_matrices=False)
    axes = axes[:, weights > 1e-6]
    rows, rank = axes.shape
    # Scaled like this, a normal row's squared distance from the mean has a beta distribution.
    distances = (axes**2).sum(axis=1) * rows / (rows - 1)
    freedom = max(rank - absorbed, (rank + 1) // 2)
    tail = betainc((rows - rank - 1) / 2, freedom / 2, max(1 - distances[0], 0))
    if tail < LEVEL:  # heavy tails show as recolourings that lie as far out
        tail = max(tail, np.mean(distances[1:] >= distances[0]))
    squared = (rows - rank - 3) * distances[0] / max(1 - distances[0], 1e-12)
    return float(tail), max(float(squared) - freedom, 0.0)
