import zipfile

import h5py
import numpy as np
import pytest

from twostate import InputError, Traces, read_traces, write_traces
from twostate.files import unpacking

NAN = np.nan
PAIRS = "12,5\n3,7\n9,1\n4,4\n"


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        path = tmp_path / ("a.txt" if isinstance(content, str) else "a.npy")
        path.write_text(content) if isinstance(content, str) else np.save(path, content)
        return read_traces(path, **options)

    return run


@pytest.mark.parametrize(
    ("text", "options", "kind", "dt", "values"),
    [
        ("0.1 5.5\n0.2 4\n0.3 3\n", {}, "signal", 0.1, [5.5, 4, 3]),
        ("Time (ms);FRET\n10;0,5\n20;NA\n30;1\n50;0\n", {}, "signal", 0.01, [0.5, NAN, 1, NAN, 0]),
        ("A,t,D\n1,.5,2\n3,1,4\n", {}, "counts", 0.5, [[2, 1], [4, 3]]),
        ("10 1 2\n20 3 1\n30 0 0\n", {"column": 3, "time_unit": "ms"}, "states", 0.01, [2, 1, 0]),
        (",t,x\n0,.1,2.5\n1,.2,1\n2,.3,1\n", {}, "signal", 0.1, [2.5, 1, 1]),
        ("t (s),x,note\ns,,\n0,1,ok\n1,2,hm\n", {}, "states", 1, [0, 1]),
        ("1.0\n2.0\n2.0\n", {"dt": 3}, "states", 3, [0, 1, 1]),
        ("1\n2\n2\n", {"dt": 3, "kind": "signal"}, "signal", 3, [1, 2, 2]),
        ("t,x\n0,.5\n1,.2\n2.5,.1\n", {"dt": 2}, "signal", 2, [0.5, 0.2, 0.1]),
        ("a,b\n5,1\n2,3\n", {"half_difference": ("a", "B"), "dt": 1}, "signal", 1, [2, -0.5]),
        ("t,a,b\n.1,.5,1\n.2,.2,0\n", {"each": "column"}, "signal", 0.1, [0.5, 0.2, 1, 0]),
        ("Run 7\n" + PAIRS, {"dt": 1, "decimal_comma": True}, "signal", 1, [12.5, 3.7, 9.1, 4.4]),
        ("force\n" + PAIRS, {"dt": 1}, "signal", 1, [12.5, 3.7, 9.1, 4.4]),
        (
            "Run 7\n" + PAIRS,
            {"dt": 1, "donor": 1, "acceptor": 2},
            "counts",
            1,
            [[12, 5], [3, 7], [9, 1], [4, 4]],
        ),
    ],
)
def test_tables(read, text, options, kind, dt, values):
    traces = read(text, **options)
    assert (traces.kind, traces.dt) == (kind, dt)
    np.testing.assert_equal(traces.values, values)


def test_rounded_times_are_even(read):
    traces = read("".join(f"{i / 30:.2f},{i % 3}.5\n" for i in range(301)))
    assert (traces.frames, traces.dt) == (301, pytest.approx(1 / 30))


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("10 .5\n20 .2\n30 .1\n", {}, "whole numbers with no unit"),
        ("frame,x\n1,.5\n2,.2\n", {}, "counts frames"),
        ("t (ms),x\n1,.5\n2,.2\n", {"time_unit": "s"}, "contradicts"),
        ("# time of 5 ms\nt,x\n1.5,.5\n2,.2\n", {}, "may not be in seconds"),
        ("t,x\n.1,1\n.2,2\n.1,1\n", {"dt": 1}, "line 4: .* backwards"),
        ("t,x\n.1,1\n.2,2\n.3,1\n.55,2\n", {}, "line 5: .* uneven"),
        ("t,x\n.1,1\n.2,2\n.3,1\n1e9,2\n", {}, "line 5: .* gap"),
        ("t,x\n.1,1\n.2,1\n", {}, "constant"),
        ("t,D,A\n.1,1,\n.2,2,\n", {}, "missing throughout"),
        ("t,x\n.1,1\n.2,two\n.3,1\n", {}, "line 3: 'two'"),
        ("t,x,y\n.1,1,2\n.2,2,1\n", {}, "columns 2 'x', 3 'y'"),
        ("t,x\n.1,1\n.2,2\n", {"column": 3}, "no column '3'"),
        ("t,x\n.1,1\n.2,2\n", {"donor": 2}, "together"),
        (".5\n.2\n", {}, "--dt"),
        ("Run 7\n" + PAIRS, {"dt": 1}, "one number or two"),
        (np.array([{}, 1], object), {"dt": 1}, "pickled"),
        (np.eye(40, 20), {"dt": 1}, "--each"),
        (np.ones((2, 2, 2)), {"dt": 1}, "two dimensions"),
    ],
)
def test_faults_are_named(read, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **options)


def test_arrays(read):
    grid = np.random.default_rng(0).normal(size=(3, 20))
    for traces in (read(grid, dt=1), read(grid.T, dt=1, each="column")):
        np.testing.assert_equal(list(traces), list(grid))
    timed = read(np.column_stack([np.arange(20) / 4, grid[0]]))
    assert (timed.dt, timed.values.tolist()) == (0.25, grid[0].tolist())
    assert read(np.array([True, False, True]), dt=1).values.tolist() == [1, 0, 1]


def test_hdf5(tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["force/left"], file["force/right"] = [1.0, 2, 4], [5.0, 3, 3]
        file["force"].attrs["Sample rate (kHz)"] = 2
        file["many"] = np.eye(3, 12)
        file.create_dataset("outside", (4,), "u1", external=[(__file__, 0, 4)])
    traces = read_traces(path, half_difference=("right", "force/left"))
    assert (traces.dt, traces.values.tolist()) == (5e-4, [2, 0.5, -0.5])
    assert len(read_traces(path, column="many", dt=1)) == 3
    with pytest.raises(InputError, match="no column 'outside'"):
        read_traces(path, column="outside", dt=1)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="cannot read this HDF5"):
        read_traces(path)


def test_folders_and_zips(tmp_path, monkeypatch):
    files = {"m10.txt": "5\n5\n", "m2.txt": "3\n5\n", "README.txt": "Hello", ".m1.txt": "\0"}
    (folder := tmp_path / "data").mkdir()
    with zipfile.ZipFile(path := tmp_path / "data.zip", "w") as archive:
        for name, text in files.items():
            (folder / name).write_text(text)
            archive.writestr(name, text)
    for traces in (read_traces(folder, dt=1), read_traces(path, dt=1)):
        assert [trace.tolist() for trace in traces] == [[0, 1], [1, 1]]
        assert traces.inputs[0]["skipped"][0].endswith("README.txt")
    with pytest.raises(InputError, match="same contents"):
        read_traces([folder, path], dt=1)
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 7)
    with pytest.raises(InputError, match="unpacks to 8 bytes"):
        read_traces(path, dt=1)


def test_a_zip_that_lost_a_byte_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "data.zip", "w") as archive:
        archive.writestr("a.txt", "0\n1\n")
    path.write_bytes(path.read_bytes().replace(b"0\n1", b"01"))
    with pytest.raises(InputError, match="cannot unpack"):
        read_traces(path, dt=1)


def test_files_with_other_steps_are_not_mixed(tmp_path):
    for step in (1, 2):
        (tmp_path / f"{step}.csv").write_text(f"t (s),x\n0,1\n{step},2\n")
    with pytest.raises(InputError, match="time steps are 1 and 2"):
        read_traces(tmp_path)


@pytest.mark.parametrize(
    "traces",
    [
        Traces.from_arrays([[0, -1, 1], [1, 0]], dt=5e-5),
        Traces.from_arrays([[1 / 3, NAN, 1e-30], [2.0, 10.0]], dt=0.1),
        Traces.from_counts([[10, 0.5, NAN]], [[0, 20, 1]], dt=2),
    ],
)
def test_written_tables_come_back(tmp_path, traces):
    settings = {"frames": 9, "rows": 9, "levels": np.ones(2), "two\n1,0,1": 1}
    write_traces(path := tmp_path / "a.csv", traces, settings)
    back = read_traces(path)
    assert (back.kind, back.dt) == (traces.kind, traces.dt)
    np.testing.assert_equal(list(back), list(traces))
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match="cut off"):
        read_traces(path)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("kinsoft_level1.zip", {}, ("counts", 75, 59_487, 0.2)),
        (
            "actr_ncbd_10ms_19molecules.zip",
            {"donor": 2, "acceptor": 3, "time_unit": "ms"},
            ("counts", 19, 226_100, 0.01),
        ),
        ("hp35_contact_macrostates.txt", {"dt": 2e-10}, ("states", 1, 1_526_041, 2e-10)),
        ("ion_channel_semisynthetic_labelled.csv", {"column": 2}, ("signal", 1, 99_999, 1e-4)),
        (
            "optical_trap_hopping_39kHz.h5",
            {"half_difference": ("Force 2x", "Force 1x")},
            ("signal", 1, 1_182_657, 2.56e-5),
        ),
    ],
)
def test_public_files(shared, name, options, expected):
    traces = read_traces(shared(f"data/traces/{name}"), **options)
    assert (traces.kind, len(traces), traces.frames, traces.dt) == expected


ALEX = "0.1,5,2,9\n0.2,3,4,\n0.4,6,1,0\n"
LASER = [9, NAN, NAN, 0]


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("%t (s),Idd (a.u.),Ida (a.u.),Iaa (a.u.)", {}),
        ("t,DD,DA,AA", {}),
        ("t,D_D,D_A,A_A", {}),
        ("t,DexDem,DexAem,AexAem", {}),
        ("t,F_DD,F_DA,F_AA", {}),
        ("t,donor,acceptor,Acceptor excitation", {}),
        ("t,x,y,AA", {"donor": "x", "acceptor": "y"}),
        ("t,donor,acceptor,z", {"acceptor_laser": "z"}),
        ("", {"donor": 2, "acceptor": 3, "acceptor_laser": 4}),
    ],
)
def test_the_acceptor_laser_is_read_and_written(read, tmp_path, header, options):
    traces = read(f"{header}\n{ALEX}", **options)
    assert "acceptor laser" in traces.inputs[0]["columns"]
    write_traces(tmp_path / "copy.csv", traces)
    for each in (traces, read_traces(tmp_path / "copy.csv")):
        np.testing.assert_equal(each.values, [[5, 2], [3, 4], [NAN, NAN], [6, 1]])
        np.testing.assert_equal(each.acceptor_laser, LASER)


@pytest.mark.parametrize(
    ("header", "options", "laser"),
    [
        ("D1,A1,AA1,D2,A2,AA2", {}, [3, 9, 6, 4]),
        ("D1,A1,AA2,D2,A2,AA1", {}, [6, 4, 3, 9]),
        ("D1,A1,AA1,D2,A2,AA2", {"donor": "D2", "acceptor": "A2"}, [6, 4]),
        ("D1,A1,AA1,D2,A2,x", {}, None),
        ("D,A,AA,x,y,E", {"column": "E"}, None),
    ],
)
def test_each_molecule_gets_its_own_acceptor_laser(read, header, options, laser):
    traces = read(f"{header}\n8,2,3,4,2,6\n7,8,9,1,3,4\n", dt=1, **options)
    np.testing.assert_equal(traces.acceptor_laser, laser)


@pytest.mark.parametrize("other", ["t,D,A\n.1,1,7\n.2,2,2\n", "t,D,A,AA\n.1,1,7,0\n.2,2,2,0\n"])
def test_an_acceptor_laser_that_some_files_lack_is_left_out(tmp_path, other):
    (tmp_path / "a.csv").write_text("t,D,A,AA\n" + ALEX)
    (tmp_path / "b.csv").write_text(other)
    traces = read_traces(tmp_path)
    assert (traces.acceptor_laser, traces.values.shape) == (None, (6, 2))
    assert "only some" in traces.inputs[0]["skipped"][0]
    assert "acceptor laser" not in traces.inputs[0]["columns"]


def test_the_acceptor_laser_needs_counts(read):
    with pytest.raises(InputError, match="needs donor and acceptor counts"):
        read("t,x,E,AA\n" + ALEX, acceptor_laser="AA")
    traces = Traces.from_counts([[1, 2]], [[3, 4]], 1, acceptor_laser=[[5, NAN]])
    assert not traces.acceptor_laser.flags.writeable
    np.testing.assert_equal(traces.with_values("counts", np.ones((2, 2))).acceptor_laser, [5, NAN])
    assert traces.with_values("signal", np.ones(2)).acceptor_laser is None
    for laser, cause in (([[5]], "as many"), ([[5, np.inf]], "frame 2")):
        with pytest.raises(InputError, match=cause):
            Traces.from_counts([[1, 2]], [[3, 4]], 1, acceptor_laser=laser)
