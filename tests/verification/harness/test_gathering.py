import pytest

from twostate import Claim, Grid, verify
from twostate.verification.charts import Chart
from twostate.verification.harness import Exhibit


def draw(rng, *, mean):
    return rng.normal(mean)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_figure_waits_for_every_cell_of_its_claims(workers):
    """The first cell takes many more replicates than the last."""
    grid = Grid(mean=[0.3, 5, 50])
    claim = Claim("mean", lambda mean: mean, experiment=draw, grid=grid, tolerance=0.1)

    def chart(result):
        return Chart(panels=[], caption=" ".join(cell.verdict for cell in result.cells))

    result = verify(Exhibit("figure", chart, [claim]), workers=workers)
    assert result.figures[0].caption == "confirmed confirmed confirmed"
