"""What the burst search kept of a whole data set, and what that means for a fit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from twostate.analyses.photons.result import PhotonFit, blank_fit
from twostate.errors import InputError
from twostate.results import Flag

Inputs = Sequence[Mapping[str, Any]]


class NoBursts(InputError):
    """The files are sound, but leave nothing to fit."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = tuple(inputs)
        super().__init__(self.inputs)

    def __str__(self) -> str:
        return " ".join(flag.message for flag in _flags(self.inputs))

    def as_fit(self, settings: Mapping[str, Any]) -> PhotonFit:
        """A fit in which everything is withheld."""
        return with_selection(blank_fit(self.inputs, settings))


def with_selection(fit: PhotonFit) -> PhotonFit:
    """The `fit`, with the counts of its files' burst searches, and flags for what they found."""
    searched = [source for source in fit.inputs if "removed" in source]
    selection: dict[str, Any] | None = None
    if searched:
        removed: dict[str, Counter[str]] = {step: Counter() for step in searched[0]["removed"]}
        for source in searched:
            for step, counts in source["removed"].items():
                removed[step].update(counts)
        selection = {
            "recorded": sum(sum(source["detectors"].values()) for source in searched),
            "removed": removed,
            "kept": {key: sum(x[key] for x in searched) for key in ("photons", "bursts")},
        }
    return replace(
        fit, selection=selection, flags=(*dict.fromkeys([*_flags(fit.inputs), *fit.flags]),)
    )


def _flags(inputs: Inputs) -> list[Flag]:
    remarks = [
        Flag(name, f"{source['name']}: {remark}.")
        for source in inputs
        for name, remark in source.get("remarks", {}).items()
    ]
    return [_why_empty(source) for source in inputs if source.get("bursts") == 0] + remarks


def _why_empty(source: Mapping[str, Any]) -> Flag:
    name = source["name"]
    if "removed" not in source:
        ((detector, count),) = source["detectors"].items()
        return Flag(
            "one_detector",
            f"{name} has one detector (number {detector}, with {count:,} photons). Efficiencies "
            "and rates need two colours, so it gives none.",
        )
    search, removed = source["search"], source["removed"]
    if bare := removed["too_few_acceptor_photons"]["bursts"]:
        return Flag(
            "no_acceptor",
            f"{name}: none of its {bare:,} bursts has {search['min_acceptor_photons']} photons "
            "under the acceptor's own laser, so it gives no rate. The sample looks donor-only: "
            "check the labelling, and the acceptor's laser and window.",
        )
    return Flag(
        "no_bursts",
        f"{name}: the search found {removed['too_few_photons']['bursts']:,} bursts, and none has "
        f"{search['min_photons']} photons, so it gives no rate. Lower --threshold or "
        "--min-photons; for a molecule that stays in the focus, give --min-rate.",
    )
