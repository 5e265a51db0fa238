from collections import Counter
from itertools import groupby, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import chdtrc

from twostate import Traces
from twostate.numerics.caliber import window_counts
from twostate.numerics.traces.shuffle import shuffled_dwells

TRACE = st.lists(st.sampled_from([0, 0, 0, 1, 1, 1, -1]), min_size=1, max_size=40)


@given(st.lists(TRACE, min_size=1, max_size=3), st.integers(1, 6))
def test_windows_stay_within_traces_and_between_gaps(traces, window):
    expected = []
    for trace in traces:
        for stretch in (list(run) for there, run in groupby(trace, lambda x: x >= 0) if there):
            for start in range(0, len(stretch) - window + 1, window):
                part = stretch[start : start + window]
                steps = Counter(pairwise(part))
                kinds = [steps[pair] for pair in ((0, 0), (1, 1), (0, 1), (1, 0))]
                expected.append([*kinds, part.count(0), part.count(1)])
    states = Traces("states", np.concatenate(traces), np.cumsum([0, *map(len, traces)]), 1)
    assert window_counts(states, window).counts.tolist() == expected


@pytest.mark.parametrize(("first", "jumps", "in_b"), [(0, 3, 4), (1, 4, 5), (1, 0, 9), (0, 1, 2)])
def test_shuffles_are_uniform_over_the_traces_with_these_counts(first, jumps, in_b):
    alike = [
        path
        for path in product((0, 1), repeat=9)
        if (path[0], np.count_nonzero(np.diff(path)), sum(path)) == (first, jumps, in_b)
    ]
    offsets = np.arange(6001) * 9
    offsets.flags.writeable = False
    counts = (np.full(6000, count) for count in (first, jumps, in_b))
    drawn = shuffled_dwells(np.random.default_rng(0), offsets, *counts).reshape(-1, 9)
    seen, each = Counter(map(tuple, drawn.tolist())), 6000 / len(alike)
    assert set(seen) == set(alike)
    assert chdtrc(len(alike), sum((n - each) ** 2 / each for n in seen.values())) > 1e-5
