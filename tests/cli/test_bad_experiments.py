"""One experiment that hangs, crashes or wanders off does not cost the run."""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from twostate import Claim, Grid, InputError, notices, verify
from twostate.verification.harness import pace, scheduler

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")

CLAIMS = """
import os, re, signal, time
from twostate import Claim, Grid

def bad(rng, k):
    if k == 2 and rng.random() < 0.01:
        {}
    return rng.exponential()

claims = [
    Claim("before", 1, experiment=lambda rng: rng.exponential(), tolerance=0.1),
    Claim("bad", 1, experiment=bad, grid=Grid(k=[1, 2, 3]), tolerance=0.1),
    Claim("its other cells", 1, experiment=bad, grid=Grid(k=[1, 4]), tolerance=0.1),
]
"""
HEALTHY = Claim("healthy", 1, experiment=lambda rng: rng.exponential(), tolerance=0.1)


@pytest.fixture
def verified(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def run(source, *options):
        (tmp_path / "mine.py").write_text(source)
        status, out, _ = cli("verify", "mine.py", *options)
        assert (tmp_path / "twostate-results/report.html").exists()
        claims = json.loads((tmp_path / "twostate-results/results.json").read_text())["claims"]
        return status, out, [claim["verdict"] for claim in claims]

    return run


@pytest.mark.parametrize(
    ("misdeed", "workers", "cause"),
    [
        ("os._exit(0)", 1, "kept ending its worker (exit status 0)"),
        ("os.kill(os.getpid(), signal.SIGKILL)", 2, "kept ending its worker (signal 9)"),
        # Matching holds the interpreter's lock, as compiled code does.
        ("re.match('(a*)*b', 'a' * 99)", 2, "passed the time limit of 0.5 s, in line"),
    ],
)
def test_the_claim_is_named_and_the_rest_are_reported(verified, misdeed, workers, cause):
    status, out, verdicts = verified(
        CLAIMS.format(misdeed), "--workers", workers, "--time-limit", 0.5
    )
    assert (status, verdicts) == (3, ["confirmed", "inconclusive", "confirmed"])
    assert "bad: Inconclusive" in out
    assert "At k = 2: " in out
    assert cause in out


def test_a_change_of_directory_is_named_and_undone(verified):
    status, out, verdicts = verified(CLAIMS.format("os.chdir('..')"), "--workers", 1)
    assert (status, verdicts) == (0, ["confirmed"] * 3)
    assert "bad: The experiment changed the working directory" in out


def test_a_file_that_changes_directory_keeps_its_report_where_it_was_asked_for(verified):
    source = "import os\nos.mkdir('data')\nos.chdir('data')\n" + CLAIMS.format("pass")
    assert verified(source, "--workers", 1)[0] == 0


def test_this_process_survives_a_hang_and_a_change_of_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hangs = Claim(
        "hangs", 1, experiment=lambda rng: os.chdir("..") or time.sleep(99), tolerance=0.1
    )
    result = verify(hangs, HEALTHY, workers=1, time_limit=0.1)
    assert [claim.verdict for claim in result] == ["inconclusive", "confirmed"]
    assert "time limit" in result["hangs"].explanation
    assert tmp_path.samefile(".")


def test_an_executor_survives_an_experiment_that_exits():
    exits = Claim("exits", 1, experiment=lambda rng: os._exit(0), tolerance=0.1)
    with ThreadPoolExecutor(1) as threads:
        result = verify(exits, HEALTHY, executor=threads, workers=1)
    assert [claim.verdict for claim in result] == ["inconclusive", "confirmed"]


def test_an_executor_that_is_lost_is_one_message():
    threads = ThreadPoolExecutor(1)
    threads.shutdown()
    with pytest.raises(InputError, match="were lost"):
        verify(HEALTHY, executor=threads)


def test_a_slow_experiment_gets_a_forecast_long_before_it_ends(caplog, monkeypatch):
    monkeypatch.setattr(pace, "_REVIEWED_EVERY", 0)
    calls = []

    def slow(rng, k):
        calls.append(time.sleep(0.02))
        if caplog.text:
            raise KeyboardInterrupt
        return rng.exponential()

    with pytest.raises(KeyboardInterrupt):
        verify(Claim("slow", 1, experiment=slow, grid=Grid(k=[1, 2]), tolerance=0.1), workers=1)
    assert len(calls) < 32
    assert "claim slow: a replicate takes" in caplog.text
    assert "The next 16,3" in caplog.text
    assert "min_replicates" in caplog.text


def test_a_long_call_is_named_while_it_runs(caplog, monkeypatch):
    monkeypatch.setattr(scheduler, "SILENCE", 0.1)
    stuck = Claim(
        "stuck", 1, experiment=lambda rng, k: time.sleep(99), grid=Grid(k=7), tolerance=0.1
    )
    verify(stuck, workers=1, isolated=True, time_limit=0.1)
    assert "claim stuck: a call at k = 7 has run" in caplog.text


def test_what_any_worker_has_to_say_is_said_once(caplog):
    def compiling(rng):
        notices.tell_once("A worker is compiling.")
        return rng.exponential()

    verify(Claim("c", 1, experiment=compiling, tolerance=0.1), workers=2)
    assert caplog.messages == ["A worker is compiling."]
