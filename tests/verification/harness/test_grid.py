import numpy as np
import pytest

from twostate import Grid, InputError, log_range


def test_grids_multiply_add_and_derive():
    grid = (Grid(k=np.array([1, 2]), name="ab") + Grid.of([{"k": 5, "name": "c"}])) * Grid(n=10)
    assert list(grid.derive(ratio=lambda k, n: k / n)) == [
        {"k": 1, "name": "ab", "n": 10, "ratio": 0.1},
        {"k": 2, "name": "ab", "n": 10, "ratio": 0.2},
        {"k": 5, "name": "c", "n": 10, "ratio": 0.5},
    ]
    assert log_range(1e-2, 10, 4) == [0.01, 0.1, 1, 10]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Grid(k=[]), "at least one cell"),
        (lambda: Grid(k=[float("nan")]), "finite numbers"),
        (lambda: Grid(k=1) + Grid(n=1), "share their names"),
        (lambda: Grid(k=1) * Grid(k=2), "both grids"),
        (lambda: Grid(k=range(10**12)), "at most 100,000"),
        (lambda: Grid(k=range(10**4), n=range(10**4)), "at most 100,000"),
    ],
)
def test_a_bad_grid_is_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()
