"""The reset, the correlation time and the memory time of exact curves."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import expm

from twostate.theory.memory import binary
from twostate.theory.memory.lumped import LumpedModel
from twostate.theory.memory.reconstructions import RECONSTRUCTIONS
from twostate.verification.harness import Grid, Item, Limit, Numeric
from twostate.verification.memory import printed
from twostate.verification.memory.models import random_model

_EQUAL_RATES = {
    "ring": RECONSTRUCTIONS["uniform"],
    "complete graph": LumpedModel(0.01 * (1 - np.eye(4)), [0, 0, 1, 1]),
}


def claims() -> Iterator[Item]:
    yield from _construction()
    yield from _correlation_time()
    yield from _memory_time()


def _reset_by_hand(model: int, t: float, tau: float) -> float:
    hidden = random_model(model)
    generator = hidden.rates - np.diag(hidden.rates.sum(axis=1))
    members = np.eye(2)[hidden.lumping]
    within = members.T * hidden.hidden_populations / hidden.populations[:, None]
    at_reset = within[0] @ expm(generator * tau)
    return (at_reset @ members @ within @ expm(generator * (t - tau)) @ members)[0]


def _reversed(model: LumpedModel) -> LumpedModel:
    populations = model.hidden_populations
    return LumpedModel(model.rates.T * populations / populations[:, None], model.lumping)


def _construction() -> Iterator[Item]:
    yield Numeric(
        "memory.eq3",
        lambda model, t, tau: random_model(model).construction(t, tau)[0, 0],
        reference=_reset_by_hand,
        grid=Grid(model=range(6), t=[0.7, 2], tau=0.3),
        tolerance=1e-12,
        route="the hidden distribution, replaced at τ and carried on",
        title="The construction resets the hidden states to equilibrium within each observed one",
        source="Vollmar et al., Eq. 3",
    )
    driven = RECONSTRUCTIONS["driven"]
    yield Numeric(
        "memory.eq5.driving",
        lambda t, start: driven.divergence(t, 0.4)[start],
        reference=lambda t, start: _reversed(driven).divergence(t, 0.4)[start],
        grid=Grid(t=[0.5, 2, 10], start=[0, 1]),
        tolerance=1e-9,
        route="the model run backwards",
        title="With two bins, D is the same whichever way a cycle is driven",
        source="Vollmar et al., Fig. 3",
    )
    yield Numeric(
        "memory.equal-rates",
        0,
        reference=lambda network, t: _EQUAL_RATES[network].defect(t, 20)[0, 0],
        grid=Grid(network=list(_EQUAL_RATES), t=[25, 60, 300]),
        absolute_tolerance=1e-14,
        route="the exact propagator less its construction",
        title="Equal rates give no memory in a ring or a complete graph",
        source="Vollmar et al., Fig. 3a-c",
    )


def _decay_time(pair: np.ndarray, step: float) -> float:
    return step / np.log(abs(pair[0] / pair[1]))


def _correlation_tail(model: str, t: float) -> float:
    """An oscillating C is compared with itself half a period later."""
    turning = abs(RECONSTRUCTIONS[model].decay_rates[0].imag)
    step = np.pi / turning if turning > 1e-6 else 1.0
    return _decay_time(RECONSTRUCTIONS[model].autocorrelation([t, t + step]), step)


def _unseen_mode(slow_rate: float) -> LumpedModel:
    """Beside the observed switch is a slow one that has no effect on it."""
    flip = np.array([[0, 1], [1, 0]])
    return LumpedModel(
        np.kron(flip, np.eye(2)) + slow_rate * np.kron(np.eye(2), flip), [0, 0, 1, 1]
    )


def _correlation_time() -> Iterator[Item]:
    yield Limit(
        "memory.eq2",
        lambda model: RECONSTRUCTIONS[model].correlation_time,
        reference=_correlation_tail,
        grid=Grid(model=RECONSTRUCTIONS.keys(), t=[0.5, 5, 50]),
        along="t",
        tolerance=1e-6,
        route="the slope of ln C",
        title="At long times C decays with the slowest mode that the signal sees",
        source="Vollmar et al., Eq. 2",
        note="Driving can make C oscillate and change sign. Eq. 2 then holds for its envelope.",
    )
    yield Numeric(
        "memory.eq2.slowest",
        lambda slow_rate: 1 / _unseen_mode(slow_rate).decay_rates[0].real,
        reference=lambda slow_rate: _decay_time(_unseen_mode(slow_rate).autocorrelation([5, 6]), 1),
        grid=Grid(slow_rate=0.01),
        tolerance=0.01,
        route="the slope of ln C",
        expected="refuted",
        title="The correlation time is the time in which the entire system forgets its start",
        source="Vollmar et al., after Eq. 2",
        finding="interpretation",
        statement="The correlation time is that in which the whole system, with its hidden "
        "degrees of freedom, forgets its start.",
        note="It is the slowest of the modes that the signal sees. A hidden mode that does not "
        "move the signal can be slower. The bound on the signal's memory stands.",
    )


def _memory_tail(model: str, tau: float, start: int, t: float) -> float:
    return _decay_time(RECONSTRUCTIONS[model].divergence([t, t + 1], tau)[:, start], 1)


def _memory_time() -> Iterator[Item]:
    table = Grid.of(
        {"model": model, "tau": tau, "t_mem": t_mem}
        for model, times in printed.MEMORY_TIMES.items()
        for tau, t_mem in zip(printed.RESET_TIMES[model], times, strict=True)
    )
    yield Limit(
        "memory.eq6",
        binary.memory_time,
        reference=_memory_tail,
        grid=Grid(
            model=["balanced", "driven"], tau=[0.2, 2.5], start=[0, 1], t=[3, 10, 100]
        ).derive(t_corr=lambda model: RECONSTRUCTIONS[model].correlation_time),
        along="t",
        tolerance=1e-3,
        route="the slope of ln D",
        title="The memory time is half the correlation time, and so never above it",
        source="Vollmar et al., Eq. 6",
    )
    yield Numeric(
        "memory.table1.memory-time",
        binary.memory_time,
        reference=lambda t_mem: t_mem,
        grid=table.derive(t_corr=lambda model: printed.CORRELATION_TIMES[model]),
        tolerance=0.1,
        route="the paper's table",
        expected="refuted",
        title="Table 1's memory times are the decay times that Eq. 6 defines",
        source="Vollmar et al., Table 1",
        finding="interpretation",
        statement="The decay of D gives a memory time of its own, 0.43 to 0.85 of the correlation "
        "time in the simulated models.",
        note="D is quadratic in a defect that decays as C does, so Eq. 6 gives half the "
        "correlation time, whatever the reset time. The table's other ratios must come from its "
        "fits over finite times.",
    )
    yield Numeric(
        "memory.table2.half",
        0,
        reference=lambda t_mem, error: (
            (t_mem - binary.memory_time()(t_corr=printed.HSP90_CORRELATION_TIME)) / error
        ),
        grid=Grid.of({"t_mem": t, "error": error} for t, error in printed.HSP90_MEMORY_TIMES),
        absolute_tolerance=1,
        route="the printed times less t_corr/2, in their printed errors",
        title="Hsp90's memory times are half its correlation time, within their errors",
        source="Vollmar et al., Table 2",
        note="This compares printed numbers. It does not check the measurement.",
    )
