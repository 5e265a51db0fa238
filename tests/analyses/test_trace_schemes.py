import numpy as np
import pytest
from scipy.linalg import expm
from scipy.signal import lfilter

from twostate import (
    InputError,
    Traces,
    assign_states,
    compare,
    fit_traces,
    read_traces,
    simulate_traces,
    simulate_with_states,
    surrogate_traces,
)

BELL = "F <-> U : k0*exp(f*xu/kT), k1*exp(-f*xf/kT); kT = 4.11"
FOLDING = {"k0": 0.02, "xu": 2.0, "k1": 1000.0, "xf": 2.5}
PAIR, TWO = "A <-> B : a, b", {"a": 10, "b": 15}
RING = "A <-> B : a, b; B <-> C : c, d; C <-> A : e, f"
DRIVEN = {"a": 3, "b": 1, "c": 4, "d": 2, "e": 2, "f": 0.5}
CHANNEL = "O <-> C1 <-> C2 : a, b, c, d; level closed = C1 C2; level open = O"
GATING = {"a": 4, "b": 8, "c": 2, "d": 0.5}
USUAL = {"dt": 0.01, "frames": 3000, "traces": 5, "noise": 0.08, "exposure": 1, "seed": 1}
KINDS = {
    "signal": {},
    "counts": {"noise": 0, "count_rate": 1000},
    "states": {"noise": 0, "exposure": 0},
}


def simulated(scheme, values, **changes):
    return simulate_traces(scheme=scheme, values=values, **USUAL | changes)


def series(scheme, values, name, each, seed=0, **changes):
    conditions = [{name: x} for x in each]
    data = [
        simulated(scheme, values | condition, seed=100 * seed + i, **changes)
        for i, condition in enumerate(conditions)
    ]
    return data, conditions


def flags(fit):
    return [flag.name for flag in fit.flags]


def assert_holds(fit, truth, widest=2.5):
    """The truth is within twice each interval's reach, and those mean something."""
    for name, value in truth.items():
        low, high = np.log(np.divide(fit.intervals["parameters"][name], fit.parameters[name]))
        assert 2 * low < np.log(value / fit.parameters[name]) < 2 * high, name
        assert high - low < np.log(widest), name


def changed(traces, change):
    return traces.with_values("signal", change(traces.values, np.random.default_rng(5)))


def wandering(values, rng):
    return values + lfilter([0.05], [1, -0.8], rng.normal(size=len(values)))


def shifted(values, rng):
    return values + rng.normal(0, 0.1, len(values) // 3000).repeat(3000)


def dimmed():
    upper = simulated(PAIR, TWO, levels=[0, 1], noise=1e-12)
    means = np.outer(1 - upper.values, [8, 4]) + np.outer(upper.values, [2, 4])
    return upper.with_values("counts", np.random.default_rng(5).poisson(means) * 1.0)


def steps(levels, *rates):
    """Each trace passes once through the levels."""
    rng = np.random.default_rng(3)
    paths = [
        np.cumsum(rng.exponential(100 / np.array(rates))).searchsorted(np.arange(500))
        for _ in range(120)
    ]
    return [rng.normal(np.array(levels)[path], 0.06) for path in paths]


@pytest.mark.parametrize(
    ("data", "allowed_for"),
    [
        (lambda: changed(simulated(PAIR, TWO), shifted), lambda fit: fit.penalty > 10),
        (
            lambda: changed(
                simulated(PAIR, TWO, noise=0), lambda y, rng: y + 0.06 * rng.standard_t(3, len(y))
            ),
            lambda fit: fit.tails,
        ),
        (lambda: changed(simulated(PAIR, TWO), lambda y, _: y.clip(0.25)), lambda f: f.clipped[0]),
        (
            lambda: changed(simulated(PAIR, TWO, noise=0, dt=5e-4, frames=20_000), wandering),
            lambda fit: fit.wander,
        ),
        (dimmed, lambda fit: fit.brightness),
        (
            lambda: simulated(PAIR, TWO, levels=[0, 0.7], **KINDS["counts"]),
            lambda fit: fit.levels[0] < 0.01,
        ),
        (
            lambda: Traces.from_arrays(
                [y for y in simulated(PAIR, TWO, frames=40, traces=900) if y[0] > 0.5], 0.01
            ),
            lambda fit: "not_at_equilibrium" in flags(fit),
        ),
        (
            lambda: Traces.from_arrays(
                [
                    np.append(y, np.random.default_rng(2).normal(0, 0.04, 3000))
                    for y in simulated(PAIR, TWO, noise=0.04)
                ],
                0.01,
            ),
            lambda fit: fit.bleached_frames > 14_000,
        ),
    ],
    ids=["molecules", "tails", "clipped", "wander", "dim", "dark", "triggered", "bleached"],
)
def test_two_states_as_a_scheme_are_the_free_fit(data, allowed_for):
    traces = data()
    fit, free = fit_traces(traces, scheme=PAIR), fit_traces(traces, states=2)
    assert allowed_for(fit)
    assert_holds(fit, TWO, widest=2)
    assert np.array(fit.rates) == pytest.approx(np.array(free.rates), rel=0.01)
    assert np.array(fit.errors["rates"]) == pytest.approx(np.array(free.errors["rates"]), rel=0.1)
    assert (fit.free, fit.log_likelihood) == (free.free, pytest.approx(free.log_likelihood, abs=1))


@pytest.mark.parametrize("kind", KINDS)
def test_a_force_series(kind):
    data, conditions = series(BELL, FOLDING, "f", range(8, 13), **KINDS[kind])
    fit = fit_traces(data, scheme=BELL, conditions=conditions)
    assert_holds(fit, FOLDING, widest=6)
    assert fit.fits[0].rates[0][1] == pytest.approx(0.02 * np.exp(16 / 4.11), rel=0.3)


def test_each_data_set_has_its_own_frames_and_units():
    data, conditions = series(BELL, FOLDING, "f", (8, 10, 12))
    data[1] = simulated(BELL, FOLDING | {"f": 10}, dt=0.05, frames=600)
    data[2] = changed(data[2], lambda y, _: 1e-12 * (y + 40))
    fit = fit_traces(data, scheme=BELL, conditions=conditions)
    assert_holds(fit, FOLDING, widest=8)
    assert fit.fits[2].levels == pytest.approx([40.3e-12, 40.7e-12], rel=1e-3, abs=0)


@pytest.mark.parametrize("shared", [False, True])
def test_forces_at_which_one_state_is_never_seen(shared):
    trap = {"noise": 0, "dt": 0.005, "frames": 12_000, "traces": 1}
    data, conditions = series(BELL, FOLDING, "f", (0, 8, 10, 12, 25), **trap)
    data = [changed(each, wandering) for each in data]
    fit = fit_traces(data, scheme=BELL, conditions=conditions, shared_levels=shared)
    assert_holds(fit, FOLDING, widest=30)
    assert "unresolved" in flags(fit.fits[0])
    assert fit.p_value > 1e-4
    assert fit.fits[0].levels == (pytest.approx([0.3, 0.7], abs=0.01) if shared else [None, None])


def test_frames_too_slow_for_one_force_do_not_bend_the_law():
    data, conditions = series(BELL, FOLDING, "f", (8, 10, 12))
    blurred = simulated(BELL, FOLDING | {"f": 10}, dt=2.0)
    options = {"scheme": BELL, "shared_levels": True}
    fit = fit_traces([*data, blurred], conditions=[*conditions, {"f": 10}], **options)
    without = fit_traces(data, conditions=conditions, **options)
    assert fit.fits[-1].levels == [None, None]
    assert fit.parameters == pytest.approx(without.parameters, rel=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_one_force_gives_rates_but_no_law(seed):
    traces = simulated(BELL, FOLDING | {"f": 10}, traces=2, seed=seed)
    fit = fit_traces(traces, scheme=BELL, conditions={"f": 10})
    assert [fit.parameters[name] for name in FOLDING] == [None] * 4
    assert np.array(fit.rates) == pytest.approx(np.array(fit_traces(traces, 2).rates), rel=0.01)


def test_arrhenius_laws_in_si_units():
    law = "A <-> B : a*exp(-Ea/(kB*T)), b*exp(-Eb/(kB*T)); kB = 1.380649e-23"
    truth = {"a": 1e9, "Ea": 8.3e-20, "b": 1e13, "Eb": 1.2e-19}
    data, conditions = series(law, truth, "T", (285, 300, 315))
    fit = fit_traces(data, scheme=law, conditions=conditions)
    assert_holds(fit, {name: truth[name] for name in ("Ea", "Eb")}, widest=1.5)


def test_a_concentration_of_zero():
    law, truth = "E <-> ES : kon*c, koff", {"kon": 2e6, "koff": 3}
    data, conditions = series(law, truth, "c", (1e-20, 1e-6, 5e-6))
    conditions[0] = {"c": 0}
    fit = fit_traces(data, scheme=law, conditions=conditions, shared_levels=True)
    assert_holds(fit, truth | {"level_E": 0.3, "level_ES": 0.7})
    assert fit.fits[0].rates[0][1] == 0


def test_a_wrong_law_is_a_misfit():
    data, conditions = series(BELL, FOLDING, "f", (8, 10, 12))
    assert "misfit" in flags(fit_traces(data, scheme="F <-> U : a*f, b", conditions=conditions))


def test_a_ring_beside_a_chain_and_free_rates():
    traces = simulated(RING, DRIVEN, traces=10, noise=0.06)
    ring, chain = (fit_traces(traces, scheme=each) for each in (RING, "A <-> B <-> C"))
    assert_holds(ring, DRIVEN, widest=3.5)
    assert "wrong_scheme" in set(flags(chain)) - set(flags(ring))
    assert chain.rates[0][2] == 0
    two = fit_traces(traces, 2)
    ranked = compare(ring=ring, chain=chain, three=fit_traces(traces, 3), two=two)
    assert [trial.model for trial in ranked.comparison][2:] == ["chain", "two"]
    assert ranked.comparison[1].criterion - ranked.comparison[0].criterion < 1


def test_fits_of_unlike_blocks_are_not_compared():
    traces = simulated(PAIR, TWO, dt=5e-4, frames=20_000)
    traces = changed(traces, lambda y, _: lfilter([0.1], [1, -0.9], y - 0.5))
    with pytest.raises(InputError, match="not of the same"):
        compare(fit_traces(traces, 2), fit_traces(traces, 2, correlated_noise=False))


def test_ties_and_fixed_values():
    tied = "A <-> B <-> C : 2*a, b, a*c, 2*b"
    traces = simulated(tied, {"a": 2, "b": 3, "c": 1}, levels=[0.2, 0.5, 0.8])
    fit = fit_traces(traces, scheme=tied, fixed={"c": 1, "level_A": 0.2})
    assert_holds(fit, {"a": 2, "b": 3}, widest=1.5)
    assert (fit.levels[0], fit.errors["levels"][0], fit.errors["parameters"]["c"]) == (0.2, 0, 0)


@pytest.mark.parametrize("kind", KINDS)
def test_a_hidden_state(kind):
    options = USUAL | {"traces": 20} | KINDS[kind]
    traces, hidden = simulate_with_states(scheme=CHANNEL, values=GATING, **options)
    fit = fit_traces(traces, scheme=CHANNEL)
    assert_holds(fit, GATING)
    assert fit.levels[1] == fit.levels[2] < fit.levels[0]
    assert (assign_states(traces, fit).values == hidden.values).mean() > 0.85
    assert_holds(fit_traces(surrogate_traces(fit), scheme=CHANNEL), GATING, widest=3)
    best = compare(hidden=fit, plain=fit_traces(traces, 2)).comparison[0]
    assert best.model == "hidden"


def test_hidden_states_among_molecules_with_levels_of_their_own():
    traces = simulated(CHANNEL, GATING, traces=20)
    alike, unlike = (fit_traces(x, scheme=CHANNEL) for x in (traces, changed(traces, shifted)))
    assert np.array(unlike.rates) == pytest.approx(np.array(alike.rates), rel=0.04)


def test_the_likelihood_of_hidden_states_is_the_textbook_one():
    traces = simulated(CHANNEL, GATING, frames=600, **KINDS["states"])
    fit = fit_traces(traces, scheme=CHANNEL, fixed=GATING)
    step, total = expm((fit.rates - np.diag(np.sum(fit.rates, axis=1))) * traces.dt), 0
    for trace in traces:
        forward = np.array(fit.populations)
        for label in trace:
            forward = forward * (np.array([1, 0, 0]) == label)
            total += np.log(forward.sum())
            forward = forward / forward.sum() @ step
    assert fit.log_likelihood == pytest.approx(total, abs=1e-3)


def test_rates_that_the_levels_cannot_fix_are_not_given_as_narrow():
    """Two closed states and one open one fix four rates, and this wiring has six."""
    triangle = "O <-> C1 <-> C2 <-> O; level closed = C1 C2; level open = O"
    fit = fit_traces(simulated(CHANNEL, GATING, traces=20), scheme=triangle)
    into_closed = [ends[0] if ends else 0 for ends in fit.intervals["rates"][0][1:]]
    assert min(into_closed) == 0
    assert fit.dwell_times == [
        pytest.approx([0.099, 2.53], rel=0.3),
        pytest.approx([0.25], rel=0.15),
    ]


def test_a_last_state_at_zero_is_not_bleaching():
    traces = Traces.from_arrays(steps([1, 0.5, 0], 1, 4), 0.01)
    fit = fit_traces(traces, scheme="C <- B <- A : b, a")
    assert_holds(fit, {"a": 1, "b": 4}, widest=2.5)
    assert (fit.bleached_frames, fit.populations, fit.dwell_times[0]) == (0, [None] * 3, [None])
    assert surrogate_traces(fit).values.mean() == pytest.approx(traces.values.mean(), rel=0.6)


def test_two_ends():
    traces = Traces.from_arrays([*steps([0.5, 0.2], 2), *steps([0.5, 0.8], 2)], 0.01)
    assert_holds(fit_traces(traces, scheme="L <- M -> H : a, b"), {"a": 1, "b": 1}, widest=3)


def test_a_level_too_many_withholds_everything():
    fit = fit_traces(simulated(PAIR, TWO), scheme="A <-> B <-> C")
    assert "levels_not_seen" in flags(fit)
    assert set(fit.parameters.values()) == {None}


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("signal", {"scheme": PAIR, "states": 3}, "sets the states itself"),
        ("signal", {"fixed": {"a": 1}}, "Only a scheme's values"),
        ("signal", {"conditions": {"c": 1}}, "needs a scheme"),
        ("signal", {"scheme": PAIR, "fixed": {"level_a": 1}}, "level_A"),
        ("signal", {"scheme": PAIR, "fixed": {"level_A": 1, "level_B": 0}}, "must rise"),
        ("signal", {"scheme": "<->".join("ABCDEFG")}, "7 levels"),
        ("counts", {"scheme": PAIR, "fixed": {"level_B": 70}}, "from 0 to 1"),
        ("states", {"scheme": PAIR, "fixed": {"level_B": 1}}, "no level to fix"),
        ("states", {"scheme": RING}, "2 labels, and the scheme has 3 levels"),
    ],
)
def test_bad_input(kind, options, message):
    with pytest.raises(InputError, match=message):
        fit_traces(simulated(PAIR, TWO, frames=200, **KINDS[kind]), **options)


def test_kinsofts_hidden_states(shared):
    """Its traces happen to hold 2.3 errors more jumps than its rates give on average, which puts
    the longest time just above its 95% interval."""
    traces = read_traces(shared("data/traces/kinsoft_training_hidden.zip"))
    fit = fit_traces(traces, scheme="A <-> B <-> C <-> D <-> A; level low = A B; level high = C D")
    truth = np.array([[1.9754, 53.288], [1.0496, 30.983]])
    low, high = np.moveaxis(fit.intervals["dwell_times"], -1, 0)
    assert ((low < truth) & (truth < high)).sum() >= 3
    misses = np.log(truth / fit.dwell_times) * fit.dwell_times / fit.errors["dwell_times"]
    assert abs(misses).max() < 2.5


@pytest.mark.slow
@pytest.mark.parametrize("changes", [{}, {"traces": 1, "frames": 10_000}, KINDS["counts"]])
def test_a_force_series_intervals_hold_the_truth(changes):
    held = []
    for seed in range(300):
        data, conditions = series(BELL, FOLDING, "f", range(8, 13), seed, **changes)
        intervals = fit_traces(data, scheme=BELL, conditions=conditions).intervals["parameters"]
        held.append([intervals[name][0] <= x <= intervals[name][1] for name, x in FOLDING.items()])
    print(np.mean(held, axis=0))
    assert 0.92 <= np.mean(held, axis=0).min() <= np.mean(held, axis=0).max() <= 0.98


def test_what_hidden_states_leave_open_is_withheld_until_a_value_is_fixed():
    # Two time constants and a weight in the lit level cannot fix its four rates.
    enzyme = "E <-> ES : kon, koff; ES <-> EP : go, back; EP -> E : kcat; "
    enzyme += "level dark = E; level lit = ES EP"
    truth = {"kon": 2, "koff": 3, "go": 1, "back": 0.3, "kcat": 0.4}
    traces = simulate_traces(
        scheme=enzyme, values=truth, dt=0.02, frames=2000, traces=20, noise=0.1, seed=0
    )
    fit = fit_traces(traces, scheme=enzyme)
    assert [name for name in truth if fit.parameters[name] is None] == ["go", "back", "kcat"]
    assert [p is None for p in fit.populations] == [False, True, True]
    assert "not_identifiable" in [flag.name for flag in fit.flags]
    fit = fit_traces(traces, scheme=enzyme, fixed={"back": 0.3})
    for name in "kon", "koff", "go", "kcat":
        assert abs(fit.parameters[name] - truth[name]) < 4.5 * fit.errors["parameters"][name]
