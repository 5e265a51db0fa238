"""Three- and four-state fits, errors included, and recolouring, beside H2MM_C. One thread each.

python benchmarks/photon_states.py [--seed N] [--file BURSTS.txt]
"""

from collections.abc import Iterator
from pathlib import Path

from timing import CLOCK, REAL_FILE, Ratio, best_time, conclude, print_row, seeded_parser, span

# isort: split
import H2MM_C
import numpy as np
from photon_fit import COUNT_RATE, peer_fit

from twostate import Photons, fit_photons, read_photons, simulate_photons
from twostate.numerics.photons.schemes import Prepared, Scheme, maximise, recolour

PATIENCE = 11
"""H2MM_C is stopped after this many times our time."""


def cases(seed: int, file: Path) -> Iterator[tuple[str, Photons, int]]:
    """200,000 photons. k is the rate of each jump that the scheme has; the fits allow them all."""
    rng = np.random.default_rng(seed)
    for states in (3, 4):
        chain = np.eye(states, k=1) + np.eye(states, k=-1)
        for name, links, speed in (
            ("all linked", 1 - np.eye(states), 0.003),
            ("all linked", 1 - np.eye(states), 0.01),
            ("in a row", chain, 0.01),
            ("in a row", chain, 0.05),
        ):
            photons = simulate_photons(
                efficiencies=np.linspace(0.15, 0.85, states),
                rates=speed * COUNT_RATE * links,
                count_rate=COUNT_RATE,
                bursts=1000,
                burst_photons=200,
                seed=rng,
            )
            ticked = Photons(
                np.rint(photons.times / CLOCK) * CLOCK, photons.colours, photons.offsets
            )
            yield f"{states} {name}, k/n = {speed}", ticked, states
        if file.exists():
            yield f"{states} on {file.name}", read_photons(file, clock=CLOCK), states


def compare_fits(name: str, photons: Photons, states: int) -> Ratio:
    """H2MM_C also fits the start probabilities, which can put it a few units higher."""
    our_time, fit = best_time(lambda: fit_photons(photons, states), 0.2)
    peer_time, peer, stopped = peer_fit(photons, states, PATIENCE * our_time)
    note = f"log-likelihood {fit.log_likelihood - peer.loglik:+.1f}"
    return print_row(name, our_time, peer_time, note, stopped)


def compare_recolouring(photons: Photons, states: int) -> Ratio:
    fitted, rng = maximise(Prepared(photons), Scheme(states)), np.random.default_rng(0)
    # H2MM_C is fastest on one long trajectory, so it gets the bursts end to end.
    values, ticks = fitted.values, np.rint(fitted.data.gaps / CLOCK + 1).cumsum().astype(np.uint64)
    model = H2MM_C.h2mm_model(
        values["populations"],
        np.eye(states) + fitted.hidden.generator * CLOCK,
        np.column_stack([1 - values["efficiencies"], values["efficiencies"]]),
    )
    peer_time, _ = best_time(lambda: H2MM_C.sim_phtraj_from_times(model, ticks))
    recolour(photons, fitted, rng)
    our_time, _ = best_time(lambda: recolour(photons, fitted, rng))
    return print_row(f"recolouring, {states} states", our_time, peer_time)


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("--file", type=Path, default=REAL_FILE, help="bursts on a 50 ns clock")
    print(f"{'':34}{'twostate':>12}{'H2MM_C':>13}")
    chosen = list(cases(**vars(parser.parse_args())))
    for states in (3, 4):  # loads or compiles the kernels
        fit_photons(next(case[1] for case in chosen if case[2] == states), states)
    fits = [compare_fits(*case) for case in chosen]
    conclude("Three and four states, against H2MM_C", span(fits), "10x")
    conclude("Recolouring, against H2MM_C", compare_recolouring(*chosen[0][1:]), "3x")
