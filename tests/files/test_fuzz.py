"""Whatever a file holds, it is read or refused with an InputError."""

import contextlib
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saving import matlab_5, matlab_73, workbook

from twostate import InputError, inspect, read_photons, read_traces

ROWS = [[1, 0.5, 0], [1, 0.75, 1], [1, 1.0, 1], [2, 1.25, 0]]
NAMED = dict(zip(["burst", "time", "colour"], np.transpose(ROWS), strict=True))
np.save(_array := io.BytesIO(), ROWS)
FILES = [
    workbook(a=[list(NAMED), *ROWS]),
    matlab_5(NAMED),
    matlab_5({"x": [NAMED, NAMED]}, compressed=False),
    matlab_73({"x": [NAMED, NAMED]}),
    _array.getvalue(),
]
WORDS = [
    *["0", "1", "2", "10", "0.5", "-1", "1,5", "1e308", "-1e308", "1e-320", "nan", "inf", "9" * 20],
    *["True", '"', "#", "time", "t (ms)", "id", "burst", "colour", "D", "A", "D2", "E", "µs", ""],
]
FOUND = [
    b"1e308\n0.5\n-1e308\n0.5\n1",
    b"time;state\n1e-320;-1\n1e308;1e-320\n-1e308;-1",
    FILES[2][:264] + b"\0" + FILES[2][265:],  # a number's type, on which SciPy crashes
    FILES[2][:440] + b"}" + FILES[2][441:],
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "file"

    def run(data):
        path.write_bytes(data)
        for reader, options in [
            (inspect, {}),
            (read_photons, {"clock": 1e-9}),
            (read_traces, {"dt": 1, "each": "column"}),
        ]:
            with contextlib.suppress(InputError):
                reader(path, **options)

    return run


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=4), max_size=6), st.sampled_from(",; \t"))
def test_any_table(read, rows, separator):
    read("\n".join(map(separator.join, rows)).encode())


@settings(max_examples=30)
@given(st.sampled_from(FILES), st.integers(0, 10**6), st.binary(max_size=2), st.booleans())
def test_damaged_files(read, data, place, patch, cut):
    place %= len(data)
    read(data[:place] + patch + (b"" if cut else data[place + len(patch) :]))


@pytest.mark.parametrize("data", FOUND, ids=range(len(FOUND)))
def test_what_fuzzing_found(read, data):
    read(data)
