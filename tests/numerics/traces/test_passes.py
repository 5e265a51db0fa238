import numpy as np
import pytest
from scipy.linalg import expm
from scipy.stats import kstest, multivariate_normal

from twostate import Traces, simulate_traces
from twostate.numerics.traces.hidden import histogram, symbols
from twostate.numerics.traces.hidden.chain import Chain
from twostate.numerics.traces.hidden.emissions.binomial import Binomial
from twostate.numerics.traces.hidden.emissions.gaussian import Gaussian
from twostate.numerics.traces.hidden.emissions.shape import shaped
from twostate.numerics.traces.hidden.filtered import pass_of
from twostate.numerics.traces.hidden.frames import Frames, emission_of
from twostate.numerics.traces.hidden.kinetics import Layout, components, frame_chances
from twostate.numerics.traces.hidden.model import Baseline, TraceModel, places
from twostate.numerics.traces.hidden.passes import Binned
from twostate.numerics.traces.hidden.robust import quantiles

EMISSIONS = {"gaussian": Gaussian(), "clipped": Gaussian(0.2, 0.8), "binomial": Binomial()}
LAYOUTS = {
    "two": Layout((0, 1)),
    "three": Layout((0, 1, 2)),
    "hidden": Layout((0, 0, 1)),
    "blinking": Layout((0, 1), blinks=True),
}
LENGTHS = [1, 2, 3, 50, 401, 2000]
WANDER = Baseline(np.log(0.03), np.log(8))


def a_model(layout, emission="gaussian", exposure=0.6, outliers=0.02, rate=0.1, **terms):
    """Far from the best, with unequal traces that have gaps."""
    layout, rng = LAYOUTS[layout], np.random.default_rng(1)
    noise = {"count_rate": 800} if emission == "binomial" else {"noise": 0.1}
    drawn = simulate_traces(
        levels=[0.3, 0.7], rates=[[0, 9], [6, 0]], dt=0.01, frames=sum(LENGTHS), **noise
    )
    values = drawn.values.copy()
    values[rng.random(len(values)) < 0.05] = np.nan
    traces = Traces(drawn.kind, values, np.cumsum([0, *LENGTHS]), 0.01)
    levels = np.linspace(0.25, 0.8, layout.levels)[:, None] + rng.normal(0, 0.02, len(LENGTHS))
    log_rates = np.log(rate) + rng.uniform(-1, 0, layout.jumps)
    model = TraceModel.of(log_rates, exposure, levels, -2, outliers, layout)
    return Frames.of(traces, EMISSIONS[emission]), model._replace(**terms)


def moved(model, number, step):
    """One number of `places`, changed."""
    at, point = places(model.layout), model.point.copy()
    change = step * np.eye(at.start.stop)[number]
    model = model._replace(point=point)
    point[: model.layout.jumps + 1] = model.kinetics + change[at.kinetics]
    model.log_rates[:] = np.log(model.log_rates)
    model.emitted[:] += change[at.emitted].reshape(2, -1, 1)
    point[-1:] += change[at.outliers]
    return model._replace(
        shape=None if model.shape is None else model.shape + change[at.shape],
        baseline=model.baseline and Baseline(*(model.baseline + change[at.baseline])),
    )


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("exposure", [0, 0.6, 1])
@pytest.mark.parametrize("rate", [1e-6, 0.1, 5])
def test_a_frames_components_add_up_to_the_propagator(layout, exposure, rate):
    frames, model = a_model(layout, exposure=exposure, rate=rate)
    chain, rates = Chain(Binned(frames, model), model), model.every_rate
    step = expm(rates - np.diag(rates.sum(axis=1)))
    assert chain.weights[:-1].sum(axis=0) == pytest.approx(step.ravel(), rel=1e-8)
    assert chain.starts[0] @ step == pytest.approx(chain.starts[0], rel=1e-9)


def test_blends_of_hidden_states_are_those_of_simulated_frames():
    rates, layout = np.array([[0, 0.7, 0], [0.4, 0, 1.1], [0, 0.9, 0]]), LAYOUTS["hidden"]
    kinetics = np.append(rates[layout.present] + 1e-20, 1.0)
    row = frame_chances(kinetics[None], layout, 6, False)[0]
    chances = row[:-3].reshape(-1, 3, 3).sum(axis=2) @ row[-3:]
    frames = simulate_traces(levels=[0, 1e-9, 1], rates=rates, dt=1, frames=200_000, exposure=1)
    shares = frames.values[(frames.values > 1e-6) & (frames.values < 1 - 1e-6)]
    seen = np.histogram(1 - shares, 6, (0, 1))[0] / frames.frames
    assert components(2, 6)[2:, 0] == pytest.approx((np.arange(6) + 0.5) / 6)
    assert chances[2:] == pytest.approx(seen, rel=0.05)


@pytest.mark.parametrize(
    ("layout", "emission", "terms"),
    [
        *((layout, emission, {}) for layout in LAYOUTS for emission in ("gaussian", "binomial")),
        ("two", "gaussian", {"shape": np.array([0.2, -0.1, 0.3])}),
        ("two", "clipped", {"shape": np.array([0.2, -0.1, 0.3])}),
        ("two", "clipped", {}),
        ("hidden", "gaussian", {"baseline": WANDER}),
        ("two", "gaussian", {"baseline": WANDER, "shape": np.array([0.2, -0.1, 0.3])}),
    ],
)
def test_the_gradient_is_the_likelihoods_slope(layout, emission, terms):
    frames, model = a_model(layout, emission, **terms)
    at = places(model.layout)
    wanted = np.zeros(at.start.stop, bool)
    wanted[at.kinetics] = wanted[at.outliers] = True
    wanted[at.emitted][: model.layout.levels * frames.emission.fitted] = True
    wanted[at.shape], wanted[at.baseline] = "shape" in terms, "baseline" in terms
    found = pass_of(frames, model, wanted)
    up, down = (
        np.array([pass_of(frames, moved(model, n, x)).log_likelihood for n in wanted.nonzero()[0]])
        for x in (1e-5, -1e-5)
    )
    assert found.gradient[wanted] == pytest.approx((up - down) * 5e4, rel=2e-3, abs=0.02)
    assert found.trace_scores().sum(axis=1)[wanted] == pytest.approx(found.gradient[wanted])


def test_one_level_on_a_baseline_has_the_likelihood_of_a_gaussian_process():
    values, lags = np.random.default_rng(0).normal(0, 0.2, 60), np.arange(60)
    values[7] = np.nan
    frames = Frames.of(Traces.from_arrays([values], 1), Gaussian())
    model = TraceModel.of([], 0, np.array([[0.05]]), np.log(0.15), 0)._replace(baseline=WANDER)
    lags = lags[~np.isnan(values)]
    covariance = WANDER.size**2 * WANDER.memory ** abs(lags - lags[:, None]) + np.eye(59) * 0.15**2
    exact = multivariate_normal.logpdf(values[lags] - 0.05, cov=covariance)
    assert pass_of(frames, model).log_likelihood == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_baseline_of_no_size_is_none(layout):
    frames, model = a_model(layout, exposure=0, outliers=0.01)
    still = pass_of(frames, model._replace(baseline=Baseline(-20.0, 1.0)))
    plain, marks = pass_of(frames, model), np.eye(model.layout.levels)
    assert still.log_likelihood == pytest.approx(plain.log_likelihood, abs=6)  # that is binned
    assert still.chain.log_likelihood == pytest.approx(still.log_likelihood, abs=1e-6)
    assert abs(still.chain.expected(marks) - plain.chain.expected(marks)).mean() < 0.01


@pytest.mark.parametrize(("skew", "tails"), [(0.3, 0), (-0.5, 0.3), (0, 0.7)])
def test_shaped_noise_is_drawn_from_its_density(skew, tails):
    grid = np.linspace(-40, 40, 3201)
    traces = Traces.from_arrays(grid[:, None], 1)
    model = TraceModel.of([], 0, np.zeros((1, len(grid))), 0, 0)
    model = model._replace(shape=np.array([skew, tails**2]), baseline=Baseline(-20.0, 1.0))
    at = pass_of(Frames.of(traces, Gaussian()), model)
    density = np.hstack([at.table._table(run)[:, 0] for run in at.table.symbols.runs])
    cumulative = (density.cumsum() - density / 2) * (grid[1] - grid[0])
    assert cumulative[-1] == pytest.approx(1, abs=2e-3)
    drawn = shaped(np.random.default_rng(0).normal(size=20_000), np.full(20_000, skew), tails)
    assert kstest(drawn, lambda x: np.interp(x, grid, cumulative)).pvalue > 1e-4


def test_stays_have_the_likelihood_of_their_frames():
    labels = np.random.default_rng(2).integers(-1, 2, 60).repeat(np.arange(60) * 7 % 150 + 1)
    traces = Traces("states", labels, np.array([0, 1, 700, len(labels)]), 1)
    levels, frames = np.arange(2.0)[:, None].repeat(3, 1), Frames.of(traces, emission_of(traces))
    model = TraceModel.of(np.log(np.arange(1, 7) / 100), 0, levels, 0, 0, LAYOUTS["hidden"])
    quick, slow = pass_of(frames, model).chain, Chain(Binned(frames, model), model).swept()
    assert quick.log_likelihood == pytest.approx(slow.log_likelihood)
    assert quick.trace_scores() == pytest.approx(slow.trace_scores(), rel=1e-4, abs=1e-3)


@pytest.mark.parametrize("frames", [6, 200_000])
def test_bins_that_share_a_key_stay_apart(frames):
    signal = np.tile([0.25, 0.25 + histogram._KEYS], frames // 2)
    bins = histogram.Histogram(signal, np.empty(0), np.array([0, 1, frames - 1, frames]), 1.0)
    assert (bins.mean[bins.symbols] == signal).all()


def test_runs_of_traces_change_nothing(monkeypatch):
    whole = pass_of(*a_model("two"))
    monkeypatch.setattr(symbols, "_RUN", 20)
    parts = pass_of(*a_model("two"))
    assert len(parts.histogram.runs) > 2 > len(whole.histogram.runs)
    assert parts.log_likelihood == pytest.approx(whole.log_likelihood)
    assert parts.trace_scores() == pytest.approx(whole.trace_scores())
    shares = [at.chain.expected(at.chain.components.T) for at in (parts, whole)]
    assert shares[0] == pytest.approx(shares[1])
    assert shares[0].sum(axis=0) == pytest.approx(1)


@pytest.mark.parametrize("size", [1, 2, 7, 100])
def test_quantiles_are_numpys(size):
    values, shares = np.random.default_rng(size).normal(size=size), (0, 0.05, 0.5, 0.95, 1)
    assert quantiles(values, *shares) == pytest.approx(np.quantile(values, shares))
