"""A planned measurement, from its user's words: the instrument, and the size."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from twostate.analyses.planning.sizes import check_bursts, check_sizes
from twostate.analyses.series import check_states
from twostate.errors import InputError
from twostate.numerics.checks import floats, positive, share, whole
from twostate.numerics.kinetics import Kinetics
from twostate.numerics.photons.hidden.model import MAX_STATES
from twostate.numerics.photons.hidden.objective import FASTEST
from twostate.numerics.planning.instruments import Colours, Counts, Instrument, Labels, Signal
from twostate.numerics.traces.hidden.fit import scheme_limits
from twostate.numerics.traces.hidden.frames import FEW_PHOTONS
from twostate.numerics.traces.hidden.ranges import rate_range

PHOTON_OPTIONS = "efficiencies", "burst_photons", "duration", "photons", "bursts", "burst_rate"
TRACE_OPTIONS = "levels", "noise", "dt", "exposure", "frames", "traces"
_MOST_JUMPS = 500
"""Out of a state in one frame. The chance of staying, exp(-500), is near the least double."""
_MOST_WIDTHS = 1e6
"""Of the noise between the lowest and the highest level."""


@dataclass(frozen=True)
class Experiment:
    """A record is a burst or a trace, and a symbol is a photon or a frame."""

    instrument: Instrument
    lengths: np.ndarray
    """Of typical records, in symbols; infinite for one that is as long as it needs to be."""
    size: float | None
    """In symbols, unless a precision is to set it."""
    fastest: float
    """The highest rate that the fit takes."""

    @property
    def length(self) -> float:
        return float(self.lengths.mean())

    def enough(self, symbols: float) -> float:
        """The size that holds so many, in whole records."""
        unit = self.length if self.length < math.inf else 1
        return unit * max(math.ceil(symbols / unit), 1)


def photon_experiment(kinetics: Kinetics, efficiencies: np.ndarray, **given: Any) -> Experiment:
    check_states(kinetics, MAX_STATES, MAX_STATES, "photons")
    photons, bursts, count_rate = given["photons"], given["bursts"], given["count_rate"]
    if count_rate is None:
        raise InputError("give the count rate of the photons, or the dt of camera traces")
    sizes = {name: given[name] for name in ("photons", "bursts", "precision")}
    check_sizes(sizes, {name: given[name] for name in ("count_rate", "duration", "burst_rate")})
    _check_levels(efficiencies, "efficiencies", are_shares=True)
    if (given["duration"] is None) == (given["burst_photons"] is None):
        raise InputError("give either the bursts' duration or their photons (inf for one long one)")
    if is_timed := given["duration"] is not None:
        lengths = np.array([given["duration"] * count_rate], float)
    else:
        complaint = "a burst has a whole number of photons from 1 up, or inf"
        lengths = floats(given["burst_photons"], complaint).ravel()
        if not (len(lengths) and (lengths >= 1).all() and (lengths == lengths.round()).all()):
            raise InputError(complaint)
    length = float(lengths.mean())
    if length < 1:
        raise InputError(f"a burst of this duration would hold only {length:.2g} photons")
    check_bursts(length, photons, bursts, given["burst_rate"])
    return Experiment(
        Colours(np.array(kinetics.level_of), efficiencies, count_rate, is_timed),
        lengths,
        bursts * length if bursts else photons,
        FASTEST * count_rate,
    )


def trace_experiment(
    kinetics: Kinetics, levels: np.ndarray, noise: np.ndarray | None, fastest: float, **given: Any
) -> Experiment:
    """`fastest` is the highest rate out of a state."""
    frames, traces, precision = given["frames"], given["traces"], given["precision"]
    if given["dt"] is None:
        raise InputError("give dt, the length of a frame in seconds")
    if frames is None and (precision is None or traces is not None):
        raise InputError("give the frames of each trace, or a precision alone for one long trace")
    traces = 1 if traces is None and precision is None else traces
    check_sizes({"traces": traces, "precision": precision}, {"dt": given["dt"], "frames": frames})
    length = math.inf if frames is None else whole(frames, "number of frames")
    instrument = _camera(
        kinetics, levels, noise, given["dt"], given["exposure"], given["count_rate"]
    )
    check_states(kinetics, *scheme_limits(isinstance(instrument, Labels)), "these traces")
    if not isinstance(instrument, Labels) and fastest * given["dt"] > _MOST_JUMPS:
        raise InputError(
            f"A state is left at {fastest:.3g} /s, which is over {_MOST_JUMPS} times in a frame. "
            "Shorten dt, or merge that state with its neighbour."
        )
    return Experiment(
        instrument,
        np.array([length], float),
        traces and traces * length,
        rate_range(1, given["dt"]).high,
    )


def _camera(
    kinetics: Kinetics,
    levels: np.ndarray,
    noise: np.ndarray | None,
    dt: float,
    exposure: float | None,
    count_rate: float | None,
) -> Instrument:
    level_of, exposure = np.array(kinetics.level_of), share(exposure or 0.0, "exposure")
    _check_levels(levels, "levels", are_shares=count_rate is not None)
    if (noise is None) == (count_rate is None):
        raise InputError("give either the traces' noise or their count rate")
    if noise is None:
        photons = positive(count_rate or 0, "count rate") * dt
        if photons <= FEW_PHOTONS:
            return Counts(level_of, dt, exposure, levels, photons)
        # The mean of 1 / n is 1 / (photons - 1), and no ratio is finer than one photon.
        noise = np.sqrt(np.maximum(levels * (1 - levels), 1 / photons) / (photons - 1))
    if not noise.any() and not exposure:
        return Labels(level_of, dt)
    if not np.ptp(levels) / _MOST_WIDTHS <= noise.min() <= noise.max() < math.inf:
        raise InputError(
            "the noise must be finite, and at least a millionth of the levels' range; for "
            "sequences of states, give a noise of 0 and no exposure"
        )
    return Signal(level_of, dt, exposure, levels, noise)


def _check_levels(levels: np.ndarray, name: str, are_shares: bool) -> None:
    if are_shares and not ((levels >= 0) & (levels <= 1)).all():
        raise InputError(f"the {name} are shares of the photons, from 0 to 1: {levels.tolist()}")
    if not (np.isfinite(levels).all() and (np.diff(levels) > 0).all()):
        raise InputError(
            f"the {name} must rise in the order of the scheme's levels, unlike {levels.tolist()}; "
            "`level` lines set that order, and join states that look alike"
        )
