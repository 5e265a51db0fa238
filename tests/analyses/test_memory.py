import json

import numpy as np
import pytest
from memory_data import MARKOV, markov, molecules, reconstruction

from twostate import (
    InputError,
    Traces,
    boxcar_states,
    fit_traces,
    memory,
    read_traces,
    simulate_traces,
    write_traces,
)
from twostate.theory.memory.reconstructions import RECONSTRUCTIONS


def flags(result):
    return {flag.name: flag.message for flag in result.flags}


def rng(*seed):
    return np.random.default_rng(seed)


@pytest.mark.parametrize("kind", ["gaussian", "five photons"])
def test_noise_gives_observed_memory_and_no_more(kind):
    results = [memory(MARKOV[kind](rng(seed))) for seed in range(9)]
    assert all(result.observed.memory for result in results)
    middle = sorted(results, key=lambda result: result.beyond_noise.p_value)[4]
    assert middle.beyond_noise["memory"] is False
    assert middle.memory_time is None
    assert np.median([x.correlation_time for x in results]) == pytest.approx(2, rel=0.4)


def test_misread_and_missing_states_are_not_memory():
    def damaged(seed):
        states = boxcar_states(markov(seed, noise=0.24), threshold=0.5)
        lost = rng(seed).random(states.frames) < 0.1
        return memory(states.with_values("states", np.where(lost, -1, states.values)))

    results = [*map(damaged, range(3))]
    assert np.median([result.beyond_noise.p_value for result in results]) > 0.01
    assert results[0].misread == pytest.approx(0.048, abs=0.008)


@pytest.mark.slow
def test_correlated_noise_is_not_memory():
    def filtered(seed):
        clean, noise = markov(seed, speed=0.3, frames=100_000), rng(seed).standard_normal(100_001)
        return memory(Traces.from_arrays([clean[0] + 0.3 * (noise[1:] + 0.12 * noise[:-1])], 0.1))

    results = [*map(filtered, range(3))]
    assert all(result.observed.memory for result in results)
    assert np.median([result.beyond_noise.p_value for result in results]) > 0.01


def test_molecules_that_differ_are_reported_as_differing():
    results = [memory(MARKOV["all differ, noisy"](rng(seed))) for seed in range(3)]
    assert np.median([result.beyond_noise.p_value for result in results]) > 0.01
    assert "rate and level and noise" in flags(results[0])["molecules_differ"]
    assert 0.5 < results[0].correlation_time < 2.5
    alike = [
        memory(molecules(rng(seed), rates=0, frames=40)).molecules["rate"] for seed in range(3)
    ]
    assert np.median(alike) > 0.01


def test_hidden_states_are_found_and_the_true_model_overlays():
    model = RECONSTRUCTIONS["balanced"]
    result = memory(reconstruction(1, "balanced", noise=0.2), model=model, reset_times=[1])
    assert result.beyond_noise.memory
    assert result.memory_time == pytest.approx(result.model["memory_time"], rel=0.6)
    curve = result.curves[0]
    peak = np.argmax(curve["model"])
    assert curve["reset_time"] == 1
    assert curve["divergence"][peak] == pytest.approx(curve["model_with_noise"][peak], rel=0.3)
    assert curve["divergence"][peak] > 5 * curve["noise_band"][1][peak]


@pytest.mark.parametrize(
    "traces",
    [
        markov(0, frames=300),
        markov(0, frames=2, traces=5000),
        markov(0, speed=20, frames=3, traces=2000),
        Traces.from_arrays([[0.1, 0.2, 0.9]], 1),
        markov(0, speed=0.002, noise=0.2),
        Traces.from_arrays([np.zeros(100, int)], 1),
        Traces.from_arrays([rng(0).standard_normal(3000)], 1),
    ],
)
def test_data_that_cannot_tell_get_that_answer(traces):
    result = memory(traces)
    assert result.beyond_noise == {"p_value": None, "memory": None}
    assert result.flags
    assert "cannot tell" in repr(result)


@pytest.mark.parametrize("stray", [[], [500, 9000, 20_000]])
def test_an_empty_or_rare_bin_hides_no_memory(stray):
    states = reconstruction(0, "balanced", frames=60_000)
    values = 2 * states.values
    values[stray] = 1
    assert memory(states.with_values("states", values)).beyond_noise.memory


def test_a_seed_repeats_and_the_variants_change_no_p_value():
    traces = markov(0, frames=3000, traces=5)
    default, paper = memory(traces), memory(traces, estimator="per-trace", errors="drop-20")
    assert default.to_dict() == memory(traces).to_dict()
    assert (default.observed, default.beyond_noise) == (paper.observed, paper.beyond_noise)
    assert min(paper.curves[0]["divergence"]) > 0 > min(default.curves[0]["divergence"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"reset_times": [0.001]}, "one frame"),
        ({"reset_times": [np.nan]}, "reset times"),
        ({"fit_window": (3, 1)}, "earlier"),
        ({"estimator": "best"}, "estimator"),
        ({"bins": 3}, "states already"),
        ({"model": [[0, 1], [1, 0]]}, "LumpedModel"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        memory(markov(0, frames=5000), **options)


def test_the_command_gives_json_and_a_report(cli, tmp_path):
    data, page = tmp_path / "data.csv", tmp_path / "page.html"
    cli("simulate", "traces", "--traces", 2, "--frames", 4000, "--out", data)
    overlay = ["--model-bins", 0, 1, "--model-rates", 2, 2]
    status, out, _ = cli("memory", data, *overlay, "--reset-times", 0.1, "--json", "--report", page)
    result = json.loads(out)
    assert status == 0
    assert result["model"]["correlation_time"] == pytest.approx(0.25)
    assert {"reset_time", "start", "times", "divergence"} <= result["curves"][0].keys()
    assert "The memory profile" in page.read_text(encoding="utf-8")
    status, _, error = cli("memory", data, "--model-rates", 1)
    assert (status, "--model-bins" in error) == (2, True)


HIDDEN = "A <-> B <-> C <-> D <-> A; level low = A B; level high = C D"


def test_a_scheme_accounts_for_memory_only_with_its_hidden_states():
    traces = reconstruction(0, "balanced", frames=40_000, noise=0.2)
    plain, wrong = memory(traces), memory(traces, scheme=fit_traces(traces, states=2))
    assert "--scheme auto" in repr(plain)
    assert (wrong.scheme["accounts"], "scheme_fails" in flags(wrong)) == (False, True)
    right = memory(traces, scheme=HIDDEN)
    assert right.beyond_noise == plain.beyond_noise
    assert "accounts for the memory" in repr(right)
    for result, inside in ((right, True), (wrong, False)):
        curve = result.curves[-1]
        peak = np.argmax(curve["divergence"])
        low, high = (edge[peak] for edge in curve["scheme_band"])
        assert (low < curve["divergence"][peak] < high) == inside
    predicted, measured = (right.correlation[key][:12] for key in ("scheme", "values"))
    assert predicted == pytest.approx(measured, abs=0.04)


def test_the_command_overlays_a_scheme_on_lumped_states(cli, tmp_path):
    data, page = tmp_path / "data.csv", tmp_path / "page.html"
    rates = [[0, 2, 0.3], [2, 0, 0.3], [0.2, 0.2, 0]]  # lumping loses nothing
    write_traces(data, simulate_traces(levels=[0, 1, 2], rates=rates, dt=0.1, frames=10_000))
    options = ("--split", 2, "--scheme", "auto", "--json", "--report", page)
    scheme = json.loads(cli("memory", data, *options)[1])["scheme"]
    assert scheme["accounts"] is True
    assert np.ravel(scheme["rates"]) == pytest.approx([0, 0.3, 0.4, 0], rel=0.3)
    assert "prediction is pink" in page.read_text(encoding="utf-8")
    with pytest.raises(InputError, match="other traces"):
        memory(markov(0, frames=10_000), scheme=fit_traces(markov(1, frames=10_000), states=2))


def test_the_kinsoft_challenge_has_none_beyond_noise(shared):
    result = memory(read_traces(shared("data/traces/kinsoft_level1.zip")))
    assert result.beyond_noise.memory is False


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hidden", "three_states"])
def test_the_chosen_scheme_accounts_for_kinsoft_memory(shared, name):
    result = memory(read_traces(shared(f"data/traces/kinsoft_training_{name}.zip")), scheme="auto")
    assert (result.beyond_noise.memory, result.scheme["accounts"]) == (True, True)


@pytest.mark.slow
def test_the_villin_headpiece_has_memory(shared):
    result = memory(read_traces(shared("data/traces/hp35_contact_macrostates.txt"), dt=2e-10))
    assert (result.observed.memory, result.beyond_noise.memory, result.bins) == (True, True, 12)


def share_found(simulate, runs):
    chances = [memory(simulate(rng(5, run)), seed=run).beyond_noise.p_value for run in range(runs)]
    assert None not in chances
    print(f"{(found := np.count_nonzero(np.array(chances) <= 0.01))} of {runs} have memory")
    return found / runs


@pytest.mark.slow
@pytest.mark.parametrize("kind", MARKOV)
def test_false_alarms(kind):
    assert share_found(MARKOV[kind], 300) <= 0.03


@pytest.mark.slow
@pytest.mark.parametrize("name", ["uniform", "balanced", "driven"])
def test_power_from_six_hours(name):
    found = share_found(lambda rng: reconstruction(rng, name, count_rate=200), 60)
    assert found <= 0.05 if name == "uniform" else found >= 0.95
