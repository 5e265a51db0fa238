"""The command that fits traces."""

from typing import Annotated, Literal

from cyclopts import Parameter

from twostate.cli.options import SchemeOption, Words
from twostate.cli.output import PRINTED, Output
from twostate.cli.series import Conditions, SharedLevels, data_sets
from twostate.cli.trace_reading import PLAIN_READING, Reading, TraceFiles
from twostate.cli.values import named_values
from twostate.errors import InputError

_MODEL = Parameter(group="Model")


def fit(
    files: TraceFiles,
    /,
    *,
    states: Annotated[int | Literal["auto"] | None, _MODEL] = None,
    scheme: Annotated[SchemeOption, _MODEL] = None,
    conditions: Conditions = None,
    shared_levels: SharedLevels = False,
    fix: Annotated[Words, _MODEL] = (),
    exposure: float | None = None,
    molecules_differ: bool = True,
    cut_bleached: bool = True,
    outliers: bool = True,
    correlated_noise: bool = True,
    reading: Reading = PLAIN_READING,
    output: Output = PRINTED,
) -> None:
    """Fit levels and rates to time traces, with errors and intervals.

    Parameters
    ----------
    states
        So many levels, with one state each. By default (auto) the data choose the levels, the
        hidden states on each, and the jumps.
    fix
        A scheme's parameters or levels to hold, such as kon=5 level_open=0.8.
    exposure
        The share of each frame that the camera averages, from 0 (a point) to 1. Without it, the
        share is fitted.
    molecules_differ
        Let each trace have levels and noise of its own.
    cut_bleached
        Allow for dyes that bleach or blink.
    outliers
        Allow for stray values, and for noise that is skewed, heavy-tailed or clipped.
    correlated_noise
        Allow for a baseline that wanders or drifts, and for a bead's slow response.
    """
    output.check([*files, conditions, scheme])
    if scheme is not None and states is not None:
        raise InputError("--scheme sets the states itself: leave out --states")
    fixed = named_values(fix, "--fix")
    sets = data_sets(files, conditions, lambda paths: reading.read(paths, output))
    from twostate.analyses.traces.fit import fit_traces

    result = fit_traces(
        sets.data,
        states=None if states == "auto" else states,
        exposure=exposure,
        molecules_differ=molecules_differ,
        cut_bleached=cut_bleached,
        outliers=outliers,
        correlated_noise=correlated_noise,
        scheme=scheme,
        conditions=sets.conditions,
        fixed=fixed,
        shared_levels=shared_levels,
    )
    output.emit(sets.with_units(result))
