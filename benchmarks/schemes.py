"""A scheme's theory against KDA, its simulation against rebop: `python benchmarks/schemes.py`."""

import itertools
import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from timing import (  # isort: skip
    TWOSTATE,
    best_time,
    conclude,
    print_row,
    run,
    seeded_parser,
    span,
)

import networkx as nx
import numpy as np
import rebop
from kda import calculations, graph_utils
from sympy.core.cache import clear_cache

from twostate import Scheme, simulate_counts

Edges = list[tuple[int, int]]


def ring(states: int) -> Edges:
    return [(i, (i + 1) % states) for i in range(states)]


def joined(states: int) -> Edges:
    return list(itertools.combinations(range(states), 2))


def ladder(states: int) -> Edges:
    return [(i, i + 2) for i in range(states - 2)] + [(i, i + 1) for i in range(0, states, 2)]


MOTOR = [*ring(6), (1, 4)]
CUBE = [(i, j) for i, j in joined(8) if (i ^ j).bit_count() == 1]
LATTICE = [(i, i + 1) for i in range(50) if i % 10 < 9] + [(i, i + 10) for i in range(40)]


def text_of(edges: Edges) -> str:
    return "\n".join(f"S{i} <-> S{j}" for i, j in edges)


def drawn(scheme: Scheme, seed: int, decades: float) -> dict[str, float]:
    rates = 10 ** np.random.default_rng(seed).uniform(0, decades, len(scheme.parameters))
    return dict(zip(scheme.parameters, rates.tolist(), strict=True))


def from_empty_cache(derive: Callable[[Any], object], prepare: Callable[[], Any]) -> float:
    """The least time of half a second's runs, each on a new scheme and without SymPy's cache."""
    times: list[float] = []
    while sum(times) < 0.5:
        scheme = prepare()
        clear_cache()
        times.append(best_time(partial(derive, scheme), 0)[0])
    return min(times)


def our_populations(scheme: Scheme) -> list:
    return [scheme.population(state) for state in scheme.states]


def kda_populations(graph: nx.MultiDiGraph) -> list:
    return calculations.calc_state_probs(graph, key="name", output_strings=True)


def against_kda() -> None:
    cases = {
        "3 states in a ring": ring(3),
        "4 states in a ring": ring(4),
        "4 states, all joined": joined(4),
        "a ring of 6 with a chord": MOTOR,
        "a ladder of 6": ladder(6),
        "a ring of 8": ring(8),
        "5 states, all joined": joined(5),
        "a ladder of 8": ladder(8),
    }
    ratios = []
    print(f"{'Populations':34}{'twostate':>12}{'KDA':>13}{'ratio':>9}")
    for case, edges in cases.items():
        rates, graph = np.zeros((np.max(edges) + 1,) * 2), nx.MultiDiGraph()
        rates[*zip(*edges, strict=True)] = 1
        graph_utils.generate_edges(graph, rates + rates.T)
        ours = from_empty_cache(our_populations, partial(Scheme, text_of(edges)))
        ratios.append(print_row(case, ours, from_empty_cache(kda_populations, graph.copy)))
    conclude("A scheme's populations, against KDA", span(ratios), "20x")


def large_schemes(seed: int) -> None:
    start = time.process_time()
    cube = Scheme(text_of(CUBE) + "\nlevel low = S0 S1 S2 S3\nlevel high = S4 S5 S6 S7")
    values = drawn(cube, seed, 6) | {"t": 2e-4, "tau": 1e-4, "s": 100}
    count = len([(f.at(values), len(f.steps), len(f.limits)) for f in cube.formulas()])
    seconds = time.process_time() - start
    conclude(f"All {count} formulas of a cube, and their values", f"{seconds:.2f} s", "5 s")
    shapes = {"ring": ring(50), "ladder": ladder(50), "lattice": LATTICE, "all joined": joined(50)}
    for shape, edges in shapes.items():
        start = time.process_time()
        scheme = Scheme(text_of(edges))
        formulas = [*map(scheme.population, scheme.states), scheme.diffusion_constant()]
        middle = time.process_time()
        formulas[-1].at(drawn(scheme, seed, 6))
        times = f"{middle - start:.2f} s, and {time.process_time() - middle:.2f} s for a value"
        conclude(f"Populations and diffusion constant of 50 states, {shape}", times, "5 s")


def against_rebop(seed: int) -> None:
    ratios = []
    print(f"{'A million jumps':34}{'twostate':>12}{'rebop':>13}{'ratio':>9}")
    for case, edges in {"3 states in a ring": ring(3), "a motor": MOTOR, "a cube": CUBE}.items():
        scheme, peer = Scheme(text_of(edges)), rebop.Gillespie()
        values = drawn(scheme, seed, 1)
        for (source, target), rate in scheme.rates.items():
            counter = ["X"] * ((source, target) == scheme.jumps[0])
            peer.add_reaction(values[str(rate)], [source], [target, *counter])
        duration = 1e6 / sum(scheme.flux(*jump).at(values) for jump in scheme.jumps)
        counts = partial(simulate_counts, scheme, values, {scheme.jumps[0]: 1}, seed=seed)
        counts(duration=1)  # loads the kernel
        # Ten million, so that the cost of a call is lost in that of its jumps.
        ours, _ = best_time(partial(counts, duration=10 * duration))
        theirs, _ = best_time(partial(peer.run, {"S0": 1}, 10 * duration, 1, rng=seed))
        ratios.append(print_row(case, ours / 10, theirs / 10))
    conclude("A scheme's counts, against rebop", span(ratios), "15x")


def verify_motor(seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "motor.scheme")
        path.write_text(text_of(MOTOR))
        for attempt in ("kernels", "timed"):  # the first compiles them
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            done = run(TWOSTATE, "verify", path, "--seed", seed, "--out", Path(folder, attempt))
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    conclude("Verifying a six-state motor", f"{done.seconds:.1f} s ({used:.1f} s of CPU)", "15 s")


def main(seed: int) -> None:
    against_kda()
    large_schemes(seed)
    against_rebop(seed)
    verify_motor(seed)


if __name__ == "__main__":
    main(seeded_parser(__doc__).parse_args().seed)
