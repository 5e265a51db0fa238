import math
import re

import numpy as np
import pytest

from twostate.report import html
from twostate.report.axes import SPAN, Axis
from twostate.report.charts import plot
from twostate.report.panels import drawn
from twostate.verification.charts import Chart, Panel, RatioMap, Series


def panel(*series, **details):
    return Panel(x_label="x", y_label="y", series=series, **details)


def marks(*series, **details):
    return drawn(Chart(panels=[panel(*series, **details)]))[0][0].marks


def read(label):
    text = label.translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ","))
    if re.search("[⁰¹²³⁴⁵⁶⁷⁸⁹]", label):
        lead, _, power = text.rpartition("×")
        return float(f"{lead or 1}e{power[2:]}")
    return float(text)


@pytest.mark.parametrize(
    ("values", "is_log"),
    [
        *(([0, 1], False), ([-3e-9, 8e-9], False), ([1, 1 + 1e-9], False), ([0, 0], False)),
        *(([5e6, 1.7e7], False), ([-1e308, 1e308], False), ([7, 7], False), ([1, 2], False)),
        *(([1e-300, 1e300], True), ([1.1, 1.3], True), ([0.004, 3], True), ([0, 2, 90], True)),
        *(([math.nan, math.inf], False), ([], True), ([5e-324, 1e-320], False)),
    ],
)
def test_each_tick_stands_where_its_label_says(values, is_log):
    axis = Axis.holding(values, is_log)
    places, labels = zip(*axis.ticks(), strict=True)
    assert 2 <= len(set(labels)) == len(labels) <= 7
    assert 0 <= min(places) <= max(places) <= SPAN
    assert axis.place(list(map(read, labels))) == pytest.approx(places, abs=2)


def test_a_line_passes_through_its_points_and_breaks_where_one_is_missing():
    (line,) = marks(Series([0, 1, 2, 3, 4, 5], [0, 10, None, 5, 5, 5]), y_range=(0, 10))
    assert line.path == "M37 1000l185-1000M593 500l370 0"


def test_an_error_bar_that_reaches_zero_leaves_a_logarithmic_panel_by_its_floor():
    bars, _ = marks(Series([1, 2], [1, 100], "", "points", 0, [-1, 50], [2, 200]), log="y")
    assert int(re.match(r"M\d+ (\d+)", bars.path)[1]) > SPAN


def test_a_map_is_shaded_by_its_ratio():
    ratios = RatioMap([0, 1], [0, 1], [[1, 3], [1, 3]], "ratio", 0.1)
    shaded = [mark.label for mark in marks(ratios=ratios) if mark.style == "area"]
    assert shaded == ["0.9 to 1.1", "1.1 to 1.4", "1.4 to 2", "2 to 4"]


def test_a_legend_lies_outside_the_panels_and_is_shared_if_it_can_be():
    first, second = (panel(Series(np.arange(3), np.ones(3), name)) for name in ("<a>", "b"))
    for panels, legends in (([first, first], 1), ([first, second], 2)):
        page = html.fragment([plot(Chart(panels=panels))])
        assert page.count('class="legend"') == legends
        assert "&lt;a&gt;" in page
        assert "&lt;a&gt;" not in re.search("(?s)<svg.*?</svg><span", page)[0]
