"""From a Photon-HDF5 file of 100 million photons to two-state rates: wall time and peak memory.

Most of its photons lie in bursts, which is the worst case for memory.
"""

import json
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from timing import CLOCK, TWOSTATE, conclude, run, seeded_parser

RATE, COUNT_RATE, BACKGROUND = 1000, 1e5, 1000
BURST, PAUSE, CHUNK = 240, 10, 5_000_000
API = """import json, sys; from twostate import fit_photons, read_photons
print(json.dumps(fit_photons(read_photons(sys.argv[1]), states=2).to_dict()))"""


def write(path: Path, photons: int, seed: int) -> None:
    """Bursts and pauses in turn. The molecule jumps at `RATE` each way."""
    rng, now = np.random.default_rng(seed), 0
    usual_gaps = np.resize(np.repeat([1 / COUNT_RATE, 1 / BACKGROUND], [BURST, PAUSE]), CHUNK)
    with h5py.File(path, "w") as file:
        data = file.create_group("photon_data")
        data["timestamps_specs/timestamps_unit"] = CLOCK
        data["measurement_specs/detectors_specs/spectral_ch1"] = [0]
        data["measurement_specs/detectors_specs/spectral_ch2"] = [1]
        ticks = data.create_dataset("timestamps", photons, np.int64)
        detectors = data.create_dataset("detectors", photons, np.uint8)
        for start in range(0, photons, CHUNK):
            gaps = rng.standard_exponential(CHUNK) * usual_gaps
            high = np.logical_xor.accumulate(rng.random(CHUNK) < -np.expm1(-2 * RATE * gaps) / 2)
            detectors[start : start + CHUNK] = rng.random(CHUNK) < 0.3 + 0.4 * high
            ticks[start : start + CHUNK] = now + (gaps.cumsum() / CLOCK).astype(np.int64)
            now = ticks[start + CHUNK - 1]


def main(photons: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder) / "photons.hdf5", photons, seed)
        for way, command in (
            ("Python", [sys.executable, "-c", API, path]),
            ("the command line", [TWOSTATE, "fit", "photons", path, "--states", 2, "--json"]),
        ):
            done = run(*command)
            fit = json.loads(done.output)
            print(
                f"{fit['photons']:,} photons in bursts; k = {fit['relaxation_rate']:.1f}",
                f"± {fit['errors']['relaxation_rate']:.1f} of {2 * RATE};",
                [flag["name"] for flag in fit["flags"]],
            )
            conclude(f"Photon-HDF5 of {photons:,} photons to rates, by {way}", done, "4 GB")


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("--chunks", type=int, default=20, help=f"of {CHUNK:,} photons each")
    options = parser.parse_args()
    main(options.chunks * CHUNK, options.seed)
