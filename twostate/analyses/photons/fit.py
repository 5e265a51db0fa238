"""The two ways to fit photons: a given model alone, or a given or chosen one with its checks."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, overload

from twostate.analyses.photons import checked
from twostate.analyses.photons.corrections import Corrections, with_corrections
from twostate.analyses.photons.flags import clock_doubt, coarse_clock
from twostate.analyses.photons.groups import disagreement, told_apart
from twostate.analyses.photons.result import PhotonFit, without_rates
from twostate.analyses.photons.scheme import fit_scheme
from twostate.analyses.photons.screening import Gate, screen
from twostate.analyses.photons.selection import with_selection
from twostate.analyses.series import Conditions, SeriesFit, one_set
from twostate.errors import InputError
from twostate.numerics.checks import Seed, generator
from twostate.numerics.photons.agreement import agreeing_files
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.fit import fit_model
from twostate.numerics.photons.focus.objective import Detection
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.prepared import Prepared, check_photons
from twostate.numerics.photons.joining import of_files
from twostate.numerics.photons.timing import has_unknown_turns
from twostate.results import Flag

_DIRECT = 0.05
"""An acceptor's laser with a smaller share of the photons shows only background."""


@overload
def fit_photons(
    photons: Photons, states: int | None = ..., fixed: Any = ..., **options: Any
) -> PhotonFit: ...
@overload
def fit_photons(
    photons: Sequence[Photons], states: None = ..., fixed: Any = ..., **options: Any
) -> SeriesFit: ...
def fit_photons(  # type: ignore[misc]
    photons: Photons | Sequence[Photons],
    states: int | None = None,
    fixed: Mapping[str, Any] | None = None,
    *,
    terms: Collection[str] = (),
    forbidden: Collection[tuple[int, int]] = (),
    detailed_balance: bool = False,
    all_colours: bool = False,
    scheme: Any = None,
    conditions: Conditions = None,
    shared_levels: bool = False,
) -> Any:
    """Fits the photons' colours, given their times, by maximum likelihood (Gopich, Eq. 1).

    `states` is 1 to 6, numbered from 0 by rising efficiency. None leaves the model to
    `analyse_photons`, or means two if there are terms or constraints. `terms` are artefacts to fit
    too: "donor_only", "blinking", "spread" and "brightness". `forbidden` holds pairs (i, j) with no
    jump from i to j. `fixed` holds values under the result's keys, with None for an entry that
    stays free; two states also take `population` (the first state's). Only colours 0 and 1 are
    fitted, unless `all_colours`. Diffusing molecules that a search found are fitted with the focus,
    which allows for background, unequal brightness and two molecules at once.

    A `scheme` takes the place of `states`, and `fixed` can then hold its parameters. A list of
    data sets, with a mapping of `conditions` for each, gets one global fit: a `SeriesFit`. Each has
    its own efficiencies, unless `shared_levels`.

    `photons` is one data set, or that list. `detailed_balance` allows no net flow round a cycle.
    """
    model = _asked_for(states, fixed, terms, forbidden, detailed_balance, scheme)
    if scheme is not None:
        options: dict[str, Any] = {"all_colours": all_colours, "shared_levels": shared_levels}
        return fit_scheme(photons, scheme, conditions, fixed=fixed, terms=terms, **options)
    photons = one_set(photons, conditions, shared_levels)
    if model is None:
        return analyse_photons(photons, detailed_balance=detailed_balance, all_colours=all_colours)
    data = Prepared(photons, all_colours)
    fit = checked.bare_fit(data, model, fit_model(data, model))
    wrong_unit = clock_doubt(data.photons, withholding=False)
    return replace(fit, flags=(*fit.flags, wrong_unit)) if wrong_unit else fit


@overload
def analyse_photons(
    photons: Photons, states: int | None = ..., fixed: Any = ..., **options: Any
) -> PhotonFit: ...
@overload
def analyse_photons(
    photons: Sequence[Photons], states: None = ..., fixed: Any = ..., **options: Any
) -> SeriesFit: ...
def analyse_photons(
    photons: Photons | Sequence[Photons],
    states: int | None = None,
    fixed: Mapping[str, Any] | None = None,
    *,
    terms: Collection[str] = (),
    forbidden: Collection[tuple[int, int]] = (),
    detailed_balance: bool = False,
    all_colours: bool = False,
    scheme: Any = None,
    conditions: Conditions = None,
    shared_levels: bool = False,
    efficiency_gate: Sequence[float] | None = None,
    stoichiometry_gate: Sequence[float] | None = None,
    seed: Seed = 0,
    **corrections: float,
) -> Any:
    """What `twostate fit photons` gives: `fit_photons` with its checks, its predicted errors, the
    burst search's counts and the `corrections` (`leakage`, `direct_excitation` and `gamma`).

    A model that is given keeps its rates, and a misfit is a flag. With no states, terms,
    constraints or scheme the model is chosen: it allows for the usual artefacts, uses the photons
    under the acceptor's laser, and its intervals hold the doubt between the defensible models.

    A gate, as (low, high), keeps the bursts in that range. A `gamma` also fixes the brightness of
    diffusing molecules' states.

    The gates are `efficiency_gate` and `stoichiometry_gate`. `seed` sets the check's random
    numbers. `photons`, `states`, `fixed`, `terms`, `forbidden`, `detailed_balance`, `all_colours`,
    `scheme`, `conditions` and `shared_levels` are those of `fit_photons`.
    """
    from twostate.analyses.photons.prediction import with_predicted_errors  # loads the theory

    factors, gate = Corrections(**corrections), Gate(efficiency_gate, stoichiometry_gate)
    detection = Detection(factors.gamma, factors.leakage) if "gamma" in corrections else None
    model, rng = (
        _asked_for(states, fixed, terms, forbidden, detailed_balance, scheme),
        generator(seed),
    )

    def completed(fit: PhotonFit) -> PhotonFit:
        fit = with_predicted_errors(fit, fit.maximum.data.given) if fit.maximum else fit
        recorded: dict[str, Any] = {
            "states": states,
            "seed": seed if isinstance(seed, int) else None,
        }
        recorded |= {f"{name}_gate": ends for name, ends in vars(gate).items() if ends}
        fit = replace(fit, settings={**fit.settings, **recorded})
        return with_corrections(with_selection(fit), **corrections)

    def screened(each: Photons) -> tuple[Photons, list[Flag]]:
        return screen(each, gate, bleaching="brightness" not in terms)  # dark could be a dim state

    def fitted(each: Photons) -> PhotonFit:
        wrong_unit = clock_doubt(each.two_colours())
        left, removals = (each, []) if wrong_unit else screened(each)
        if model:
            fit = checked.named(Prepared(left, all_colours), model, detection, rng)
        elif wrong_unit and left.duration:  # no choice is worth making before the unit is right
            fit = checked.named(Prepared(left, all_colours), Model(2), detection, rng)
        else:
            data = Prepared(left, all_colours or _has_acceptor_laser(left))
            fit = checked.chosen(data, detailed_balance, detection, rng)
        if cause := wrong_unit or coarse_clock(left.two_colours(), fit.rates):
            fit = without_rates(fit, cause)
        return completed(replace(fit, flags=(*fit.flags, *removals), ungated=each))

    if scheme is not None:
        return fit_scheme(
            photons,
            scheme,
            conditions,
            fixed=fixed,
            terms=terms,
            all_colours=all_colours,
            shared_levels=shared_levels,
            detection=detection,
            screen=screened,
            finish=lambda fit: completed(checked.of_scheme(fit, rng)),
        )
    photons = check_photons(one_set(photons, conditions, shared_levels))
    if len(photons.inputs) < 2 or len(groups := agreeing_files(screened(photons)[0])) < 2:
        return fitted(photons)
    if model:
        fit, flag = fitted(photons), disagreement(photons, groups, "yet were pooled for this model")
        return replace(fit, flags=(flag, *fit.flags))
    apart = told_apart(photons, groups, [fitted(of_files(photons, group)) for group in groups])
    return with_selection(apart) if apart else fitted(photons)


def _has_acceptor_laser(photons: Photons) -> bool:
    """Whether the default can use colour 2."""
    is_there = photons.streams == 3 and photons.counts[2].sum() > _DIRECT * len(photons)
    return is_there and not has_unknown_turns(photons)


def _asked_for(
    states: int | None,
    fixed: Mapping[str, Any] | None,
    terms: Collection[str],
    forbidden: Collection[tuple[int, int]],
    detailed_balance: bool,
    scheme: Any,
) -> Model | None:
    """None leaves the model to the scheme, or to the data."""
    if scheme is not None and (states is not None or forbidden or detailed_balance):
        raise InputError(
            "A scheme sets the states and their jumps itself: leave out the number of states, "
            "forbidden jumps and detailed balance."
        )
    if scheme is not None or (states is None and not (fixed or terms or forbidden)):
        return None
    number, held = 2 if states is None else states, {} if fixed is None else fixed
    return Model(number, terms, forbidden, held, detailed_balance)
