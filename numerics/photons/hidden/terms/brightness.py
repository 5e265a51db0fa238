"""Each level has its own count rate. `likelihood.chains` then conditions on the arrival times."""

import numpy as np

from twostate.numerics.inference.parameters import Values, logarithmic
from twostate.numerics.photons.hidden.terms.term import Term


def _report(values: Values) -> dict[str, np.ndarray]:
    rates = values["count_rates"]
    return {"brightness": 1 + (rates - rates[..., :1]) / rates[..., :1]}  # the first is exactly 1


TERM = Term(
    keys=("brightness",),
    gain=7.5,
    ranges=lambda setting: {
        "count_rates": logarithmic(setting.count_rate / 20, setting.count_rate * 20),
        "brightness": logarithmic(1 / 400, 400.0),
    },
    start=lambda about, setting: {
        "count_rates": about(setting.count_rate, setting.levels, width=0.3)
    },
    expand=lambda hidden, values, setting: hidden._replace(count_rates=values["count_rates"]),
    report=_report,
)
