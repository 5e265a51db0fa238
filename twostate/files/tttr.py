"""HydraHarp HT3 and Becker & Hickl SPC files.

tttrlib decodes them in a child process, since on a damaged file it can abort or hang.
"""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from twostate.errors import InputError, needs_extra
from twostate.files.reading import check_records
from twostate.numerics.bursts.stream import Stream

SECONDS, BYTES_PER_SECOND = 20.0, 5e6
"""The child's time limit is the first, plus the file's size over the second."""
CHILD = Path(__file__).with_name("tttr_child.py")

_HT3_MODE, _HT3_INPUT_COUNT, _HT3_INPUTS = 85, 166, 174
"""Places in the header, in 32-bit words. Five words an input follow, then six about the run."""
_MOST_INPUTS = 64
_LONGEST_SPC_TICK = 10_000
"""In the header's tenths of a nanosecond."""


def read_ht3(path: Path) -> Stream:
    """The header is checked here: tttrlib would read on past the end of one that is cut."""
    words = np.fromfile(path, "<u4", count=_HT3_INPUTS + 5 * _MOST_INPUTS + 6).tolist()
    inputs = words[_HT3_INPUT_COUNT] if len(words) > _HT3_INPUT_COUNT else 0
    end = _HT3_INPUTS + 5 * inputs + 6
    if len(words) < end:
        raise InputError("its header is cut short or damaged")
    if words[_HT3_MODE] != 3:
        raise InputError("it is a HydraHarp file, but not of a measurement in T3 mode")
    _, milliseconds, _, image_words, low, high = words[end - 6 : end]
    check_records(path.stat().st_size / 4 - end - image_words, (high << 32 | low) or None)
    return _stream(path, "HT3", milliseconds / 1000)


def read_spc(path: Path) -> Stream:
    """The format has no signature, but its first word is marked invalid and holds the tick."""
    header = np.fromfile(path, "<u4", count=1)
    if not (len(header) and header[0] >> 31 and 0 < header[0] & 0xFFFFFF <= _LONGEST_SPC_TICK):
        raise InputError("it does not start as a Becker & Hickl SPC-1xx or SPC-830 file does")
    check_records(path.stat().st_size / 4 - 1)
    return _stream(path, "SPC-130")


def _stream(path: Path, container: str, duration: float | None = None) -> Stream:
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
            ticks, detectors, nanotimes, tick = (arrays[f"arr_{i}"] for i in range(4))
    return Stream(ticks, detectors, float(tick), nanotimes, stated_duration=duration)
