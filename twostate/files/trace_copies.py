"""A molecule that was saved twice counts once: in two formats, cut short, or with its fit."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from twostate.files.folders import stem
from twostate.files.trace_file import TraceFile

_OPENING = 256
"""The frames by which traces are sorted, so that copies come to lie close together."""
_SHORTEST_CUT = 32
"""The frames by which they are sorted when their lengths differ."""
_WEIGHTS = np.random.default_rng(0).normal(size=(2 * _OPENING, 8))
_WEIGHTS[:, 0] = 1
_NEIGHBOURS = 4
_GLANCE = 8
"""Frames. So few rule out most traces as fits."""
_ROUNDING = 0.1
"""Copies may differ by this share of the usual change from frame to frame."""
_BEYOND_CHANCE = 50
"""Bits. Among a million traces, no two agree by chance on that many."""


def without_copies(files: list[TraceFile], skipped: list[str]) -> list[TraceFile]:
    """Of two equal traces the shorter, or else the later, is taken out and named in `skipped`."""
    places = [(file, at) for file in files for at in range(len(file.traces))]
    if len(places) < 2 or (len(files) == 1 and files[0].own):
        return files
    traces = [x if x.ndim == 1 else x[:, :2] for file in files for x in file.traces]
    copies: dict[int, int] = {}
    lengths = np.array(list(map(len, traces)))
    pairs = list(_close_pairs(traces, _OPENING, lengths))
    if len(files) > 1 and np.ptp(lengths):  # such as one that was cut where it bleached
        cuts = _close_pairs(traces, _SHORTEST_CUT, np.minimum(lengths, _SHORTEST_CUT))
        pairs += [(a, b) for a, b in cuts if lengths[a] != lengths[b]]
    for pair in sorted(pairs):
        first, second = sorted(pair, key=lambda index: -lengths[index])
        one, other, copy = places[first][0], places[second][0], traces[second]
        is_cut = len(copy) < lengths[first]
        if second in copies or (one is other and (one.own or is_cut)):
            continue
        both = {file.description["name"] for file in (one, other)}
        is_one_name = len(both) > len(set(map(stem, both))) and not is_cut
        if _agree(traces[first][: len(copy)], copy) and (is_one_name or _is_telling(copy)):
            copies[second] = first
    calm = [len(set(x[:_GLANCE].ravel().tolist())) <= _GLANCE / 2 for x in traces]
    fits = {
        fit: data
        for at in range(1, len(traces))
        if calm[at] != calm[at - 1]
        for fit, data in ((at, at - 1), (at - 1, at))
        if not places[fit][0].own and _is_fit(traces[fit], traces[data])
    }
    if not (copies := fits | copies):
        return files
    names = [name for file in files for name in file.names]
    skipped += [
        f"{names[copy]} (a {'fit to' if copy in fits else 'copy of'} {names[original]})"
        for copy, original in sorted(copies.items())
    ]
    left, start = [], 0
    for file in files:
        kept = [i for i in range(start, start + len(file.traces)) if i not in copies]
        start += len(file.traces)
        description = file.description | {"traces": len(kept)}
        rest = [file.traces[places[i][1]] for i in kept], [names[i] for i in kept]
        left.append(replace(file, traces=rest[0], names=rest[1], description=description))
    return left


def _close_pairs(
    traces: list[np.ndarray], frames: int, classes: np.ndarray
) -> Iterator[tuple[int, int]]:
    """Of one class, and alike in a few weighted means of their first frames. Rounding hardly
    moves those: its errors average out, so the means agree far better than the frames."""
    means, limits = np.empty((len(traces), _WEIGHTS.shape[1])), np.empty(len(traces))
    by_length = defaultdict(list)
    for index, trace in enumerate(traces):
        by_length[min(len(trace), frames)].append(index)
    for length, alike in by_length.items():
        values = np.array([traces[i][:length] for i in alike], float).reshape(len(alike), -1)
        values[values != values] = 0
        means[alike] = values @ _WEIGHTS[: values.shape[1]] / values.shape[1]
        limits[alike] = _ROUNDING * np.ptp(values, axis=1) / math.sqrt(length)
    order = np.lexsort((means[:, 0], classes))
    means, limits, classes = means[order], limits[order], classes[order]
    for apart in range(1, _NEIGHBOURS + 1):
        close = abs(means[apart:] - means[:-apart]).max(axis=1) <= limits[apart:]
        at = np.flatnonzero(close & (classes[apart:] == classes[:-apart]))
        yield from map(tuple, np.sort([order[at], order[at + apart]], axis=0).T.tolist())


def _agree(one: np.ndarray, other: np.ndarray) -> bool:
    one, other = (np.nan_to_num(x.astype(float)) for x in (one, other))
    change = abs(np.diff(one, axis=0)).mean() if len(one) > 1 else 0
    return bool(abs(one - other).max() <= _ROUNDING * change)


def _is_fit(steps: np.ndarray, data: np.ndarray) -> bool:
    """Levels with no noise that follow a noisy trace, as programs save them beside it."""
    if steps.ndim > 1 or len(steps) < _SHORTEST_CUT or steps.shape != data.shape:
        return False
    present = ~np.isnan(steps + 0.0 * data)
    steps, data = steps[present].astype(float), data[present].astype(float)
    is_flat = np.count_nonzero(np.diff(steps)) * 2 < np.count_nonzero(np.diff(data))
    return bool(is_flat and np.mean((data - steps) ** 2) < (1 + _ROUNDING) * data.var())


def _is_telling(trace: np.ndarray) -> bool:
    """Short sequences of states, with few jumps, are often equal by chance."""
    values = np.nan_to_num(trace.reshape(len(trace), -1)[:, 0].astype(float))
    steps, changes = len(values) - 1, int(np.count_nonzero(np.diff(values)))
    ways = math.lgamma(steps + 1) - math.lgamma(changes + 1) - math.lgamma(steps - changes + 1)
    others = max(len(np.unique(values)) - 1, 1)
    return ways / math.log(2) + changes * math.log2(others) > _BEYOND_CHANCE
