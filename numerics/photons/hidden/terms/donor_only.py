"""Some molecules have no acceptor, for their whole burst."""

from twostate.numerics.inference.parameters import Range, Values
from twostate.numerics.photons.hidden.terms.term import (
    DONOR_ONLY,
    LEAKAGE,
    Hidden,
    Term,
    without_acceptor,
)


def with_donor_only(hidden: Hidden, values: Values, level: str) -> Hidden:
    """`level` starts the names of the parameters that give their colours."""
    share = values["donor_only_fraction"][..., None, None]
    bare = hidden.start.sum(-2, keepdims=True) * share
    hidden = hidden._replace(start=hidden.start * (1 - share))
    return hidden.with_states(DONOR_ONLY, bare, without_acceptor(values, level))


TERM = Term(
    keys=("donor_only_fraction", "donor_only_efficiency"),
    gain=7.0,
    ranges=lambda setting: {
        "donor_only_fraction": Range(0.0, 1.0, 5.0),
        "donor_only_efficiency": Range(0.0, LEAKAGE, 5.0),
        "donor_only_further_colours": Range(0.0, 1.0, 2.0),
    },
    start=lambda about, setting: {
        "donor_only_fraction": about(0.1),
        "donor_only_efficiency": about(0.05),
        "donor_only_further_colours": setting.further / 5,
    },
    expand=lambda hidden, values, setting: with_donor_only(hidden, values, "donor_only"),
)
