"""Photon arrival times and colours, in bursts."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from twostate.errors import InputError
from twostate.numerics.checks import read_only, vector
from twostate.numerics.photons.surroundings import Surroundings
from twostate.numerics.photons.turns import Turns

DONOR, ACCEPTOR, DIRECT_ACCEPTOR = 0, 1, 2


@dataclass(frozen=True, eq=False, repr=False)
class Photons:
    """Bursts laid end to end: burst i is `offsets[i]:offsets[i + 1]`. The arrays are read-only.

    `times` are in seconds and never fall within a burst; each burst may have its own origin.
    There may be no burst at all, as when a simulated molecule stays dark.
    `colours` are 0 (donor), 1 (acceptor) or 2 (acceptor under its own laser); data with further
    colours must say how many `streams` they have.
    `inputs` holds the name and SHA-256 of each file that they came from. `surroundings` come from
    a burst search, and make the fits allow for background and for other molecules. `ids` are
    the bursts' own numbers or names, where a table gave them, and `files` their places among the
    `inputs`. `turns` are those of lasers that alternate over microseconds.
    """

    times: np.ndarray
    colours: np.ndarray
    offsets: np.ndarray
    inputs: tuple[Mapping[str, Any], ...] = ()
    streams: int = 3
    surroundings: Surroundings | None = None
    ids: np.ndarray | None = None
    files: np.ndarray | None = None
    turns: Turns | None = None

    def __post_init__(self) -> None:
        if self.streams not in range(3, 257):
            raise InputError(f"The number of streams must be from 3 to 256, not {self.streams!r}.")
        times, colours = vector(self.times, "times"), vector(self.colours, "colours")
        offsets = vector(self.offsets, "offsets")
        if len(times) != len(colours):
            raise InputError(f"There are {len(times)} times but {len(colours)} colours.")
        if self.surroundings and len(self.surroundings.levels) != len(times):
            raise InputError("The surroundings are those of other photons.")
        whole = offsets.dtype.kind in "iu"
        if not whole or not len(offsets) or offsets[0] != 0 or offsets[-1] != len(times):
            raise InputError(f"The offsets must be whole numbers that run from 0 to {len(times)}.")
        if (empty := offsets[1:] <= offsets[:-1]).any():
            raise InputError(f"Burst {empty.argmax() + 1} has no photons.")
        if self.ids is not None and np.shape(self.ids) != (len(offsets) - 1,):
            raise InputError(
                f"The ids must be an array with one for each of {len(offsets) - 1} bursts."
            )
        object.__setattr__(self, "offsets", read_only(offsets, np.int64))

        if not (finite := np.isfinite(times)).all():
            self._refuse(finite.argmin(), f"the time is {times[finite.argmin()]}")
        falls = times[1:] < times[:-1]
        falls[self.offsets[1:-1] - 1] = False
        if falls.any():
            at = falls.argmax() + 1
            self._refuse(at, f"the time goes back, from {times[at - 1]} to {times[at]}")
        self._check_colours(colours)
        object.__setattr__(self, "times", read_only(times, np.float64))
        object.__setattr__(self, "colours", read_only(colours, np.uint8))
        object.__setattr__(self, "inputs", tuple(self.inputs))

    @classmethod
    def from_bursts(
        cls, times: Sequence[ArrayLike], colours: Sequence[ArrayLike], streams: int = 3
    ) -> Self:
        """From `times` in seconds and `colours`: two lists with one array a burst.

        `streams` is the number of colours, if there are more than three.
        """
        if not (hasattr(times, "__len__") and hasattr(colours, "__len__")):
            raise InputError("Give the times and the colours as lists with one array a burst.")
        if len(times) != len(colours):
            raise InputError(
                f"There are times for {len(times)} bursts, colours for {len(colours)}."
            )
        if not len(times):
            raise InputError("There are no photons.")
        each_times = [vector(x, f"times of burst {i}") for i, x in enumerate(times, 1)]
        each_colours = [vector(x, f"colours of burst {i}") for i, x in enumerate(colours, 1)]
        for burst, (t, c) in enumerate(zip(each_times, each_colours, strict=True), 1):
            if len(t) != len(c):
                raise InputError(f"Burst {burst} has {len(t)} times but {len(c)} colours.")
        offsets = np.cumsum([0, *map(len, each_times)])
        return cls(np.concatenate(each_times), np.concatenate(each_colours), offsets, (), streams)

    @property
    def bursts(self) -> int:
        """The number of bursts."""
        return len(self.offsets) - 1

    @property
    def burst_ids(self) -> np.ndarray:
        """Their `ids`, or else their numbers from 1."""
        return np.arange(1, self.bursts + 1) if self.ids is None else np.asarray(self.ids)

    @property
    def sizes(self) -> np.ndarray:
        """The photons in each burst."""
        return np.diff(self.offsets)

    @property
    def owners(self) -> np.ndarray:
        """Each photon's burst, counted from 0."""
        return np.arange(self.bursts).repeat(self.sizes)

    @property
    def ties(self) -> np.ndarray:
        """For each photon after the first, whether it shares its burst and time with the last."""
        ties = self.times[1:] == self.times[:-1]
        ties[self.offsets[1:-1] - 1] = False
        return ties

    @cached_property
    def gaps(self) -> np.ndarray:
        """Each photon's wait since the one before; infinite for the first of a burst."""
        gaps = np.diff(self.times, prepend=0.0)
        gaps[self.offsets[:-1]] = np.inf
        gaps.flags.writeable = False
        return gaps

    @cached_property
    def duration(self) -> float:
        """The bursts' spans together, in seconds."""
        return float((self.times[self.offsets[1:] - 1] - self.times[self.offsets[:-1]]).sum())

    @property
    def mean_gap(self) -> float:
        """Between the photons of a burst, in seconds; 0 if no burst has two."""
        return self.duration / max(len(self) - self.bursts, 1)

    @cached_property
    def counts(self) -> np.ndarray:
        """[colour, burst], for colours 0 to 2."""
        return self.counts_between(self.offsets)

    @cached_property
    def acceptors(self) -> int:
        """The number of photons of colour 1."""
        return int(np.count_nonzero(self.colours == ACCEPTOR))

    def counts_between(self, edges: np.ndarray) -> np.ndarray:
        """As `counts`, for the stretches between these `edges`."""
        each = (np.add.reduceat(self.colours == c, edges[:-1], dtype=int) for c in range(3))
        return np.array([*each])

    def runs(self, labels: np.ndarray) -> np.ndarray:
        """The edges of the stretches of a burst in which the photons' `labels` stay the same."""
        return np.union1d(self.offsets, np.flatnonzero(np.diff(labels)) + 1)

    def two_colours(self) -> "Photons":
        """The photons under the donor's laser, without the bursts that have none."""
        if self.colours.max(initial=0) < DIRECT_ACCEPTOR:
            return self
        kept = self.colours < DIRECT_ACCEPTOR
        if not kept.any():
            raise InputError("Every photon has colour 2: none is from the donor's laser.")
        return self.where(kept)

    def where(self, kept: np.ndarray) -> "Photons":
        """The photons in the mask `kept`, without the bursts that it empties."""
        counts = np.add.reduceat(kept, self.offsets[:-1], dtype=np.int64)
        return self.taken(kept, np.append(0, counts[counts > 0].cumsum()), np.flatnonzero(counts))

    def of_bursts(self, kept: np.ndarray) -> "Photons":
        """The bursts in the mask `kept`."""
        return self.pieces(self.offsets, kept)

    def taken(self, index: np.ndarray, offsets: np.ndarray, owners: np.ndarray) -> "Photons":
        """The photons at this `index`, in bursts with these `offsets`: parts of `owners`."""
        around = self.surroundings
        is_whole = self.ids is None and np.array_equal(owners, np.arange(self.bursts))
        return replace(
            self,
            times=self.times[index],
            colours=self.colours[index],
            offsets=offsets,
            surroundings=around and around._replace(levels=around.levels[index]),
            ids=None if is_whole else self.burst_ids[owners],
            files=None if self.files is None else self.files[owners],
        )

    def parted(self, gap: float, fewest: int = 1) -> "Photons":
        """Cut where the light is on for longer than `gap` without a photon, less the parts that
        then have under the `fewest` photons."""
        clock = self.turns.lit(self.times) if self.turns else self.times
        edges = np.union1d(self.offsets, np.flatnonzero(np.diff(clock) > gap) + 1)
        return self.pieces(edges, np.diff(edges) >= fewest)

    def pieces(self, edges: np.ndarray, kept: np.ndarray) -> "Photons":
        """The stretches between these `edges` that are in the mask `kept`, each as a burst."""
        sizes = np.diff(edges)
        owners = np.searchsorted(self.offsets, edges[:-1][kept], "right") - 1
        return self.taken(kept.repeat(sizes), np.append(0, sizes[kept].cumsum()), owners)

    def overlaid(self) -> "Photons":
        """As if lasers that take turns shone at once: see `Turns.overlaid`."""
        if not (turns := self.turns) or turns == turns.together():
            return self

        times, around = (
            turns.overlaid(self.times, self.colours == DIRECT_ACCEPTOR),
            self.surroundings,
        )
        # Complex numbers sort by their real part first, and a stable sort is quick if few move.
        order = np.argsort(self.owners + 1j * times, kind="stable")
        return replace(
            self,
            times=times[order],
            colours=self.colours[order],
            surroundings=around and around._replace(levels=around.levels[order]),
            turns=turns.together(),
        )

    def with_colours(self, colours: np.ndarray) -> Self:
        """The same times, which need no second check, with other `colours`."""
        if colours.shape != self.colours.shape or colours.dtype != np.uint8:
            raise InputError(f"The new colours must be {len(self)} unsigned bytes.")
        self._check_colours(colours)
        other = copy(self)
        for cached in ("acceptors", "counts"):
            vars(other).pop(cached, None)
        object.__setattr__(other, "colours", read_only(colours, np.uint8))
        return other

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        return f"Photons({len(self):,} photons in {self.bursts:,} bursts)"

    def _check_colours(self, colours: np.ndarray) -> None:
        known = (colours >= 0) & (colours < self.streams)
        if colours.dtype.kind == "f":
            known &= colours == np.floor(colours)
        if not known.all():
            further = f", or a further stream below {self.streams}" * (self.streams > 3)
            self._refuse(
                known.argmin(),
                f"the colour is {colours[known.argmin()]}, not 0 (donor), 1 (acceptor) "
                f"or 2 (acceptor under its own laser){further}",
            )

    def _refuse(self, index: int | np.integer, cause: str) -> NoReturn:
        burst = np.searchsorted(self.offsets, index, side="right")
        raise InputError(f"Burst {burst}, photon {index - self.offsets[burst - 1] + 1}: {cause}.")
