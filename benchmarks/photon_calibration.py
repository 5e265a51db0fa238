"""How often the photon fit is wrong: python benchmarks/photon_calibration.py [STUDY...]

The studies are `maximum` (missed global maxima), `false_rates` and `coverage`.
"""

import sys
from collections import Counter

import numpy as np

from twostate.analyses.photons.fit import fit_photons
from twostate.numerics.photons import Photons, TwoState, simulate_photons
from twostate.numerics.photons.search import FINE, TwoStateLikelihood
from twostate.numerics.photons.threads import climb

COUNT_RATE = 1e5


def simulate(model: TwoState, bursts: int, length: int, rng: np.random.Generator) -> Photons:
    return simulate_photons(
        efficiencies=model.efficiencies,
        rates=model.rates,
        count_rate=COUNT_RATE,
        bursts=bursts,
        burst_photons=length,
        seed=rng,
    )


def random_point(rng: np.random.Generator) -> list[float]:
    """(E1, E2, p1, k), with k/n from 1e-4 to 10."""
    return [*rng.random(2), rng.uniform(0.03, 0.97), COUNT_RATE * 10 ** rng.uniform(-4, 1)]


def maximum(rng: np.random.Generator, sets: int = 1000, starts: int = 40) -> None:
    """The fit against the best of many random starts, on 200 to 50,000 photons."""
    tally: Counter[str] = Counter()
    for _ in range(sets):
        e1, e2, p1, rate = random_point(rng)
        size = 10 ** rng.uniform(2.3, 4.7)
        length = int(min(size, 10 ** rng.uniform(0.5, 4)))
        photons = simulate(TwoState((e1, e2), p1, rate), int(size / length), length, rng)
        likelihood = TwoStateLikelihood(photons, [None] * 4)
        lanes, options = likelihood.lanes, (likelihood.free, 1 / likelihood.duration, FINE)
        best = max(
            climb(lanes, lanes.steps, np.array(random_point(rng)), *options)[1][0]
            for _ in range(starts)
        )
        fit = fit_photons(photons, states=2)
        kind = "two states shown" if best > likelihood.of_one_state() + 7.5 else "one state"
        tally[kind] += 1
        tally[f"{kind}, missed by over 0.05"] += int(best > fit.log_likelihood + 0.05)
        tally["not converged"] += any(flag.name == "not_converged" for flag in fit.flags)
    print(*(f"{count:5} {name}" for name, count in sorted(tally.items())), sep="\n")


def false_rates(rng: np.random.Generator, sets: int = 400) -> None:
    """The share of data sets with no exchange that get a rate all the same."""
    for levels in ((0.5, 0.5), (0.1, 0.1), (0.3, 0.7), (0.45, 0.55)):
        for bursts, length in ((10, 30), (400, 5), (100, 100), (1, 5000)):
            still = TwoState(levels, 0.5, 1e-30)
            fits = (fit_photons(simulate(still, bursts, length, rng), 2) for _ in range(sets))
            share = np.mean([fit.relaxation_rate is not None for fit in fits])
            print(f"E {levels}, {bursts} bursts of {length}: {share:.1%}")


def coverage(rng: np.random.Generator, sets: int = 400) -> None:
    """The share of the intervals given that hold the truth."""
    for levels, p1, speed, bursts, length in (
        ((0.25, 0.75), 0.5, 0.04, 100, 100),
        ((0.25, 0.75), 0.5, 1, 200, 100),
        ((0.3, 0.7), 0.5, 1, 20, 100),
        ((0.1, 0.9), 0.5, 10, 100, 100),
        ((0.3, 0.7), 0.5, 5, 400, 100),
        ((0.4, 0.6), 0.5, 0.1, 100, 100),
        ((0.2, 0.7), 0.9, 0.1, 500, 20),
        ((0.3, 0.7), 0.5, 0.001, 20, 1000),
        ((0.0, 0.98), 0.3, 0.3, 20, 100),
    ):
        model = TwoState(levels, p1, speed * COUNT_RATE)
        truth = np.array([*levels, p1, model.rates[0][1], model.relaxation_rate])
        given, held = np.zeros(5), np.zeros(5)
        for _ in range(sets):
            ends = fit_photons(simulate(model, bursts, length, rng), 2).intervals
            found = [*ends["efficiencies"], ends["populations"][0], ends["rates"][0][1]]
            for i, interval in enumerate([*found, ends["relaxation_rate"]]):
                if interval:
                    given[i] += 1
                    held[i] += interval[0] <= truth[i] <= interval[1]
        shares = zip(("E1", "E2", "p1", "k12", "k"), held, given, strict=True)
        print(
            f"E {levels}, p1 {p1}, k/n {speed}, {bursts} x {length}:",
            *(f"{name} {hits / max(count, 1):.0%} of {count:.0f};" for name, hits, count in shares),
        )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (maximum, false_rates, coverage)}
    for name in sys.argv[1:] or studies:
        print(f"\n{name}")
        studies[name](np.random.default_rng(1))
