"""The plan of an experiment: on two states, or on a user's scheme."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from twostate.results import Flag, Result


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan(Result):
    """An experiment's size, and the smallest standard deviations that it allows.

    The size is in `photons`. `k_over_n` is the relaxation rate over the count rate. `flags` say
    where the plan may mislead.
    """

    photons: int
    bursts: int | None
    """None for one long trajectory."""
    observation_time: float
    """Seconds spent inside bursts."""
    minutes: float | None
    """The length of the measurement, if the rate of bursts is given."""
    k_over_n: float
    errors: Mapping[str, Any]
    """Absolute, under `efficiencies`, `populations`, `rates` and `relaxation_rate`."""
    relative_errors: Mapping[str, float | None]
    """Of `efficiency_1`, `efficiency_2`, `population` and `relaxation_rate`; None for a 0."""
    limiting_parameter: str
    """The one with the largest relative error."""
    paper: Mapping[str, Mapping[str, float]]
    """Absolute errors by Gopich's `slow` (Eqs. 5, 6) and `fast` (Eq. 8) limits, by parameter."""
    flags: tuple[Flag, ...]


@dataclass(frozen=True, kw_only=True, repr=False)
class SchemePlan(Result):
    """An experiment's size, and the smallest standard deviations that it allows.

    Sizes and times are those of each data set. An error is None where the data do not determine
    the number, and 0 where it is fixed.

    `scheme` is the scheme's text, and `states` the order of its states in each list. The size is in
    `photons` or in `traces`. `flags` say where the plan may mislead.
    """

    scheme: str
    states: tuple[str, ...]
    photons: int | None = None
    bursts: int | None = None
    """None for one long trajectory."""
    frames: int | None = None
    """In each trace."""
    traces: int | None = None
    observation_time: float
    """Seconds inside bursts or traces."""
    minutes: float | None
    """The length of the measurement, if the rate of bursts is given."""
    parameters: Mapping[str, float]
    """Under the fit's names: the scheme's own, and the levels that all data sets share."""
    errors: Mapping[str, Any]
    """Absolute, under `parameters`. With one data set, also the keys of its entry in `sets`."""
    relative_errors: Mapping[str, float | None]
    """Of the scheme's free parameters and the `combinations`; None also for a value of 0."""
    limiting_parameter: str | None
    """The one with the largest relative error."""
    unidentifiable: tuple[Mapping[str, Any], ...]
    """Each group of `parameters` that no amount of data tells apart, with the number of their
    combinations that are `determined`, the names of such `combinations`, and a choice to `fix`."""
    combinations: Mapping[str, Mapping[str, float | None]]
    """The `value` and the `error` of each of those."""
    sets: tuple[Mapping[str, Any], ...]
    """Each data set's `conditions`, its `rates`, `populations` and `efficiencies` or `levels` by
    state, and their `errors`."""
    method: Mapping[str, Any]
    """The `name` of the route to the information, the photons or frames `simulated` for each data
    set, and the `precision`: the largest relative standard error that this leaves in an error."""
    flags: tuple[Flag, ...]
