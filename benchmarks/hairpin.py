"""The default analysis of real bursts, beside H2MM_C's fits of one to four states. One thread."""

from timing import CLOCK, REAL_FILE, best_time, conclude, print_row, seeded_parser

# isort: split
from photon_fit import peer_fit

from twostate import fit_photons, read_photons


def main() -> None:
    photons = read_photons(REAL_FILE, clock=CLOCK)
    fit_photons(photons)  # loads or compiles the kernels
    ours, _ = best_time(lambda: fit_photons(photons))
    theirs = sum(peer_fit(photons, states, float("inf"))[0] for states in (1, 2, 3, 4))
    ratio = print_row(REAL_FILE.name, ours, theirs)
    conclude("The default analysis of the hairpin, against H2MM_C's 1 to 4 states", ratio, "20x")


if __name__ == "__main__":
    seeded_parser(__doc__).parse_args()  # the data are real, so the seed is idle
    if REAL_FILE.exists():
        main()
