"""Planning an experiment: two states by their exact bound, or any scheme."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from twostate.analyses.planning import two_states
from twostate.errors import InputError
from twostate.suggestions import listed

_TWO_STATES = "rates", "population", "relaxation_rate"
_BOTH = (
    "efficiencies",
    "count_rate",
    "burst_photons",
    "photons",
    "bursts",
    "precision",
    "burst_rate",
)


def plan(
    *,
    scheme: Any = None,
    values: Mapping[Any, Any] | None = None,
    conditions: Sequence[Mapping[str, float]] | Mapping[str, float] | None = None,
    fixed: Mapping[str, Any] | Collection[str] | None = None,
    known_levels: bool = False,
    shared_levels: bool = False,
    efficiencies: ArrayLike | Mapping[str, float] | None = None,
    rates: ArrayLike | None = None,
    population: float | None = None,
    relaxation_rate: float | None = None,
    count_rate: float | None = None,
    burst_photons: ArrayLike | None = None,
    duration: float | None = None,
    photons: float | None = None,
    bursts: float | None = None,
    burst_rate: float | None = None,
    levels: ArrayLike | Mapping[str, float] | None = None,
    noise: ArrayLike | Mapping[str, float] | None = None,
    dt: float | None = None,
    exposure: float | None = None,
    frames: float | None = None,
    traces: float | None = None,
    precision: float | None = None,
    seed: int = 0,
) -> Any:
    """The errors that an experiment of some size gives, or the size that a `precision` takes.

    Photons take `efficiencies`, a `count_rate`, and `photons` or `bursts` as the size.
    `burst_photons` is one length, the lengths of typical bursts, or `math.inf` for one long
    trajectory. `burst_rate`, in bursts a second, turns bursts into minutes.

    Two states take the first one's `population` (0.5) and the `relaxation_rate`, and give a `Plan`.
    `precision` is a relative error, asked of these and of both efficiencies. A matrix of `rates`,
    such as a fit's, can stand in for the two.

    A `scheme` takes its parameters' `values`, and gives a `SchemePlan`. `precision` is asked of
    its parameters. Bursts can have a `duration` in place of their photons. Camera traces take
    `levels`, `noise` or a `count_rate`, `dt`, `exposure` and `frames`, as `simulate_traces` does,
    and `traces` as the size.

    `conditions`, or a list among the `values`, make a series with the size for each data set.
    `fixed` holds the names that the fit will hold, or maps them to their values. The levels are
    fitted for each data set, unless they are `known_levels` or `shared_levels`. `seed` sets the
    simulation behind a scheme's errors.
    """
    options = dict(locals())
    given = [name for name, x in options.items() if x is not None and x is not False]
    if scheme is not None:
        if wrong := [name for name in _TWO_STATES if name in given]:
            raise InputError(f"a scheme's values set the {_words(wrong)}: leave it out")
        from twostate.analyses.planning.scheme import plan_scheme  # loads numba

        return plan_scheme(**{name: x for name, x in options.items() if name not in _TWO_STATES})
    if wrong := [name for name in given if name not in (*_TWO_STATES, *_BOTH, "seed")]:
        raise InputError(
            f"give a scheme and its values to plan with {_words(wrong)}. For two states, that is "
            "--scheme 'A <-> B : a, b' --values a=100 b=200, with your rates in 1/s"
        )
    arguments = {name: options[name] for name in given if name not in ("seed", "rates")}
    if rates is not None:
        if wrong := [name for name in _TWO_STATES if name in arguments]:
            raise InputError(f"the rates set the {_words(wrong)}: leave it out")
        arguments |= two_states.relaxation(rates)
    needed = "efficiencies", "relaxation_rate", "count_rate", "burst_photons"
    if missing := [name for name in needed if name not in arguments]:
        raise InputError(f"give the {_words(missing)}, or a scheme and its values")
    return two_states.plan(**arguments)


def _words(names: Sequence[str]) -> str:
    return listed(names).replace("_", " ")
