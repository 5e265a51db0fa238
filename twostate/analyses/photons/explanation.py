"""What the checks and the choice of a photon model found, in plain words."""

from collections.abc import Iterator

from twostate.analyses.photons.result import PhotonFit, RefusedState
from twostate.numerics.photons.choice import MOST_STATES, Refused
from twostate.numerics.photons.default import Default
from twostate.numerics.photons.goodness import LEVEL, Recolouring
from twostate.numerics.photons.hidden.objective import PhotonMaximum
from twostate.results import Flag

LEAKY = 0.125
"""An efficiency that leakage alone may give."""
_UNEQUAL = 3.0
"""The errors by which a brightness must differ from 1 to be remarked on."""

_PARTS = {
    "burst_efficiencies": "the histogram of burst efficiencies",
    "colour_correlation": "the correlation of colours over time",
    "colour_runs": "the runs of one colour",
    "brightness": "how the colour goes with the count rate",
}
_REFUSALS = {
    "rare": "it is too rare to tell from an impurity, or from two molecules at once",
    "unresolved": "its visits are too brief, or its efficiency too near its neighbour's, to be "
    "resolved",
    "dark": "it looks like a dark dye",
}


def misfit_flag(name: str, check: Recolouring, advice: str) -> Flag:
    worst = _PARTS[min(check.parts, key=check.parts.__getitem__)]
    size = f"it misses {check.missed:.2g} in log-likelihood per 1,000 photons"
    if check.misplaced:
        size = f"it misplaces {check.misplaced:.1%} of the bursts in efficiency, and {size[3:]}"
    return Flag(
        "misfit",
        f"The {name} does not fit exactly: {size}, most of all in {worst} (recolouring check, "
        f"p = {check.p_value:.1g}). {advice}",
    )


def better_model_flag(given: PhotonMaximum, better: PhotonMaximum) -> Flag:
    gain = better.log_likelihood - given.log_likelihood
    return Flag(
        "misfit",
        f"The {given.model.name} model does not fit: the {better.model.name} model gains "
        f"{gain:.1f} in log-likelihood, so these rates may be wrong by more than their errors.",
    )


def refused_state(refused: Refused | None) -> RefusedState | None:
    """One that chance would give is not worth naming."""
    if not refused or refused.why.cause == "chance":
        return None
    (cause, state), values = refused.why, refused.maximum.values
    level, share = (float(values[key][state]) for key in ("efficiencies", "populations"))
    return RefusedState(cause, level, share, float(refused.gain), refused.maximum.model.states)


def refusal_flag(state: RefusedState) -> Flag:
    return Flag(
        f"{state.cause}_state",
        f"A further state, at efficiency {state.efficiency:.2f} for {state.population:.1%} of the "
        f"time, gains {state.gain:,.0f} in log-likelihood but was refused: "
        f"{_REFUSALS[state.cause]}. To fit it regardless, give --states {state.states}.",
    )


def acceptor_flags(maximum: PhotonMaximum) -> Iterator[Flag]:
    """Efficiencies so low that there may be no working acceptor behind them."""
    values, (donors, acceptors, direct) = maximum.values, maximum.data.photons.counts.sum(1)
    shares = values["populations"] * (1 - values.get("donor_only_fraction", 0))
    mean, levels = acceptors / (donors + acceptors), values["efficiencies"]
    if direct > LEAKY * (donors + acceptors):  # the acceptor shows under its own laser
        return
    if mean < LEAKY and levels[shares > 0.05].max(initial=0) < 2 * LEAKY:
        yield Flag(
            "no_acceptor",
            f"The mean efficiency, {mean:.2f}, is what the donor's leakage alone would give: the "
            "sample looks donor-only.",
        )
    elif len(levels) > 1 and levels[0] < LEAKY:
        yield Flag(
            "dark_state",
            f"The lowest state's efficiency, {levels[0]:.2f}, is what a dark acceptor would give. "
            "The colours cannot tell such a state from blinking, and the rates into and out of it "
            "are conformational only if it is real.",
        )


def term_flags(fit: PhotonFit, shown: tuple[str, ...]) -> Iterator[Flag]:
    """One for each artefact that shows."""
    states = len(fit.efficiencies)
    if "donor_only" in shown and fit.donor_only_fraction:
        message = f"{fit.donor_only_fraction:.1%} of the molecules are donor-only"
        yield Flag("donor_only", f"{message}; the fit allows for it.")
    if "blinking" in shown and fit.dark_fraction and fit.dark_time:
        message = _spells("acceptor", fit.dark_fraction, fit.dark_time)
        if states == 1 and not fit.further_colours:
            yield Flag(
                "dark_state",
                f"{message}, at efficiency {fit.dark_efficiency:.2f}. The colours cannot tell that "
                "from a conformation: if you know that it is one, give --states 2.",
            )
        else:
            yield Flag("blinking", f"{message}; the fit allows for it.")
    if "dark_donor" in shown and fit.dark_donor_fraction and fit.dark_donor_time:
        message = _spells("donor", fit.dark_donor_fraction, fit.dark_donor_time)
        yield Flag("dark_donor", f"{message}; the fit allows for it.")
    if "spread" in shown and fit.spread:
        outcome = "the fit allows for it" if states > 1 else "that needs no exchange"
        message = f"Molecules differ in efficiency by a static spread of {fit.spread:.2g}"
        yield Flag("static_spread", f"{message}; {outcome}.")
    each = [*zip(fit.brightness or (), fit.errors.get("brightness", ()), strict=True)]
    if any(x and error and abs(x - 1) > _UNEQUAL * error for x, error in each):
        known = [x for x, _ in each if x]
        message = (
            f"The dimmest state is {min(known) / max(known):.2f} times as bright as the brightest"
        )
        yield Flag("unequal_brightness", f"{message}; the fit allows for it.")


def _spells(dye: str, share: float, time: float) -> str:
    return f"The {dye} is dark {share:.1%} of the time, in spells of {time * 1e3:.2g} ms"


def reasons(default: Default, check: Recolouring) -> str:
    """Why the default has these states, and what its intervals hold."""
    states, refused = default.chosen.model.states, default.choice.refused
    sentences = [
        f"Models were compared on {len(default.chosen.data):,} photons, each with dark dyes, "
        "donor-only molecules, background and a static spread."
    ]
    if not refused:
        sentences += [f"The search goes no further than {MOST_STATES} states."]
    elif refused.why.cause == "chance":
        sentences += [f"State {states + 1} would gain {max(refused.gain, 0):.1f}, as chance can."]
    if not default.chosen.model.terms:
        sentences += ["The artefacts gain no more than chance would, so the fit is without them."]
    if default.spans_laws:
        sentences += ["The intervals span both laws of blinking: per second and per photon."]
    if default.doubt >= 0.005 and states > 1:
        sentences += [
            f"The rates' intervals hold {default.doubt:.0%} for the allowances' own error."
        ]
    return " ".join([*sentences, outcome_of(check)] if check.passed else sentences)


def outcome_of(check: Recolouring) -> str:
    if check.p_value is None:
        return "The colours are too few or too alike to test it by recolouring."
    return (
        f"It passes the recolouring check on {check.photons:,} photons "
        f"(p = {check.p_value:.2g}; it would fail below {LEVEL})."
    )
