"""Kinetic schemes of one to six states, with the artefacts as terms of the same likelihood.

data = Prepared(photons)
two = maximise(data, Scheme(2))
rival = maximise(data, Scheme(2, terms=["blinking"]), near=[two])
rival.log_likelihood, rival.free, rival.values["rates"]
fit_of(rival), recolour(photons, rival, rng), state_path(photons, rival)

`fit_of` is in `twostate.numerics.photons`.
"""

from twostate.numerics.photons.schemes.likelihood import Prepared
from twostate.numerics.photons.schemes.paths import DARK, DONOR_ONLY, recolour, state_path
from twostate.numerics.photons.schemes.scheme import MAX_STATES, TERMS, Scheme
from twostate.numerics.photons.schemes.search import SchemeMaximum, maximise

__all__ = [
    "DARK",
    "DONOR_ONLY",
    "MAX_STATES",
    "TERMS",
    "Prepared",
    "Scheme",
    "SchemeMaximum",
    "maximise",
    "recolour",
    "state_path",
]
