"""The command that plans an experiment."""

from typing import Annotated

from cyclopts import Parameter

from twostate.cli.options import OptionalNumbers, SchemeOption, Switch, Values
from twostate.cli.output import PRINTED, Output
from twostate.cli.values import entries, named_values, rate_matrix, value_lists

_TWO_STATES, _SCHEME = Parameter(group="Two states"), Parameter(group="Any scheme")
_PHOTONS, _TRACES = Parameter(group="Photons"), Parameter(group="Camera traces, with --scheme")
_SERIES = Parameter(
    help="The values of the scheme's parameters, as NAME=VALUE ... A list, as in c=1,10,100, is a "
    "known condition with a data set for each entry."
)
_FIX = Parameter(
    help="What the fit will hold, as NAME or NAME=VALUE: a scheme's parameter, a level such as "
    "efficiency_open or level_open, or exposure."
)


def plan(
    *,
    rates: Annotated[OptionalNumbers, _TWO_STATES] = (),
    population: Annotated[float | None, _TWO_STATES] = None,
    relaxation_rate: Annotated[float | None, _TWO_STATES] = None,
    scheme: Annotated[SchemeOption, _SCHEME] = None,
    values: Annotated[Values, _SERIES, _SCHEME] = (),
    fix: Annotated[Values, _FIX, _SCHEME] = (),
    known_levels: Annotated[Switch, _SCHEME] = False,
    shared_levels: Annotated[Switch, _SCHEME] = False,
    seed: Annotated[int, _SCHEME] = 0,
    efficiencies: Annotated[OptionalNumbers, _PHOTONS] = (),
    burst_photons: Annotated[float | None, _PHOTONS] = None,
    duration: Annotated[float | None, _PHOTONS] = None,
    photons: Annotated[float | None, _PHOTONS] = None,
    bursts: Annotated[float | None, _PHOTONS] = None,
    burst_rate: Annotated[float | None, _PHOTONS] = None,
    levels: Annotated[OptionalNumbers, _TRACES] = (),
    noise: Annotated[OptionalNumbers, _TRACES] = (),
    dt: Annotated[float | None, _TRACES] = None,
    exposure: Annotated[float | None, _TRACES] = None,
    frames: Annotated[float | None, _TRACES] = None,
    traces: Annotated[float | None, _TRACES] = None,
    count_rate: float | None = None,
    precision: float | None = None,
    output: Output = PRINTED,
) -> None:
    """Say how precise an experiment will be, or how long it must run.

    Parameters
    ----------
    rates
        The two transition rates in 1/s, k12 k21, in place of the next two options.
    population
        The first state's population (0.5).
    relaxation_rate
        The sum of the two transition rates, in 1/s.
    known_levels
        Take the levels or efficiencies as known. Otherwise they are fitted.
    shared_levels
        Give every data set of a series the same levels.
    seed
        For the simulation that gives a scheme's information.
    efficiencies
        The two states' FRET efficiencies, the lower first. With --scheme, each level's; they are
        evenly spread by default.
    burst_photons
        Photons in a burst; inf for one long trajectory.
    duration
        With --scheme: each burst's length in seconds, in place of its photons.
    photons
        Give the errors for this many photons.
    bursts
        Give the errors for this many bursts.
    burst_rate
        Bursts a second, to give the length of the measurement in minutes.
    levels
        Each level's signal or efficiency. They are evenly spread by default.
    noise
        The standard deviation of Gaussian noise, for all levels or for each. With 0 and no
        exposure, the traces are sequences of states.
    dt
        A frame's length in seconds.
    exposure
        The share of each frame that is averaged, from 0 (a point, the default) to 1.
    frames
        The number of frames in each trace. Without it, --precision gives one long trace's.
    traces
        Give the errors for this many traces.
    count_rate
        Photons a second, of both colours together: inside a burst, or in a trace of counts.
    precision
        Give the size that brings the parameters to this relative error, such as 0.1.
    """
    output.check([scheme])
    from twostate.analyses import planning

    result = planning.plan(
        scheme=scheme,
        values={n: x if len(x) > 1 else x[0] for n, x in value_lists(values).items()} or None,
        fixed=_fixed(fix) or None,
        known_levels=known_levels,
        shared_levels=shared_levels,
        efficiencies=efficiencies or None,
        rates=rate_matrix(rates, 2, 0) if rates else None,
        population=population,
        relaxation_rate=relaxation_rate,
        count_rate=count_rate,
        burst_photons=burst_photons,
        duration=duration,
        photons=photons,
        bursts=bursts,
        burst_rate=burst_rate,
        levels=levels or None,
        noise=noise or None,
        dt=dt,
        exposure=exposure,
        frames=frames,
        traces=traces,
        precision=precision,
        seed=seed,
    )
    output.emit(result)


def _fixed(words: tuple[str, ...]) -> dict[str, float | None]:
    """A name alone is held at its planned value."""
    pairs = tuple(entry for entry in entries(words) if "=" in entry)
    alone = dict.fromkeys(entry for entry in entries(words) if "=" not in entry)
    return alone | named_values(pairs, "--fix")
