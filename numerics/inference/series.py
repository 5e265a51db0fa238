"""A scheme, fitted to one data set or globally to a series of them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import islice
from typing import Generic, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.numerics.inference.findings import Findings, Judgement, infer
from twostate.numerics.inference.guesses import Guesses, Sketch
from twostate.numerics.inference.laws import RateLaws, law_key, with_own_rates
from twostate.numerics.inference.objective import Joint, Maximum, Some
from twostate.numerics.inference.parameters import Range, Values, free
from twostate.numerics.inference.quantities import Quantities
from twostate.numerics.inference.search import maximise, polished
from twostate.numerics.inference.uncertainty import Uncertainty
from twostate.numerics.kinetics import Kinetics

LAW_FAILS = 0.01
"""The p-value below which the data sets scatter about the laws by more than their errors."""
_STARTS, _STARTS_PER_HIDDEN_STATE = 3, 5
_KINETIC = ("law ", "populations", "rates", "relaxation_rate", "dwell_times")


class DataSet(NamedTuple, Generic[Some]):
    known: Mapping[str, float]
    """Its condition."""
    sketch: Sketch
    rate_range: Range
    objective: Callable[[RateLaws], Some]
    """Its likelihood under these laws."""
    is_telling: bool = True
    """False if that does not depend on the rates at all."""


class Global(NamedTuple, Generic[Some]):
    findings: Findings[Joint[Some]]
    alone: list[Findings[Some]]
    """In a series, each data set with the scheme's jumps and rates of its own."""
    p_value: float | None
    """Of the laws and the shared values, against those."""

    def part(self, index: int) -> Findings[Joint[Some]]:
        joint = self.findings.maximum.objective
        return self.findings.only(joint.rows[index], joint.parts[index].quantities)

    def shared(self) -> Findings[Joint[Some]]:
        quantities, names = self.findings.quantities, self.findings.maximum.objective.shared
        own = Quantities({key: x for key, x in quantities.reported.items() if key in names})
        return self.findings.only(np.flatnonzero(np.isin(quantities.keys, [*names])), own)

    def maximum(self, index: int) -> Maximum[Some]:
        """The global maximum, as one data set sees it."""
        top = self.findings.maximum
        part, point = top.objective.parts[index], top.point[top.objective.places[index]]
        return Maximum(part, point, float(part(point[None])[0][0]), top.converged)


def fit_laws(
    kinetics: Kinetics,
    sets: Sequence[DataSet[Some]],
    held: Mapping[str, float],
    shared: Collection[str],
    undetermined: Callable[[Mapping[str, float]], Mapping[str, ArrayLike]],
) -> Global[Some]:
    """All data sets have the scheme's parameters, `held` or free, and the `shared` keys.

    `undetermined` takes the parameters' values, and marks by key what no amount of data would fix.
    """
    from scipy.special import chdtrc

    guesses = Guesses(kinetics, [{**s.known, **held} for s in sets], [s.sketch for s in sets])
    ranges, others, stream = (
        guesses.ranges(),
        _other_values([s.sketch for s in sets]),
        iter(guesses),
    )
    declared = {
        name: (np.array(held.get(name, np.nan)), ranges.get(name, Range(0, 1)))
        for name in kinetics.parameters
        if name not in sets[0].known
    }
    parts = [s.objective(RateLaws(kinetics, s.known, declared, s.rate_range)) for s in sets]
    if taken := [name for name in declared if parts[0].quantities.names.count(name) > 1]:
        raise InputError(f"The fit has a parameter {taken[0]} of its own: rename the scheme's.")
    joint = Joint(parts, [*shared, *map(law_key, declared)])
    count = _STARTS + _STARTS_PER_HIDDEN_STATE * (len(kinetics.states) - len(kinetics.levels))

    def starts() -> list[np.ndarray]:
        laws = ({law_key(n): np.array(x) for n, x in law.items()} for law in islice(stream, count))
        return [joint.coordinates([{**own, **law} for own in others]) for law in laws]

    maximum = maximise(joint, starts, starts)
    alone = [_alone(kinetics, s, maximum, i) for i, s in enumerate(sets) if len(sets) > 1]
    gain = sum(own.maximum.log_likelihood for own in alone) - maximum.log_likelihood
    freedom = sum(own.maximum.free for own in alone) - maximum.free
    p_value = float(chdtrc(freedom, 2 * max(gain, 0))) if freedom > 0 else None

    def judge(at: Uncertainty[Joint[Some]]) -> Judgement:
        if p_value is not None and p_value < LAW_FAILS:  # the errors then come from that scatter
            kinetic = [key.startswith(_KINETIC) for key in at.quantities.keys]
            at.widen(np.where(kinetic, 2 * gain / freedom, 1.0), freedom)
        if not (any(s.sketch.is_clear for s in sets) or (shared and len(kinetics.levels) > 2)):
            return Judgement("levels_not_seen", np.ones_like(at.fixed), at.fixed)
        at.unseen |= _redundant(at, [i for i, s in enumerate(sets) if s.is_telling])
        # States that look alike leave curved ridges, along which any rate can move far.
        values = joint.parameters.values(at.maximum.point)
        for key, marks in undetermined({n: float(values[law_key(n)]) for n in declared}).items():
            at.unseen[at.quantities.keys == key] |= np.ravel(marks)
        is_law = np.char.startswith(at.quantities.keys, law_key(""))
        has_ridges = len(kinetics.states) > len(kinetics.levels) and at.skewed[is_law].any()
        on_ridges = is_law | (at.quantities.keys == "rates of set 0") & (len(sets) == 1)
        return _judgement(at, at.skewed | has_ridges & on_ridges)

    return Global(infer(Uncertainty(maximum), judge), alone, p_value)


def _judgement(at: Uncertainty, profiled: np.ndarray) -> Judgement:
    if not at.maximum.converged:
        return Judgement("not_converged", np.ones_like(profiled), profiled)
    return Judgement(None, at.unseen, profiled)


def _redundant(at: Uncertainty[Joint[Some]], sets: Sequence[int]) -> np.ndarray:
    """The quantities that the laws can move while every rate of these sets stays, as a force law's
    can at one force. Such a ridge is curved, so a Hessian need not show it."""
    from scipy.linalg import null_space

    groups = at.objective.parameters.groups
    own = [at.by_angle[:, g.coordinates] for n, g in groups.items() if n.startswith(law_key(""))]
    if not ((slopes := np.hstack([at.by_angle[:, :0], *own])).size and sets):
        return np.zeros_like(at.fixed)
    are_rates = np.isin(at.quantities.keys, [f"rates of set {i}" for i in sets])
    sizes = abs(slopes[are_rates]).max(axis=0)
    slopes /= np.where(sizes > 0, sizes, 1)
    along = slopes @ null_space(slopes[are_rates], 1e-9)
    return abs(along).sum(axis=1) > 1e-5 * abs(slopes).sum(axis=1)


def _other_values(sketches: Sequence[Sketch]) -> list[Values]:
    """A data set that does not show every level starts from the nearest that does."""
    clear = [i for i, sketch in enumerate(sketches) if sketch.is_clear]
    nearest = (min(clear, key=lambda j: abs(i - j), default=i) for i in range(len(sketches)))
    return [sketches[i].values for i in nearest]


def _alone(
    kinetics: Kinetics, data: DataSet[Some], maximum: Maximum[Joint[Some]], index: int
) -> Findings[Some]:
    joint, wiring = maximum.objective, with_own_rates(kinetics)
    part, point = joint.parts[index], maximum.point[joint.places[index]]
    rates = np.array(part.quantities.nested(part.report(point[None])[0][0])["rates"])
    declared = dict.fromkeys(wiring.parameters, (free(), data.rate_range))
    own = data.objective(RateLaws(wiring, {}, declared, data.rate_range))
    laws = {
        law_key(n): rates[jump] for n, jump in zip(wiring.parameters, wiring.jumps, strict=True)
    }
    values = part.parameters.values(point) | laws
    if not data.sketch.is_clear:  # left free, a level that is not there would be made of noise
        own.parameters = own.parameters.holding({n: values[n] for n in {*joint.shared} - {*laws}})
    start = own.parameters.coordinates(values)
    top = polished(own, own.parameters.inside(start, 1 / np.sqrt(own.size + 100)))
    return infer(Uncertainty(top), lambda at: _judgement(at, np.zeros_like(at.fixed)))
