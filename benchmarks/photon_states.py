"""Three- and four-state fits, errors included, and recolouring, beside H2MM_C. One thread each.

python benchmarks/photon_states.py [--shapes] [--seed N] [--file BURSTS.txt]
"""

from collections.abc import Iterator
from pathlib import Path

from timing import CLOCK, REAL_FILE, Ratio, best_time, conclude, print_row, seeded_parser, span

# isort: split
import H2MM_C
import numpy as np
from photon_fit import COUNT_RATE, peer_fit

from twostate import Photons, fit_photons, read_photons, simulate_photons
from twostate.numerics.photons.hidden.model import Model
from twostate.numerics.photons.hidden.paths import recolour
from twostate.numerics.photons.hidden.prepared import Prepared
from twostate.numerics.photons.hidden.search import best_of

PATIENCE = 16
"""H2MM_C is stopped after this many times our time, which is past the target."""
SMALLEST = 100_000
"""Fits of fewer photons are printed, but have no target."""


def cases(shapes: bool, seed: int, file: Path) -> Iterator[tuple[str, Photons, int]]:
    """200,000 photons, unless named. k is the rate of each jump that the scheme has.

    The fits allow every jump. The shapes exchange slowly, which suits H2MM_C best.
    """
    rng = np.random.default_rng(seed)

    def simulate(links: np.ndarray, speed: float, bursts: int = 1000, length: int = 200) -> Photons:
        photons = simulate_photons(
            efficiencies=np.linspace(0.15, 0.85, len(links)),
            rates=speed * COUNT_RATE * links,
            count_rate=COUNT_RATE,
            bursts=bursts,
            burst_photons=length,
            seed=rng,
        )
        return Photons(np.rint(photons.times / CLOCK) * CLOCK, photons.colours, photons.offsets)

    for states in (3, 4):
        chain = np.eye(states, k=1) + np.eye(states, k=-1)
        for name, links, speed in (
            ("all linked", 1 - np.eye(states), 0.003),
            ("all linked", 1 - np.eye(states), 0.01),
            ("in a row", chain, 0.01),
            ("in a row", chain, 0.05),
        ):
            yield f"{states} {name}, k/n = {speed}", simulate(links, speed), states
        if file.exists():
            yield f"{states} on {file.name}", read_photons(file, clock=CLOCK), states
    for states in (3, 4) if shapes else ():
        links, shares = 1 - np.eye(states), 3.0 ** -np.arange(states)
        yield f"{states} with 10,000 photons", simulate(links, 0.003, 50), states
        yield f"{states} with 100,000 photons", simulate(links, 0.003, 500), states
        yield f"{states} with 2 million photons", simulate(links, 0.003, 10_000), states
        yield f"{states} in bursts of 20", simulate(links, 0.003, 10_000, 20), states
        yield f"{states} in one trajectory", simulate(links, 0.003, 1, 200_000), states
        unequal = simulate(links * shares / shares.mean(), 0.003)
        yield f"{states} each a third of the last", unequal, states


def compare_fits(name: str, photons: Photons, states: int) -> Ratio:
    """H2MM_C also fits the start probabilities, which can put it a few units higher."""
    our_time, fit = best_time(lambda: fit_photons(photons, states), 0.2)
    peer_time, peer, stopped = peer_fit(photons, states, PATIENCE * our_time)
    note = f"log-likelihood {fit.log_likelihood - peer.loglik:+.1f}"
    return print_row(name, our_time, peer_time, note, stopped)


def compare_recolouring(photons: Photons, states: int, terms: list[str]) -> Ratio:
    """H2MM_C has no unequal brightness, so it does the same work with or without."""
    fitted, rng = best_of(Prepared(photons), Model(states, terms)), np.random.default_rng(0)
    # H2MM_C is fastest on one long trajectory, so it gets the bursts end to end.
    values, gaps = fitted.values, np.nan_to_num(photons.gaps, posinf=0)
    ticks = np.rint(gaps / CLOCK + 1).cumsum().astype(np.uint64)
    model = H2MM_C.h2mm_model(
        values["populations"],
        np.eye(states) + fitted.hidden.generator * CLOCK,
        np.column_stack([1 - values["efficiencies"], values["efficiencies"]]),
    )
    peer_time, _ = best_time(lambda: H2MM_C.sim_phtraj_from_times(model, ticks))
    recolour(photons, fitted, rng)
    our_time, _ = best_time(lambda: recolour(photons, fitted, rng))
    return print_row(f"recolouring, {' + '.join([str(states), *terms])}", our_time, peer_time)


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("--shapes", action="store_true", help="add awkward shapes of data")
    parser.add_argument("--file", type=Path, default=REAL_FILE, help="bursts on a 50 ns clock")
    print(f"{'':34}{'twostate':>12}{'H2MM_C':>13}")
    chosen = list(cases(**vars(parser.parse_args())))
    for states in (3, 4):  # loads or compiles the kernels
        fit_photons(next(case[1] for case in chosen if case[2] == states), states)
    rows = [(len(case[1]), compare_fits(*case)) for case in chosen]
    fits = span([ratio for size, ratio in rows if size >= SMALLEST])
    conclude(f"Three and four states, against H2MM_C, from {SMALLEST:,} photons up", fits, "15x")
    draws = [compare_recolouring(*chosen[0][1:], terms) for terms in ([], ["brightness"])]
    conclude("Recolouring, against H2MM_C", span(draws), "3x")
