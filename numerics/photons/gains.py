"""The gains in log-likelihood that decide what a photon fit gives."""

TWO_STATE_GAIN = 7.5
"""The gain in log-likelihood over one state that shows two. With one state, the population and
the rate mean nothing and the ratio is not chi-squared, so this level comes from simulation."""
EXCHANGE_GAIN = 3.3
"""The gain over k = 0 or infinity that bounds the rate: the 0.5% level on a boundary."""
DECISIVE = 30.0
"""A gain over one state fewer that no maximum made of noise comes near."""
STATE_GAINS = (0.0, TWO_STATE_GAIN, 13.0, 16.0, 19.0, 22.0)
"""Those that admit each further state. Chance gives them about once in a thousand times."""
