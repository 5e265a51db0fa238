"""A photon fit's settings, as a paragraph for a paper's methods."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from twostate.report.blocks import counted
from twostate.report.views.estimates import p_value
from twostate.report.views.photon_inputs import detectors, lasers

if TYPE_CHECKING:
    from twostate.analyses.photons.result import PhotonFit

_LEFT_OUT = {
    "afterpulses": "The excess of close photons of one colour was left out, as afterpulses.",
    "dead_time": "Photons that followed another within the detectors' dead time were left out.",
    "bleaching": "Trajectories were cut where a dye bleached.",
}


def methods(result: "PhotonFit") -> str:
    return " ".join(_sentences(result))


def _sentences(result: "PhotonFit") -> Iterator[str]:
    yield f"Photons were analysed with twostate {result.version}."
    searched = [source for source in result.inputs if "search" in source]
    yield from dict.fromkeys(sentence for source in searched for sentence in _search(source))
    if result.groups or not result.photons:
        return
    yield from (_LEFT_OUT[flag.name] for flag in result.flags if flag.name in _LEFT_OUT)
    yield (
        f"A {result.model}{' model' * (not result.scheme)} was fitted to "
        f"{counted(result.photons, 'photon')} in "
        f"{counted(result.bursts, 'burst')} by maximising the likelihood of their colours given "
        "their arrival times, with each burst starting at equilibrium."
    )
    yield from _constraints(result.settings)
    yield from _surroundings(result)
    if len(result.comparison) > 1 and result.settings.get("states") is None:
        yield (
            "Each candidate model had dark dyes, donor-only molecules, background and a static "
            "spread. A conformation was admitted if it gained more likelihood than chance would, "
            "held 5% of the time and, from the third on, was resolved from its neighbours."
        )
        yield result.choice or ""
    elif len(result.comparison) > 1:
        yield "It was compared by likelihood ratios with itself and one more artefact."
    if (check := result.check) is not None and check.p_value is not None:
        yield (
            f"It {'passed' if check.passed else 'failed'} a check against {check.recolourings} "
            f"recolourings of the measured arrival times ({p_value(check.p_value)})."
        )
    yield (
        "Errors are standard deviations from the likelihood's curvature. The 95% intervals are "
        "from the profile likelihood wherever the curvature is not enough."
    )
    if corrected := result.corrected:
        yield (
            f"The states' efficiencies were then corrected for leakage "
            f"({corrected['leakage']:g}), direct excitation ({corrected['direct_excitation']:g}, "
            "as the acceptor's absorption over the donor's at the donor's laser) and gamma "
            f"({corrected['gamma']:g})."
        )


def _search(source: Mapping[str, Any]) -> Iterator[str]:
    routing, search = source["routing"], source["search"]
    gates = f"; {lasers(routing)}" if routing["donor_window"] else ""
    yield f"Photons were sorted into colours ({detectors(routing)}{gates})."
    yield (
        "Each colour's background was found from the exponential tail of its waiting times, in "
        f"windows of about {search['background_window']:g} s."
    )
    level = f"{search['threshold']:g} times the background's rate"
    if search["min_rate"] is not None:
        level = f"{search['min_rate']:g} a second"
    acceptor = f" under the donor's laser and {search['min_acceptor_photons']} under the acceptor's"
    yield (
        f"Bursts were found where {search['search_photons']} consecutive photons reached {level}, "
        "and overlaps were fused."
    )
    if not search["keep_edges"] and search["min_rate"] != 0:
        yield "Their ends were trimmed until the rate over five photons was twice that threshold."
    yield (
        f"Bursts were kept if they had at least {search['min_photons']} "
        f"photons{acceptor if routing['acceptor_window'] else ''}."
    )


def _surroundings(result: "PhotonFit") -> Iterator[str]:
    for name in ("efficiency", "stoichiometry"):
        if ends := result.settings.get(f"{name}_gate"):
            yield f"Bursts were kept if their raw {name} was from {ends[0]:g} to {ends[1]:g}."
    if result.selection and result.background is not None:
        yield (
            "Each photon counted as background with the chance of the background's rate over the "
            f"count rate around it ({result.background:.1%} on average)."
        )
    if result.selection and result.background is not None and result.brightness:
        yield (
            "The estimates then came from the joint likelihood of colours and arrival times, with "
            "the molecule's place in the focus as a hidden state. That allows for the selection of "
            "bursts, the states' brightness and two molecules at once."
        )


def _constraints(settings: Mapping[str, Any]) -> Iterator[str]:
    if forbidden := settings.get("forbidden"):
        jumps = ", ".join(f"{i + 1} → {j + 1}" for i, j in forbidden)
        yield f"These jumps were forbidden: {jumps}."
    if settings.get("detailed_balance"):
        yield "Detailed balance was imposed."
    if settings.get("fixed"):
        yield "The parameters marked as fixed were held at the values shown."
    if settings.get("all_colours"):
        yield "Photons under the acceptor's laser were fitted as a further colour."
