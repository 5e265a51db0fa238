"""What the Caliber test of measured traces returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from twostate.results import Columns, Flag, Result


@dataclass(frozen=True, kw_only=True, repr=False)
class Caliber(Result):
    """Cumulants of the counts in windows, against those that the first moments predict.

    A is the lower state. A withheld number is None, and a flag gives the cause.

    The test counted `windows` windows of `window` frames each, in `traces` traces whose frames last
    `dt` seconds. The p-values rest on `shuffles` shuffles of the states, and on `noisy_surrogates`
    records of the fitted model. `flags` say what to distrust.
    """

    weights: Mapping[str, float | None]
    """`alpha`, `beta`, `omega_f` and `omega_r`, as probabilities a frame."""
    window: int
    windows: int
    transitions: int
    """Of both directions, within the windows."""
    cumulants: Sequence[Mapping[str, Any]] = ()
    """Each has `name`, `predicted`, `measured` with its `error` and 95% `interval`, the
    surrogates' mean (`expected`), and the `deviation` from that in standard deviations."""
    distributions: Sequence[Mapping[str, Any]] = ()
    """Of N_A/N_B, for this window and shorter ones. Each has `window`, the bins' `ratio` (None
    where N_B = 0) and `share_in_a`, their `predicted` and `measured` probabilities, and the
    `bad_actors`, both `predicted` and `measured`."""
    p_value: float | None = None
    """Of two Markov states. Where traces hold several windows, each may have its own weights."""
    pooled_p_value: float | None = None
    """Of the same, with one set of weights for all traces."""
    rejected: bool | None = None
    """Whether two Markov states fail. None if the data cannot tell."""
    power: float | None = None
    """Where they do not fail: the chance that they would, if one dwell in five were in a hidden
    state that lives ten times as long."""
    detectable: float | None = None
    """The least such ratio of lifetimes that the test would have found, 8 times in 10."""
    shuffles: int = 0
    noisy_surrogates: int = 0
    dt: float
    frames: int
    """In the windows."""
    traces: int
    flags: tuple[Flag, ...] = ()

    def tables(self) -> Mapping[str, Columns]:
        """The `cumulants`, with `low` and `high` for their interval."""
        rows = [
            {key: x for key, x in cumulant.items() if key != "interval"}
            | dict(zip(("low", "high"), cumulant["interval"], strict=True))
            for cumulant in self.cumulants
        ]
        return {"cumulants": {key: [row[key] for row in rows] for key in rows[0]}} if rows else {}
