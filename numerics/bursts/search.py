"""Burst search and selection. Neither looks at whether a photon is the donor's or the acceptor's,
so neither favours an efficiency."""

from dataclasses import asdict, dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numba import njit

from twostate.errors import InputError
from twostate.numerics.bursts.background import background, dilution
from twostate.numerics.bursts.gating import COLOURS, DROPPED, colours_of
from twostate.numerics.bursts.passages import find_passages
from twostate.numerics.bursts.routing import Routing
from twostate.numerics.bursts.stream import Stream, tally
from twostate.numerics.checks import positive, whole, within_limit
from twostate.numerics.photons.bleaching import brightest
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.surroundings import Surroundings
from twostate.numerics.photons.timing import is_steady
from twostate.numerics.photons.turns import Turns

_MAX_SEARCH_PHOTONS = 100_000
_LINGERING = 0.05
"""Seconds, which no freely diffusing molecule spends in a focus."""
_BRIGHTEST_BACKGROUND = 8000.0
"""In 1/s. Steady light above this is a molecule's."""
_STAYING = 0.5
"""A background with this share of the bursts is the light of a molecule that stays in the focus."""


@dataclass(frozen=True, kw_only=True)
class Search:
    """A burst is a run of overlapping sets of `search_photons` consecutive photons, each at
    `threshold` times the background or, if it is given, at `min_rate` photons a second.

    Unless `keep_edges`, it is trimmed to the outermost photons around which the rate is twice that.
    Those further out are often background, whose colours pass for jumps and raise the rates.

    It is kept if it has `min_photons` under the donor's laser, and `min_acceptor_photons` under
    the acceptor's where there is one. The background is found every `background_window` seconds.
    """

    search_photons: int = 10
    threshold: float = 6.0
    min_rate: float | None = None
    keep_edges: bool = False
    background_window: float = 60.0
    min_photons: int = 30
    min_acceptor_photons: int = 15

    def __post_init__(self) -> None:
        count = whole(self.search_photons, "option --search-photons")
        within_limit(count, _MAX_SEARCH_PHOTONS, "photons in the search's window")
        if count < 2:
            raise InputError("A rate needs two photons: raise --search-photons.")
        whole(self.min_photons, "option --min-photons")
        positive(self.threshold, "option --threshold")
        positive(self.background_window, "option --background-window")
        floors = {"min-rate": self.min_rate or 0, "min-acceptor-photons": self.min_acceptor_photons}
        for name, value in floors.items():
            if not (isinstance(value, Real) and 0 <= value < np.inf):
                raise InputError(f"The option --{name} must be a number from 0 up, not {value!r}.")


def find_bursts(
    stream: Stream, routing: Routing, search: Search
) -> tuple[Photons | None, dict[str, Any]]:
    """The bursts that are kept, if any, and a record of what each step removed."""
    ticks, labels = stream.ticks, colours_of(stream, routing)
    edges, rates = background(ticks, labels, search.background_window / stream.tick)
    lowest = search.threshold * rates.sum(axis=1)
    if search.min_rate is not None:
        lowest[:] = search.min_rate * stream.tick
    with np.errstate(divide="ignore"):
        longest = search.search_photons / lowest
    found = _search(ticks, labels, edges, longest, int(search.search_photons))
    found = _parted(found, stream.breaks)
    windows = np.searchsorted(edges, found[:, 0], side="right") - 1
    untrimmed = _count(labels, found).sum(axis=1)
    in_bursts = untrimmed.sum()
    if not search.keep_edges and search.min_rate != 0:
        _trim(ticks, labels, found, 2 * lowest[windows])
    counts = _count(labels, found)
    sizes = counts.sum(axis=1)
    if search.min_rate is None and _stays(
        stream, labels, found[sizes >= Search.min_photons], search
    ):
        return find_bursts(stream, routing, replace(search, min_rate=0))

    small = counts[:, :2].sum(axis=1) < search.min_photons
    unlabelled = ~small & (counts[:, 2] < search.min_acceptor_photons)
    unlabelled &= bool(routing.acceptor_window)
    kept = ~(small | unlabelled)
    totals = tally(labels)
    removed = {step: {"photons": int(totals[label])} for step, label in DROPPED.items()}
    removed["outside_bursts"] = {"photons": int(totals[:COLOURS].sum() - in_bursts)}
    removed["dim_edges"] = {"photons": int(in_bursts - sizes.sum())}
    for step, cut in (("too_few_photons", small), ("too_few_acceptor_photons", unlabelled)):
        removed[step] = {"photons": int(sizes[cut].sum()), "bursts": int(cut.sum())}

    record = {
        "routing": {key: x for key, x in asdict(routing).items() if key != "alternated"},
        "search": asdict(search),
        "background": (rates / stream.tick).tolist(),
        "colours": counts[kept].sum(axis=0).tolist(),
        "removed": removed,
    }
    if not kept.any():
        return None, record
    offsets = np.append(0, sizes[kept].cumsum())
    times, colours = np.empty(offsets[-1]), np.empty(offsets[-1], np.uint8)
    _gather(ticks, labels, found[kept], stream.tick, times, colours)
    times.flags.writeable = colours.flags.writeable = False
    photons = Photons(times, colours, offsets, turns=_turns(routing, stream.tick))
    if search.min_rate == 0 or not stream.duration:
        return photons, record
    diluted = dilution(ticks, labels, found[kept], rates[windows[kept]], len(times))
    if (around := Surroundings(*diluted, None)).share(COLOURS) >= _STAYING:
        return photons, record
    if photons.turns or not routing.alex_period:
        cuts = search.min_photons, search.min_acceptor_photons
        passages = find_passages(stream, labels, photons, rates.mean(0) / stream.tick, *cuts)
        around = around._replace(passages=passages)
    return replace(photons, surroundings=around), record


def _stays(stream: Stream, labels: np.ndarray, bursts: np.ndarray, search: Search) -> bool:
    """Whether the light is an immobilised molecule's. Its bursts are long or, where it never goes
    dark, it passes for the background and there are none."""
    spans = np.diff(stream.ticks[bursts])[:, 0] * stream.tick
    if len(bursts) and np.average(spans > _LINGERING, weights=np.diff(bursts)[:, 0] + 1) < 0.5:
        return False
    times = stream.ticks[labels < COLOURS] * stream.tick
    is_bright = search.threshold <= Search.threshold and brightest(times) > _BRIGHTEST_BACKGROUND
    return (bool(len(bursts)) or is_bright) and is_steady(np.diff(times))


def _turns(routing: Routing, tick: float) -> Turns | None:
    """Where each laser has one window in a period. A lone laser's stands for both."""
    windows = routing.donor_window, routing.acceptor_window or routing.donor_window
    if not (period := routing.alex_period) or {*map(len, windows)} != {2}:
        return None
    offset = routing.alex_offset or 0
    each = ((start + offset, (stop - start) % period or period) for start, stop in windows)
    return Turns(period * tick, *(ticks * tick for window in each for ticks in window))


def _parted(bursts: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """No burst spans a loss of photons, since the clock's overflows may be lost with them."""
    firsts, lasts = bursts.T
    within = breaks[firsts.searchsorted(breaks) > lasts.searchsorted(breaks)]
    return np.sort(np.vstack([bursts, np.column_stack([within, within - 1])]), axis=0)


@njit(cache=True, nogil=True)
def _search(
    ticks: np.ndarray, labels: np.ndarray, edges: np.ndarray, longest: np.ndarray, photons: int
) -> np.ndarray:
    """Each burst's first and last photon."""
    bursts = np.empty((len(ticks) // photons + 1, 2), np.int64)  # untouched pages cost nothing
    recent, slot, count = np.full(photons - 1, -1), 0, 0
    for window in range(len(longest)):
        for i in range(edges[window], edges[window + 1]):
            if labels[i] >= COLOURS:
                continue
            first, recent[slot] = recent[slot], i
            slot = slot + 1 if slot < photons - 2 else 0
            if first >= 0 and ticks[i] - ticks[first] <= longest[window]:
                if count == 0 or first > bursts[count - 1, 1]:
                    bursts[count, 0] = first
                    count += 1
                bursts[count - 1, 1] = i
    return bursts[:count].copy()


@njit(cache=True, nogil=True)
def _trim(ticks: np.ndarray, labels: np.ndarray, bursts: np.ndarray, rates: np.ndarray) -> None:
    """A burst that never reaches its rate is left empty."""
    for burst in range(len(bursts)):
        first, last = bursts[burst]
        start = _first_bright(ticks, labels, first, last + 1, 1, rates[burst])
        stop = _first_bright(ticks, labels, last, first - 1, -1, rates[burst])
        # Assigning the row at once would take two seconds more to compile.
        bursts[burst, 0], bursts[burst, 1] = (start, stop) if start >= 0 else (first, first - 1)


@njit(cache=True, nogil=True)
def _first_bright(
    ticks: np.ndarray, labels: np.ndarray, start: int, stop: int, step: int, rate: float
) -> int:
    """The first photon whose two gaps on either side give this rate, or -1."""
    oldest = older = middle = newer = -1
    for i in range(start, stop, step):
        if labels[i] < COLOURS:
            if oldest >= 0 and abs(ticks[i] - ticks[oldest]) * rate <= 4:
                return middle
            oldest, older, middle, newer = older, middle, newer, i
    return -1


@njit(cache=True, nogil=True)
def _count(labels: np.ndarray, bursts: np.ndarray) -> np.ndarray:
    counts = np.zeros((len(bursts), COLOURS), np.int64)
    for burst in range(len(bursts)):
        for i in range(bursts[burst, 0], bursts[burst, 1] + 1):
            if labels[i] < COLOURS:
                counts[burst, labels[i]] += 1
    return counts


@njit(cache=True, nogil=True)
def _gather(
    ticks: np.ndarray,
    labels: np.ndarray,
    bursts: np.ndarray,
    tick: float,
    times: np.ndarray,
    colours: np.ndarray,
) -> None:
    photon = 0
    for burst in range(len(bursts)):
        for i in range(bursts[burst, 0], bursts[burst, 1] + 1):
            if labels[i] < COLOURS:
                times[photon], colours[photon] = ticks[i] * tick, labels[i]
                photon += 1
