"""The tables of a result hold its numbers, and cost the user no file."""

import numpy as np
import pandas as pd
import pytest

from twostate import InputError, caliber, memory, read_traces, simulate_traces, write_traces
from twostate.files.result_tables import write_tables
from twostate.report.blocks import Folded, Heading
from twostate.report.charts import plot
from twostate.report.tables import figure_tables
from twostate.verification.charts import Chart, Panel, RatioMap, Series

ONE = {"x": [1]}


def read(path):
    return pd.read_csv(path, comment="#")


@pytest.fixture
def data(tmp_path):
    (folder := tmp_path / "data").mkdir()
    traces = simulate_traces(levels=[0, 1], rates=[[0, 5], [5, 0]], dt=0.01, frames=3000, noise=0.1)
    write_traces(folder / "=trace.csv", traces)
    return folder


def test_the_commands_write_the_numbers_of_their_figures(cli, data):
    out, traces = data / "out", read_traces(data)
    for command in ("memory", "caliber", "fit traces"):  # later ones must not read earlier tables
        assert cli(*command.split(), data, "--tables", out)[0] == 0
    curve, drawn = memory(traces).curves[0], read(out / "memory_figure_memory_profile.csv")
    measured, band = (
        drawn[(drawn.panel == 1) & (drawn.series == x)] for x in ("measured", "Markov")
    )
    np.testing.assert_allclose(measured[["x", "y"]].T, [curve["times"], curve["divergence"]])
    np.testing.assert_allclose(measured.high - measured.y, curve["error"], atol=1e-12)
    np.testing.assert_allclose(band[["low", "high"]].T, curve["markov_band"])
    assert set(drawn.x_label) == {"Time (s)"}
    cumulants = [each["measured"] for each in caliber(traces).cumulants]
    np.testing.assert_allclose(read(out / "caliber_cumulants.csv").measured, cumulants)
    assert read(out / "trace_fit_figure_traces.csv").title[0].startswith("'=trace.csv")
    assert not any(str(data) in path.read_text() for path in out.iterdir())


def test_a_file_in_place_of_the_folder_is_refused_first(cli, data):
    status, _, said = cli("memory", "absent.csv", "--tables", data / "=trace.csv" / "x")
    assert (status, "is not a folder" in said) == (2, True)


def test_every_chart_of_a_page_gets_a_table():
    ratios = RatioMap([1, 2], [5], [[0.5, 2]], "ratio", 0.1)
    panel = Panel(x_label="a", y_label="b", series=[Series([1], [2])], ratios=ratios)
    figure = plot(Chart(panels=[panel]))
    tables = figure_tables([Heading("The a/b"), figure, figure, Folded("More", [figure])])
    assert list(tables) == ["figure_a_b", "figure_a_b_2", "figure_more"]
    columns = [tables["figure_more"][name] for name in ("x", "y", "ratio")]
    assert columns == [[1, 1, 2], [2, 5, 5], [None, 0.5, 2]]


def test_text_stays_text_and_numbers_keep_their_digits(tmp_path):
    names = ["=1+1", " @x", "007", "1e5", 'a,"b" #1', "95% τ", "caf\udce9"]
    values = np.array([1 / 3, np.nan, 1e-30, 2, -3, np.inf, 0])
    (path,) = write_tables(tmp_path, "a", {"b": {"name": names, "value": values}})
    safe = ["'=1+1", "' @x", "'007", "'1e5", 'a,"b" #1', "95% τ", "caf\\xe9"]
    assert list(read(path).name) == safe
    np.testing.assert_allclose(read(path).value, values, rtol=1e-14)


def test_only_earlier_tables_are_replaced_or_removed(tmp_path):
    write_tables(tmp_path, "a", {"old": ONE, "input": ONE, "saved": ONE})
    (tmp_path / "a_saved.csv").rename(tmp_path / "a_mine.csv")
    write_tables(tmp_path, "b", {"other": ONE})
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    inputs = [tmp_path / "a_input.csv"]
    with pytest.raises(InputError, match="--force"):
        write_tables(tmp_path, "a", {"new": ONE, "mine": ONE})
    with pytest.raises(InputError, match="is the input"):
        write_tables(tmp_path, "a", {"input": ONE}, inputs=inputs, force=True)
    with pytest.raises(ValueError, match="zip"):
        write_tables(tmp_path, "a", {"old": {"x": [2]}, "ragged": {"x": [1], "y": []}})
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
    write_tables(tmp_path, "a", {"new": ONE}, inputs=inputs)
    assert {path.stem for path in tmp_path.iterdir()} == {"a_new", "a_input", "a_mine", "b_other"}
    write_tables(tmp_path, "a", {"mine": {"x": [2]}}, force=True)
    assert list(read(tmp_path / "a_mine.csv").x) == [2]
