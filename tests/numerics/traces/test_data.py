import numpy as np
import pytest

from twostate import InputError, Traces


@pytest.mark.parametrize(
    ("labels", "states"),
    [
        ([0, 1, 1], [0, 1, 1]),
        ([7, 2, 7], [1, 0, 1]),
        ([-1, 1, 1], [0, 1, 1]),
        ([1, -1, 2], [0, -1, 1]),
        ([True, False], [1, 0]),
    ],
)
def test_integers_are_states_numbered_by_rank(labels, states):
    traces = Traces.from_arrays([labels], dt=0.1)
    assert (traces.kind, traces.values.tolist()) == ("states", states)


def test_traces_keep_apart_and_cannot_be_changed():
    source = np.array([0.5, np.nan, 1.0])
    traces = Traces.from_arrays([source, [2.0]], dt=0.1)
    source[0] = 9
    assert (len(traces), traces.frames, traces[0][0], traces[-1].tolist()) == (2, 4, 0.5, [2.0])
    assert traces.missing.tolist() == [False, True, False, False]
    with pytest.raises(ValueError, match="read-only"):
        traces.values[0] = 1


def test_counts_give_an_efficiency_where_there_is_light():
    traces = Traces.from_counts([[3, 0, np.nan]], [[1, 0, 2]], dt=1)
    np.testing.assert_equal(traces.signal(), [0.25, np.nan, np.nan])
    assert np.isnan(traces.values[2]).all()


@pytest.mark.parametrize(
    ("signals", "dt", "cause"),
    [
        ([np.random.default_rng(0).poisson(4, 500)], 1, "measured signal"),
        ([np.arange(50).repeat(9)], 1, "measured signal"),
        (np.zeros(5), 1, "list of arrays"),
        ([[1.0], []], 1, "Trace 2 has no frames"),
        ([[1.0], [1, np.inf]], 1, "trace 2, frame 2"),
        ([["a"]], 1, "array of numbers"),
        ([[1.0]], 0, "time step"),
    ],
)
def test_bad_arrays_are_refused(signals, dt, cause):
    with pytest.raises(InputError, match=cause):
        Traces.from_arrays(signals, dt=dt)
