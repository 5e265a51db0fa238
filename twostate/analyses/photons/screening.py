"""The photons that an analysis leaves out before it fits: by a gate, bleaching or the detectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from twostate.errors import InputError
from twostate.numerics.checks import floats
from twostate.numerics.photons.bleaching import before_bleaching, is_immobilised
from twostate.numerics.photons.data import Photons
from twostate.numerics.photons.joining import screened
from twostate.numerics.photons.timing import detector_faults, without_faults
from twostate.results import Flag

_FAULTS = {
    "afterpulses": "Too many photons closely follow one of their own colour: afterpulses, or a "
    "dye that flickers. That excess, {count:,} photons at lags up to {reach:.2g} µs, was left out.",
    "dead_time": "Too few photons closely follow one of their own colour: dead time. The "
    "{count:,} photons that came within {reach:.2g} µs of the one before were left out.",
}


@dataclass(frozen=True)
class Gate:
    """The ranges of raw efficiency and stoichiometry in which bursts are kept, ends included."""

    efficiency: Sequence[float] | None = None
    stoichiometry: Sequence[float] | None = None

    def __post_init__(self) -> None:
        for name, ends in vars(self).items():
            if ends is not None:
                complaint = f"The {name} gate is a low and a high value from 0 to 1, not {ends!r}."
                values = floats(ends, complaint)
                if values.shape != (2,) or not 0 <= values[0] < values[1] <= 1:
                    raise InputError(complaint)
                object.__setattr__(self, name, values.tolist())

    def __call__(self, photons: Photons) -> Photons:
        is_inside = np.ones(photons.bursts, bool)
        for shares, ends in zip(burst_shares(photons), vars(self).values(), strict=True):
            if ends:
                is_inside &= (ends[0] <= shares) & (shares <= ends[1])
        return photons.of_bursts(is_inside)


def burst_shares(photons: Photons) -> tuple[np.ndarray, np.ndarray]:
    """Each burst's raw efficiency and stoichiometry; NaN where it has no photon for one."""
    donor, acceptor, direct = photons.counts
    with np.errstate(invalid="ignore"):
        return acceptor / (donor + acceptor), (donor + acceptor) / (donor + acceptor + direct)


def screen(photons: Photons, gate: Gate, *, bleaching: bool) -> tuple[Photons, list[Flag]]:
    """What is left, and a flag for each step that took some."""
    flags = []
    if bleaching and is_immobilised(photons):
        photons, whole = before_bleaching(photons), photons
        flags += _bleaching_flags(whole, photons)
    if gate != Gate():
        if gate.stoichiometry and not photons.counts[2].any():
            raise InputError("A stoichiometry gate needs photons under the acceptor's own laser.")
        photons, whole = screened(photons, gate), photons
        if not photons.bursts:
            raise InputError(f"The gate keeps none of the {whole.bursts:,} bursts.")
        flags.append(_gate_flag(gate, whole, photons))
    for fault in detector_faults(photons.two_colours()):
        photons, whole = screened(photons, partial(without_faults, fault=fault)), photons
        message = _FAULTS[fault.name].format(
            count=len(whole) - len(photons), reach=fault.reach * 1e6
        )
        flags.append(Flag(fault.name, message))
    return photons, flags


def _bleaching_flags(whole: Photons, left: Photons) -> list[Flag]:
    if len(left) == len(whole):
        return []
    message = (
        f"The molecules are immobilised. The {len(whole) - len(left):,} photons "
        f"({1 - len(left) / len(whole):.0%}) that came after a dye had bleached, or while no "
        "molecule shone, were left out."
    )
    return [Flag("bleaching", message)]


def _gate_flag(gate: Gate, whole: Photons, left: Photons) -> Flag:
    message = f"The gate keeps {left.bursts:,} of {whole.bursts:,} bursts."
    if gate.efficiency:
        message += (
            " A gate on efficiency chooses bursts by their states: if it cuts into a "
            "conformation, the populations and rates are biased."
        )
    return Flag("gate", message)
