"""Bad input gets one message and exit status 2, or an InputError, and leaves nothing behind."""

import csv
import io
import os
import subprocess
import sys
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from saving import matlab_5, matlab_73, workbook

import twostate
from twostate import InputError, Photons, Traces
from twostate.cli import main
from twostate.files.burst_tables import write_columns
from twostate.report import html, markdown, tex
from twostate.report.blocks import Heading, Link, Math, Tabular, Text

PHOTONS = "burst,time,colour\n1,0.001,0\n1,0.002,1\n1,0.002,1\n2,0.001,0\n"
TRACE = "time,state\n0.1,0\n0.2,1\n0.3,1\n0.4,0\n"
RATES = [[0, 1], [1, 0]]
PLAN = "plan --efficiencies .3 .7 --relaxation-rate 1 --count-rate 10 --burst-photons 9"
HOSTILE = "<script>[red]\\input{x}$%_*|\x1b[2J"

UNREADABLE = {
    "empty": (b"", "no rows"),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0\r" + bytes(range(256)), "not text"),
    "prose": (b"Dear colleague,\nthe data will follow.\n", "no rows"),
    "xls": (b"\xd0\xcf\x11\xe0" + bytes(99), "save it as plain .xlsx"),
    "cut workbook": (workbook(a=[[1]])[:-50], "cut short"),
    "cut mat": (matlab_5({"x": np.arange(99)})[:-50], "cut short"),
    "cut mat 7.3": (matlab_73({"x": np.arange(99)})[:-50], "truncated"),
}


@pytest.fixture
def refused(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, cause, content=None, name="data"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        before = sorted(tmp_path.rglob("*"))
        status, out, error = cli(*command.split())
        assert (status, out, error.count("\n")) == (2, "", 1)
        assert cause in error
        assert sorted(tmp_path.rglob("*")) == before

    return run


@pytest.mark.parametrize("command", ["inspect", "fit photons", "fit traces", "caliber", "memory"])
def test_files_that_hold_no_data(refused, command):
    refused(f"{command} absent", "cannot read absent")
    for content, cause in UNREADABLE.values():
        refused(f"{command} data", cause, content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PHOTONS[:-3], "data, line 5: no colour; is the file cut off?"),
        (PHOTONS + "2,0.0005,0\n", "data, line 6: the time runs backwards"),
        (PHOTONS + "2,NaN,0\n", "data, line 6: the time is empty, NaN"),
        (PHOTONS + "2,0.1,blue\n", "data, line 6: 'blue' is not a colour"),
        (PHOTONS.replace("0.00", ""), "--clock SECONDS for ticks"),
        ("# twostate photon table, format 1\n# rows: 9\n" + PHOTONS, "it has 4 rows"),
        (TRACE, "no column is named colour"),
    ],
)
def test_faulty_photons(refused, content, cause):
    refused("fit photons data --report r.html --burst-table b.csv", cause, content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TRACE + "0.2,1\n", "data, line 6: the time goes from 0.4 to 0.2, backwards"),
        (TRACE + "0.65,1\n", "data, line 6: the time goes from 0.4 to 0.65: the steps are uneven"),
        (TRACE + "NaN,1\n", "data, line 6: the time is empty, NaN"),
        (TRACE.replace(",0", ",1"), "constant"),
        ("time,E\n0.1,NaN\n0.2,NaN\n", "missing throughout"),
        (TRACE.replace("0.", ""), "--dt SECONDS"),
    ],
)
def test_faulty_traces(refused, content, cause):
    for command in ("fit traces", "caliber", "memory"):
        refused(f"{command} data --report r.html", cause, content)


def test_a_header_whose_duration_disagrees(refused):
    with h5py.File(file := io.BytesIO(), "w") as root:
        root["acquisition_duration"] = 600
        root["photon_data/timestamps"] = np.arange(100)
        root["photon_data/timestamps_specs/timestamps_unit"] = 0.1
    refused("inspect data", "600", file.getvalue())


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("simulate photons --out x.csv --efficiencies .3 1.2", "from 0 to 1"),
        ("simulate photons --out x.csv --rates -1 1", "not negative"),
        ("simulate photons --out x.csv --count-rate nan", "count rate"),
        ("simulate photons --out x.csv --bursts 1000000000", "the limit is 500,000,000"),
        ("simulate photons --out x.xlsx --bursts 1", "written as text"),
        ("simulate traces --out x.csv --frames 1000000000", "the limit is 1,000,000,000"),
        ("simulate traces --out x.csv --dt 0", "positive"),
        ("simulate traces --out x.csv --frames 2**5", "2**5"),
        ("simulate traces --out data/x.csv", "there is no folder"),
        ("fit traces data --states 99", "not 99"),
        ("fit photons data --fix spread=print(1)", "NAME=VALUE"),
        ("memory data --dt 1e300", "a frame cannot last"),
        ("caliber data --report data", "it is the input"),
        ("caliber data --report .", "it is a folder"),
        (f"{PLAN} --photons 100 --population 2", "population"),
    ],
)
def test_impossible_options(refused, command, cause):
    refused(command, cause, TRACE)


def test_claims_that_cannot_be_run(refused, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    refused("verify mine.py", "mine.py, line 2: ZeroDivisionError", "\n1 / 0\n", "mine.py")
    refused("verify memory --out mine.py/results", "cannot make the folder")


def test_a_lack_of_memory_ends_plainly(refused, monkeypatch):
    monkeypatch.setattr("twostate.files.trace_table.own_table", lambda *_: np.empty(2**59))
    refused("simulate traces --out x.csv --frames 5", "not enough memory")


@pytest.mark.parametrize(
    "call",
    [
        lambda: Photons.from_bursts(None, None),
        lambda: Photons.from_bursts([], []),
        lambda: Photons.from_bursts([[0.2, 0.1]], [[0, 1]]),
        lambda: Photons.from_bursts([[0.1, np.nan]], [[0, 1]]),
        lambda: Photons.from_bursts([[0.1, 0.2]], [[0, 7]]),
        lambda: Photons.from_bursts([[0.1, 0.2]], [[0]]),
        lambda: Traces.from_arrays([], dt=1),
        lambda: Traces.from_arrays([["a", "b"]], dt=1),
        lambda: Traces.from_arrays([[0, 1]], dt=np.nan),
        lambda: Traces.from_counts([[1, 2]], [[1]], dt=1),
        lambda: twostate.fit_photons("bursts.csv"),
        lambda: twostate.fit_traces(np.ones(9)),
        lambda: twostate.caliber([0, 1]),
        lambda: twostate.memory(None),
        lambda: twostate.inspect(None),
        lambda: twostate.read_traces("a\0b"),
        lambda: twostate.write_traces("x.csv", [0, 1]),
        lambda: twostate.write_traces("x.csv", Traces.from_arrays([[0, 1]], dt=1), "a note"),
        lambda: twostate.simulate_traces(levels=[0, 1], rates=RATES, dt=1, frames=-1),
        lambda: twostate.plan(
            efficiencies=0.3, relaxation_rate=1, count_rate=1, burst_photons=9, photons=9
        ),
    ],
)
def test_python_raises_one_kind_of_error(call):
    with pytest.raises(InputError):
        call()


def test_arrays_in_ticks_or_constant_get_no_rate():
    ticks = Photons.from_bursts([np.arange(200) * 400], [np.arange(200) // 20 % 2])
    constant = Traces.from_arrays([np.ones(50)], dt=1)
    fits = {"apart": twostate.fit_photons(ticks), "One state": twostate.fit_traces(constant, 2)}
    for cause, fit in fits.items():
        assert fit.rates[0][1] is None
        assert any(cause in flag.message for flag in fit.flags)


def test_equal_times_and_lone_photons_are_ordinary(tmp_path):
    (path := tmp_path / "data").write_text(PHOTONS)
    assert twostate.read_photons(path).offsets.tolist() == [0, 3, 4]


def test_a_closed_pipe_ends_in_silence():
    reader, writer = os.pipe()
    os.close(reader)
    script = "from twostate.cli import main; raise SystemExit(main())"
    command = [sys.executable, "-c", script, *PLAN.split(), "--photons", "100"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=60)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_windows_1252_pipe_takes_greek_letters(tmp_path, monkeypatch):
    (path := tmp_path / "data").write_text(TRACE.replace("state", "Δ"), encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["inspect", str(path)]) == 0
    assert b"\\u0394" in pipe.buffer.getvalue()


def test_names_stay_text_in_the_terminal(cli, tmp_path):
    (path := tmp_path / "[bold]").write_text(TRACE.replace("state", HOSTILE))
    for shown in (cli("inspect", path)[1], cli("caliber", path, "--column", "y")[2]):
        assert all(word in shown for word in ("[bold]", "[red]"))
        assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("renderer", "markup"),
    [(tex, ["\\input", "}$", "$%", "\x1b"]), (markdown, ["<script>", "[red]", "_*|", "\x1b"])],
)
def test_names_stay_text_in_documents(renderer, markup):
    page = renderer.page([Heading(HOSTILE), Text(HOSTILE), Tabular([HOSTILE], [[HOSTILE]])])
    assert page.count("script") >= 4
    assert [word for word in markup if word in page] == []


@pytest.mark.parametrize("renderer", [html, markdown, tex])
def test_any_character_leaves_a_document_well_formed(renderer):
    odd = "1. a\0\udce9\ud800\n\n\uffff"
    page = renderer.page([Heading(odd, 1, odd), Text(odd), Tabular([odd], [[Link(odd, odd)]])])
    assert page.encode().decode().replace("\n", "").isprintable()
    assert "\n1. a" not in page or renderer is tex


@pytest.mark.parametrize("latex", ["x_{a}_{b}", "\\left(", "\\text{&#x0;&#x3c;b&#x3e;}"])
def test_a_formula_that_is_not_latex_stays_text(latex):
    page = ElementTree.fromstring(html.fragment([Math(latex)]))
    assert "".join(page.itertext())
    assert page.find(".//{*}b") is None


def test_names_stay_text_in_a_report(cli, tmp_path):
    states = np.random.default_rng(0).integers(2, size=300)
    (path := tmp_path / "a&lt;b").write_text("\n".join([HOSTILE, *map(str, states)]))
    report = tmp_path / "r.html"
    assert cli("caliber", path, "--dt", 1, "--report", report)[0] == 0
    page = report.read_text(encoding="utf-8")
    assert all(word in page for word in ("a&amp;lt;b", "&lt;script&gt;"))
    assert "<script>[red]" not in page


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    names = ["=1+1", "-a", "@a", 'a",=1']
    write_columns(path := tmp_path / "b.csv", {"file": np.array(names)})
    cells = [row[0] for row in csv.reader(path.read_text(encoding="utf-8-sig").splitlines())]
    assert cells[1:] == [*(f".{os.sep}{name}" for name in names[:3]), names[3]]
