"""A log-density of one or more variables, continuous or whole."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import sympy as sp

from twostate.errors import InputError
from twostate.theory.formula import Step
from twostate.theory.likelihood.cubature import Cubature
from twostate.theory.likelihood.expectations import Expectations, Limits
from twostate.theory.likelihood.family import Family, LogLikelihood, Root
from twostate.theory.likelihood.tape import Tape

_NORMALISED = 1e-6


class LogDensity(Family):
    def __init__(
        self,
        log_density: sp.Expr,
        data: Sequence[sp.Symbol],
        parameters: Sequence[sp.Symbol],
        support: Any,
    ) -> None:
        super().__init__([log_density], parameters)
        self.log_density, self.data = log_density, tuple(data)
        self.supports = _supports(self.data, support)
        for x, ends in self.supports.items():
            if moving := [p.name for p in parameters if ends.has(p)]:
                raise InputError(
                    "there is no Cramér-Rao bound when a parameter moves the support, "
                    f"as {', '.join(moving)} does for {x}"
                )
            if not log_density.has(x) and ends.has(sp.oo, -sp.oo):
                raise InputError(f"the log-density does not hold {x}")
        self._limits = _nested(self.supports)
        self._exact = Expectations(log_density, self._limits, parameters)

    @cached_property
    def symbols(self) -> set[sp.Symbol]:
        return sp.Tuple(self.log_density, *self.supports.values()).free_symbols - set(self.data)

    @property
    def score(self) -> sp.ImmutableMatrix:
        return self._exact.score

    @property
    def total(self) -> sp.Expr:
        return self._exact.total

    def information(self) -> sp.ImmutableMatrix:
        return self._exact.undone_information()

    def closed_information(self) -> sp.ImmutableMatrix | None:
        return self._exact.closed_information()

    def root(self, values: Mapping[str, float]) -> Root:
        rules = [Cubature(*group, self.names) for group in self._groups]
        roots, totals = zip(*(rule(values) for rule in rules), strict=True)
        if abs(sum(totals)) > _NORMALISED:
            for rule in rules:
                rule.refuse_undefined()
        # The first row holds the scores' means, which are 0 unless a normalising term was dropped.
        sizes = np.linalg.norm(np.vstack(roots)[:, 1:], axis=0)
        total = float(np.exp(min(sum(totals), 700)))
        return Root(np.vstack([root[1:, 1:] for root in roots]), sizes, total)

    @cached_property
    def _groups(self) -> list[tuple[sp.Expr, Limits]]:
        """The log-density and limits of each set of variables that is independent of the rest."""
        terms = _terms(self.log_density, self.data) if self.data[1:] else [self.log_density]
        groups = [{x} for x in self.data]
        for link in [*terms, *(sp.Tuple(*limit) for limit in self._limits)]:
            if joined := [group for group in groups if link.has(*group)]:
                groups = [group for group in groups if group not in joined] + [set().union(*joined)]
        found: list[tuple[sp.Expr, Limits]] = []
        for group in groups:
            own = [t for t in terms if t.has(*group) or not (found or t.has(*self.data))]
            limits = [limit for limit in self._limits if limit[0] in group]
            found.append((sp.Add(*own), limits))
        return found

    def log_likelihood(self) -> LogLikelihood:
        return partial(_mean_log_density, self.tape, [x.name for x in self.data])

    def outline(self) -> Iterator[tuple[sp.Expr, list[Step]]]:
        ranges = [
            Step(
                f"{x} is {'a whole number' if x.is_integer else 'continuous'}, and runs over",
                sp.Interval(*ends, *(end.is_infinite is True for end in ends)),
            )
            for x, ends in self.supports.items()
        ]
        yield self.log_density, ranges
        yield self.score, [Step("Differentiate the log-density by each parameter.")]
        yield self.information(), [Step("Average each product of two scores over the density.")]


def _mean_log_density(
    tape: Tape, names: Sequence[str], values: Mapping[str, Any], data: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    columns = {name: data[..., i] for i, name in enumerate(names)}
    (logs,), (scores,) = tape({k: np.asarray(v)[..., None] for k, v in values.items()} | columns)
    return logs.mean(axis=-1), scores.mean(axis=-1)


def _supports(data: Sequence[sp.Symbol], support: Any) -> dict[sp.Symbol, sp.Tuple]:
    if support is None:
        support = {}
    elif not isinstance(support, Mapping):
        is_list = isinstance(support, list | tuple) and len(support) == len(data)
        if len(data) > 1 and not is_list:
            raise InputError("the support must be a list or a dict of each variable's two ends")
        support = dict(zip(data, support if is_list else [support], strict=True))
    given = {str(name): ends for name, ends in support.items()}
    if unknown := given.keys() - {x.name for x in data}:
        raise InputError(
            f"the support names {', '.join(sorted(unknown))}, which is not in the data"
        )
    return {x: _ends(x, given.get(x.name)) for x in data}


def _ends(x: sp.Symbol, given: Any) -> sp.Tuple:
    if given is None:
        least = int(bool(x.is_integer and x.is_nonzero))
        return sp.Tuple(
            least if x.is_nonnegative else -sp.oo, -least if x.is_nonpositive else sp.oo
        )
    ends = (given.start, given.end) if isinstance(given, sp.Interval) else given
    try:
        low, high = (sp.sympify(end, strict=True) for end in ends)
    except (TypeError, ValueError):
        raise InputError(f"the support of {x} must be its two ends, not {given!r}") from None
    if not (isinstance(low, sp.Expr) and isinstance(high, sp.Expr)):
        raise InputError(f"the support of {x} must be its two ends, not {given!r}")
    return sp.Tuple(low, high)


def _nested(supports: Mapping[sp.Symbol, sp.Tuple]) -> Limits:
    """From the outermost in: each after those that its ends hold, and whole numbers early."""
    left, limits = sorted(supports, key=lambda x: not x.is_integer), []
    while left:
        if (x := next((x for x in left if not supports[x].has(*left)), None)) is None:
            names = ", ".join(x.name for x in left)
            raise InputError(f"the supports of {names} depend on each other; give one fixed ends")
        left.remove(x)
        limits.append((x, *supports[x]))
    return limits


def _terms(expression: sp.Expr, data: Sequence[sp.Symbol]) -> list[sp.Expr]:
    """They add up to it, with constant factors multiplied in."""
    factor, rest = expression.as_independent(*data, as_Add=False)
    parts = rest.args if rest.is_Add else ()
    if isinstance(rest, sp.log) and rest.args[0].is_Mul:
        powers = [f for f in rest.args[0].args if isinstance(f, sp.exp)]
        others = sp.log(sp.Mul(*(f for f in rest.args[0].args if f not in powers)))
        parts = [others, *(power.exp for power in powers)] if powers else ()
    return [factor * term for part in parts for term in _terms(part, data)] or [expression]
