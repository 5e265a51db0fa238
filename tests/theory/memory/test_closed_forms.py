import pytest
import sympy as sp

from twostate.theory.memory import artefacts, binary, minimal
from twostate.theory.memory.lumped import LumpedModel
from twostate.theory.memory.reconstructions import RECONSTRUCTIONS
from twostate.theory.symbols import duration, misread, pi0, t_corr, tau


def test_false_memory_matches_the_reference(reference):
    uniform = [pair for pair in reference("memory_divergence") if pair[0]["model"] == "uniform"]
    assert len(uniform) == 3
    for inputs, values in uniform:
        t, reset = float(inputs["t"]), float(inputs["tau"])
        found = artefacts.false_memory()(
            pi0=0.5,
            t_corr=RECONSTRUCTIONS["uniform"].correlation_time,
            tau=reset,
            since=t - reset,
            misread=float(inputs["flip"]),
        )
        assert found == pytest.approx(float(values["D_open"]), rel=1e-8, abs=0)


def test_the_short_forms():
    floor = artefacts.bias_floor().limit("short").expression
    assert floor.subs(pi0, sp.S.Half) == tau**2 / (t_corr * duration)
    assert artefacts.misread_amplitude().limit("equal").expression.equals((1 - 2 * misread) ** 2)
    assert binary.memory_time().expression == t_corr / 2
    assert artefacts.resampling_spread()(kept=0.8) == pytest.approx(0.5)


def test_the_chain_holds_where_its_rates_lie_decades_apart():
    model = LumpedModel([[0, 1e3, 0], [2e3, 0, 1e-3], [0, 5e-4, 0]], [0, 1, 1])
    rates = {"k_ab": 1e3, "k_ba": 2e3, "k_bc": 1e-3, "k_cb": 5e-4}
    assert minimal.correlation_time()(**rates) == pytest.approx(model.correlation_time, rel=1e-8)
    found = minimal.divergence()(**rates, tau=1e-3, since=2e4)
    assert found == pytest.approx(model.divergence(2e4 + 1e-3, 1e-3)[0], rel=1e-6, abs=0)
    assert model.memory_time(1e-3) == pytest.approx(model.correlation_time / 2)
