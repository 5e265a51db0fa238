"""What was read from photon files, and what the burst search kept."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from twostate.report.blocks import Tabular, Text, counted, number
from twostate.report.views.trace_inputs import NAMED, what_was_left_out

_STEPS = {
    "other_detectors": "On other detectors",
    "outside_windows": "Outside the lasers' windows",
    "donor_under_acceptor_laser": "Donor's detector under the acceptor's laser",
    "outside_bursts": "Outside bursts",
    "dim_edges": "Dim edges of bursts",
    "too_few_photons": "Bursts with too few photons",
    "too_few_acceptor_photons": "Bursts with too few under the acceptor's laser",
}


def what_was_read(inputs: Sequence[Mapping[str, Any]], named: int = NAMED) -> Iterator[Text]:
    for source in inputs[:named]:
        contents = _instrument(source) if "detectors" in source else _table(source)
        yield Text(f"Read {source['name']}: {'; '.join([source['format'], *contents])}.", "quiet")
    if len(inputs) > named:
        yield Text(f"Read {counted(len(inputs) - named, 'more file')}.", "quiet")
    yield from what_was_left_out(inputs)


def selection_table(selection: Mapping[str, Any]) -> Tabular:
    """Steps that removed nothing are left out."""

    def row(label: str, counts: Mapping[str, int], sign: str = "") -> list[str]:
        cells = (f"{sign}{counts[key]:,}" if key in counts else "" for key in ("photons", "bursts"))
        return [label, *cells]

    removed = selection["removed"].items()
    rows = [
        row("Recorded", {"photons": selection["recorded"]}),
        *(row(_STEPS[step], counts, "−") for step, counts in removed if any(counts.values())),
        row("Kept", selection["kept"]),
    ]
    return Tabular(["Burst search", "Photons", "Bursts"], rows)


def lasers(routing: Mapping[str, Any]) -> str:
    def window(ends: Sequence[float]) -> str:
        return " and ".join(f"{a} to {b}" for a, b in zip(ends[::2], ends[1::2], strict=True))

    text = f"donor's laser at {window(routing['donor_window'])}"
    if routing["acceptor_window"]:
        text += f", acceptor's at {window(routing['acceptor_window'])}"
    if not routing["alex_period"]:
        return f"{text}, in TCSPC bins"
    offset = f", offset by {routing['alex_offset']}" if routing["alex_offset"] else ""
    return f"{text}, in a period of {routing['alex_period']} ticks{offset}"


def detectors(routing: Mapping[str, Any]) -> str:
    donor, acceptor = (" + ".join(map(str, routing[dye])) for dye in ("donor", "acceptor"))
    return f"donor on detector {donor}, acceptor on {acceptor}"


def _instrument(source: Mapping[str, Any]) -> Iterator[str]:
    photons = counted(sum(source["detectors"].values()), "photon")
    yield f"{photons} in {number(source['duration'])} s"
    if routing := source.get("routing"):
        yield detectors(routing)
        if routing["donor_window"]:
            yield lasers(routing)
        windows = source["background"]
        yield f"background {number(sum(map(sum, windows)) / len(windows), 3)}/s"


def _table(source: Mapping[str, Any]) -> Iterator[str]:
    yield counted(source["rows"], "row")
    if columns := source.get("columns"):
        yield ", ".join(f"{role} = “{label}”" for role, label in columns.items())
        if "burst" not in columns:
            yield "one trajectory, as there is no burst column"
    tick = f" of {source['clock']:.9g} s" if source["clock"] else ""
    yield f"times in {source['time_unit']}{tick}"
