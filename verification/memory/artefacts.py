"""What finite and noisy data add to an estimate of D: bias, scatter and false memory."""

import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from scipy.special import chndtr

from twostate.theory.memory import artefacts
from twostate.verification.harness import (
    Claim,
    Combined,
    Effort,
    Grid,
    Item,
    Mean,
)
from twostate.verification.harness.intervals import Measurement
from twostate.verification.harness.statistics import Statistic
from twostate.verification.memory import experiments, printed
from twostate.verification.memory.models import RATES
from twostate.verification.memory.printed import DT, DURATION, TRACES
from twostate.verification.papers import OURS

_RESETS = (1.0, 2.0, 3.0, 5.0)
_CORRELATION_TIME = printed.CORRELATION_TIMES["uniform"]
_MARKOV = Grid(pi0=0.5, t_corr=_CORRELATION_TIME)


def claims(effort: Effort) -> Iterator[Item]:
    yield from _bias(effort)
    yield from _error_bars(effort)
    yield from _shot_noise(effort)


@cache
def _pooled_floor(pi0: float, t_corr: float, tau: float, duration: float, traces: int) -> float:
    return artefacts.bias_floor()(pi0=pi0, t_corr=t_corr, tau=tau, duration=traces * duration)


def _in_floors(
    D: float, pi0: float, t_corr: float, tau: float, duration: float, traces: int
) -> float:
    return D / _pooled_floor(pi0, t_corr, tau, duration, traces)


def _by_overlap(
    pi0: float, t_corr: float, tau: float, duration: float, traces: int, since: float
) -> float:
    """The long trace's floor, raised by the averaging time that short traces lose."""
    gain = (traces * duration - tau - since) / (traces * (duration - tau - since))
    return gain * _pooled_floor(pi0, t_corr, tau, duration, traces)


def _bias(effort: Effort) -> Iterator[Item]:
    is_full = effort == "full"
    traces = TRACES if is_full else 10
    sets = _MARKOV * Grid(traces=traces, dt=1.0, since=200)
    whole, short = (sets * Grid(duration=duration) for duration in (DURATION, DURATION // 4))
    pooled = whole if is_full else short
    markov = partial(
        Claim,
        experiment=partial(experiments.markov_set, rates=RATES, resets=_RESETS),
        grid=pooled * Grid(tau=_RESETS),
        tolerance=0.25,
        min_replicates=128,
        max_replicates=8192,
        source=OURS,
    )
    yield markov(
        "memory.bias.floor",
        artefacts.bias_floor,
        statistic=Mean("D averaged over traces {tau}"),
        grid=whole * Grid(tau=_RESETS),
        tolerance=0.1 if is_full else 0.2,
        title="Without memory, the estimated D settles on a floor near τ²/(t_corr T)",
        note="The memory paper notes that finite data give a positive D. This is its size. It does "
        "not decay with t, so it flattens a fit of the memory time.",
    )
    yield markov(
        "memory.bias.pooled",
        _pooled_floor,
        statistic=Mean("D from pooled counts {tau}"),
        title="Pooling the counts of short traces gives the floor of one long trace",
    )
    yield markov(
        "memory.bias.jackknife",
        0,
        statistic=Combined(_in_floors, Mean("D less its bias {tau}")),
        tolerance=0,
        absolute_tolerance=0.3,
        title="Leaving out each trace in turn removes at least 70% of the floor that remains",
    )
    yield markov(
        "memory.bias.overlap",
        _by_overlap,
        statistic=Mean("D averaged over traces {tau}"),
        expected="refuted",
        title="One long trace beats p short ones by its averaging time, pT − t against p(T − t)",
        source="Vollmar et al., Section 2.2",
        finding="interpretation",
        statement="One long trace beats the same data in short ones, because it offers more time "
        "to average over.",
        note="It does beat them, but that gain is only t/T. A mean of D over short traces keeps "
        "the bias of one. With their counts pooled, they do as well as the long trace.",
    )
    yield markov(
        "memory.bias.sample-mean",
        lambda t_corr, duration: -2 * t_corr / duration,
        statistic=Mean(lambda c, since, t_corr: c - math.exp(-since / t_corr)),
        grid=_MARKOV * Grid(traces=traces, dt=1.0, since=[100, 200], duration=[2700, 5400]),
        title="Subtracting each trace's own mean lowers c by about 2 t_corr/T",
        source="Vollmar et al., Eq. 1",
    )


class InStandardErrors(Statistic):
    """The mean of an error bar, over the real standard deviation of its estimate."""

    name = "mean error bar, in standard deviations,"

    def __init__(self, error: str, estimate: str) -> None:
        self.outputs = (error, estimate)

    def estimate(self, values: np.ndarray, failed: int) -> Measurement:
        errors, squares = values[:, :1], (values[:, 1:] - values[:, 1].mean()) ** 2
        ratio = errors.mean() / np.sqrt(squares.mean())
        # The ratio's tangent at the two means, so that the usual interval applies.
        tangent = ratio * (errors / errors.mean() - (squares / squares.mean() - 1) / 2)
        return Mean().estimate(tangent, failed)


def _error_bars(effort: Effort) -> Iterator[Item]:
    is_full = effort == "full"
    lags = Grid(tau=[1.0, 2.0], since=[2.0, 5.0])
    spread = partial(
        Claim,
        experiment=partial(experiments.error_bars, rates=RATES),
        statistic=InStandardErrors("drop-20", "D"),
        grid=lags * Grid(duration=DURATION, dt=DT if is_full else 1.0, kept=0.8),
        tolerance=0.1 if is_full else 0.2,
        min_replicates=256,
        max_replicates=8192,
        source=OURS,
    )
    yield spread(
        "memory.eq7.half",
        artefacts.resampling_spread,
        title="The spread of samples that lack 20% of the blocks is half the standard error",
        note="The memory paper uses this spread, its Eq. 7, to gauge robustness. Double it for a "
        "standard error, or use the jackknife. The paper does not say what it drops; here it is "
        "10 of 50 blocks.",
    )
    yield spread(
        "memory.eq7.jackknife",
        1,
        statistic=InStandardErrors("jackknife", "D"),
        title="The jackknife over the same blocks gives the standard error",
    )


def misread_by_shot_noise(photons: float) -> float:
    """The chance that an open frame has more acceptor than donor photons; a tie counts half."""
    acceptor, donor = 2 * photons * experiments.OPEN, 2 * photons * (1 - experiments.OPEN)
    # The difference of two Poisson counts has the tails of a noncentral χ².
    return (chndtr(acceptor, 2, donor) + 1 - chndtr(donor, 2, acceptor)) / 2


def _shot_noise(effort: Effort) -> Iterator[Item]:
    is_full = effort == "full"
    resets, delays = {"uniform": [1.0]}, {"uniform": [0.1, 9.0]}
    recording = Grid(model="uniform", duration=DURATION if is_full else DURATION // 4, dt=DT)
    grid = _MARKOV * recording * Grid(tau=1.0, since=delays["uniform"], start=0)
    yield Claim(
        "memory.noise.false-memory",
        artefacts.false_memory,
        experiment=partial(experiments.noisy_trace, rates=RATES, resets=resets, delays=delays),
        statistic=Mean("unbiased D {tau} {since} {start}"),
        grid=(grid * Grid(photons=[2, 5, 10] if is_full else [2, 5])).derive(
            misread=misread_by_shot_noise
        ),
        tolerance=0.1 if is_full else 0.25,
        min_replicates=32,
        max_replicates=2048,
        title="Shot noise gives a Markov molecule the D that its misread frames predict",
        source=OURS,
        note="D tests the signal, and not the molecule. At 5 photons a frame, 3% of the frames are "
        "misread, which gives as much D as the balanced model's real memory. The sign of noise "
        "is a jump in D within one frame of t = τ.",
    )
