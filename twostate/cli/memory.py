"""The command that looks for memory in traces."""

from typing import Annotated, Literal

from cyclopts import Parameter

from twostate.cli.options import Numbers, OptionalNumbers
from twostate.cli.output import PRINTED, Output, progress
from twostate.cli.trace_reading import PLAIN_READING, Reading, TraceFiles
from twostate.cli.values import rate_matrix
from twostate.errors import InputError

_OVERLAY = Parameter(group="A model to overlay", show_default=False)
_PAPER = Parameter(group="The paper's variants")


def memory(
    files: TraceFiles,
    /,
    *,
    reset_times: OptionalNumbers = (),
    bins: int | None = None,
    thresholds: OptionalNumbers = (),
    split: int | None = None,
    noise_frames: int | None = None,
    scheme: Annotated[str | None, _OVERLAY] = None,
    model_bins: Annotated[
        tuple[int, ...], Parameter(consume_multiple=True, negative=""), _OVERLAY
    ] = (),
    model_rates: Annotated[Numbers, _OVERLAY] = (),
    model_misread: Annotated[float, _OVERLAY] = 0.0,
    estimator: Annotated[Literal["unbiased", "plug-in", "per-trace"], _PAPER] = "unbiased",
    errors: Annotated[Literal["jackknife", "drop-20"], _PAPER] = "jackknife",
    fit_window: Annotated[tuple[float, float] | None, _PAPER] = None,
    seed: int = 0,
    reading: Reading = PLAIN_READING,
    output: Output = PRINTED,
) -> None:
    """Test for memory, and for memory beyond what noise and frame averaging make.

    Parameters
    ----------
    reset_times
        The times τ, in seconds, at which the curves erase memory. By default three are chosen.
    bins
        The number of levels in a signal; 2 by default. Each molecule is cut between its own.
    thresholds
        Cut a signal at these values instead, with no fit.
    split
        For files of states: lump this many of the lowest into one bin, and the rest into another.
    noise_frames
        The noise of frames this far apart is independent. It is measured for a signal, and is 1
        otherwise. Raise it for states that come from a smoothed signal.
    scheme
        Fit this scheme, and test whether it accounts for the memory: a .scheme file, its text, or
        auto for the one that `fit traces` chooses.
    model_bins
        The bin, from 0, in which each state of a hidden Markov model shows, as in 0 0 1 1.
    model_rates
        Its rates in 1/s, row by row without the diagonal.
    model_misread
        The chance that one of its frames is misread.
    estimator
        Pooled counts less the bias; pooled counts as they are; or the mean of the traces' curves.
    errors
        Standard errors, or the spread of samples that lack a fifth of the data.
    fit_window
        Fit the time scales between these times, in seconds, whatever the noise floor.
    seed
        The same seed gives the same surrogates.
    """
    model = None
    if model_bins or model_rates or model_misread:
        if not model_rates or len(model_rates) != len(model_bins) * (len(model_bins) - 1):
            raise InputError(
                "A model of N states needs N --model-bins and N(N - 1) --model-rates, not "
                f"{len(model_bins)} and {len(model_rates)}."
            )
        from twostate.theory.memory.lumped import LumpedModel

        rates = rate_matrix(model_rates, len(model_bins), default=0.0)
        model = LumpedModel(rates, model_bins, model_misread)
    output.check([*files, scheme])
    traces = reading.read(files, output)
    from twostate.analyses.memory import analysis

    with progress("Drawing surrogates"):
        result = analysis.memory(
            traces,
            seed=seed,
            scheme=scheme,
            model=model,
            reset_times=reset_times or None,
            bins=bins,
            thresholds=thresholds or None,
            split=split,
            noise_frames=noise_frames,
            estimator=estimator,
            errors=errors,
            fit_window=fit_window,
        )
    output.emit(result)
