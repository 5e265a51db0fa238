"""HydraHarp HT3 and Becker & Hickl SPC files.

tttrlib decodes them in a child process, since on a damaged file it can abort or hang.
"""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from twostate.errors import InputError, needs_extra
from twostate.files.reading import check_records
from twostate.numerics.bursts.stream import Stream

SECONDS, BYTES_PER_SECOND = 20.0, 5e6
"""The child's time limit is the first, plus the file's size over the second."""
CHILD = Path(__file__).with_name("tttr_child.py")

_LONGEST_SPC_TICK = 10_000
"""In the header's tenths of a nanosecond."""


def read_ht3(path: Path) -> Stream:
    size = path.stat().st_size
    check_records(size // 4)
    decoded = _decoded(path, "HT3")
    if decoded["MeasurementMode"] != 3:
        raise InputError("its header is cut short, or is not that of a measurement in T3 mode")
    check_records((size - int(decoded["header_bytes"])) / 4, int(decoded["nRecords"]) or None)
    return _stream(decoded, float(decoded["StopAfter"]) / 1000)


def read_spc(path: Path) -> Stream:
    """The format has no signature, but its first word is marked invalid and holds the tick."""
    header = np.fromfile(path, "<u4", count=1)
    if not (len(header) and header[0] >> 31 and 0 < header[0] & 0xFFFFFF <= _LONGEST_SPC_TICK):
        raise InputError("it does not start as a Becker & Hickl SPC-1xx or SPC-830 file does")
    check_records(path.stat().st_size / 4 - 1)
    return _stream(_decoded(path, "SPC-130"), None)


def _stream(decoded: dict[str, Any], duration: float | None) -> Stream:
    ticks, detectors, nanotimes = (decoded[name] for name in ("ticks", "detectors", "nanotimes"))
    return Stream(ticks, detectors, float(decoded["tick"]), nanotimes, stated_duration=duration)


def _decoded(path: Path, container: str) -> dict[str, Any]:
    with needs_extra("tttr", f"reading {container} files"):
        if find_spec("tttrlib") is None:
            raise ImportError("tttrlib")
    limit = SECONDS + path.stat().st_size / BYTES_PER_SECOND
    with TemporaryDirectory() as folder:
        out = Path(folder, "photons.npz")
        command = [sys.executable, "-P", str(CHILD), str(path.resolve()), container, str(out)]
        try:
            subprocess.run(command, cwd=folder, timeout=limit, check=True, capture_output=True)
        except subprocess.TimeoutExpired:
            raise InputError(
                f"tttrlib did not finish it in {limit:.0f} s; is it damaged?"
            ) from None
        except subprocess.CalledProcessError as error:
            said = error.stderr.decode(errors="replace").strip().rpartition("\n")[2].strip()
            raise InputError(f"tttrlib failed on it ({said[:200]}); is it cut short?") from None
        with np.load(out) as arrays:
            return dict(arrays)
