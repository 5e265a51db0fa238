"""The runs of photons that the likelihood of diffusing molecules takes: see `Passages`."""

import numpy as np
from numba import njit

from twostate.numerics.bursts.gating import COLOURS
from twostate.numerics.bursts.stream import Stream
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.surroundings import Passages

_IN_BACKGROUND = 1 / 3
"""The gap that ends a run, in the background's mean gaps: it then seldom adds two photons."""
_IN_BURSTS = 4.0, 15.0
"""The least and the most that it is in the bursts' mean gaps."""
_MOST_PHOTONS = 1_500_000
"""These give rates to about 1%, which is as good as the model of the focus. Of more, every second
or third run is kept, and so on."""
_LACKING = 0.25
"""A run with less than this part of a laser's usual share of the photons lacks that dye."""


def find_passages(
    stream: Stream,
    labels: np.ndarray,
    bursts: Photons,
    background: np.ndarray,
    min_photons: int,
    min_acceptor_photons: int,
) -> Passages | None:
    """The search's `bursts` set the scale. As in them, molecules that lack a dye are left out."""
    turns = bursts.turns
    duty, usual = turns.duty if turns else 1.0, bursts.duration / len(bursts)
    gap = duty * np.clip(
        _IN_BACKGROUND / (background.sum() + 1e-9), *np.multiply(_IN_BURSTS, usual)
    )
    direct = bursts.counts[2].sum() / len(bursts)
    fewest = max(min_photons, 2)
    # With alternation, no gap that is short on the lit clock is this long on the wall's.
    longest = gap / duty + 2 * (turns.period if turns else 0.0)
    step = -(-len(bursts) // _MOST_PHOTONS)
    at, offsets = _runs(stream.ticks, labels, longest / stream.tick, fewest, step)
    runs = Photons(stream.ticks[at] * stream.tick, labels[at], offsets, turns=turns).overlaid()
    runs = runs.parted(gap, fewest)
    if direct and len(runs):
        shares = runs.counts[2] / runs.sizes
        has_acceptor = (shares >= _LACKING * direct) | (not min_acceptor_photons)
        runs = runs.of_bursts(has_acceptor & (1 - shares >= _LACKING * (1 - direct)))
    if not len(runs):
        return None
    return Passages(runs, float(gap), fewest, np.array([stream.duration / step]), background[None])


@njit(cache=True, nogil=True)
def _runs(
    ticks: np.ndarray, labels: np.ndarray, longest: float, fewest: int, step: int
) -> tuple[np.ndarray, np.ndarray]:
    """The photons of one run in `step`, and the runs' offsets among them."""
    at = np.empty(len(ticks), np.int64)  # untouched pages cost nothing
    offsets, count, runs, seen = np.zeros(len(ticks) // fewest + 2, np.int64), 0, 0, 0
    for i in range(len(ticks) + 1):
        if i < len(ticks) and labels[i] >= COLOURS:
            continue
        if i == len(ticks) or (count > offsets[runs] and ticks[i] - ticks[at[count - 1]] > longest):
            if count - offsets[runs] >= fewest:
                if seen % step == 0:
                    runs += 1
                    offsets[runs] = count
                seen += 1
            count = offsets[runs]
        if i < len(ticks):
            at[count] = i
            count += 1
    return at[:count], offsets[: runs + 1]
