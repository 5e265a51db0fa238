"""The two ways to fit photons: a given model alone, or a given or chosen one with its checks."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from twostate.numerics.checks import Seed
from twostate.numerics.photons import explanation
from twostate.numerics.photons.choice import Contest, with_one_more_term
from twostate.numerics.photons.coincidences import less_coincidences
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.fit import fit_of, fit_scheme
from twostate.numerics.photons.flags import MESSAGES
from twostate.numerics.photons.result import PhotonFit, without_rates
from twostate.numerics.photons.schemes import Prepared, Scheme, SchemeMaximum, maximise
from twostate.numerics.photons.timing import (
    clock_doubt,
    coarse_clock,
    detector_faults,
    in_dim_stretches,
    without_short_gaps,
)
from twostate.results import Flag

_FEW = 0.02  # a share of photons too small to matter
_DIM_STATE = 0.4  # a brightness at which a state's own photons make dim stretches


def fit_photons(
    photons: Photons,
    states: int | None = None,
    fixed: Mapping[str, Any] | None = None,
    *,
    terms: Collection[str] = (),
    forbidden: Collection[tuple[int, int]] = (),
    detailed_balance: bool = False,
    all_colours: bool = False,
) -> PhotonFit:
    """Fits the photons' colours, given their times, by maximum likelihood (Gopich, Eq. 1).

    `states` is 1 to 6, numbered from 0 by rising efficiency. None leaves the model to
    `analyse_photons`, or means two if there are terms or constraints. `terms` are artefacts to fit
    too: "donor_only", "blinking", "spread" and "brightness". `forbidden` holds pairs (i, j) with no
    jump from i to j. `fixed` holds values under the result's keys, with None for an entry that
    stays free; two states also take `population` (the first state's). Only colours 0 and 1 are
    fitted, unless `all_colours`. A number that the data cannot support is None, and a flag gives
    the cause. Bursts that a search found are fitted with their background, and their rates are
    less what two molecules in one burst add.
    """
    scheme = _asked_for(states, fixed, terms, forbidden, detailed_balance)
    if scheme is None:
        return analyse_photons(photons, detailed_balance=detailed_balance, all_colours=all_colours)
    data = Prepared(photons, all_colours)
    fit = less_coincidences(fit_scheme(data, scheme), data.photons, withholding=False)
    wrong_unit = clock_doubt(data.photons, withholding=False)
    return replace(fit, flags=(*fit.flags, wrong_unit)) if wrong_unit else fit


def analyse_photons(
    photons: Photons,
    states: int | None = None,
    fixed: Mapping[str, Any] | None = None,
    *,
    terms: Collection[str] = (),
    forbidden: Collection[tuple[int, int]] = (),
    detailed_balance: bool = False,
    all_colours: bool = False,
    seed: Seed = 0,
) -> PhotonFit:
    """`fit_photons` with its checks, which add `comparison`, `check` and `choice` to the result.

    A model that is given keeps its rates, and a misfit is a flag. With no states, terms or
    constraints the model is chosen, and rates that may be artefacts are withheld.
    """
    scheme = _asked_for(states, fixed, terms, forbidden, detailed_balance)
    data, choosing = Prepared(photons, all_colours), scheme is None
    wrong_unit = clock_doubt(data.photons)
    data, removals = (data, []) if wrong_unit else _past_the_detectors(data)
    data, dimmed = _in_the_focus(data) if choosing else (data, [])
    contest = Contest(data, seed)
    best = contest.enter(scheme) if scheme else contest.search(detailed_balance)
    fit = fit_of(best)
    best = contest.settle(fit.maximum or best)
    fit = (_chosen if choosing else _given)(fit, contest, best)
    if cause := wrong_unit or coarse_clock(data.photons, fit.rates):
        fit = without_rates(fit, cause)
    fit = less_coincidences(fit, data.photons, withholding=choosing)
    recorded = {"states": states, "seed": seed if isinstance(seed, int) else None}
    return replace(
        fit,
        flags=(*fit.flags, *removals, *dimmed),
        comparison=contest.table(best),
        check=contest.verdict(best) if choosing else contest.check(best),
        maximum=best,
        settings={**fit.settings, **recorded},
    )


def _asked_for(
    states: int | None,
    fixed: Mapping[str, Any] | None,
    terms: Collection[str],
    forbidden: Collection[tuple[int, int]],
    detailed_balance: bool,
) -> Scheme | None:
    """None leaves the model to the data."""
    if states is None and not (fixed or terms or forbidden):
        return None
    number, held = 2 if states is None else states, {} if fixed is None else fixed
    return Scheme(number, terms, forbidden, held, detailed_balance)


def _past_the_detectors(data: Prepared) -> tuple[Prepared, list[Flag]]:
    """The photons that afterpulses and dead time cannot have touched."""
    if not (faults := detector_faults(data.photons)):
        return data, []
    reach = faults[-1].reach
    kept = Prepared(without_short_gaps(data.given, reach), data.colours > 2)
    return kept, [explanation.fault_flag(fault, reach, len(data) - len(kept)) for fault in faults]


def _in_the_focus(data: Prepared) -> tuple[Prepared, list[Flag]]:
    """The photons outside dim stretches, unless those are few or are a dim state's, or their
    background is known."""
    if data.photons.surroundings or (dim := in_dim_stretches(data.photons)).mean() < _FEW:
        return data, []
    uneven = maximise(data, Scheme(2, ["brightness"]), [maximise(data, Scheme(2))], 0).values
    dimmer, brighter = np.sort(uneven["count_rates"])
    if dimmer < _DIM_STATE * brighter and uneven["populations"].min() > _FEW:
        return data, []
    kept = np.ones(len(data.given), bool)
    kept[data.given.colours < data.colours] = ~dim
    return Prepared(data.given.where(kept), data.colours > 2), [explanation.dim_flag(dim.sum())]


def _given(fit: PhotonFit, contest: Contest, given: SchemeMaximum) -> PhotonFit:
    check = contest.check(given)
    if check.passed:  # recolouring can miss an artefact that its own term finds
        for scheme in with_one_more_term(given.scheme) if _both_colours(contest) else ():
            contest.enter(scheme, given)
        better = contest.lowest()
        misfits = [] if better is given else [explanation.better_model_flag(given, better)]
    else:
        misfits = [explanation.misfit_flag(given, check)]
    passed = f"The {fit.model} model was asked for. {explanation.outcome_of(check)}"
    doubts = (
        *explanation.acceptor_flags(given, withholding=False),
        *explanation.diffusing_brightness_flags(given, withholding=False),
    )
    return replace(
        fit,
        flags=(*misfits, *fit.flags, *doubts),
        choice=misfits[0].message if misfits else passed,
    )


def _chosen(fit: PhotonFit, contest: Contest, best: SchemeMaximum) -> PhotonFit:
    check = contest.verdict(best)
    if two := contest.tried.get("two-state"):
        contest.check(two)
    fit = replace(fit, choice=explanation.reasons(contest, best))
    if not _both_colours(contest):
        return fit
    doubts = [*explanation.acceptor_flags(best, withholding=True)]
    empty = [doubt for doubt in doubts if doubt.name == "no_acceptor"]
    if not check.passed:
        fit = replace(fit, flags=(*empty, *fit.flags))
        return without_rates(fit, explanation.no_model_flag(contest.lowest(), check))

    flags = [*fit.flags, *explanation.term_flags(best), *doubts]
    if best.scheme.states == 1 and "spread" not in best.scheme.terms:
        flags.insert(0, Flag("no_dynamics", MESSAGES["no_dynamics"]))
    if contest.lowest() is not best:
        flags.append(explanation.rare_state_flag(contest.lowest()))
    fit = replace(fit, flags=tuple(flags))
    if empty or explanation.looks_dark(best):
        fit = without_rates(fit, doubts[0])
    for doubt in explanation.diffusing_brightness_flags(best, withholding=True):
        fit = without_rates(fit, doubt)
    mimic = contest.mimic(best)
    return without_rates(fit, explanation.ambiguous_flag(best, mimic)) if mimic else fit


def _both_colours(contest: Contest) -> bool:
    return 0 < contest.data.photons.acceptors < len(contest.data)
