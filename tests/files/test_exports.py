"""Tables as other programs export them give the right numbers, and name what is left out."""

import bz2
import gzip
import io
import lzma
import zipfile
from functools import partial

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from saving import matlab_5, matlab_73, workbook

from twostate import InputError, Traces, inspect, read_photons, read_traces, write_traces
from twostate.report.views.trace_inputs import what_was_read

N, DT = 40, 0.0333
RNG = np.random.default_rng(0)
E = RNG.uniform(0.1, 0.9, (3, N)).round(3)
D, A = RNG.integers(10, 999, (2, 3, N))
T, FRAME = (np.arange(N) * DT).round(4), np.arange(1, N + 1)
MS = (T * 1e3).round(1)
COUNTS = np.stack([D, A], axis=2)
ID = np.repeat([1, 2, 3], N)
GAPPED = np.where(np.isin(FRAME, [1, 5]), np.nan, E[0])
LEVELS = E[0].reshape(4, -1).mean(axis=1).round(3).repeat(N // 4)
STEP, PAIR = {"dt": DT}, {"donor": 2, "acceptor": 3}


def rows(*columns, by=",", cell="{}"):
    lines = zip(*(np.asarray(column).tolist() for column in columns), strict=True)
    return "".join(by.join(map(cell.format, line)) + "\n" for line in lines)


def beside(text, *notes):
    lines = text.splitlines()
    return "".join(a + b + "\n" for a, b in zip(lines, [*notes, *[""] * len(lines)], strict=False))


def pandas(columns, **options):
    return pd.DataFrame(columns).to_csv(**options)


PLAIN = "time (s),FRET\n" + rows(T, E[0])
LONG = pd.DataFrame({"molecule": ID, "time": np.tile(T, 3), "E": E.ravel()})
BY_TIME = LONG.sort_values(["time", "molecule"])


@pytest.fixture
def save(tmp_path):
    def run(content, name="a.txt"):
        (path := tmp_path / name).write_bytes(
            content if type(content) is bytes else content.encode()
        )
        return path

    return run


def check(traces, expected):
    assert traces.dt == pytest.approx(DT, rel=1e-6)
    assert len(traces) == len(expected)
    for found, wanted in zip(traces, expected, strict=True):
        assert_allclose(found, wanted, rtol=1e-12)


def summary(traces):
    return " ".join(block.text for block in what_was_read(traces.inputs))


@pytest.mark.parametrize(
    "heading",
    [
        *["TimeMs", "Tms", "tMS", "timeInMs", "time_mSec", "Time..ms.", "Time_ms_", "ms_time"],
        *["ms", "Zeit_ms", "Time\uff08ms\uff09", "TIME/MS", "ElapsedMilliseconds"],
        *["Time (in ms)", "t [ms, relative]", "Time (milli seconds)"],
    ],
)
def test_a_unit_in_a_name(save, heading):
    check(read_traces(save(f"{heading};FRET\n" + rows(MS, E[0], by=";"))), E[:1])


ONE = {
    "Origin": "Time\tFRET\nms\t\nsample 1\tmol 1\n" + rows(MS, E[0], by="\t"),
    "Origin, trimmed": "Time\tFRET\nms\nsample 1\tmol 1\n" + rows(MS, E[0], by="\t"),
    "Origin, spaces": "Time FRET\nms\nsample 1  mol 1\n" + rows(MS, E[0], by=" "),
    "Origin, short names": "A,B\nZeit,Wert\nms,--\n,first run\n" + rows(MS, E[0]),
    "Origin, no names": "ms,\n" + rows(MS, E[0]),
    "units above the names": "ms,a.u.\nt,E\n" + rows(MS, E[0]),
    "a unit of another column above": "Exposure,ms\nt (s),E\n" + rows(T, E[0]),
    "unit of x": "XUnits=ms\nt,E\n" + rows(MS, E[0]),
    "Excel's minutes": "t,E\n" + rows([f"12:{t:07.4f}" for t in T], E[0]),
    "initials": "# Ms. Smith\n# PS\n# 2 x MS buffer\nt,E\n" + rows(T, E[0]),
    "unit in the last column": "t,E,unit\n" + rows(MS, E[0], ["ms"] * N),
    "unit under a heading": beside("t,E\n" + rows(MS, E[0]), ",,unit of time", ",,ms"),
    "a unit alone": "# ms\nt,E\n" + rows(MS, E[0]),
    "words like units": "t,E,significance\n" + rows(T, E[0], ["ns"] * N),
    "another column's unit": "t,E,tau\n,,ns\n" + rows(T, E[0], E[1]),
    "a thermometer first": "room,t,E\n" + rows(21 + FRAME // 9 / 10, T, E[0]),
    "fitted levels": "dt = 33.3 ms\nE,fit\n" + rows(E[0], LEVELS),
    "its fit under one name": "t,E,E\n,raw,fit\n" + rows(T, E[0], LEVELS),
    "its fit above": "Fit\nt,E\n" + rows(T, LEVELS) + "\nRaw\nt,E\n" + rows(T, E[0]),
    "time last": "FRET Time\nms\n" + rows(E[0], MS, by=" "),
    "comment rows": "# time FRET\n# ms -\n" + rows(MS, E[0], by=" "),
    "unit above": "# all times are in milliseconds\nt,E\n" + rows(MS, E[0]),
    "unit as a setting": "Time unit,ms\nPower,3\nt,E\n" + rows(MS, E[0]),
    "unit below": "t,E\n" + rows(MS, E[0]) + "\nTime in ms\n",
    "unit beside": beside("t,E\n" + rows(MS, E[0]), "", ",,time in ms"),
    "unit in cells": "t,E\n" + rows([f"{t} ms" for t in MS], E[0]),
    "unit in a column": "t,unit,E\n" + rows(MS, ["ms"] * N, E[0]),
    "unit by the exposure": "Exposure time (ms): 33\nt,E\n" + rows(MS, E[0]),
    "seconds by the exposure": "Exposure time: 33 ms\nt,E\n" + rows(T, E[0]),
    "step above": "# frame time = 33,3 ms\n" + rows(E[0]),
    "rate above frames": f"Frame rate (Hz);{1 / DT}\nframe;E\n" + rows(FRAME, E[0], by=";"),
    "Grace": '@ xaxis label "Time (ms)"\n@TYPE xy\n' + rows(MS, E[0], by="  "),
    "clock": pandas({"time": pd.Timestamp(0) + pd.to_timedelta(MS, "ms"), "E": E[0]}, index=False),
    "elapsed": pandas({"t": pd.to_timedelta(MS, "ms"), "E": E[0]}),
    "percent": "t,E\n" + rows(T, [f"{100 * x:.1f}%" for x in E[0]]),
    "percent, commas": "t;E\n"
    + rows(T, [f"{100 * x:.1f} %" for x in E[0]], by=";").replace(".", ","),
    "write.table": '"time" "E"\n' + rows([f'"{i}"' for i in FRAME], T, E[0], by=" "),
    "write.table, bare": "time\tE\n" + rows(FRAME, T, E[0], by="\t"),
    "write.table, names": '"time","E"\n' + rows([f'"f{i}"' for i in FRAME], T, E[0]),
    "write.table, text last": '"t","E","note"\n'
    + rows([f'"{i}"' for i in FRAME], T, E[0], ['"ok"'] * N),
    "remarks between tabs": "t\tE\tnote\n" + rows(T, E[0], ["run 2 of 3"] * N, by="\t"),
    "notes to the left": beside(
        "gain,2\npower,3\nbin,1" + "\n," * (N - 2), *map(",,{}".format, PLAIN.splitlines())
    ),
    "write.csv": '"","time","E"\n' + rows([f'"{i}"' for i in FRAME], T, E[0]),
    "write.csv2": '"";"time";"E"\n'
    + rows([f'"{i}"' for i in FRAME], T, E[0], by=";").replace(".", ","),
    "pandas, numbered": pandas({0: T, 1: E[0]}),
    "pandas, numbered, no index": pandas({0: T, 1: E[0]}, index=False),
    "pandas, saved twice": ",Unnamed: 0,t,E\n" + rows(FRAME, FRAME, T, E[0]),
    "row ids": "id,t,E\n" + rows(FRAME, T, E[0]),
    "a column named trace": "t,trace\n" + rows(T, E[0]),
    "temperature": "T,time,E\n" + rows([20] * N, T, E[0]),
    "a rule": "time  FRET\n----  ----\n" + rows(T, E[0], by="  "),
    "notes beside": beside(PLAIN, ",,power,5", ",,mean,0.45", "", ",bleached?,yes,3"),
    "notes beside, padded": beside(PLAIN, *[",,gain,2"] * 12, *[",,,"] * N),
    "notes beside, spaces": beside(PLAIN.replace(",", " "), "", "", " a good one, 2 jumps"),
    "notes below": PLAIN + 'Exported by "Ann, 3 May\nAll is well\n',
    "sums below": PLAIN + "Total,20.1\nMean,0.5\n",
    "a mean below": PLAIN + "\n,0.5\n",
    "a labelled mean": beside(PLAIN, *[","] * (N + 1)) + ",mean,0.5\n",
    "results below": PLAIN + "\nRates\nk12,k21\n0.5,0.7\n0.4,0.8\n",
    "a matrix below": PLAIN + "\nTransitions\n0.9,0.1\n0.2,0.8\n",
    "settings above": "".join(f"Laser {i}: {i}00 mW\n" for i in range(1, 30)) + PLAIN,
    "a table above": "x,y\n" + "1.5,2\n2.5,3\n\n" + PLAIN,
    "Igor": "IGOR\nWAVES/D\tw\nBEGIN\n"
    + rows(E[0], cell="\t{}")
    + 'END\nX SetScale/P x 0,33.3,"ms", w; SetScale y 0,0,"", w\n',
    "Igor, two waves": "IGOR\nWAVES\tx\tw\nBEGIN\n" + rows([""] * N, T, E[0], by="\t") + "END\n",
    "Axon": 'ATF\t1.0\n2\t2\n"Mode=Gap Free"\n"Signals="\t"IN 0"\n"Time (s)"\t"Trace #1 (pA)"\n'
    + rows(T, E[0], by="\t"),
    "MASH-FRET": "time at 532nm\tframe at 532nm\tI_1 at 532nm(counts)\tI_2 at 532nm(counts)\t"
    "time at 532nm\tframe at 532nm\tFRET_1>2\tdiscr.FRET_1>2\n"
    + rows(T, FRAME, D[0], A[0], T, FRAME, E[0], E[0].round(), by="\t"),
}
TITLED = [f"Molecule {i + 1}\n" + rows(T, E[i]) for i in range(3)]
THREE = {
    "pandas' repeats": "time (s),FRET,FRET.1,FRET.2\n" + rows(T, *E),
    "repeats with a unit": "t,force (pN),force (pN).1,force (pN).2\n" + rows(T, *E),
    "Origin": "Time,FRET,FRET,FRET\nms,,,\n,mol 1,mol 2,mol 3\n" + rows(MS, *E),
    "molecules": "t,mol_1,mol_2,mol_3\n" + rows(T, *E),
    "own times": "t (s),E,t (s).1,E.1,t (ms),E.2\n" + rows(T, E[0], T, E[1], MS, E[2]),
    "sorted by time": BY_TIME.to_csv(index=False),
    "sorted by time, indexed": BY_TIME.to_csv(),
    "movies": "movie,spot,t,E\n"
    + rows(np.repeat(list("aab"), N), np.minimum(ID, 2), *LONG.T.values[1:]),
    "labelled once": "mol,t,E\n"
    + rows([f"m{i // N}" * (i % N == 0) for i in range(3 * N)], *LONG.T.values[1:]),
    "ids like numbers": "mol,t,E\n"
    + rows(np.repeat(["1.1", "1.10", "1.2"], N), *LONG.T.values[1:]),
    "no header": LONG.to_csv(index=False, header=False),
    "no header, time runs on": rows(ID, (np.arange(3 * N) * DT).round(4), E.ravel()),
    "no header, id last": rows(np.tile(T, 3), E.ravel(), ID),
    "time starts again": "t,E\n" + rows(np.tile(T, 3), E.ravel()),
    "joined files": "".join("t,E\n" + rows(T, x) for x in E),
    "names as titles": "\n".join(f"{x}\n{rows(T, y)}" for x, y in zip("uvw", E, strict=True)),
    "one note for all": "times in ms\n" + "".join("t,E\n" + rows(MS, x) for x in E),
    "titles": "".join(TITLED),
    "titles and gaps": "\n".join(TITLED).replace(",", " "),
    "one header, titles": "t,E\n"
    + "\n".join(f"# mol {i}\n" + rows(T + i / 4, E[i]) for i in range(3)),
}
ISMS = "Exported by iSMS\nDate: 02-Jan-2024\nMovie filename: a_1.sif\nFRET pair #3\n"
NEEDING = {
    "vbFRET's path": (rows(ID, E.ravel(), by="  ", cell="{:.7e}"), STEP, E),
    "ebFRET, stacked": (rows(ID, D.ravel(), A.ravel(), by=" "), STEP | PAIR, COUNTS),
    "ebFRET, each pair": (rows(ID, D.ravel(), A.ravel()), STEP | {"each": "pair"}, COUNTS),
    "ebFRET's labels": (
        "1 1 2 2 3 3\n" + rows(*COUNTS.transpose(0, 2, 1).reshape(6, N), by=" "),
        STEP | {"each": "pair"},
        COUNTS,
    ),
    "vbFRET's labels": (
        "a,,b,,c,\n" + rows(*COUNTS.transpose(0, 2, 1).reshape(6, N)),
        STEP | {"each": "pair"},
        COUNTS,
    ),
    "HaMMy": (rows(T, D[0], A[0], by="\t"), PAIR, COUNTS[:1]),
    "SPARTAN": (
        "Time (ms)\tDonor_1\tAcceptor_1\tFRET_1\tDonor_2\tAcceptor_2\tFRET_2\n"
        + rows(MS, D[0], A[0], E[0], D[1], A[1], E[1], by="\t"),
        {},
        COUNTS[:2],
    ),
    "iSMS": (
        f"{ISMS}Dem-Dexc   Aem-Dexc   Aem-Aexc       E      \n"
        + rows(D[0], A[0], A[1], E[0], by="\t")
        + "\n\n   Fit   \n"
        + rows(E[1]),
        STEP,
        COUNTS[:1],
    ),
    "iSMS, E": (f"{ISMS}   E   \n{rows(E[0])}\n\n   Fit   \n{rows(E[1])}", STEP, E[:1]),
    "DeepFRET": (
        "Exported by DeepFRET\nDate: 2024-01-02, 10:30\nFRET pair #1\nBleaches at 40\n\n"
        "D-Dexc-bg\tA-Dexc-bg\tD-Dexc-rw\tA-Dexc-rw\tS\tE\n"
        + rows(D[1], A[1], D[0], A[0], ["NaN"] * N, E[0], by="\t"),
        STEP,
        E[:1],
    ),
    "Origin's pairs": ("t,donor,t,acceptor\n" + rows(T, D[0], T, A[0]), {}, COUNTS[:1]),
    "green and red": ("t,green,red\n" + rows(T, D[0], A[0]), {}, COUNTS[:1]),
    "Origin's --": ("t,E\n" + rows(T, GAPPED).replace("nan", "--"), {}, [GAPPED]),
    "-- by itself": ("E\n" + rows(GAPPED).replace("nan", "--"), STEP, [GAPPED]),
    "pandas' gaps": (pandas({"E": GAPPED}, index=False), STEP, [GAPPED]),
    "empty lines": ("\n".join(map(rows, E)), STEP, E),
    "a sum with no label": (f"E\n{rows(E[0])}\n20.1\n", STEP, E[:1]),
    "TRUE and FALSE": ("t,state\n" + rows(T, E[0] > 0.5), {}, E[:1] > 0.5),
    "rows": (rows(*E.T), STEP | {"each": "row"}, E),
    "pivoted": (
        LONG.pivot(index="time", columns="molecule", values="E").to_csv(),
        {"each": "column"},
        E,
    ),
    "a name like a number": ("time,1,2,3\n" + rows(T, *E), {"column": "2"}, E[1:2]),
    "a choice in each set": (
        "t,x,y,t,x,y\n" + rows(T, D[0], E[0], T, D[1], E[1]),
        {"column": "y"},
        E[:2],
    ),
    "a later set's column": ("t,E1,t,E2\n" + rows(T, E[0], T, E[1]), {"column": "E2"}, E[1:2]),
    "named labels": (BY_TIME.to_csv(index=False, header=False), {"trace_column": 1}, E),
    "named times": ("a,b,E\n" + rows(T * 2, T, E[0]), {"time_column": "b"}, E[:1]),
}
CASES = {
    **{name: (text, {}, E[:1]) for name, text in ONE.items()},
    **{f"three, {name}": (text, {}, E) for name, text in THREE.items()},
    **NEEDING,
}


@pytest.mark.parametrize(("text", "options", "expected"), CASES.values(), ids=CASES)
def test_exports(save, text, options, expected):
    check(read_traces(save(text), **options), expected)


DOUBTS = {
    "letters": ("A,B,C,D\n" + rows(T, D[0], A[0], A[1]), {}, "cannot tell which"),
    "five letters": ("A,B,C,D,E\n" + rows(T, D[0], A[0], A[1], E[0]), {}, "cannot tell which"),
    "no unit": ("time,E\n" + rows(MS, E[0]), {}, "steps of 33.3 may be ms"),
    "another time's unit": ("# dwell time in ms\nt,E\n" + rows(T, E[0]), {}, "give --time-unit"),
    "a column of units": ("t,E,tau,unit\n" + rows(T, *E[:2], ["ns"] * N), {}, "give --time-unit"),
    "a scaled unit": ("Time / 10^-3 s,E\n" + rows(T, E[0]), {}, "unit in .* is not known"),
    "a damaged time": ("about 0,.5\n" + rows(T[1:], E[0, 1:]), {}, "line 1: 'about 0'"),
    "a row a molecule": ("molecule,E\n" + rows(FRAME, E[0]), STEP, "table of results"),
    "mixed units": ("t,E\n0 ms,.1\n500 ms,.2\n1 s,.3\n", {}, "line 4: '1 s'"),
    "two traps": ("t,Force 1,Force 2\n" + rows(T, *E[:2]), {}, "--half-difference"),
    "raw and fit": ("t,E (raw),E (fit)\n" + rows(T, *E[:2]), {}, "cannot tell which"),
    "another bracket": ("t,E (raw),x\n" + rows(T, *E[:2]), {"column": "E (fit)"}, "no column"),
    "another unit": (PLAIN, {"time_column": "time (ms)"}, "no column"),
    "a row for each dye": (
        "t,dye,I\n" + rows(T.repeat(2), ["D", "A"] * N, COUNTS[0].ravel()),
        STEP,
        "a row for each 'dye'",
    ),
    "sorted, no header": (
        rows(*BY_TIME.T.values[[1, 0, 2]]),
        STEP | {"column": 3},
        "--trace-column",
    ),
    "mixed, no time": (BY_TIME[["molecule", "E"]].to_csv(index=False), STEP, "began earlier"),
    "one time of 0": ("t,E\n" + rows(T * (FRAME != 9), E[0]), {}, "line 10: .* backwards"),
    "a word in a column": (f"E\n{rows(E[0])}oops\n{rows(E[1])}", STEP, "line 42: 'oops'"),
    "a word, early": (f"E\n.5\noops\n{rows(E[1])}", STEP, "line 3: 'oops'"),
    "a damaged later table": ("".join(TITLED) + "1.332,x\n1.3653,.5\n", {}, "line 124: 'x'"),
}


@pytest.mark.parametrize(("text", "options", "cause"), DOUBTS.values(), ids=DOUBTS)
def test_doubts_name_their_cause(save, text, options, cause):
    with pytest.raises(InputError, match=cause):
        read_traces(save(text), **options)


def test_what_is_left_out_is_named(save):
    said = summary(read_traces(save(NEEDING["iSMS"][0]), dt=DT))
    assert "Columns left out: “E”." in said
    assert "lines 48 to 88 ('Fit')" in said
    assert "left out" not in summary(read_traces(save(PLAIN))).casefold()


def test_a_molecule_counts_once(save, tmp_path):
    exact = E + RNG.uniform(-4e-4, 4e-4, E.shape)
    save(PLAIN, "a.csv")
    save(workbook(a=[["t", "E"], *zip(T, exact[0], strict=True)]), "b.xlsx")
    save("t,E1,E2,E3\n" + rows(T, *E[[1, 2, 1]]), "c.csv")
    check(traces := read_traces(tmp_path), E)
    assert f"b.xlsx, sheet 'a' (a copy of {tmp_path / 'a.csv'})" in summary(traces)
    assert [source["traces"] for source in traces.inputs] == [1, 0, 2]


def test_a_copy_that_was_cut_short_counts_once(save, tmp_path):
    save("t,E\n" + rows(T[:35], E[0, :35].round(2)), "a cut.csv")
    save(PLAIN, "b.csv")
    save("t,E\n" + rows(T[:38], [*E[0, :36], 0, 1]), "c.csv")
    check(traces := read_traces(tmp_path), [E[0], [*E[0, :36], 0, 1]])
    assert "a cut.csv (a copy of" in summary(traces)


def test_levels_that_follow_no_trace_are_a_molecule(save):
    check(read_traces(save("t,E,E\n" + rows(T, E[0], LEVELS + 0.3))), [E[0], LEVELS + 0.3])
    assert "(a fit to" in summary(read_traces(save(ONE["its fit above"])))


def test_equal_states_are_copies_only_under_one_name(save):
    states = [0] * 20 + [1] * 20
    book = workbook(a=[[x] for x in states])
    assert len(read_traces([save(rows(states), "a.csv"), save(book, "b.xlsx")], dt=1)) == 2
    assert len(read_traces([save(rows(states), "a.csv"), save(book, "a.xlsx")], dt=1)) == 1


def test_a_written_table_keeps_its_repeats(tmp_path):
    write_traces(path := tmp_path / "a.csv", Traces.from_arrays([E[0], E[0]], dt=DT))
    check(read_traces(path), E[[0, 0]])


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed_tables(save, pack):
    check(read_traces(save(pack(PLAIN.encode()), "a.csv.gz").parent), E[:1])
    with pytest.raises(InputError, match="cut short"):
        read_traces(save(pack(PLAIN.encode())[:-9]))


def test_notes_in_a_folder_or_a_zip(save, tmp_path):
    notes = {
        "settings.txt": "100\n532\n",
        "run.txt": "exposure = 33 ms\npower\t5\ngain 300\n",
        "buffer.txt": "10 mM Tris, pH 8\n50 mM NaCl added later\n",
        "camera.csv": "gain,binning\n300,2\n",
    }
    archive = zipfile.ZipFile(packed := io.BytesIO(), "w")
    for name, text in {"a.csv": PLAIN, **notes}.items():
        archive.write(save(text, name), name)
    archive.close()
    for path in (tmp_path, save(packed.getvalue(), ".a.zip")):
        check(traces := read_traces(path), E[:1])
        assert {name.rpartition("/")[2] for name in traces.inputs[0]["skipped"]} == set(notes)
        found = inspect(path)
        assert (found.rows, found.traces, found.columns) == (N, 1, ("time (s)", "FRET"))


def test_a_sheet_of_notes_may_state_the_unit(save):
    notes = [["Measured on", "3 May"], ["Power", 5], ["Times are in ms"]]
    data = [["t", "E", None, "mean", 0.5], *zip(MS, E[0], strict=True), [], ["n", N]]
    check(read_traces(save(workbook(notes=notes, data=data))), E[:1])


@pytest.mark.parametrize(
    ("arrays", "options", "expected"),
    [
        ({"time": T, "donor": D[0], "acceptor": A[0]}, {}, COUNTS[:1]),
        ({"E": E, "dt": DT}, {}, E),
        ({"first": E[0], "second": E[1]}, STEP, E[:2]),
        ({"raw": COUNTS}, STEP, COUNTS),
    ],
)
def test_npz(tmp_path, arrays, options, expected):
    np.savez_compressed(tmp_path / "a.npz", **arrays)
    for path in (tmp_path, tmp_path / "a.npz"):
        check(read_traces(path, **options), expected)


def hdf5(path, as_attributes=False, **variables):
    with h5py.File(path, "w") as file:
        for name, value in variables.items():
            (file.attrs if as_attributes and isinstance(value, str) else file)[name] = value


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.npz", np.savez),
        ("a.mat", lambda path, **variables: path.write_bytes(matlab_5(variables))),
        ("b.mat", lambda path, **variables: path.write_bytes(matlab_73(variables))),
        ("a.h5", hdf5),
        ("b.h5", partial(hdf5, as_attributes=True)),
    ],
)
def test_a_text_beside_arrays_may_state_the_unit(tmp_path, name, write):
    write(path := tmp_path / name, time=T, E=E[0], time_unit="ms", operator="Ms Smith")
    assert read_traces(path).dt == pytest.approx(DT / 1000)
    write(path, E=E[0], frame_time="33.3 ms")
    check(read_traces(path), E[:1])
    if name.endswith("mat"):
        write(path, time=T, colour=FRAME % 2, time_unit="ms")
        assert_allclose(read_photons(path).times, T / 1000)


def test_a_choice_holds_in_each_molecules_group(tmp_path):
    path = tmp_path / "a.h5"
    hdf5(path, **{f"mol{i}/{k}": x[i] for i in range(3) for k, x in {"x": D, "y": A}.items()})
    check(read_traces(path, column="y", kind="signal", dt=DT), A)
    check(read_traces(path, donor="x", acceptor="y", dt=DT), COUNTS)
    hdf5(path, **{"trap 1/x": E[0], "trap 2/x": E[1]})
    with pytest.raises(InputError, match="could be"):
        read_traces(path, column="x", dt=DT)


def test_bluelake(tmp_path):
    slow = np.zeros(N, [("Timestamp", "<i8"), ("Value", "<f8")])
    slow["Timestamp"], slow["Value"] = 16 * 10**17 + 33_300_000 * FRAME, E[0]
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["Force HF/Force 2x"], file["Force HF/Force 1x"] = E[1:]
        file["Force HF"].attrs["Sample rate (Hz)"] = 1000
        file["Force LF/Force 2x"] = file["Distance/Distance 1"] = slow
        file["Distance/Distance 2"] = slow[::2]
    for column in ("Force LF/Force 2x", "distance 1"):
        check(read_traces(path, column=column), E[:1])
    assert read_traces(path, column="Distance 2").dt == 2 * DT
    assert read_traces(path, column="Force 1x").dt == 1e-3
    with pytest.raises(InputError, match="could be"):
        read_traces(path, column="Force 2x")
    with pytest.raises(InputError, match="no column 'Force LF/Force 1x'"):
        read_traces(path, column="Force LF/Force 1x")


def test_hdf5_groups_units_and_scales(tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        for i, frames in enumerate((N, 20)):
            group = file.create_group(f"mol{i}")
            group["time"], group["E"] = MS[:frames], (E[i, :frames] * 1000).round().astype("i2")
            group["time"].attrs["units"] = "ms"
            group["E"].attrs.update(scale_factor=1e-3, _FillValue=-1)
        file["mol1/E"][3] = -1
        file["smd/data/raw"] = COUNTS
    check(read_traces(path), [E[0], np.where(FRAME == 4, np.nan, E[1])[:20]])
    assert_equal(list(read_traces(path, column="raw", dt=1)), list(COUNTS))


@pytest.mark.parametrize(("heading", "seconds"), [("time_fs", 1e-15), ("Time (days)", 86_400)])
def test_the_shortest_and_the_longest_unit(heading, seconds, tmp_path):
    (tmp_path / "t.csv").write_text(f"{heading},FRET\n" + rows(np.arange(N) / 4, E[0]))
    assert read_traces(tmp_path / "t.csv").dt == pytest.approx(seconds / 4, rel=1e-6, abs=0)
