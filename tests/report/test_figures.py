from twostate.report.charts import plot
from twostate.report.figures import as_svg
from twostate.verification.charts import Chart, Panel, Series


def chart(*series, **details):
    return plot(Chart(panels=[Panel(x_label="x", y_label="y", series=series, **details)] * 2))


def test_a_chart_shows_nothing_of_those_drawn_before_it():
    plain = chart(Series([1, 2], [3, 4]))
    others = [
        chart(Series([1, 1e6], [1, 9], "name", "points", 1, [1, 1], [2, 99]), log="xy"),
        chart(Series([-5, 5], [0, 1e9], style="band", low=[-1, -1], high=[1, 2]), y_range=(0, 1)),
        chart(),
    ]
    assert all(each.row for each in [plain, *others])
    first = [as_svg(each) for each in [plain, *others]]
    for other, expected in zip(others, first[1:], strict=True):
        assert as_svg(plain) == first[0]
        assert as_svg(other) == expected
    assert as_svg(plain) == first[0]
    assert b"name" in first[1]
    assert b"name" not in first[2]
