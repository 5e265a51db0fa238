"""Time traces: states, one signal, or donor and acceptor counts, at even steps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.numerics.checks import LARGEST, positive, read_only, vector, whole, within_limit

Kind = Literal["states", "signal", "counts"]
MISSING = -1
MAX_STATES = 127
MAX_FRAMES = 1_000_000_000
MAX_TRACES = 10_000_000
_MOST_LABELS = 32
"""More distinct whole numbers than this are taken for a measurement."""


@dataclass(frozen=True, eq=False, repr=False)
class Traces:
    """Traces laid end to end: trace i is `offsets[i]:offsets[i + 1]`. The arrays are read-only.

    | `kind` | `values` | A missing frame |
    | "states" | int8, numbered from 0 | -1 |
    | "signal" | float64 | NaN |
    | "counts" | float64 of shape (frames, 2): donor, acceptor; need not be whole | NaN, NaN |

    `dt` is a frame's length in seconds. `inputs` says what was read from each file. Counts may
    have `acceptor_laser`: the acceptor's light under its own laser in each frame, NaN if missing.

    `offsets` has one entry more than there are traces, and `names` has each trace's label.
    """

    kind: Kind
    values: np.ndarray
    offsets: np.ndarray
    dt: float
    names: tuple[str, ...] = ()
    inputs: tuple[Mapping[str, Any], ...] = ()
    acceptor_laser: np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.kind not in ("states", "signal", "counts"):
            raise InputError(f'The kind is "states", "signal" or "counts", not {self.kind!r}.')
        values, offsets = np.asarray(self.values), vector(self.offsets, "offsets")
        frame_shape = (2,) if self.kind == "counts" else ()
        types = "biu" if self.kind == "states" else "biuf"
        if not values.ndim or values.shape[1:] != frame_shape or values.dtype.kind not in types:
            raise InputError(f"{values.dtype} values of shape {values.shape} are no {self.kind}.")
        if not len(values):
            raise InputError("There are no frames.")
        integers = offsets.dtype.kind in "iu"
        if not integers or len(offsets) < 2 or offsets[0] != 0 or offsets[-1] != len(values):
            raise InputError(f"The offsets must be whole numbers that run from 0 to {len(values)}.")
        if (empty := offsets[1:] <= offsets[:-1]).any():
            raise InputError(f"Trace {empty.argmax() + 1} has no frames.")
        names = tuple(self.names) or _numbered(len(offsets) - 1)
        if len(names) != len(offsets) - 1:
            raise InputError(f"There are {len(offsets) - 1} traces but {len(names)} names.")
        object.__setattr__(self, "offsets", read_only(offsets, np.int64))
        object.__setattr__(self, "dt", positive(self.dt, "time step dt"))
        object.__setattr__(self, "names", names)
        object.__setattr__(self, "inputs", tuple(self.inputs))
        object.__setattr__(self, "values", self._checked(values))
        if self.acceptor_laser is not None:
            laser = vector(self.acceptor_laser, "acceptor-laser counts")
            if self.kind != "counts" or len(laser) != len(values):
                raise InputError("acceptor_laser goes with counts, and has one value a frame.")
            self._check_finite(laser)
            object.__setattr__(self, "acceptor_laser", read_only(laser, np.float64))

    def _checked(self, values: np.ndarray) -> np.ndarray:
        if self.kind == "states":
            if values.min() < MISSING or values.max() >= MAX_STATES:
                raise InputError(f"States run from 0 to {MAX_STATES - 1}; -1 is a missing frame.")
            return read_only(values, np.int8)
        if not -LARGEST <= values.min() <= values.max() <= LARGEST:  # or some are NaN
            self._check_finite(values)
            if self.kind == "counts":
                values = np.where(np.isnan(values).any(axis=1, keepdims=True), np.nan, values)
        return read_only(values, np.float64)

    def _check_finite(self, values: np.ndarray) -> None:
        if (infinite := abs(values) > LARGEST).any():
            frame = np.nonzero(infinite)[0][0]
            trace = np.searchsorted(self.offsets, frame, side="right") - 1
            raise InputError(
                f"{self.names[trace]}, frame {frame - self.offsets[trace] + 1}: the value is "
                f"infinite, or beyond {LARGEST:g}. Mark a missing frame with NaN."
            )

    @classmethod
    def from_arrays(cls, signals: Sequence[ArrayLike], dt: float) -> Self:
        """From `signals`, a list with one array a trace, whose frames last `dt` seconds.

        Floats are a signal, with NaN where it is missing. Integers are states, renumbered from 0 in
        rising order; -1 marks a missing frame.
        """
        values, offsets = _end_to_end(signals, "values")
        if values.dtype.kind == "f":
            return cls("signal", values, offsets, dt)
        if not looks_like_states(values):
            raise InputError(
                "Integers are taken as states, but these take too many values, or change too "
                "often. If they are a measured signal, convert them with .astype(float)."
            )
        return cls("states", numbered_states(values), offsets, dt)

    @classmethod
    def from_counts(
        cls,
        donor: Sequence[ArrayLike],
        acceptor: Sequence[ArrayLike],
        dt: float,
        acceptor_laser: Sequence[ArrayLike] | None = None,
    ) -> Self:
        """From lists with one array a trace: photon counts, or a camera's intensities.

        `donor` and `acceptor` are the two channels, and `acceptor_laser` is the acceptor's under
        its own laser. A frame lasts `dt` seconds.
        """
        donors, offsets = _end_to_end(donor, "donor counts")
        acceptors, others = _end_to_end(acceptor, "acceptor counts")
        if not np.array_equal(offsets, others):
            raise InputError("Each trace needs as many donor counts as acceptor counts.")
        laser = None
        if acceptor_laser is not None:
            laser, others = _end_to_end(acceptor_laser, "acceptor-laser counts")
            if not np.array_equal(offsets, others):
                raise InputError("Each trace needs as many acceptor-laser counts as donor counts.")
        counts = frozen(np.stack([donors, acceptors], 1, dtype=float))
        return cls("counts", counts, offsets, dt, acceptor_laser=laser)

    @property
    def frames(self) -> int:
        """The number of frames in all traces, missing ones included."""
        return len(self.values)

    @cached_property
    def states(self) -> int:
        """The number of states, for the kind "states"."""
        return int(self.values.max()) + 1

    @property
    def missing(self) -> np.ndarray:
        """True at each missing frame."""
        if self.kind == "states":
            return self.values == MISSING
        return np.isnan(self.values if self.kind == "signal" else self.values[:, 0])

    def signal(self) -> np.ndarray:
        """One float a frame, NaN if missing. For counts: A/(D + A), NaN unless D + A > 0."""
        if self.kind == "signal":
            return self.values
        if self.kind == "states":
            return np.where(self.missing, np.nan, self.values)
        total = self.values[:, 0] + self.values[:, 1]
        return self.values[:, 1] / np.where(total > 0, total, np.nan)

    def with_values(self, kind: Kind, values: np.ndarray) -> Self:
        """The same frames, holding `values` of this `kind`. That array becomes read-only."""
        laser = self.acceptor_laser if kind == "counts" else None
        return replace(self, kind=kind, values=frozen(values), acceptor_laser=laser)

    def __len__(self) -> int:
        """The number of traces."""
        return len(self.offsets) - 1

    def __getitem__(self, trace: int) -> np.ndarray:
        if not isinstance(trace, int | np.integer):
            raise InputError(f"Ask for one trace by its number, from 0, not by {trace!r}.")
        trace = range(len(self))[trace]
        return self.values[self.offsets[trace] : self.offsets[trace + 1]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return (
            f"Traces({self.kind}: {self.frames:,} frames of {self.dt:g} s in {len(self):,} traces)"
        )


def check_traces(traces: object) -> None:
    if not isinstance(traces, Traces):
        raise InputError(
            f"Give Traces, not {type(traces).__name__}: see read_traces, Traces.from_arrays and "
            "Traces.from_counts."
        )


def frozen(array: np.ndarray) -> np.ndarray:
    """Marks a new array read-only, so that `Traces` need not copy it."""
    array.flags.writeable = False
    return array


def even_offsets(traces: int, frames: int) -> np.ndarray:
    """The offsets of `traces` traces of `frames` frames each."""
    traces, frames = whole(traces, "number of traces"), whole(frames, "number of frames")
    within_limit(traces, MAX_TRACES, "traces")
    within_limit(traces * frames, MAX_FRAMES, "frames")
    return frozen(np.arange(traces + 1) * frames)


def looks_like_states(labels: np.ndarray) -> bool:
    """Whole numbers do if they are few, and persist; otherwise they look like a measurement."""
    used, changes = _used(labels)
    return len(used) <= 4 or (len(used) <= _MOST_LABELS and changes <= len(labels) / 2)


def numbered_states(labels: np.ndarray) -> np.ndarray:
    """From 0, in rising order. -1 stays a missing frame, if it is the lowest of three or more."""
    used = _used(labels)[0]
    within_limit(len(used), MAX_STATES, "states")
    states = np.full(len(labels), MISSING if len(used) > 2 and used[0] == MISSING else 0, np.int8)
    for label in used[1:]:
        states += labels >= label
    return frozen(states)


def _used(labels: np.ndarray) -> tuple[np.ndarray, int]:
    """The distinct labels, and the number of changes."""
    entered = labels[1:][labels[1:] != labels[:-1]]
    return np.union1d(labels[:1], entered), len(entered)


@lru_cache(maxsize=1)
def _numbered(traces: int) -> tuple[str, ...]:
    return tuple(f"trace {i + 1}" for i in range(traces))


def _end_to_end(arrays: Sequence[ArrayLike], name: str) -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(arrays, Sequence | np.ndarray) or not len(arrays) or not np.ndim(arrays[0]):
        raise InputError(f"Give the {name} as a list of arrays, one for each trace.")
    each = [vector(array, f"{name} of trace {i}") for i, array in enumerate(arrays, 1)]
    for trace, (array, given) in enumerate(zip(each, arrays, strict=True)):
        if np.ma.is_masked(given):
            each[trace] = np.where(np.ma.getmask(given), np.nan, array)
    return frozen(np.concatenate(each)), np.cumsum([0, *map(len, each)])
