"""The four unknowns of the two-state model, and what all their error formulas share."""

from twostate.theory.symbols import E1, E2, k, p1

PARAMETERS = (E1, E2, p1, k)

# A title and a left-hand side for each parameter.
VARIANCES = (
    ("Variance of the first efficiency", r"\langle \delta E_{1}^{2} \rangle"),
    ("Variance of the second efficiency", r"\langle \delta E_{2}^{2} \rangle"),
    ("Variance of the population", r"\langle \delta p_{1}^{2} \rangle"),
    ("Relative variance of the relaxation rate", r"\frac{\langle \delta k^{2} \rangle}{k^{2}}"),
)
COVARIANCE = (
    "Covariance of ln k and the population",
    r"\frac{\langle \delta k \, \delta p_{1} \rangle}{k}",
)

POISSON = "Photons arrive as a Poisson process, at the same count rate in both states."
GAUSSIAN = "The errors are small, so that the likelihood is Gaussian near its maximum."
ASSUMPTIONS = (
    "The molecule jumps between two states as a Markov process that starts at equilibrium.",
    POISSON,
    "Both efficiencies, the population and the relaxation rate are unknown.",
    GAUSSIAN,
)
