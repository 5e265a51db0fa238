"""The trace fit: the maximum, less whatever the data cannot support."""

from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy as np
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from twostate.analyses.series import Conditions, SeriesFit, one_set
from twostate.analyses.traces.free_rates import with_free_rates
from twostate.analyses.traces.result import TraceFit
from twostate.analyses.traces.scheme import fit_scheme
from twostate.errors import InputError
from twostate.numerics.checks import share
from twostate.numerics.traces.data import Traces, check_traces
from twostate.numerics.traces.hidden.bleaching import Lit, lit_frames
from twostate.numerics.traces.hidden.choice import MOST_LEVELS
from twostate.numerics.traces.hidden.fit import MOST_LABELS, LevelFit, fit_levels
from twostate.numerics.traces.hidden.iterate import Options

_POOLS = ThreadpoolController()
"""A pass multiplies small matrices. BLAS's threads gain nothing there, and on a busy machine they
make a fit several times slower."""


@overload
def fit_traces(
    traces: Traces, states: int | None = ..., exposure: float | None = ..., **options: Any
) -> TraceFit: ...
@overload
def fit_traces(
    traces: Sequence[Traces], states: None = ..., exposure: float | None = ..., **options: Any
) -> SeriesFit: ...
def fit_traces(  # type: ignore[misc]
    traces: Traces | Sequence[Traces],
    states: int | None = None,
    exposure: float | None = None,
    *,
    molecules_differ: bool = True,
    cut_bleached: bool = True,
    outliers: bool = True,
    correlated_noise: bool = True,
    scheme: Any = None,
    conditions: Conditions = None,
    fixed: Mapping[str, Any] | None = None,
    shared_levels: bool = False,
) -> Any:
    """Fits a hidden Markov model in continuous time to `traces`, and returns a `TraceFit`.

    The data choose its levels, the hidden states on each, and the jumps; or `states` levels are
    fitted, with one state each and every jump. A number that the data cannot support is None, and a
    flag gives the cause.

    `exposure` is the share of a frame over which the signal is averaged: 0 for point samples, 1 for
    full frames, None to fit it. `molecules_differ` allows for molecules with levels and noise of
    their own, and `cut_bleached` for bleaching and blinking. `outliers` allows for stray values and
    noise that is not Gaussian, and `correlated_noise` for a baseline that wanders or drifts.

    A `scheme` takes the place of `states`. `fixed` can then hold its parameters, and its levels as
    in `{"level_open": 0.8}`. A list of data sets, with a mapping of `conditions` for each, gets one
    global fit: a `SeriesFit`. Each has its own levels, unless `shared_levels`.
    """
    if exposure is not None:
        share(exposure, "exposure")
    settings = {
        "states": states,
        "exposure": exposure,
        "molecules_differ": molecules_differ,
        "cut_bleached": cut_bleached,
        "outliers": outliers,
        "correlated_noise": correlated_noise,
    }

    def with_levels(data: Traces, count: int | None, ends_low: bool = False) -> LevelFit:
        _check(data, count, exposure)
        lit = lit_frames(data, ends_low=ends_low) if cut_bleached else Lit(data.offsets[1:])
        options = Options(exposure, molecules_differ, outliers, correlated_noise, cut_bleached)
        return fit_levels(data, lit, count, options)

    if scheme is not None and states is not None:
        raise InputError("A scheme sets the states itself: leave out their number.")
    if scheme is None and fixed:
        raise InputError("Only a scheme's values can be fixed: give one, such as 'A <-> B'.")
    with _POOLS.limit(limits=1, user_api="blas"):
        if scheme is None:
            data = one_set(traces, conditions, shared_levels)
            return with_free_rates(with_levels(data, states), settings, chooses=states is None)
        settings |= {"shared_levels": shared_levels}
        return fit_scheme(traces, scheme, conditions, fixed, with_levels, settings)


def _check(traces: Traces, states: int | None, exposure: float | None) -> None:
    check_traces(traces)
    labelled = traces.kind == "states"
    most = MOST_LABELS if labelled else MOST_LEVELS
    if states is not None and not (isinstance(states, int | np.integer) and 1 <= states <= most):
        raise InputError(f"The number of states must be from 1 to {most}, not {states!r}.")
    if labelled and traces.states > most:
        raise InputError(f"These sequences have {traces.states} states; the fit takes {most}.")
    if labelled and traces.states > 1 and states not in (None, traces.states):
        raise InputError(
            f"These sequences have {traces.states} states, not {states}. "
            f"Ask for {traces.states}, or lump them first."
        )
    if labelled and exposure:
        raise InputError("A sequence of states has no exposure: each frame is in one state.")
