"""Why a photon fit withholds a number, and the gains in log-likelihood that decide it."""

TWO_STATE_GAIN = 7.5
"""The gain in log-likelihood over one state that shows two. With one state, the population and
the rate mean nothing and the ratio is not chi-squared, so this level comes from simulation."""
EXCHANGE_GAIN = 3.3
"""The gain over k = 0 or infinity that bounds the rate: the 0.5% level on a boundary."""

MESSAGES = {
    "one_colour": "Every photon has the same colour, so there is no sign of states or rates. "
    "Check the detectors, and that the acceptor is present.",
    "no_dynamics": "One state explains the colours as well as two do, so there is no rate. Any "
    "exchange is too fast, too rare or between too similar efficiencies for these photons to show.",
    "no_exchange": "Two populations that never exchange explain the colours as well, so there is "
    "no rate. Any exchange is too slow to show within these bursts.",
    "too_fast": "Any exchange is too fast for the gaps between these photons, so there is no rate.",
    "not_identifiable": "The data do not bound every parameter; those that they leave open are "
    "withheld. More photons, or fixed efficiencies, would help.",
    "not_converged": "The search did not reach a maximum, so its estimates are withheld.",
    "on_boundary": "An efficiency or an artefact term is at the end of its range: its interval is "
    "one-sided.",
    "too_many_states": "One state fewer explains the colours as well, so these states and their "
    "rates mean nothing. Fit fewer states.",
    "rate_at_zero": "A rate is at 0: these photons show no direct jump of that kind. Its interval "
    "gives the highest rate that they allow.",
}
