"""A photon fit: the answer, its estimates, its flags, and what was read."""

from collections.abc import Iterator
from functools import reduce
from operator import getitem
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from twostate.report.blocks import Block, Code, Folded, Heading, Tabular, Text, counted, flagged
from twostate.report.views.estimates import (
    HEADER,
    comparison_table,
    correlations,
    estimate_row,
    p_value,
    parameters,
    rounded,
)
from twostate.report.views.photon_answer import answer
from twostate.report.views.photon_inputs import selection_table, what_was_read
from twostate.report.views.photon_methods import methods
from twostate.report.views.provenance import provenance

if TYPE_CHECKING:
    from twostate.analyses.photons.result import PhotonFit

_TERMS = {
    "donor_only_fraction": ("donor-only", "Donor-only share of bursts"),
    "donor_only_efficiency": ("donor-only", "Donor-only efficiency"),
    "dark_fraction": ("blinking", "Dark share of time"),
    "dark_time": ("blinking", "Dark spell (s)"),
    "dark_efficiency": ("blinking", "Dark efficiency"),
    "dark_donor_fraction": ("dark-donor", "Donor's dark share of time"),
    "dark_donor_time": ("dark-donor", "Donor's dark spell (s)"),
    "spread": ("spread", "Spread of efficiency"),
    "background": ("background", "Background's share"),
}


def summary(result: "PhotonFit") -> Iterator[Block]:
    yield from _findings(result)
    if selection := result.selection:
        cuts = sum(step.get("bursts", 0) for step in selection["removed"].values())
        kept = selection["kept"]["bursts"]
        yield Text(f"The search found {counted(kept + cuts, 'burst')} and kept {kept:,}.", "quiet")
    yield from what_was_read(result.inputs)


def page(result: "PhotonFit") -> Iterator[Block]:
    title = "files that disagree" if result.groups else f"{result.model} model"
    yield Heading(f"Photon fit: {title if result.photons else 'nothing to fit'}", level=1)
    yield from _findings(result)
    if result.scheme:
        yield Code(result.scheme)
    if result.photons and not result.groups:
        yield from _notes(result)
        yield from _figures(result)
    if result.comparison or result.choice:
        yield Heading("Model comparison")
        yield from _comparison(result)
    yield Heading("Data")
    yield from what_was_read(result.inputs, named=len(result.inputs))
    if result.selection:
        yield selection_table(result.selection)
    yield Heading("Methods")
    yield Text(methods(result))
    if result.parameters:
        table = correlations(result)
        yield Folded("Correlations between the estimates", [table])
    yield from provenance(result)


def _findings(result: "PhotonFit") -> Iterator[Block]:
    yield from answer(result)
    for group in result.groups:
        yield Heading(", ".join(group.files), level=3)
        yield from _findings(group.fit)
    if is_fitted := result.photons and not result.groups:
        yield _estimates(result)
    yield from flagged(result.flags)
    if is_fitted:
        check, checked = result.check, ""
        if check is not None and check.p_value is not None:
            checked = f"; recolouring check {p_value(check.p_value)}"
        yield Text(
            f"{result.model.capitalize()} model; {counted(result.photons, 'photon')} in "
            f"{counted(result.bursts, 'burst')}; "
            f"log-likelihood {result.log_likelihood:.2f}{checked}.",
            "quiet",
        )


def _estimates(result: "PhotonFit") -> Tabular:
    states = len(result.efficiencies)
    label = "Raw efficiency" if result.corrected else "Efficiency"
    shown = [*parameters(result, label, "efficiencies"), *_terms(result)]
    header, rows = list(HEADER), [estimate_row(result, *each) for each in shown]
    bounds: list[Any] = [None] * len(rows)
    if predicted := result.predicted_errors:
        bounds = [reduce(getitem, place, predicted) for _, place in shown]
    if result.corrected:
        corrected = SimpleNamespace(**result.corrected)
        after = len(result.settings.get("scheme_parameters", ())) + states
        rows[after:after] = [
            estimate_row(corrected, f"Corrected efficiency {i + 1}", ("efficiencies", i))
            for i in range(states)
        ]
        bounds[after:after] = [None] * states
    if any(bounds):
        header.insert(2, "Predicted error")
        for row, bound in zip(rows, bounds, strict=True):
            row.insert(2, rounded(bound, bound) if bound else "–")
    return Tabular(header, rows)


def _terms(result: "PhotonFit") -> Iterator[tuple[str, tuple[Any, ...]]]:
    """The default fits more terms than its name lists: those that do not show get no row."""
    for key, (term, label) in _TERMS.items():
        if key in result.errors and (term in result.model or result.settings.get("states")):
            yield label, (key,)
    for i in range(1, len(result.brightness or ())):
        yield f"Brightness {i + 1} over 1", ("brightness", i)
    for i, shares in enumerate(result.further_colours or ()):
        for c in range(len(shares)):
            name = f"Share of colour {c + 2}" if c else "Acceptor-laser share"
            yield f"{name} in state {i + 1}", ("further_colours", i, c)


def _notes(result: "PhotonFit") -> Iterator[Text]:
    order = "" if result.scheme else "States are numbered by rising efficiency. "
    yield Text(
        f"{order}An error is the standard deviation from counting. Publish the intervals: "
        "they also hold the doubts of the model.",
        "quiet",
    )
    is_predicted = any((result.predicted_errors or {}).get("efficiencies", ()))
    if is_predicted:
        yield Text(
            "The predicted error is the exact bound at the fitted values, for these burst lengths "
            "and their mean count rate. The measured one is from the likelihood's curvature.",
            "quiet",
        )
    if result.background is not None:
        yield Text(
            f"The efficiencies are less the background, which gave {result.background:.1%} of the "
            "photons." + " A predicted error knows nothing of it." * is_predicted,
            "quiet",
        )
    if result.corrected:
        yield Text("The corrections (see Methods) count as exact, and change no rate.", "quiet")


def _figures(result: "PhotonFit") -> Iterator[Block]:
    from twostate.report.charts import plot
    from twostate.report.views import photon_charts

    if result.ungated and result.ungated.counts[2].any():
        yield Heading("Efficiency and stoichiometry")
        yield plot(photon_charts.efficiency_and_stoichiometry(result, result.ungated))
    if result.diagnostics:
        yield Heading("Histograms")
        yield plot(photon_charts.histograms(result.diagnostics))
    if len((tables := result.tables()).get("burst_variance", {}).get("data", ())):
        yield Heading("Burst variance analysis")
        yield plot(photon_charts.burst_variance(tables["burst_variance"]))
    if "dwell_histograms" in tables:
        yield Heading("Dwell times")
        yield plot(photon_charts.dwell_times(result, tables["dwell_histograms"]))
    if len(result.efficiencies) > 1 and None not in result.efficiencies:
        yield Heading("Kinetic scheme")
        yield photon_charts.scheme(result)
    if result.maximum:
        yield Heading("Sample bursts")
        yield plot(photon_charts.sample_bursts(result, result.maximum))


def _comparison(result: "PhotonFit") -> Iterator[Block]:
    if result.choice:
        yield Text(result.choice)
    if not result.comparison:
        return
    yield comparison_table(result.comparison)
    yield Text(
        "The criterion is −2 ln L, plus twice the gain that admits each state and artefact. "
        "The default also refuses a state that is rare, unresolved or dark, whatever it gains.",
        "quiet",
    )
    if result.check and result.check.parts:
        parts = (
            f"{name.replace('_', ' ')}, {p_value(p)}" for name, p in result.check.parts.items()
        )
        yield Text(f"The check's parts, each alone: {'; '.join(parts)}.", "quiet")
