import gc
import json
import os
import sys
from hashlib import sha256
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from twostate.cli import main

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line does
# Each full collection walks all that SymPy and numba hold, and finds little.
gc.set_threshold(10_000, 10, 100)

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--shift-seeds",
        type=int,
        default=0,
        help="Give every seed other random numbers, to find tests that pass by luck.",
    )


def pytest_configure(config):
    if shift := config.getoption("--shift-seeds"):
        from twostate.verification.harness import sampling

        def shifted_rng(seed=None, unshifted=np.random.default_rng):
            is_plain = isinstance(seed, int | np.integer | list | tuple)
            return unshifted([shift, *np.ravel(seed).tolist()] if is_plain else seed)

        np.random.default_rng = shifted_rng
        sampling.hashlib = SimpleNamespace(sha256=lambda key: sha256(b"%d" % shift + key))
        settings.register_profile("shifted", settings(), derandomize=False)
        settings.load_profile("shifted")


def pytest_xdist_auto_num_workers(config):
    """None with `-s`, since workers' printing is lost, and studies print their figures."""
    return 0 if config.option.capture == "no" else min(os.cpu_count(), 4)


@pytest.fixture(autouse=True)
def rare_false_alarms(request, monkeypatch):
    """A true model fails its check once in 100 or 200, and the quick tests make scores of checks.
    The slow studies, which measure that rate, keep the real levels."""
    levels = {
        "twostate.numerics.photons.goodness": "LEVEL",
        "twostate.numerics.inference.series": "LAW_FAILS",
        "twostate.analyses.series": "LAW_FAILS",
    }
    for module, name in levels.items():
        if module in sys.modules and not request.node.get_closest_marker("slow"):
            monkeypatch.setattr(sys.modules[module], name, 1e-5)


@pytest.fixture(scope="session")
def shared():
    """The path of a file in ../shared; skips the test where it is absent."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"../shared/{name} is absent")
        return SHARED / name

    return find


@pytest.fixture(scope="session")
def reference():
    """One group of the reference values, as (inputs, values) pairs."""
    groups = json.loads((Path(__file__).parent / "support/reference.json").read_text())
    return lambda group: [(entry["inputs"], entry["values"]) for entry in groups[group]]


@pytest.fixture
def cli(capsys):
    """Runs a command line; returns its exit status, standard output and standard error."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
