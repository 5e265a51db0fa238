"""The result of a fit whose rates are all free: with so many states, or with the data's choice."""

from collections.abc import Iterator, Mapping
from string import ascii_uppercase
from typing import Any

import numpy as np

from twostate.analyses.result import by_level
from twostate.analyses.traces import flags
from twostate.analyses.traces.result import TraceFit, trace_fit
from twostate.numerics.inference.comparison import Comparison, Trial, spanning
from twostate.numerics.inference.cycles import cycles
from twostate.numerics.traces.hidden.choice import Scored
from twostate.numerics.traces.hidden.fit import LevelFit
from twostate.numerics.traces.hidden.hidden_states import MOST_STATES
from twostate.numerics.traces.hidden.model import Kind
from twostate.numerics.traces.hidden.ranges import molecule_means
from twostate.numerics.traces.hidden.wirings import Chosen, chosen_scheme, estimates

_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_NUMBERS += ["eleven", "twelve"]


def with_free_rates(fit: LevelFit, settings: Mapping[str, Any], chooses: bool) -> TraceFit:
    top, ladder, block, cause, is_misfit = fit.found
    dt, levels = fit.traces.dt * block, top.at.model.states
    is_chosen = chooses and not cause and levels > 1
    chosen = chosen_scheme(top, dt) if is_chosen else Chosen(top, [], [], None, {}, False)
    model = (top := chosen.top).at.model
    own = estimates(top, dt, cause, chosen.bounds)
    found, level_of = spanning(own, chosen.rivals), model.layout.level_of
    numbers, names = by_level(found.numbers(), level_of), _state_names(level_of)
    is_hidden, rates = model.states > levels, np.array(numbers["rates"], float)
    wirings = [_scheme_text(names, level_of, each > 0) for each in chosen.wirings if each.any()]
    raised = flags.flags_named(cause or (np.isnan(rates).any() and "not_identifiable"))
    if not cause:
        is_settled = model.has_equilibrium(top.at.histogram.used)
        absent = np.argwhere((rates == 0) & ~np.eye(model.states, dtype=bool))
        raised += flags.flags_named(
            len(wirings) > 1 and "equivalent_wirings",
            is_misfit and "misfit",
            ("not_at_equilibrium" if is_settled else "no_equilibrium")
            if model.start is not None
            else None,
            (found.rates_differ or chosen.molecules_differ) and "molecules_differ",
            not chooses and len(absent) > 0 and "rate_at_zero",
            chooses and levels >= MOST_STATES and "hidden_states_not_sought",
        )
        if chooses and ladder.refused:
            means = (molecule_means(each.at)[0] for each in (ladder.refused, top))
            raised += flags.unresolved_level(*means)
    # A likelihood of the totals too, or of counts for their ratio, is not the ladder's.
    frames = top.at.frames
    is_comparable = not frames.lighting and frames.emission == ladder.frames.emission
    tried = (ladder.tried if is_comparable else {}) | chosen.tried | {model.kind: Scored.of(top)}
    return trace_fit(
        fit,
        top,
        **numbers,
        model=_name(level_of),
        states=names if is_hidden else None,
        wirings=wirings,
        cycles=cycles(own) if model.states > 2 else [],
        free=top.free,
        flags=(*raised, *flags.preparation(fit)),
        comparison=_table(tried, model.kind) if len(tried) > 1 else (),
        settings=settings,
    )


def _name(level_of: tuple[int, ...]) -> str:
    counts = np.bincount(level_of)
    hidden = f" ({' + '.join(map(str, counts))} on {_NUMBERS[len(counts) - 1]} levels)"
    return f"{_NUMBERS[len(level_of) - 1]}-state" + hidden * (len(counts) < len(level_of))


def _table(tried: Mapping[Kind, Scored], chosen: Kind) -> tuple[Trial, ...]:
    comparison: Comparison[Scored] = Comparison(lambda scored: scored.price)
    for (level_of, *terms), scored in tried.items():
        present = (
            name.replace("_", " ") for name, has in zip(Kind._fields[1:], terms, strict=True) if has
        )
        comparison.tried[" + ".join([_name(level_of), *present])] = scored
    return comparison.table(tried[chosen], {})


def _state_names(level_of: tuple[int, ...]) -> tuple[str, ...]:
    """A letter for each level, and a number where several states share it."""
    return tuple(
        ascii_uppercase[level] + str(level_of[: i + 1].count(level)) * (level_of.count(level) > 1)
        for i, level in enumerate(level_of)
    )


def _scheme_text(names: tuple[str, ...], level_of: tuple[int, ...], jumps: np.ndarray) -> str:
    """As `scheme=` takes it."""

    def lines() -> Iterator[str]:
        for i, j in np.argwhere(np.triu(jumps | jumps.T)).tolist():
            yield f"{names[i]} {'<' * int(jumps[j, i])}-{'>' * int(jumps[i, j])} {names[j]}"
        for level in range(max(level_of) + 1):
            own = (name for name, shown in zip(names, level_of, strict=True) if shown == level)
            yield f"level {ascii_uppercase[level].lower()} = {' '.join(own)}"

    return "; ".join(lines())
