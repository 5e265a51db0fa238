"""A full disk, or a damaged cache, store or result, ends in one message with a remedy."""

import json
import os
import runpy
import shutil
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing, contextmanager
from pathlib import Path

import numba
import numpy as np
import pytest

from twostate import InputError
from twostate.cli import main
from twostate.errors import machine_fault
from twostate.verification.harness.store import open_store
from twostate.verification.replicates import Batch

RELEASED = Path(__file__).parents[1] / "files/release_0.1.0"
VERIFY = "verify claims.py::square --workers 1 --out ."


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "released"))
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def message(cli):
    def run(command):
        status, out, error = cli(*command.split())
        assert (status, out, error.count("\n")) == (2, "", 1), error
        return error

    return run


@contextmanager
def room_for(size):
    """Stands in for a full disk: no file can grow past this size."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("simulate photons --bursts 9 --out", "photons.csv"),
        ("simulate photons --bursts 99 --out", "photons.hdf5"),
        ("fit photons photons.csv --states 2 --dwell-table", "dwells.csv"),
        ("formulas memory.minimal.autocorrelation --out", "report.html"),
    ],
)
def test_a_full_disk_keeps_the_old_output(cli, message, command, name):
    assert cli(*command.split(), name)[0] == 0
    whole, names = Path(name).read_bytes(), set(Path().iterdir())
    for share in (0, 0.5, 0.95):
        with room_for(int(share * len(whole))):
            error = message(f"{command} {name}")
        assert f"cannot write {name}" in error
        assert "another disk" in error
        assert (Path(name).read_bytes(), set(Path().iterdir())) == (whole, names)


def test_a_full_disk_keeps_the_store(cli, message):
    with room_for(1000):
        assert "space and run again" in message(VERIFY)
    assert cli(*VERIFY.split())[0] == 0
    assert "the store has 2 finished" in message("report . --run 3")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("command", ["--version", "claims claims.py", f"{VERIFY} --json"])
def test_a_full_standard_output(command, capsys, monkeypatch):
    # Closing it fails if anything is left to write, as Python's own ending would.
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert main(command.split()) == 2
    assert "Free some space" in capsys.readouterr().err.splitlines()[-1]


def test_a_fault_of_our_own_is_no_verdict(cli, monkeypatch):
    monkeypatch.setattr("twostate.cli.targets.select", lambda *_: 1 / 0)
    status, _, error = cli("verify")
    assert status == 70
    assert "ZeroDivisionError" in error


@pytest.fixture
def kernel(monkeypatch):
    """Calls a kernel as a new process would, with a cache of its own."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(Path("cache").resolve()))
    Path("kernel.py").write_text("import numba\nf = numba.njit(cache=True)(lambda: 1)\n")
    return lambda *_: runpy.run_path("kernel.py", run_name="os")["f"]()


@pytest.mark.parametrize(("suffix", "share"), [("nbi", 0), ("nbi", 0.5), ("nbc", 0.5)])
def test_a_cut_cache_file(kernel, message, monkeypatch, suffix, share):
    kernel()
    (path,) = Path("cache").resolve().rglob(f"*.{suffix}")
    os.truncate(path, int(share * path.stat().st_size))
    monkeypatch.setattr("twostate.cli.targets.select", kernel)
    assert f"delete the .nbi and .nbc files in {path.parent}" in message("verify")
    path.unlink()
    assert kernel() == 1


def test_no_room_for_the_cache(kernel):
    with room_for(100), pytest.raises(OSError, match="large") as caught:
        kernel()
    assert "set NUMBA_CACHE_DIR" in str(machine_fault(caught.value))


def change_store(statement, *row):
    with closing(sqlite3.connect("store.sqlite")) as store, store:
        store.execute(statement, row)


def changed(result, place, value):
    *way, last = place
    for key in way:
        result = result[key]
    if value is ...:
        del result[last]
    else:
        result[last] = value


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (["claims"], ...),
        (["claims"], []),
        (["claims"], {"a": 1}),
        (["format_version"], "1"),
        (["settings", "seed"], ...),
        (["settings"], None),
        (["inputs", 0], "claims.py"),
        (["inputs", 0, "name"], 7),
        (["figures"], [{"panels": []}]),
        (["claims", 0, "id"], None),
        (["claims", 0, "title"], 5),
        (["claims", 0, "verdict"], "true"),
        (["claims", 0, "cells", 0, "measured"], "1.0"),
        (["claims", 0, "cells", 0, "interval"], 3),
        (["claims", 0, "cells", 0, "replicates"], None),
        (["claims", 3, "cells", 0, "first_failure", "seed"], ...),
    ],
)
def test_a_result_with_a_wrong_value(message, place, value):
    result = json.loads(Path("results.json").read_text())
    changed(result, place, value)
    Path("results.json").write_text(text := json.dumps(result))
    change_store("UPDATE runs SET result = ?", zlib.compress(text.encode()))
    for source in ("results.json", "."):
        assert "Run verify again" in message(f"report {source} --out new.html")
    assert not Path("new.html").exists()


@pytest.mark.parametrize("text", [b"", b'{"format_version": 1, "ver', b"[]", b"\xff", b"[" * 9999])
def test_a_result_that_is_not_one(message, text):
    Path("results.json").write_bytes(text)
    assert "Run verify again" in message("report results.json")


def test_a_newer_release_is_asked_for(message):
    Path("results.json").write_text('{"format_version": 2}')
    change_store("PRAGMA user_version = 2")
    for command in ("report results.json", "report .", f"{VERIFY} --force"):
        assert "newer twostate" in message(command)


@pytest.mark.parametrize("size", [20, 100, 5000, 20_000])
def test_a_cut_store_is_left_alone(message, size):
    os.truncate(store := Path("store.sqlite"), size)
    assert "Move it away" in message("report .")
    assert "store.sqlite" in message(VERIFY)
    assert store.read_bytes() == (RELEASED / store).read_bytes()[:size]


@pytest.mark.parametrize("record", [b"junk", "text", None, zlib.compress(b"{")])
def test_a_damaged_run(message, record):
    change_store("UPDATE runs SET result = ?", record)
    assert "is damaged. Move it away" in message("report .")


@pytest.mark.parametrize(
    "damage",
    ["numbers = x'00'", "numbers = zeroblob(8)", "width = 0", "failures = '[]'", "stop = 'x'"],
)
def test_damaged_work_is_not_resumed(damage):
    with open_store(path := Path("store.sqlite")) as store:
        store.keep_batch(b"sample", Batch(0, 3, np.ones((3, 1)), {0: (1, "failed")}, 0))
        store.commit()
        assert store.batches(b"sample")[0].failures == {0: (1, "failed")}
    change_store(f"UPDATE batches SET {damage}")
    with pytest.raises(InputError, match="is damaged"), open_store(path) as store:
        store.batches(b"sample")


@pytest.mark.parametrize("version", [0, 1, 7])
def test_another_programs_database_is_left_alone(message, version):
    (store := Path("store.sqlite")).unlink()
    change_store("CREATE TABLE runs (sample TEXT)")
    change_store(f"PRAGMA user_version = {version}")
    before = store.read_bytes()
    assert "not a store that twostate wrote" in message(VERIFY)
    assert "another program's database" in message("report .")
    assert store.read_bytes() == before


def test_only_a_run_with_an_empty_cache_says_that_it_is_compiling(tmp_path):
    script = "import twostate; twostate.simulate_chain([[0.5, 0.5], [0.5, 0.5]], frames=9)"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run(
            [sys.executable, "-c", script],
            env=environment,
            capture_output=True,
            text=True,
            check=True,
        ).stderr
        for _ in range(2)
    )
    assert (first.count("Compiling"), second) == (1, "")
