"""The scheme that the data choose for their levels, and its estimates."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from twostate.numerics.estimates import WIDEST, Z95, Estimate
from twostate.numerics.inference.findings import Findings, Judgement, infer
from twostate.numerics.inference.objective import Maximum
from twostate.numerics.inference.rewiring import Rewiring
from twostate.numerics.inference.uncertainty import Uncertainty
from twostate.numerics.traces.hidden.choice import Scored
from twostate.numerics.traces.hidden.hidden_states import HiddenStates
from twostate.numerics.traces.hidden.iterate import Iterate
from twostate.numerics.traces.hidden.model import Kind
from twostate.numerics.traces.hidden.noise import with_shape
from twostate.numerics.traces.hidden.objective import AtMaximum, OnTable
from twostate.numerics.traces.hidden.refine import refined

_MOST_PROFILED = 4
"""States. With more, an absent jump's bound comes from the curvature alone."""
_MOST_RIVALS = 5


class Chosen(NamedTuple):
    top: Iterate
    wirings: list[np.ndarray]
    """The rates of each that the data cannot tell from the first, which is that of `top`."""
    rivals: list[Findings]
    """The defensible models, whose doubt belongs in the intervals."""
    bounds: np.ndarray | None
    """The highest rate that the data allow for each jump, where some are absent."""
    tried: dict[Kind, Scored]
    molecules_differ: bool


def chosen_scheme(top: Iterate, dt: float) -> Chosen:
    """Hidden states, and then the jumps that are needed."""
    search = HiddenStates(top, dt)
    model = search.with_hidden_states()
    every = search.objective(model)
    point = every.parameters.inside(every.coordinates(model), 0.1 / math.sqrt(search.size + 100))
    # By the Bayesian information criterion, in which the jumps that were seen are the sample.
    price = math.log(max(model.flux * search.size, math.e**4)) / 2
    rewiring = Rewiring(every, every.wiring, price, top.at.frames.is_large)
    best, *others = found = rewiring.wirings(point)
    is_hidden, is_whole = model.states > top.at.model.states, best.jumps == every.wiring.jumps.sum()
    wirings, rest = [wired.rates for wired in found], (search.tried, search.molecules_differ)
    if is_whole and not is_hidden:
        return Chosen(top, wirings, [], None, *rest)
    rivals = []
    for wired in others[:_MOST_RIVALS]:
        own = search.objective(rival := every.model(wired.point), wired.rates > 0)
        rivals.append(_rival(own, own.coordinates(rival)))
    if is_hidden:
        point = every.parameters.inside(best.point, 1 / math.sqrt(search.size + 100))
        highs = _highs_beside_ridges(every, rewiring.fitted(point)[0].point, rivals)
    else:
        rivals.append(_rival(every, rewiring.fitted(point)[0].point, best.rates == 0))
        highs = _highs(rivals[-1])
    model = every.model(best.point).with_rates(best.rates * dt, model.layout.level_of)
    top = refined(top.at.frames, model._replace(start=every.model(best.point).start), top.options)
    return Chosen(with_shape(top), wirings, rivals, _bounds(highs, top, dt), *rest)


def _rival(objective: OnTable, point: np.ndarray, profiled: np.ndarray | None = None) -> Findings:
    def judge(at: Uncertainty[OnTable]) -> Judgement:
        marked = np.zeros_like(at.fixed)
        if profiled is not None and len(profiled) <= _MOST_PROFILED:
            marked[at.quantities.keys == "rates"] = profiled.ravel()
        return Judgement(None, np.zeros_like(marked), marked)

    return infer(_uncertainty(objective, point), judge)


def _uncertainty(objective: OnTable, point: np.ndarray) -> Uncertainty[OnTable]:
    maximum = Maximum(objective, point, float(objective(point[None])[0][0]), True)
    return Uncertainty(maximum, patient=False)


def _highs(found: Findings) -> np.ndarray:
    """Each rate's upper limit, which is infinite if it is withheld."""
    rows = np.flatnonzero(found.quantities.keys == "rates")
    return np.array([(found.estimates[row].interval or [0, np.inf])[1] for row in rows])


def _highs_beside_ridges(every: OnTable, point: np.ndarray, rivals: list[Findings]) -> np.ndarray:
    """The likelihood is flat from one wiring to its equivalents, so no curvature bounds a jump
    that grows on the way. The wirings that have the jump bound it."""
    found = infer(
        _uncertainty(every, point), lambda at: Judgement(None, at.flat, np.zeros_like(at.flat))
    )
    own = _highs(found)
    theirs = np.max([np.zeros_like(own), *map(_highs, rivals)], axis=0)
    return np.where(np.isinf(own) & (theirs > 0), theirs, own)


def _bounds(highs: np.ndarray, top: Iterate, dt: float) -> np.ndarray:
    """Where hidden states let a jump grow without loss, it ends by being its state's only exit."""
    model = top.at.model
    level_of = np.array(model.layout.level_of)
    is_hidden = model.states > level_of.max() + 1
    fastest = (np.equal.outer(level_of, level_of) * model.leaving).max(axis=1, keepdims=True)
    highest = 2 * fastest / dt if is_hidden else 2 / dt
    least = _unseen(top, dt) if model.start is None else 0
    return np.maximum(np.minimum(np.reshape(highs, model.rates.shape), highest), least)


def _unseen(top: Iterate, dt: float) -> np.ndarray:
    """[from, to]: the highest rate of a jump that would be seen, and is not."""
    times = top.at.model.populations * top.at.histogram.used * dt
    return np.tile(Z95**2 / 2 / times[:, None], len(times))


def estimates(top: Iterate, dt: float, cause: str | None, bounds: np.ndarray | None) -> Findings:
    """Less what the data cannot support. An absent jump gets its bound."""
    objective, model = AtMaximum(top, dt), top.at.model
    is_single, absent = model.states == 1, model.layout.absent
    is_split = not (cause or model.has_equilibrium(top.at.histogram.used))

    def judge(at: Uncertainty[AtMaximum]) -> Judgement:
        keys, values = at.quantities.keys, at.values
        is_share = np.char.endswith(keys, "populations")
        widest = WIDEST * values * np.where(is_share, 2 * (1 - values), 1)
        withheld = ~at.quantities.are_nuisance & (keys != "rates") & (at.errors > widest)
        if is_split:  # only the floor of the rates would set these
            withheld |= ~at.quantities.are_nuisance & (keys != "rates")
            at.fixed = at.fixed & ~withheld
        if cause or is_single:
            withheld = (
                np.isin(keys, ["exposure", "dwell_times"])
                if is_single
                else (keys != "rates") | ~at.fixed
            )
            at.fixed = at.fixed & ~withheld
        return Judgement(cause, withheld, np.zeros_like(withheld))

    maximum = Maximum(objective, objective.point, top.log_likelihood, top.converged)
    found = infer(Uncertainty(maximum, patient=False), judge)
    each, remarks, states = [*found.estimates], [*found.remarks], top.at.model.states
    for place, row in enumerate(np.flatnonzero(found.quantities.keys == "rates").tolist()):
        rate, error, interval = each[row]
        if bounds is not None and place in absent:
            high = float(bounds.flat[place])
            each[row], remarks[row] = Estimate(0.0, high / Z95, [0.0, high]), "rate_at_zero"
        elif states > 2 and rate and error and interval and rate < Z95 * error:
            interval[0] = 0.0  # a way round through a third state can explain the jumps
    if (
        bounds is not None
        and (rows := np.flatnonzero(found.quantities.keys == "exchange_rates")).size
    ):
        members = np.eye(max(model.layout.level_of) + 1)[[*model.layout.level_of]]
        shares = members * model.populations[:, None] / (model.populations @ members)
        highs = shares.T @ bounds @ members * (1 - np.eye(members.shape[1]))
        for row, high in zip(rows.tolist(), highs.ravel().tolist(), strict=True):
            each[row] = (
                Estimate(0.0, high / Z95, [0.0, high]) if each[row].value == 0 else each[row]
            )
    return replace(found, estimates=each, remarks=remarks)
