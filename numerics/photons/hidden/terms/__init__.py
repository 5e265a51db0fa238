"""The artefacts, one to a file."""

from twostate.numerics.photons.hidden.terms import (
    background,
    blinking,
    brightness,
    dark_dyes,
    donor_only,
    own_spread,
    spread,
)

TERMS = {
    "donor_only": donor_only.TERM,
    "blinking": blinking.TERM,
    "spread": spread.TERM,
    "brightness": brightness.TERM,
}
"""Those that a user can name, in the order in which they are named. They act in reverse order."""
USUAL = {
    "donor_only": dark_dyes.NO_ACCEPTOR,
    "blinking": dark_dyes.ACCEPTOR,
    "dark_donor": dark_dyes.DONOR,
    "spread": own_spread.TERM,
    "background": background.TERM,
    "brightness": brightness.TERM,
}
"""Those of the default model. It fits them whether or not they show, so they have weak priors."""
