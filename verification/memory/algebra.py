"""The closed forms against lumped models, and what they say of the paper's reading of D."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import sympy as sp

from twostate.theory.catalogue import Derivation
from twostate.theory.memory import artefacts, binary, minimal
from twostate.theory.memory.lumped import LumpedModel
from twostate.theory.symbols import c_rest, c_t, c_tau, since, t_corr, tau
from twostate.verification.harness import Grid, Identity, Item, Limit, Numeric, log_range
from twostate.verification.memory.models import chain, random_model

RANDOM_MODELS = 40
_exactly = partial(Numeric, tolerance=1e-8, route="the exponential of the rate matrix")
_NOTICEABLE = 1e-6  # a relative gap, far above rounding
_doubted = partial(
    Numeric,
    grid=Grid(models=RANDOM_MODELS),
    bound="lower",
    expected="refuted",
    finding="interpretation",
)


def claims() -> Iterator[Item]:
    yield from _binary()
    yield from _starts()
    yield from _minimal()
    yield from _misread()


def _largest(quantity: Callable[[int], float]) -> Callable[[int], float]:
    return lambda models: max(map(quantity, range(models)))


def _by_autocorrelation(formula: Derivation, model: LumpedModel, t: float, tau: float) -> float:
    correlations = model.autocorrelation([t, tau, t - tau])
    values = dict(zip(("c_t", "c_tau", "c_rest"), correlations, strict=True))
    return formula()(pi0=model.populations[0], **values)


def _gap_to_autocorrelation(number: int) -> float:
    model = random_model(number)
    from_c = _by_autocorrelation(binary.divergence, model, 0.7, 0.3)
    return abs(model.divergence(0.7, 0.3)[0] / from_c - 1)


def _binary() -> Iterator[Item]:
    models = Grid(model=range(6), t=[0.7, 2], tau=0.3).derive(
        pi0=lambda model: random_model(model).populations[0],
        c_t=lambda model, t: random_model(model).autocorrelation(t),
        c_tau=lambda model, tau: random_model(model).autocorrelation(tau),
        c_rest=lambda model, t, tau: random_model(model).autocorrelation(t - tau),
    )
    yield _exactly(
        "memory.eq4.binary",
        binary.propagator,
        reference=lambda model, t: random_model(model).propagator(t)[0, 0],
        grid=models,
        title="With two bins, the autocorrelation and the populations give the propagator",
        source="Vollmar et al., Eq. 4",
    )
    yield _exactly(
        "memory.eq5.binary",
        binary.divergence,
        reference=lambda model, t, tau: random_model(model).divergence(t, tau)[0],
        grid=models,
        title="With two bins, the autocorrelation and the populations give D",
        source="Vollmar et al., Eq. 5",
    )
    times = {c_t: tau + since, c_tau: tau, c_rest: since}
    exponential = {c: sp.exp(-time / t_corr) for c, time in times.items()}
    yield Identity(
        "memory.eq5.markov",
        0,
        equals=lambda: binary.divergence().expression.xreplace(exponential),
        simplify=lambda difference: difference.replace(sp.log, lambda x: sp.log(sp.simplify(x))),
        title="D vanishes for two Markov states, whose autocorrelation is one exponential",
        source="Vollmar et al., Eq. 5",
    )
    yield _doubted(
        "memory.eq5.information",
        _NOTICEABLE,
        reference=_largest(_gap_to_autocorrelation),
        route="the largest relative gap, in random models, between D and its value from C",
        title="With two bins, D holds information that the autocorrelation does not",
        source="Vollmar et al., after Eq. 5",
        statement="D and the autocorrelation C carry fundamentally different information.",
        note="With the two bins that the paper uses, the binned signal's C and its populations "
        "give D exactly. D is still a valid test: it asks whether C is a single exponential.",
    )
    yield Limit(
        "memory.eq5.quadratic",
        binary.quadratic_divergence,
        reference=binary.divergence,
        grid=Grid(pi0=[0.2, 0.7], c_tau=0.8, c_rest=0.5, defect=log_range(0.1, 1e-4, 4)).derive(
            c_t=lambda c_tau, c_rest, defect: c_tau * c_rest + defect
        ),
        along="defect",
        path=("c_t",),
        order=1,
        tolerance=1e-3,
        title="A small D is quadratic in c(t) − c(τ) c(t − τ)",
        source="Vollmar et al., Eq. 5",
    )


def _commoner_over_rarer(number: int) -> float:
    model = random_model(number)
    rarer, commoner = model.divergence([0.4, 1, 5], 0.3)[:, model.populations.argsort()].T
    return (commoner / rarer).max()


def _gap_between_starts(number: int) -> float:
    """One state of the chain is a single conformation, and as populated as the other two."""
    k_ba, k_bc, k_cb = random_model(number).rates[0, 1:]
    first, second = chain(k_ba * k_cb / (k_bc + k_cb), k_ba, k_bc, k_cb).divergence(0.7, 0.3)
    return abs(first / second - 1)


def _starts() -> Iterator[Item]:
    yield _doubted(
        "memory.fig5.populations",
        1,
        reference=_largest(_commoner_over_rarer),
        route="the largest ratio, in random models, of its D to the other start's",
        title="With two bins, the more populated start can have the larger D",
        source="Vollmar et al., Figs. 4 and 5",
        statement="Hsp90's D is larger from the closed state, and a caption gives that state the "
        "higher population.",
        note="For a stationary signal in two bins, the rarer start has the larger D. The caption "
        "may mean the peak at higher q. We could not see the figures.",
    )
    yield _doubted(
        "memory.fig5.flexibility",
        _NOTICEABLE,
        reference=_largest(_gap_between_starts),
        route="the largest relative gap between them, in such models at equal populations,",
        title="If one state alone hides conformations, the two starts give different D",
        source="Vollmar et al., Section 3.3",
        statement="The two starts may differ in D because the open state is more flexible, and "
        "this seems to rule out a memory kernel of convolution type.",
        note="In two bins, one function C gives both curves, and unequal populations explain all "
        "of their difference. It is no evidence on either point.",
    )
    yield Limit(
        "memory.fig5.ratio",
        binary.start_ratio,
        reference=lambda model, t: np.divide(*random_model(model).divergence(t, 0.3)),
        grid=Grid(model=range(3), t=[1, 4, 16, 64]).derive(
            pi0=lambda model: random_model(model).populations[0]
        ),
        along="t",
        tolerance=1e-6,
        title="At long times the two starts' D are as the inverse squares of their populations",
        source="Vollmar et al., Fig. 5",
    )


def _minimal() -> Iterator[Item]:
    rates = Grid(k_ab=[0.3, 7], k_ba=1.9, k_bc=[0.02, 0.6], k_cb=0.11)
    times = rates * Grid(tau=0.4, since=[0.01, 2.5, 40]).derive(lag=lambda tau, since: tau + since)

    def exact(read: Callable[[LumpedModel, float, float], float]) -> Callable[..., float]:
        return lambda k_ab, k_ba, k_bc, k_cb, lag, tau: read(
            chain(k_ab, k_ba, k_bc, k_cb), lag, tau
        )

    for name, equation, formula, read in [
        ("autocorrelation", 1, minimal.autocorrelation, lambda m, t, _: m.autocorrelation(t)),
        ("correlation time", 2, minimal.correlation_time, lambda m, *_: m.correlation_time),
        ("defect", 3, minimal.defect, lambda m, t, tau: m.defect(t, tau)[0, 0] / m.populations[1]),
        ("divergence", 5, minimal.divergence, lambda m, t, tau: m.divergence(t, tau)[0]),
    ]:
        yield _exactly(
            f"memory.minimal.{name.replace(' ', '-')}",
            formula,
            reference=exact(read),
            grid=times,
            title=f"The closed form gives the {name} of three states lumped into two",
            source=f"Vollmar et al., Eq. {equation}",
        )


def _two_states(pi0: float, t_corr: float, misread: float) -> LumpedModel:
    return LumpedModel([[0, (1 - pi0) / t_corr], [pi0 / t_corr, 0]], [0, 1], misread)


def _misread() -> Iterator[Item]:
    grid = Grid(pi0=[0.2, 0.5], misread=[0.001, 0.13], t_corr=49, tau=1.5, since=[0.1, 200])
    yield _exactly(
        "memory.misread.amplitude",
        artefacts.misread_amplitude,
        reference=lambda pi0, t_corr, misread, since: (
            _two_states(pi0, t_corr, misread).autocorrelation(since) * np.exp(since / t_corr)
        ),
        grid=grid,
        title="Misread frames lower the autocorrelation by one factor at every lag",
        source="Vollmar et al., Eq. 1",
    )
    yield _exactly(
        "memory.misread.divergence",
        artefacts.false_memory,
        reference=lambda pi0, t_corr, misread, tau, since: _two_states(
            pi0, t_corr, misread
        ).divergence(tau + since, tau)[0],
        grid=grid,
        title="The closed form gives the false memory of two Markov states that are misread",
        source="Vollmar et al., Eq. 5",
    )
