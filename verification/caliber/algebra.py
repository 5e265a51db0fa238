"""The partition function and its derivatives, by algebra and exact sums."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import sympy as sp

from twostate.theory.caliber import partition
from twostate.theory.caliber.cumulants import FINITE, PER_STEP, describe, name_of
from twostate.theory.caliber.derivatives import cumulant_per_step, exact_cumulant
from twostate.theory.caliber.partition import WEIGHTS, by_enumeration, by_propagator, log_derivative
from twostate.theory.caliber.paths import Paths
from twostate.theory.symbols import frames
from twostate.verification.caliber.prediction import exact
from twostate.verification.forms import printed_identity
from twostate.verification.harness import Grid, Identity, Item, Limit, Numeric

LENGTHS = range(1, 7)
FREE = Grid(alpha=1.3, beta=0.4, w_f=0.25, w_r=2, a0=1, b0=0.5)

rational_identity = partial(
    Identity, simplify=lambda difference: sp.expand(sp.numer(sp.together(difference)))
)


def claims() -> Iterator[Item]:
    yield from _partition_function()
    yield from _derivatives()


def _log_partition(frames: int) -> float:
    (free,) = FREE
    matrix = [[free["alpha"], free["w_f"]], [free["w_r"], free["beta"]]]
    return Paths(matrix, frames, [free["a0"], free["b0"]]).log_partition()


def _partition_function() -> Iterator[Item]:
    yield rational_identity(
        "caliber.eq4",
        lambda: [by_propagator(length) for length in LENGTHS],
        equals=lambda: [by_enumeration(length) for length in LENGTHS],
        title="The propagator sums the weights of all paths",
        source="Wu et al., Eqs. 1, 2 and 4",
        note="Checked for every path of up to six frames. Eq. 1 leaves out the weight of the "
        "first state, which the matrix form has.",
    )
    yield rational_identity(
        "caliber.steps",
        frames - 1,
        equals=lambda: sp.factor(sum(map(exact_cumulant, WEIGHTS))),
        title="The four counts sum to N − 1",
        source="Wu et al., Eq. 1",
        note="The paper's N time steps are N frames, as its 2^N paths and N − 1 factors of G show.",
    )
    yield Numeric(
        "caliber.partition-function",
        partition.partition_function,
        reference=lambda frames: np.exp(_log_partition(frames)),
        grid=FREE * Grid(frames=[1, 2, 9, 500]),
        tolerance=1e-10,
        route="the product of the matrices",
        title="The two eigenvalues give the partition function at any length",
        source="Wu et al., Eq. 4",
    )
    yield printed_identity(
        "caliber.eigenvalue.printed",
        partition.leading_eigenvalue,
        title="The largest eigenvalue as printed equals the derived one",
        source="Wu et al., Appendix",
    )
    yield Limit(
        "caliber.eigenvalue",
        partition.leading_eigenvalue,
        reference=lambda frames: np.exp(_log_partition(frames) / (frames - 1)),
        grid=FREE * Grid(frames=[10, 100, 1000, 10_000, 100_000]),
        along="frames",
        order=1,
        tolerance=1e-4,
        title="In long paths each step multiplies Q by the largest eigenvalue",
        source="Wu et al., Appendix",
    )


def short_mean(count: str) -> sp.Expr:
    """For three frames and any weights."""
    return log_derivative(sp.log(by_propagator(3)), count)


def _enumerated_covariance(first: str, second: str) -> sp.Expr:
    """For three frames."""

    def mean(*counts: str) -> sp.Expr:
        terms = (
            partition.START[path[0]]
            * partition.path_weight(path)
            * sp.prod(partition.step_counts(path)[count] for count in counts)
            for path in partition.all_paths(3)
        )
        return sum(terms) / by_enumeration(3)

    return mean(first, second) - mean(first) * mean(second)


def _derivatives() -> Iterator[Item]:
    yield rational_identity(
        "caliber.derivatives",
        lambda: log_derivative(short_mean("N_ba"), "N_ba"),
        equals=lambda: _enumerated_covariance("N_ba", "N_ba"),
        title="The second derivative of ln Q is the variance of a count",
        source="Wu et al., after Eq. 2",
        note="The prose speaks of derivatives of Q, and the equations show that it means ln Q.",
    )
    yield rational_identity(
        "caliber.eq3",
        lambda: [
            log_derivative(short_mean("N_bb"), "N_ab"),
            log_derivative(short_mean("N_ab"), "N_bb"),
        ],
        equals=lambda: [_enumerated_covariance("N_ab", "N_bb")] * 2,
        title="Both responses of the Maxwell-like relation equal the covariance",
        note="As the paper writes, the other weights stay fixed. A changed rate moves two of them.",
        source="Wu et al., Eq. 3",
    )
    paths = list(partition.all_paths(4))
    yield Identity(
        "caliber.time-in-b",
        [path[0] + sum(partition.step_counts(path)[c] for c in ("N_ab", "N_bb")) for path in paths],
        equals=[sum(path) for path in paths],
        title="N_B = N_ab + N_bb + N_0b, on each path of four frames",
        source="Wu et al., before Eq. 3",
    )
    yield rational_identity(
        "caliber.time-in-b.variance",
        lambda: sum(cumulant_per_step(a, b) for a in ("N_bb", "N_ab") for b in ("N_bb", "N_ab")),
        equals=PER_STEP["N_B", "N_B"],
        title="In long paths the derivatives in β and ω_f give the variance of N_B",
        source="Wu et al., before Eq. 3",
    )
    chains = Grid.of([{"omega_f": 0.001, "omega_r": 0.002}, {"omega_f": 0.9, "omega_r": 0.7}])
    for counts, formula in FINITE.items():
        yield Numeric(
            f"caliber.finite.{name_of(counts)}",
            formula,
            reference=exact(*counts),
            grid=chains * Grid(frames=[11, 30_000]),
            tolerance=1e-9,
            route="the product of the matrices, as Taylor series",
            title=f"The closed form of the {describe(counts)} holds at any length",
            source="Wu et al., Eqs. 1 and 4",
        )
