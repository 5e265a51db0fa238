"""Chain simulation against deeptime's, on one thread: `python benchmarks/chain.py`."""

from functools import partial

from timing import best_time, conclude, print_row, seeded_parser, span  # isort: skip

import numpy as np
from deeptime.markov.msm import MarkovStateModel

from twostate import simulate_chain

FRAMES = 3_000_000


def main(seed: int) -> None:
    ratios = []
    print(f"{'':34}{'twostate':>12}{'deeptime':>13}{'ratio':>9}")
    for states in (2, 4, 12):
        for jump in (0.001, 0.05, 0.15, 0.5):
            weights = np.full((states, states), jump / (states - 1))
            np.fill_diagonal(weights, 1 - jump)
            simulate_chain(weights, frames=2)  # loads the kernel
            ours, _ = best_time(partial(simulate_chain, weights, frames=FRAMES, seed=seed), 0.1)
            peer, _ = best_time(partial(MarkovStateModel(weights).simulate, FRAMES, seed=seed), 0.1)
            ratios.append(print_row(f"{states} states, jumps {jump} a step", ours, peer))
    conclude("Chains, against deeptime", span(ratios), "10x")


if __name__ == "__main__":
    main(seeded_parser(__doc__).parse_args().seed)
