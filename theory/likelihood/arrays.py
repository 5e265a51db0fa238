"""Poisson arrays and Gaussian vectors, whose information needs no integral."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import sympy as sp
from scipy import linalg

from twostate.errors import InputError
from twostate.theory.formula import Step
from twostate.theory.likelihood.family import Family, LogLikelihood, Root
from twostate.theory.likelihood.tape import Tape

_ROUNDING = 1e-13  # of the largest mean: what a difference of two erfs can leave
_MOST_WRITTEN = 8  # entries; a longer array is reported through its general term

_i = sp.Symbol("i", integer=True)


class PoissonArray(Family):
    """Independent counts with these means."""

    def __init__(self, means: Any, parameters: Sequence[sp.Symbol]) -> None:
        super().__init__(_entries(means, "the means").ravel().tolist(), parameters)
        self.data = sp.symbols(f"n_:{len(self.expressions)}", integer=True, nonnegative=True)

    @cached_property
    def log_density(self) -> sp.Expr:
        return sp.Add(*map(_poisson, self.data, self.expressions))

    @cached_property
    def score(self) -> sp.ImmutableMatrix:
        excess = [n / mean - 1 for n, mean in zip(self.data, self.expressions, strict=True)]
        return self._slopes.T * sp.ImmutableMatrix(excess)

    @cached_property
    def _slopes(self) -> sp.ImmutableMatrix:
        return sp.ImmutableMatrix(self.expressions).jacobian(self.parameters)

    def information(self) -> sp.ImmutableMatrix:
        rows = list(zip(self._slopes.tolist(), self.expressions, strict=True))
        size = len(self.parameters)
        return sp.ImmutableMatrix(
            size,
            size,
            lambda i, j: sp.Add(*(row[i] * row[j] / mean for row, mean in rows if mean != 0)),
        )

    def closed_information(self) -> sp.ImmutableMatrix | None:
        return self.information() if len(self.data) <= _MOST_WRITTEN else None

    def root(self, values: Mapping[str, float]) -> Root:
        means, slopes = self.tape(values)
        is_finite = np.isfinite(means) & np.isfinite(slopes).all(axis=1)
        wrong = ~is_finite | (means < -_ROUNDING * means[is_finite].max(initial=0))
        # A mean that rounds to 0 far from a spot adds nothing, unless a parameter would lift it.
        wrong |= (means <= 0) & (abs(slopes) > 1e-9 * abs(slopes).max(axis=0)).any(axis=1)
        if wrong.any():
            first = wrong.argmax()
            raise InputError(
                f"mean {first} is {means[first]:g}, but must be positive and have a finite slope"
            )
        matrix = slopes[means > 0] / np.sqrt(means[means > 0, None])
        return Root(matrix, np.linalg.norm(matrix, axis=0))

    def log_likelihood(self) -> LogLikelihood:
        return partial(_of_counts, self.tape)

    def outline(self) -> Iterator[tuple[sp.Expr, list[Step]]]:
        n, mean, last = sp.IndexedBase("n"), sp.IndexedBase("Lambda"), len(self.data) - 1
        slopes = [sp.Derivative(mean[_i], p) for p in self.parameters]

        def over(term: sp.Expr) -> sp.Sum:
            return sp.Sum(term, (_i, 0, last))

        general = [
            over(_poisson(n[_i], mean[_i])),
            sp.ImmutableMatrix([over((n[_i] / mean[_i] - 1) * slope) for slope in slopes]),
            sp.ImmutableMatrix([[over(a * b / mean[_i]) for a in slopes] for b in slopes]),
        ]
        texts = [
            f"The {last + 1} counts are independent, and each is Poisson.",
            "Differentiate the log-density by each parameter.",
            "A count's variance is its mean.",
        ]
        if last < _MOST_WRITTEN:
            written = [self.log_density, self.score, self.information()]
            return ((w, [Step(*step)]) for w, *step in zip(written, texts, general, strict=True))
        ends = [
            Step(f"The {which} mean is", sp.Eq(mean[i], self.expressions[i], evaluate=False))
            for which, i in (("first", 0), ("last", last))
        ]
        steps = [[Step(texts[0]), *ends], [Step(texts[1])], [Step(texts[2])]]
        return zip(general, steps, strict=True)


class GaussianVector(Family):
    """`covariance` is a matrix, or else the variances of independent entries, or one for all."""

    def __init__(self, mean: Any, covariance: Any, parameters: Sequence[sp.Symbol]) -> None:
        means, spread = _entries(mean, "the mean").ravel(), _entries(covariance, "the covariance")
        size = len(spread) if spread.ndim and len(means) == 1 else len(means)
        if spread.shape not in ((), (size,), (size, size)):
            raise InputError(
                f"the mean has {len(means)} entries, so the covariance must be {size} by {size}, "
                f"or {size} variances or one, not of the shape {spread.shape}"
            )
        self._mean = np.broadcast_to(means, size)
        self._spread = spread if spread.ndim else np.broadcast_to(spread, size)
        places = {entry: i for i, entry in enumerate(dict.fromkeys([*means, *spread.flat]))}
        super().__init__(list(places), parameters)
        self._places = [np.vectorize(places.get)(part) for part in (self._mean, self._spread)]
        self.data = sp.symbols(f"x_:{size}", real=True)

    @cached_property
    def _covariance(self) -> sp.ImmutableMatrix:
        spread = self._spread.tolist()
        return sp.ImmutableMatrix(spread if self._spread.ndim == 2 else sp.diag(*spread))

    @cached_property
    def _precision(self) -> sp.MatrixExpr:
        """Refused where SymPy would take too long."""
        if self._covariance.is_diagonal():
            return sp.ImmutableMatrix(sp.diag(*(1 / v for v in self._covariance.diagonal())))
        if len(self.data) > _MOST_WRITTEN:
            raise InputError(
                f"a covariance of more than {_MOST_WRITTEN} rows has no closed form; use bound()"
            )
        return self._covariance.adjugate() / self._covariance.det(method="berkowitz")

    @cached_property
    def log_density(self) -> sp.Expr:
        miss = sp.Matrix(self.data) - sp.Matrix(self._mean)
        square = (miss.T * self._precision * miss)[0]
        volume = (2 * sp.pi) ** len(self.data) * self._covariance.det(method="berkowitz")
        return -(square + sp.log(volume)) / 2

    @cached_property
    def score(self) -> sp.ImmutableMatrix:
        return sp.ImmutableMatrix([self.log_density.diff(p) for p in self.parameters])

    def information(self) -> sp.ImmutableMatrix:
        slopes = sp.Matrix(self._mean).jacobian(self.parameters)
        changes = [self._precision * self._covariance.diff(p) for p in self.parameters]
        traces = [sum(a.multiply_elementwise(b.T)) / 2 for a, b in product(changes, repeat=2)]
        size = len(changes)
        return sp.ImmutableMatrix(size, size, traces) + slopes.T * self._precision * slopes

    def closed_information(self) -> sp.ImmutableMatrix | None:
        is_quick = len(self.data) <= _MOST_WRITTEN or self._spread.ndim == 1
        return self.information() if is_quick else None

    def root(self, values: Mapping[str, float]) -> Root:
        found, gradients = self.tape(values)
        if not (np.isfinite(found).all() and np.isfinite(gradients).all()):
            raise InputError("the mean and the covariance must be finite, and have finite slopes")
        slopes, (spread, changes) = gradients[self._places[0]], (found, gradients)
        spread, changes = spread[self._places[1]], changes[self._places[1]]
        if spread.ndim == 1:
            if spread.min() <= 0:
                raise InputError(f"variance {spread.argmin()} is {spread.min():g}, not positive")
            slopes, changes = slopes / np.sqrt(spread[:, None]), changes / spread[:, None]
        else:
            lower = _cholesky(spread)
            white = linalg.solve_triangular(lower, np.eye(len(lower)), lower=True)
            slopes = white @ slopes
            changes = (white @ changes.T @ white.T).reshape(len(self.names), -1).T
        matrix = np.vstack([slopes, changes / np.sqrt(2)])
        return Root(matrix, np.linalg.norm(matrix, axis=0))

    def log_likelihood(self) -> LogLikelihood:
        return partial(_of_vectors, self.tape, *self._places)

    def outline(self) -> Iterator[tuple[sp.Expr, list[Step]]]:
        size, names = len(self.data), [sp.latex(p) for p in self.parameters]
        x, mu = (sp.MatrixSymbol(name, size, 1) for name in ("x", "mu"))
        sigma, miss = sp.MatrixSymbol("Sigma", size, size), x - mu
        pairs = [
            (sp.MatrixSymbol(f"mu_{name}", size, 1), sp.MatrixSymbol(f"Sigma_{name}", size, size))
            for name in names
        ]
        trace, inverse = sp.Trace, sigma.inv()
        square = trace(miss.T * inverse * miss)
        scores = [
            trace(m.T * inverse * miss)
            + (trace(miss.T * inverse * s * inverse * miss) - trace(inverse * s)) / 2
            for m, s in pairs
        ]
        information = [
            [trace(m.T * inverse * n) + trace(inverse * s * inverse * t) / 2 for m, s in pairs]
            for n, t in pairs
        ]
        corner = min(size, 4)
        part = "" if corner == size else f", in its first {corner} of {size} rows,"
        block = self._spread[:corner, :corner] if self._spread.ndim == 2 else None
        block = sp.diag(*self._spread[:corner]) if block is None else block
        steps = [
            Step(f"The mean μ{part} is", sp.ImmutableMatrix(self._mean[:corner])),
            Step(f"The covariance Σ{part} is", sp.ImmutableMatrix(block)),
        ]
        slope = Step("Differentiate the log-density. A subscript on μ or Σ is a derivative.")
        average = Step("The mean's and the covariance's shares of the information add up.")
        yield from [
            (-(square + sp.log(sp.Determinant(sigma)) + size * sp.log(2 * sp.pi)) / 2, steps),
            (sp.ImmutableMatrix(scores), [slope]),
            (sp.ImmutableMatrix(information), [average]),
        ]


def _entries(given: Any, what: str) -> np.ndarray:
    if isinstance(given, sp.MatrixExpr):
        given = given.as_explicit()
    if isinstance(given, sp.MatrixBase):
        given = list(given) if 1 in given.shape else given.tolist()
    elif np.iterable(given) and not isinstance(given, str):
        given = given.tolist() if isinstance(given, np.ndarray | sp.NDimArray) else list(given)
    try:
        array = np.vectorize(partial(sp.sympify, strict=True), [object])(np.array(given, object))
    except (TypeError, ValueError):
        array = np.zeros(0)
    if not array.size or not all(isinstance(entry, sp.Expr) for entry in array.flat):
        raise InputError(f"{what} must be a list or an array of SymPy expressions and numbers")
    return array


def _poisson(count: sp.Expr, mean: sp.Expr) -> sp.Expr:
    return count * sp.log(mean) - mean - sp.log(sp.factorial(count))


def _cholesky(covariance: np.ndarray) -> np.ndarray:
    deviations = np.sqrt(abs(covariance.diagonal()))
    if (abs(covariance - covariance.T) > 1e-9 * np.outer(deviations, deviations)).any():
        raise InputError("the covariance is not symmetric")
    try:
        return np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:
        raise InputError("the covariance is not positive definite") from None


def _of_counts(
    tape: Tape, values: Mapping[str, Any], data: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    means, slopes = tape(values)
    counts, floor = data.mean(axis=1).T, _ROUNDING * means.max(axis=0)
    means = np.where(abs(means) < floor, floor, means)
    log_densities = (counts * np.log(means) - means).sum(axis=0)
    return log_densities, np.einsum("ips,is->ps", slopes, counts / means - 1)


def _of_vectors(
    tape: Tape, of_mean: Any, of_spread: Any, values: Mapping[str, Any], data: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    found, gradients = tape(values)
    miss, spread = data - found[of_mean].T[:, None], found[of_spread].T
    if of_spread.ndim == 1:
        weighted, volume = miss / spread[:, None], np.log(spread).sum(axis=1)
        by_spread = (weighted**2).mean(axis=1) - 1 / spread
    else:
        precision, volume = np.zeros(spread.shape), np.full(len(spread), np.nan)
        for i, matrix in enumerate(spread):  # one that is not positive must not stop the others
            lower, fault = linalg.lapack.dpotrf(matrix, lower=True)
            if not fault:
                volume[i] = 2 * np.log(lower.diagonal()).sum()
                precision[i] = linalg.lapack.dpotrs(lower, np.eye(len(lower)), lower=True)[0]
        weighted = miss @ precision
        by_spread = weighted.mT @ weighted / data.shape[1] - precision
    # By each distinct entry, since a large covariance has few of them.
    places = np.append(of_mean, of_spread)
    each = np.hstack([weighted.mean(axis=1), by_spread.reshape(len(data), -1) / 2])
    by_entry = np.array([np.bincount(places, row) for row in each])
    log_densities = -((miss * weighted).sum(axis=2).mean(axis=1) + volume) / 2
    return log_densities, np.einsum("ips,si->ps", gradients, by_entry)
