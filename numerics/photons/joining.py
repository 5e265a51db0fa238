"""Several files' photons as one data set, and some of those files alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.surroundings import Passages, Surroundings


def joined(parts: Sequence[Photons], inputs: tuple[Mapping[str, Any], ...]) -> Photons:
    """There is a part for each of the `inputs` that has bursts."""
    files = [i for i, entry in enumerate(inputs) if entry["bursts"]]
    around = _surroundings(parts, files, len(inputs))
    return _end_to_end(parts, files, inputs=inputs, surroundings=around)


def screened(photons: Photons, screen: Callable[[Photons], Photons]) -> Photons:
    """What a screen leaves of the bursts, and of the passages that stand for them."""
    left = screen(photons)
    if not (around := left.surroundings) or not (passages := around.passages):
        return left
    runs = screen(passages.photons)
    kept = passages._replace(photons=runs) if len(runs) else None
    return replace(left, surroundings=around._replace(passages=kept))


def of_files(photons: Photons, files: Sequence[int]) -> Photons:
    """Those from these of the `inputs`."""
    left = screened(photons, lambda each: each.of_bursts(np.isin(np.asarray(each.files), files)))
    if not (around := left.surroundings) or not (passages := around.passages):
        return left
    seconds = passages.seconds * np.isin(np.arange(len(passages.seconds)), files)
    return replace(left, surroundings=around._replace(passages=passages._replace(seconds=seconds)))


def _end_to_end(parts: Sequence[Photons], files: Sequence[int], **fields: Any) -> Photons:
    offsets = np.append(0, np.concatenate([part.sizes for part in parts]).cumsum())
    ids = parts[0].ids
    if len(parts) > 1 and any(part.ids is not None for part in parts):
        ids = np.concatenate([part.burst_ids for part in parts], dtype=object)
    times, colours = parts[0].times, parts[0].colours
    if len(parts) > 1:
        times = np.concatenate([part.times for part in parts])
        times.flags.writeable = False  # or it would be copied
        colours = np.concatenate([part.colours for part in parts])
    turns = parts[0].turns if len({part.turns for part in parts}) == 1 else None
    owners = np.repeat(files, [part.bursts for part in parts])
    return Photons(times, colours, offsets, ids=ids, files=owners, turns=turns, **fields)


def _surroundings(parts: Sequence[Photons], files: list[int], inputs: int) -> Surroundings | None:
    """Where they are not known, they count as empty."""
    if not (known := [part.surroundings for part in parts if part.surroundings]):
        return None
    levels = [
        x.surroundings.levels if x.surroundings else np.zeros(len(x), np.uint8) for x in parts
    ]
    photons = np.sum([each.photons for each in known], axis=0)
    photons[0, 0] += sum(len(part) for part in parts if not part.surroundings)
    passages, pooled = [each.passages for each in known if each.passages], None
    if len(passages) == len(parts) and len({part.turns for part in parts}) == 1:
        runs, gaps, fewest, *own = zip(*passages, strict=True)
        seconds, background = (np.eye(inputs)[files].T @ np.concatenate(each) for each in own)
        pooled = Passages(_end_to_end(runs, files), min(gaps), max(fewest), seconds, background)
    stray = np.sum([each.stray for each in known], axis=0)
    return Surroundings(np.concatenate(levels), photons, stray, pooled)
