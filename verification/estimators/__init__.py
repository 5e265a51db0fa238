"""The claims that make an estimator trustworthy, from its likelihood and a simulator."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import sympy as sp

from twostate.errors import InputError
from twostate.theory.arguments import of_type, whole
from twostate.theory.likelihood import Likelihood
from twostate.verification.estimators.bounds import Bounds, key_of
from twostate.verification.estimators.claims import normalised, of_errors, of_intervals
from twostate.verification.estimators.maximum import MaximumLikelihood
from twostate.verification.estimators.study import Study
from twostate.verification.harness import (
    Claim,
    CovarianceMatrix,
    Grid,
    Item,
)
from twostate.verification.harness.signatures import require, wanted


def estimator_claims(
    name: str,
    likelihood: Likelihood | None = None,
    *,
    simulate: Callable[..., Any],
    grid: Grid,
    estimate: Callable[..., Any] | None = None,
    parameters: Sequence[str | sp.Symbol] | None = None,
    bound: Any = None,
    order: float = 0.5,
    tolerance: float = 0.1,
    min_replicates: int | None = None,
    max_replicates: int | None = None,
    unrelated_failures: bool = False,
) -> list[Item]:
    """Claims for bias, consistency, efficiency, normality and coverage, and their plots.

    Each id starts with `name`. The `likelihood` gives the Cramér-Rao bound. `grid` gives the true
    parameters, the known constants and `n`, the number of observations. `simulate(rng, n, ...)`
    returns data.

    `estimate(data, ...)` can take known constants, and returns a value or (value, standard error),
    or a dict of those by parameter. By default it is maximum likelihood, started at the truth.
    Without a standard error, intervals have the width of the bound.

    With no likelihood, name the `parameters`. A `bound` for one observation is then optional: a
    matrix, or a function of the grid's names. The error should fall as n to the power -`order`.

    `tolerance` is the share by which the variance may miss the bound, and the other claims' bands
    scale with it. `min_replicates`, `max_replicates` and `unrelated_failures` go to each `Claim`.
    """
    rule = f"{name}: give a Likelihood(log_density, data, parameters)"
    of_type(likelihood, Likelihood | None, rule)
    of_type(estimate, Callable | None, f"{name}: the estimator must be a function")
    of_type(grid, Grid, f"{name}: grid must be a Grid")
    of_type(tolerance, Real, f"{name}: the tolerance must be a number")
    if likelihood is None and estimate is None:
        raise InputError(f"{name}: give an estimator, or a Likelihood to maximise")
    if likelihood is not None and (parameters is not None or bound is not None):
        raise InputError(f"{name}: a Likelihood gives the parameters and the bound itself")
    if "n" not in grid.names:
        raise InputError(f"{name}: the grid needs n, the number of observations; 1 for one image")
    grid = grid.derive(n=lambda n: whole(n, f"{name}: n, the number of observations,", 1))
    names = _names(name, likelihood.parameters if likelihood else parameters, grid)
    takes = wanted(simulate, grid.names, f"{name}: the simulator", skip=1)

    bounds = Bounds(name, likelihood, bound, names, grid)
    cells = Grid.of(cell | bounds.errors(cell) for cell in grid)
    if estimate is None:
        assert likelihood is not None
        study = Study(simulate, takes, MaximumLikelihood.of(likelihood), (), names)
        experiment = _maximising(study, bounds, at_once="size" not in grid.names)
    else:
        study = Study(simulate, takes, estimate, _known(name, estimate, names, grid), names)
        experiment = _estimating(study)
    # It takes only these, so that levels and deciles share one set of replicates.
    experiment.cell_names = tuple(dict.fromkeys([*cells.names, *["size"] * (estimate is None)]))

    claim = partial(
        Claim,
        experiment=experiment,
        grid=cells,
        min_replicates=min_replicates,
        max_replicates=max_replicates,
        unrelated_failures=unrelated_failures,
        note="" if estimate else "The estimator is maximum likelihood, started at the true values.",
    )
    items: list[Item] = []
    if likelihood is not None and likelihood.total != 1:
        items.append(normalised(name, likelihood, grid))
    stated = names if bounds.formula is not None else _with_errors(name, study, grid)
    for index, parameter in enumerate(names):
        variance = bounds.entry(index)
        items += of_errors(name, parameter, claim, cells, variance, order, tolerance)
        items += [of_intervals(name, parameter, claim, cells, tolerance)] * (parameter in stated)
    if names[1:] and bounds.formula is not None:
        items.append(
            claim(
                f"{name}.covariance",
                bounds.formula,
                statistic=CovarianceMatrix(*(f"error of {parameter}" for parameter in names)),
                tolerance=tolerance,
                title=f"{name}: the covariance of {', '.join(names)} is the Cramér-Rao matrix",
            )
        )
    return items


def _names(name: str, parameters: Any, grid: Grid) -> tuple[str, ...]:
    if parameters is None:
        parameters = [other for other in grid.names if other != "n"]
        if len(parameters) != 1:
            raise InputError(f"{name}: with no Likelihood, list the estimated names in parameters=")
    names = tuple(map(str, [parameters] if isinstance(parameters, str | sp.Symbol) else parameters))
    require(names, grid.names, f"{name}: the estimator's truth")
    if "n" in names or not names:
        raise InputError(f"{name}: there must be a parameter, and n is the number of observations")
    return names


def _known(name: str, estimate: Any, parameters: Sequence[str], grid: Grid) -> tuple[str, ...]:
    """The grid's names that the estimator takes after the data. It never sees the truth."""
    try:
        _, *taken = inspect.signature(estimate).parameters.values()
    except (TypeError, ValueError):  # a built-in function, such as max
        return ()
    known = [other for other in grid.names if other not in parameters]
    named = [p for p in taken if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    needed = [p.name for p in named if p.default is p.empty]
    if true := [other for other in needed if other in parameters]:
        raise InputError(f"{name}: the estimator cannot take the true {', '.join(true)}")
    require(needed, known, f"{name}: the estimator")
    return tuple(p.name for p in named if p.name in known)


def _with_errors(name: str, study: Study, grid: Grid) -> list[str]:
    """The parameters for which the estimator states a standard error, from one trial."""
    try:
        found = study.estimates(np.random.default_rng(0), next(iter(grid)))
    except Exception as error:
        raise InputError(f"{name}: a first trial fails: {type(error).__name__}: {error}") from error
    return [parameter for parameter, numbers in found.items() if len(numbers) > 1]


def _estimating(study: Study) -> Any:
    def experiment(rng: np.random.Generator, /, **cell: Any) -> dict[str, Any]:
        return study.run(rng, cell)

    return experiment


def _maximising(study: Study, bounds: Bounds, *, at_once: bool) -> Any:
    """The harness asks for many replicates by `size`, unless that is one of the grid's names."""
    keys, table = bounds.keys, bounds.table

    def experiment(rng: np.random.Generator, /, size: int, **cell: Any) -> dict[str, Any]:
        return study.run_many(rng, cell, size, table[key_of(keys, cell)])

    def one(rng: np.random.Generator, /, **cell: Any) -> dict[str, Any]:
        outputs = study.run_many(rng, cell, 1, table[key_of(keys, cell)])
        return {name: value for name, (value,) in outputs.items()}

    return experiment if at_once else one
