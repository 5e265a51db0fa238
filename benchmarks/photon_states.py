"""Three- and four-state fits, errors included, and recolouring, beside H2MM_C. One thread each.

python benchmarks/photon_states.py [--seed N] [--file BURSTS.txt]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from timing import best_time, print_row

# isort: split
import H2MM_C
import numpy as np
from photon_fit import CLOCK, COUNT_RATE, REAL_FILE

from twostate import Photons, fit_photons, read_photons, simulate_photons
from twostate.numerics.photons.schemes import Prepared, Scheme, maximise, recolour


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


def for_peer(photons: Photons) -> tuple[list[np.ndarray], list[np.ndarray]]:
    ticks = np.split(np.rint(photons.times / CLOCK).astype(np.uint64), photons.offsets[1:-1])
    return np.split(photons.colours.astype(np.uint32), photons.offsets[1:-1]), ticks


def compare_fits(name: str, photons: Photons, states: int) -> None:
    """H2MM_C also fits the start probabilities, which can put it a few units higher."""
    options = {"squarem": True, "converged_min": 1e-4, "num_cores": 1, "print_func": None}
    start, data = H2MM_C.factory_h2mm_model(states, 2), for_peer(photons)
    peer_time, peer = best_time(lambda: H2MM_C.EM_H2MM_C(start, *data, **options))
    fit_photons(photons, states)  # loads or compiles the kernels
    our_time, fit = best_time(lambda: fit_photons(photons, states))
    print_row(name, our_time, peer_time, f"log-likelihood {fit.log_likelihood - peer.loglik:+.1f}")


def compare_recolouring(photons: Photons, states: int) -> None:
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
    print_row(f"recolouring, {states} states", our_time, peer_time)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--file", type=Path, default=REAL_FILE, help="bursts on a 50 ns clock")
    print(f"{'':34}{'twostate':>12}{'H2MM_C':>13}")
    chosen = list(cases(**vars(parser.parse_args())))
    for case in chosen:
        compare_fits(*case)
    compare_recolouring(*chosen[0][1:])
