"""The memory paper's analysis of measured traces (Vollmar et al., Figs. 2 to 5), with p-values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from twostate.analyses.memory import curves as shown
from twostate.analyses.memory.bins import FEWEST_DWELLS, to_bins, too_short
from twostate.analyses.memory.result import Answer, Memory, no_answer
from twostate.analyses.memory.scheme import checked_scheme, fitted_scheme
from twostate.analyses.power import LEVEL, no_power, verdict
from twostate.analyses.traces.result import TraceFit
from twostate.errors import InputError
from twostate.numerics.checks import floats, generator, whole
from twostate.numerics.estimates import WITHHELD, laid_out
from twostate.numerics.memory import Lags, chosen_lags, correlation_time, dwells, memory_curves
from twostate.numerics.memory.resampling import Errors, Estimator, check_variant
from twostate.numerics.memory.scales import Window, initial_decay_time
from twostate.numerics.memory.significance import (
    Residuals,
    markov_band,
    markov_test,
    surrogates_for,
)
from twostate.numerics.memory.surrogates import markov_null
from twostate.numerics.memory.uniformity import exits
from twostate.numerics.traces import Traces
from twostate.numerics.traces.data import check_traces
from twostate.results import Flag

if TYPE_CHECKING:
    from twostate.theory.memory.lumped import LumpedModel

_MOST_RESETS = 12
_BLOCKS = (10, 50)


def memory(
    traces: Traces,
    *,
    seed: int = 0,
    scheme: Any = None,
    model: "LumpedModel | None" = None,
    reset_times: Sequence[float] | None = None,
    bins: int | None = None,
    thresholds: Sequence[float] | None = None,
    split: int | None = None,
    noise_frames: int | None = None,
    estimator: Estimator = "unbiased",
    errors: Errors = "jackknife",
    fit_window: Window | None = None,
) -> Memory:
    """Is the binned signal Markov, and is there memory beyond what noise and frame averaging make?

    `traces` of a signal are cut midway between each molecule's fitted levels (two, or `bins`), or
    at fixed `thresholds`. States are bins already; `split` lumps that many of the lowest into one
    bin and the rest into another. The noise of frames `noise_frames` apart is taken to be
    independent. `seed` sets the surrogates.

    A `scheme` is laid over the data, and tested for whether it accounts for their memory. It is a
    `TraceFit` of these traces, a `Scheme` or its text to be fitted, or "auto" for the fit's choice.
    The exact profile of a `model` is laid over them too.

    The rest change no p-value. The curves erase memory at the `reset_times`, and their decay is
    fitted within `fit_window`, both in seconds. `estimator` is "unbiased", "plug-in" or
    "per-trace", and `errors` is "jackknife" or the paper's "drop-20".
    """
    check_traces(traces)
    check_variant(estimator, errors)
    resets, window = _seconds(reset_times, "reset times"), _window(fit_window)
    given = None if noise_frames is None else whole(noise_frames, "number of noise frames")
    scheme = checked_scheme(scheme, traces)
    testing, drawing, predicting = generator(seed).spawn(3)
    binned = to_bins(traces, bins, thresholds, split)
    states = binned.states
    result = Memory(
        **laid_out({"correlation_time": WITHHELD, "memory_time": WITHHELD}),
        thresholds=binned.thresholds,
        dt=(states or traces).dt,
        frames=int(np.count_nonzero(~(states or traces).missing)),
        traces=len(traces),
        flags=binned.flags,
        settings={
            "seed": seed,
            "scheme": getattr(scheme, "text", "a fit" if isinstance(scheme, TraceFit) else scheme),
            "model": model and repr(model),
            "reset_times": reset_times,
            "bins": bins,
            "thresholds": thresholds,
            "split": split,
            "noise_frames": noise_frames,
            "estimator": estimator,
            "errors": errors,
            "fit_window": fit_window,
        },
        inputs=traces.inputs,
    )
    if states is None:
        return result
    runs = dwells(states)
    rates = exits(states, runs)
    result = replace(result, bins=states.states, transitions=int(rates.sums.sum()))
    if short := _shortage(np.maximum(rates.sums.sum(axis=(1, 2)) - 1, 0).sum(), "between bins"):
        return replace(result, flags=(*result.flags, short))
    _check_model(model, states.states)

    lags, skipped = chosen_lags(states), given or binned.noise_frames
    if (longest := int(lags.delays[-1])) <= skipped:
        short = too_short(f"traces of {3 * skipped + 3} frames or more", "too few")
        return replace(result, flags=(*result.flags, short))
    plain, noisy = (markov_null(states, testing, noisy=noise) for noise in (False, True))
    chance, plain_power = markov_test(plain, Residuals.of(states, 0, longest), LEVEL, testing)
    residuals, beyond_noise = Residuals.of(states, skipped, longest), no_answer()
    doubt = _shortage(np.maximum(noisy.jumps - 1, 0).sum(), "that noise does not explain")
    if not doubt:
        p_value, power = markov_test(noisy, residuals, LEVEL, testing)
        beyond_noise = Answer(p_value=p_value, memory=verdict(p_value, power))
        if not beyond_noise.memory:
            result = replace(result, power=power.value, detectable=power.detectable)
            doubt = no_power(power, states)
    # The plain test allows for less, so it has power wherever the other has.
    found = chance <= LEVEL if result.detectable else verdict(chance, plain_power)
    observed = Answer(p_value=chance, memory=found)

    if resets is not None:
        lags = Lags(_reset_lags(resets, states), lags.delays)
    blocks = int(np.clip(states.frames // (4 * longest), *_BLOCKS))
    curves = memory_curves(
        states,
        lags.resets,
        lags.delays,
        estimator=estimator,
        errors=errors,
        blocks=blocks,
        seed=drawing,
    )
    plain_band, noise_band = (markov_band(null, lags, drawing) for null in (plain, noisy))
    predicted = None
    if scheme is not None:
        fitted = fitted_scheme(scheme, traces, binned)
        predicted = fitted.predict(residuals, lags, predicting)
        account = _account(fitted.fit, predicted.p_value, beyond_noise)
        result = replace(result, scheme=account, fit=fitted.fit)
    decay = correlation_time(curves, window)
    # Slow memory makes neighbouring pieces of a trace alike, and so would make molecules differ.
    piece = 20 * (decay.value or 0) / states.dt if beyond_noise.memory else 0
    qualities = {"rate": exits(noisy.hidden_where_seen), **binned.qualities}
    molecules = {
        key: x.difference(testing, piece) for key, x in qualities.items() if len(states) > 1
    }
    if "rate" in _differing(molecules) and not beyond_noise.memory and window is None:
        decay = initial_decay_time(curves)
    times = shown.memory_times(curves, window) if beyond_noise.memory else {}
    scales = (time for time in times.values() if time.value)
    best = min(scales, key=lambda time: (time.error or 0) / (time.value or 1), default=WITHHELD)
    models = shown.overlays(model, misread := noisy.misread)
    result = replace(
        result,
        observed=observed,
        beyond_noise=beyond_noise,
        **laid_out({"correlation_time": decay, "memory_time": best}),
        curves=list(shown.divergences(curves, plain_band, noise_band, times, models, predicted)),
        correlation=shown.correlation(curves, noise_band, models, predicted),
        model=shown.model_times(model, lags.resets[0] * states.dt),
        molecules=molecules,
        stationarity=rates.trend(testing),
        indicators=shown.indicators(traces, runs, states.states, binned.levels),
        misread=misread,
        noise_frames=skipped,
        surrogates=surrogates_for(states.frames),
        preview=shown.preview(binned.signal or traces, 10 * longest * states.dt),
    )
    return replace(result, flags=(*result.flags, *filter(None, [doubt]), *_findings(result)))


def _account(fit: TraceFit, p_value: float, beyond_noise: Answer) -> dict[str, Any]:
    """A scheme that passes has shown nothing, if the data cannot tell memory from none."""
    accounts = None if p_value > LEVEL and beyond_noise.memory is None else p_value > LEVEL
    described = ("model", "scheme", "states", "levels", "rates", "flags")
    return {"p_value": p_value, "accounts": accounts} | {x: getattr(fit, x) for x in described}


def _shortage(dwells: float, which: str) -> Flag | None:
    if dwells >= FEWEST_DWELLS:
        return None
    return too_short(
        f"{FEWEST_DWELLS} transitions {which}, after each trace's first", f"{dwells:.0f}"
    )


def _differing(molecules: Mapping[str, float]) -> list[str]:
    return [quality for quality, chance in molecules.items() if chance <= LEVEL / len(molecules)]


def _findings(result: Memory) -> Iterator[Flag]:
    if differing := _differing(result.molecules):
        caveat = (
            "Very slow memory can look the same, and both lengthen the time scales."
            if result.beyond_noise.memory
            else "The pooled curves and their bands include it."
        )
        yield Flag(
            "molecules_differ",
            f"The molecules differ in {' and '.join(differing)}. The tests allow for that, and do "
            f"not count it as memory. {caveat}",
        )
    if result.stationarity is not None and result.stationarity <= LEVEL:
        yield Flag(
            "not_stationary",
            f"The waiting times drift along the traces (p = {result.stationarity:.2g}). The tests "
            "cannot tell such drift from memory.",
        )
    if result.scheme and result.scheme["accounts"] is False:
        yield Flag(
            "scheme_fails",
            "Records drawn from the fitted scheme have another memory than the data. It may lack "
            "a state or a jump. All its molecules share their rates, so molecules that differ, "
            "or rates that drift, also fail it.",
        )
    open_scales = ["correlation time"] * (result.correlation_time is None)
    open_scales += ["memory time"] * bool(result.beyond_noise.memory and not result.memory_time)
    if open_scales:
        yield Flag(
            "no_tail",
            f"Too little lies above the noise floor to fit the {' or '.join(open_scales)}.",
        )


def _seconds(times: Sequence[float] | None, name: str) -> np.ndarray | None:
    if times is None:
        return None
    complaint = f"The {name} must be 1 to {_MOST_RESETS} times in seconds, none of them negative."
    array = floats(times, complaint, ndmin=1)
    if array.ndim > 1 or not 0 < len(array) <= _MOST_RESETS or not (array >= 0).all():
        raise InputError(complaint)
    return array


def _window(ends: Window | None) -> Window | None:
    if (array := _seconds(ends, "ends of the fit window")) is None:
        return None
    if len(array) != 2 or array[0] >= array[1]:
        raise InputError("The fit window is two times in seconds, the earlier one first.")
    return array[0], array[1]


def _reset_lags(resets: np.ndarray, states: Traces) -> np.ndarray:
    lags, longest = np.unique(np.round(resets / states.dt)), np.diff(states.offsets).max() // 2
    if lags[0] < 1 or lags[-1] > longest:
        raise InputError(
            f"Reset times must lie between one frame ({states.dt:g} s) and half of the longest "
            f"trace ({longest * states.dt:g} s)."
        )
    return lags.astype(int)


def _check_model(model: "LumpedModel | None", bins: int) -> None:
    if model is None:
        return
    from twostate.theory.memory.lumped import LumpedModel

    if not isinstance(model, LumpedModel):
        raise InputError("Give the model as LumpedModel(rates, lumping).")
    if model.states != bins:
        raise InputError(f"The model shows {model.states} bins, and the data have {bins}.")
