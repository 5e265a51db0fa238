"""Quick statistics of a signal, which jumps, spikes and missing frames do not disturb."""

import numpy as np

_SAMPLE = 4000


def sample(values: np.ndarray) -> np.ndarray:
    """A few thousand evenly spread rows, without the missing ones."""
    for stride in (len(values) // _SAMPLE | 1, 1):
        rows = values[::stride]
        rows = rows[~np.isnan(rows if rows.ndim == 1 else rows[:, 0])]
        if len(rows) > _SAMPLE / 20:
            break
    return rows


def median(values: np.ndarray) -> float:
    return quantiles(values, 0.5)[0]


def quantiles(values: np.ndarray, *shares: float) -> list[float]:
    """As numpy's, whose overhead alone is a tenth of a small fit. They are 0 for no values."""
    ordered, last = np.sort(values), len(values) - 1
    found = []
    for share in shares:
        below, part = divmod(share * last, 1)
        low = ordered.item(int(below)) if len(values) else 0.0
        high = ordered.item(int(below) + 1) if part and len(values) else low
        found.append(low if low == high else low + part * (high - low))
    return found


def spike_limit(totals: np.ndarray) -> float:
    """A total past ten times the 99th percentile is no state's, and would outweigh thousands."""
    return 10 * quantiles(totals[totals > 0][:: len(totals) // _SAMPLE + 1], 0.99)[0]


def noise_of(signal: np.ndarray) -> float:
    """A first guess of the noise, from the steps between frames, which few jumps disturb."""
    stride = len(signal) // _SAMPLE | 1
    steps = np.abs(sample(signal[1::stride] - signal[:-1:stride]))
    if guess := len(steps) and (median(steps) / 0.954 or steps.mean()):
        return float(guess)
    seen = sample(signal)
    return float((len(seen) and np.ptp(seen) / 1000) or 1e-6)
