"""The fit of one sample's photons with its checks: of a named model, a scheme or the default."""

from dataclasses import asdict, replace

import numpy as np

from twostate.analyses.photons import explanation
from twostate.analyses.photons.flags import MESSAGES
from twostate.analyses.photons.result import PhotonFit, photon_fit, without_rates
from twostate.numerics.inference.comparison import Comparison
from twostate.numerics.photons.choice import name_of, price
from twostate.numerics.photons.default import default_fit
from twostate.numerics.photons.fit import Found, fit_model
from twostate.numerics.photons.focus.fit import passages_of
from twostate.numerics.photons.focus.objective import Detection
from twostate.numerics.photons.goodness import Recolouring, check_by_recolouring
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.objective import PhotonMaximum
from twostate.numerics.photons.hidden.paths import recolourer
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.search import best_of
from twostate.numerics.photons.hidden.terms import TERMS
from twostate.results import Flag

MOST_CHECKED, MOST_FOR_A_SIZE = 2_000_000, 100_000
"""The check takes a sample of the bursts past this many photons. Fewer serve where the model is
known to be inexact, as the default and those of diffusing molecules are."""
_OF_COLOURS = "The check is of the colours alone, so the focus may have allowed for some of it. "


def bare_fit(data: Prepared, model: Model, found: Found) -> PhotonFit:
    settings = {"states": model.states, "fixed": dict(model.fixed)}
    if not (model.plain and data.plain):
        settings = {key: x for key, x in asdict(model).items() if key not in ("usual", "driven")}
        settings["all_colours"] = data.colours > 2
    flags = tuple(Flag(cause, MESSAGES[cause]) for cause in found.causes)
    return photon_fit(data, **found.numbers, model=model.name, flags=flags, settings=settings)


def recolouring_of(maximum: PhotonMaximum, rng: np.random.Generator) -> Recolouring:
    data = maximum.data
    is_inexact = data.photons.surroundings or (maximum.model.usual and maximum.model.terms)
    most = MOST_FOR_A_SIZE if is_inexact else MOST_CHECKED
    part = data.sample(most, most // 16)
    draw = recolourer(part, replace(maximum, objective=maximum.objective.on(part)))
    fitted = maximum.free if part is data else 0  # a fit to more absorbs little
    return check_by_recolouring(part.photons, draw, fitted, rng)


def named(
    data: Prepared, model: Model, detection: Detection | None, rng: np.random.Generator
) -> PhotonFit:
    """It keeps its rates, and a misfit is a flag."""
    given = best_of(data, model)
    fit = bare_fit(data, model, fit_model(data, model, given, detection=detection))
    comparison, given = Comparison(price), fit.maximum or given
    comparison.tried[model.name], check = given, recolouring_of(given, rng)
    advice = "Its rates may be wrong by more than their errors. Leave the number of states open."
    misfits = (
        []
        if check.passed
        else [
            explanation.misfit_flag(
                f"{model.name} model", check, _OF_COLOURS * bool(passages_of(data)) + advice
            )
        ]
    )
    # Recolouring can miss an artefact that its own term finds. What the focus allows for would
    # pass for one in the colours alone.
    if (
        check.passed
        and "one_colour" not in (flag.name for flag in fit.flags)
        and not passages_of(data)
    ):
        for term in ("donor_only", "spread") if model.states == 1 else TERMS:
            if term not in model.terms:
                other = replace(model, terms=(*model.terms, term))
                comparison.tried[other.name] = best_of(data, other, [given], 0)
        if (better := comparison.lowest()) is not given:
            misfits = [explanation.better_model_flag(given, better)]
    passed = f"The {fit.model} model was asked for. {explanation.outcome_of(check)}"
    return replace(
        fit,
        flags=(*misfits, *fit.flags, *explanation.acceptor_flags(given)),
        choice=misfits[0].message if misfits else passed,
        comparison=comparison.table(given, {model.name: check.p_value}),
        check=check,
        maximum=given,
    )


def of_scheme(fit: PhotonFit, rng: np.random.Generator) -> PhotonFit:
    """A scheme's fit, with its check."""
    assert fit.maximum
    check = recolouring_of(fit.maximum, rng)
    advice = (
        "Its parameters may be wrong by more than their errors. Try it with artefact terms, or fit "
        "without a scheme to see which help."
    )
    misfits = () if check.passed else (explanation.misfit_flag("scheme", check, advice),)
    choice = (
        misfits[0].message if misfits else f"A scheme was given. {explanation.outcome_of(check)}"
    )
    return replace(fit, check=check, flags=(*misfits, *fit.flags), choice=choice)


def chosen(
    data: Prepared, detailed_balance: bool, detection: Detection | None, rng: np.random.Generator
) -> PhotonFit:
    """The default. Its name lists the artefacts that show."""
    donors, acceptors, _ = data.photons.counts.sum(1)
    if not donors or not acceptors:
        fit = named(Prepared(data.given), Model(1), None, rng)
        return replace(fit, choice="With one colour, only one state can be fitted.")
    default = default_fit(data, detailed_balance, detection)
    states, check = default.chosen.model.states, recolouring_of(default.colours, rng)
    model = Model(states, default.shown, (), {}, detailed_balance, usual=bool(default.shown))
    fit = bare_fit(data, model, default.found)
    refused, doubts = (
        explanation.refused_state(default.choice.refused),
        [*explanation.acceptor_flags(default.colours)],
    )
    flags = [*explanation.term_flags(fit, default.shown), *doubts]
    flags = sorted(
        flags, key=lambda flag: flag.name not in ("dark_state", "no_acceptor") or states > 1
    )
    if (
        states == 1
        and not {"static_spread", "dark_state"} & {flag.name for flag in flags}
        and not refused
    ):
        flags.append(Flag("no_dynamics", MESSAGES["no_dynamics"]))
    flags += [explanation.refusal_flag(refused)] if refused else []
    if not check.passed:
        advice = "No model fits real photons exactly; the intervals hold the doubts that are known."
        flags.append(
            explanation.misfit_flag("model", check, _OF_COLOURS * bool(passages_of(data)) + advice)
        )
    fit = replace(
        fit,
        flags=(*fit.flags, *flags),
        choice=explanation.reasons(default, check),
        comparison=default.choice.comparison.table(
            default.chosen, {name_of(default.chosen.model): check.p_value}
        ),
        check=check,
        refused=refused,
        maximum=default.colours,
    )
    empty = [doubt for doubt in doubts if doubt.name == "no_acceptor"]
    return without_rates(fit, empty[0]) if empty else fit
