"""What a photon fit found, in at most three lines."""

from collections.abc import Iterator
from itertools import permutations
from typing import TYPE_CHECKING

from twostate.report.blocks import Text, number
from twostate.report.views.estimates import rounded
from twostate.suggestions import listed

if TYPE_CHECKING:
    from twostate.analyses.photons.result import PhotonFit

_COUNTS = "One", "Two", "Three", "Four", "Five", "Six"
_NO_RATE = {
    "time_unit": "the times cannot be in seconds",
    "coarse_clock": "the clock is too coarse for this exchange",
    "one_detector": "the file has one detector",
    "no_acceptor": "the sample looks donor-only",
    "no_bursts": "the search kept no burst",
    "one_colour": "every photon has the same colour",
    "not_converged": "the search did not reach a maximum",
    "too_many_states": "one state fewer explains the photons as well",
    "no_exchange": "any exchange is too slow to show within the bursts",
    "too_fast": "any exchange is too fast for these photons",
    "not_identifiable": "the photons do not determine it",
    "dark_state": "a second level looks like a dark dye",
    "rare_state": "a second state is too rare to count",
    "static_spread": "molecules differ, but show no exchange",
    "no_dynamics": "the photons show no exchange",
}
"""By flag. The first that a fit has is its cause."""
_ALLOWED = {
    "donor_only": "donor-only molecules",
    "blinking": "blinking",
    "dark_donor": "dark donors",
    "static_spread": "a static spread",
    "unequal_brightness": "unequal brightness",
    "bleaching": "bleaching",
}
_MOST_RATES = 6  # those of three states, which fit one sentence


def answer(result: "PhotonFit") -> Iterator[Text]:
    if result.groups:
        yield Text(
            f"The files disagree: they make {len(result.groups)} groups, each fitted below.", "bad"
        )
        yield Text("To fit them together, give their conditions with --conditions and a --scheme.")
        return
    if None not in result.efficiencies:
        yield Text(_states(result))
    yield _rates(result)
    if caveats := [*_caveats(result)]:
        yield Text(" ".join(caveats))


def _states(result: "PhotonFit") -> str:
    count, levels = len(result.efficiencies), (result.corrected or vars(result))["efficiencies"]
    each = [
        f"{number(level, 2)}" + (f" ({share:.0%})" if share is not None and count > 1 else "")
        for level, share in zip(levels, result.populations, strict=False)
    ]
    kind = "corrected " * bool(result.corrected)
    return (
        f"{_COUNTS[count - 1]} conformation{'s' * (count > 1)}, at {kind}efficiency {listed(each)}."
    )


def _rates(result: "PhotonFit") -> Text:
    names, given = result.states or range(1, len(result.efficiencies) + 1), []
    for i, j in permutations(range(len(names)), 2):
        rate, ends = result.rates[i][j], result.intervals["rates"][i][j]
        if rate and ends and (ends[0] or len(names) == 2):
            low, value, high = (
                rounded(x, (ends[1] - ends[0]) / 4) for x in (ends[0], rate, ends[1])
            )
            given.append(
                f"{names[i]} → {names[j]}: {value} "
                + ("(fixed)" if low == high else f"({low} to {high})")
            )
    if len(given) > _MOST_RATES:
        return Text(
            f"{len(given)} rates, with their 95% intervals, are in the table below.", "good"
        )
    if given:
        return Text(f"Rates in 1/s (95% interval): {'; '.join(given)}.", "good")
    flags = {flag.name for flag in result.flags}
    causes = (words for name, words in _NO_RATE.items() if name in flags)
    return Text(f"No rate: {next(causes, _NO_RATE['no_dynamics'])}.", "warning")


def _caveats(result: "PhotonFit") -> Iterator[str]:
    flags = {flag.name for flag in result.flags}
    if "files_disagree" in flags:
        yield "The files disagree: see --conditions."
    if allowed := [words for name, words in _ALLOWED.items() if name in flags]:
        yield f"Allowed for: {', '.join(allowed)}."
    if result.refused:
        yield f"One {result.refused.cause} state was refused."
    if "misfit" in flags and (result.scheme or result.settings.get("states")):
        yield "This model does not fit exactly: see `misfit` below."
