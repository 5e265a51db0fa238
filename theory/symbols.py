"""Every symbol of the formulas, declared once with its meaning, domain and LaTeX name."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from twostate.errors import InputError

POSITIVE = sp.Interval.open(0, sp.oo)
NON_NEGATIVE = sp.Interval(0, sp.oo)
FRACTION = sp.Interval(0, 1)
OPEN_FRACTION = sp.Interval.open(0, 1)
CORRELATION = sp.Interval.open(-1, 1)


@dataclass(frozen=True)
class Variable:
    """What a symbol stands for."""

    name: str
    meaning: str
    domain: sp.Interval
    latex: str
    whole: bool = False

    @property
    def bounds(self) -> str:
        """The domain as an inequality, such as `0 < p1 < 1`."""
        domain = self.domain
        above = "<" if domain.left_open else "<="
        below = "<" if domain.right_open else "<="
        return f"{float(domain.inf):g} {above} {self.name} {below} {float(domain.sup):g}"

    def checked(self, value: ArrayLike) -> NDArray[np.float64]:
        """The value as a float array, if all of it lies in the domain."""
        try:
            array = np.asarray(float(value) if isinstance(value, Real) else value)
            array = array.astype(float, casting="same_kind")
        except (OverflowError, TypeError, ValueError):
            raise InputError(f"{self.name} must be a real number, not {value!r}") from None
        low, high = float(self.domain.inf), float(self.domain.sup)
        inside = (array > low if self.domain.left_open else array >= low) & (
            array < high if self.domain.right_open else array <= high
        )
        if not inside.all():
            raise InputError(
                f"{self.name} ({self.meaning}) must satisfy {self.bounds}, "
                f"but is {array[~inside].flat[0]:g}"
            )
        if self.whole and (array % 1).any():
            raise InputError(f"{self.name} ({self.meaning}) must be a whole number")
        return array


# In the order of declaration, which is also the order of a formula's arguments.
VARIABLES: dict[sp.Symbol, Variable] = {}


def declare(
    name: str, meaning: str, domain: sp.Interval, latex: str = "", *, whole: bool = False
) -> sp.Symbol:
    """A new symbol, with the sign that its domain implies."""
    if any(variable.name == name for variable in VARIABLES.values()):
        raise ValueError(f"the symbol {name} is already declared")
    sign = "real" if domain.inf < 0 else "nonnegative" if 0 in domain else "positive"
    symbol = sp.Symbol(name, integer=whole or None, **{sign: True})
    VARIABLES[symbol] = Variable(name, meaning, domain, latex or name, whole)
    return symbol


def polylog(order: int, argument: sp.Expr) -> sp.Expr:
    """Unevaluated: SymPy is slow to find that it has nothing to simplify."""
    return sp.polylog(order, argument, evaluate=False)


k = declare("k", "relaxation rate, the sum of the two transition rates, in 1/s", POSITIVE)
n = declare("n", "photon count rate, in 1/s", POSITIVE)
p1 = declare("p1", "equilibrium population of the first state", OPEN_FRACTION, "p_{1}")
E1 = declare("E1", "FRET efficiency of the first state", FRACTION, "E_{1}")
E2 = declare("E2", "FRET efficiency of the second state", FRACTION, "E_{2}")
Delta = declare("Delta", "contrast, E2 - E1", sp.Interval.Lopen(0, 1), r"\Delta")
N = declare("N", "number of photons in all sequences", POSITIVE)
M = declare("M", "number of photon sequences", NON_NEGATIVE)
T = declare("T", "duration of all sequences, N/n, in s", POSITIVE)
t = declare("t", "time between two photons, in s", POSITIVE)
z = declare("z", "time between two photons in relaxation times, kt", POSITIVE)
x = declare("x", "correlation left after that time, exp(-kt)", OPEN_FRACTION)
z1 = declare("z1", "first gap of three photons in relaxation times", POSITIVE, "z_{1}")
z2 = declare("z2", "second gap of three photons in relaxation times", POSITIVE, "z_{2}")
x1 = declare("x1", "correlation left after the first gap, exp(-z1)", OPEN_FRACTION, "x_{1}")
x2 = declare("x2", "correlation left after the second gap, exp(-z2)", OPEN_FRACTION, "x_{2}")
Ebar = declare("Ebar", "mean FRET efficiency", OPEN_FRACTION, r"\bar{E}")
sigma2 = declare("sigma2", "variance of the FRET efficiency", POSITIVE, r"\sigma^{2}")
xA = declare("xA", "mean FRET efficiency with the populations swapped", OPEN_FRACTION, "x_{A}")
alpha = declare("alpha", "weight of a step that stays in A", POSITIVE, r"\alpha")
beta = declare("beta", "weight of a step that stays in B", POSITIVE, r"\beta")
w_f = declare("w_f", "weight of a step from A to B, not normalised", POSITIVE, r"\omega_{f}")
w_r = declare("w_r", "weight of a step from B to A, not normalised", POSITIVE, r"\omega_{r}")
a0 = declare("a0", "weight of a start in A", NON_NEGATIVE, "a_{0}")
b0 = declare("b0", "weight of a start in B", NON_NEGATIVE, "b_{0}")
omega_f = declare("omega_f", "probability of a step from A to B", OPEN_FRACTION, r"\omega_{f}")
omega_r = declare("omega_r", "probability of a step from B to A", OPEN_FRACTION, r"\omega_{r}")
frames = declare("frames", "number of frames in a path", sp.Interval(1, sp.oo), "N", whole=True)
N_aa = declare("N_aa", "mean count of steps that stay in A", POSITIVE, r"\langle N_{aa} \rangle")
N_bb = declare("N_bb", "mean count of steps that stay in B", POSITIVE, r"\langle N_{bb} \rangle")
N_ab = declare("N_ab", "mean count of steps from A to B", POSITIVE, r"\langle N_{ab} \rangle")
N_ba = declare("N_ba", "mean count of steps from B to A", POSITIVE, r"\langle N_{ba} \rangle")
pi0 = declare("pi0", "population of the observed state at the start", OPEN_FRACTION, r"\pi_{0}")
c_t = declare("c_t", "normalised autocorrelation at the lag", CORRELATION, "c_{t}")
c_tau = declare("c_tau", "normalised autocorrelation at the reset time", CORRELATION, r"c_{\tau}")
c_rest = declare("c_rest", "normalised autocorrelation at t - tau", CORRELATION, r"c_{t - \tau}")
k_ab = declare("k_ab", "rate from hidden state A to B, in 1/s", POSITIVE, "k_{AB}")
k_ba = declare("k_ba", "rate from hidden state B to A, in 1/s", POSITIVE, "k_{BA}")
k_bc = declare("k_bc", "rate from hidden state B to C, in 1/s", POSITIVE, "k_{BC}")
k_cb = declare("k_cb", "rate from hidden state C to B, in 1/s", POSITIVE, "k_{CB}")
lag = declare("lag", "time between two frames, in s", POSITIVE, "t")
tau = declare("tau", "time at which the hidden states are reset, in s", POSITIVE, r"\tau")
since = declare("since", "time since the reset, t - tau, in s", POSITIVE, "u")
t_corr = declare("t_corr", "correlation time, in s", POSITIVE, r"t_{\mathrm{corr}}")
misread = declare("misread", "probability that a frame is misread", FRACTION, r"\epsilon")
duration = declare("duration", "length of a trace, in s", POSITIVE, "T")
kept = declare("kept", "share of the data that a resample keeps", OPEN_FRACTION, r"\varphi")
