"""The one simulator of jump paths, and what photons, a camera and a counter see of them.

Every jump is drawn, and no propagator is used. A path is read as it is drawn and never stored.
The readers share this file because numba's cache misses an edit to a callee in another.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.random import Generator

import twostate.numerics.compiling  # noqa: F401

MAX_STATES = 256
"""A state's number is one byte."""
_BLOCK = 256
"""Jumps. A product of so many uniform numbers, about exp(-256), never underflows."""
_LANES = 4
"""Partial products of one state, so that a multiplication need not wait for the one before."""

_kernel = njit(cache=True, nogil=True, error_model="numpy")
_inline = njit(inline="always", error_model="numpy")


class Exits(NamedTuple):
    """A row for each state. Absent jumps are left out, so a sparse scheme stays quick."""

    targets: np.ndarray
    summed_rates: np.ndarray
    """A row that is shorter than others is padded with its total."""


@_kernel
def _exits(rates: np.ndarray) -> Exits:
    states = len(rates)
    targets, summed, width = np.zeros((states, states), np.uint8), np.empty((states, states)), 1
    for i in range(states):
        found, total = 0, 0.0
        for j in range(states):
            if rates[i, j] > 0:
                total += rates[i, j]
                targets[i, found], summed[i, found] = j, total
                found += 1
        summed[i, found:], width = total, max(width, found)
    return Exits(targets[:, :width].copy(), summed[:, :width].copy())


@_inline
def _start(populations: np.ndarray, draw: float) -> Any:
    state, below = 0, populations[0]
    while state < len(populations) - 1 and draw >= below:
        state += 1
        below += populations[state]
    return np.uint8(state)  # as the targets are: an unsigned index needs no check of its sign


@_inline
def _dwell(exits: Exits, state: int, exponential: float) -> float:
    """Infinite in a state that has no exit."""
    return exponential / exits.summed_rates[state, -1]


@_inline
def _target(exits: Exits, state: int, draw: float) -> int:
    """Without a branch, which would often be mispredicted."""
    draw, chosen = draw * exits.summed_rates[state, -1], 0
    for k in range(exits.summed_rates.shape[1] - 1):
        chosen += draw >= exits.summed_rates[state, k]
    return exits.targets[state, np.uint64(chosen)]


@_kernel
def emit_photons(
    rng: Generator,
    populations: np.ndarray,
    rates: np.ndarray,
    efficiencies: np.ndarray,
    count_rate: float,
    duration: float,
    offsets: np.ndarray,
    times: np.ndarray,
    colours: np.ndarray,
    uncoloured: bool,
) -> None:
    """Fills in the times, and the colours or, if `uncoloured`, the states in their place."""
    exits, has_choice = _exits(rates), len(rates) > 2
    for burst in range(len(offsets) - 1):
        start, stop = offsets[burst], offsets[burst + 1]
        clock = 0.0
        for photon in range(start, stop):
            clock += rng.standard_exponential()
            times[photon] = clock
        # Given their number, Poisson times are these sums scaled so that one more ends the burst.
        scale = duration / (clock + rng.standard_exponential()) if duration else 1 / count_rate

        state = _start(populations, rng.random())
        jump = _dwell(exits, state, rng.standard_exponential())
        for photon in range(start, stop):
            time = times[photon] * scale
            while jump < time:
                state = _target(exits, state, rng.random() if has_choice else 0.0)
                jump += _dwell(exits, state, rng.standard_exponential())
            times[photon] = time
            colours[photon] = state if uncoloured else rng.random() < efficiencies[state]


@_kernel
def record_frames(
    rng: Generator,
    populations: np.ndarray,
    rates: np.ndarray,
    levels: np.ndarray,
    variances: np.ndarray,
    exposure: float,
    offsets: np.ndarray,
    hidden: np.ndarray,
    values: np.ndarray,
) -> None:
    """Fills in the hidden states, and the values unless there is no room. Time is in frames."""
    exits = _exits(rates)
    for trace in range(len(offsets) - 1):
        state = _start(populations, rng.random())
        jump = offsets[trace] + _dwell(exits, state, rng.standard_exponential())
        for frame in range(offsets[trace], offsets[trace + 1]):
            middle, level, variance = state, levels[state], variances[state]
            while jump < frame + exposure:
                origin, state = state, _target(exits, state, rng.random())
                remaining = 1.0 if jump <= frame else 1 - (jump - frame) / exposure
                level += remaining * (levels[state] - levels[origin])
                variance += remaining * (variances[state] - variances[origin])
                middle = state if remaining > 0.5 else middle
                jump += _dwell(exits, state, rng.standard_exponential())
            hidden[frame] = middle
            if len(values):
                scatter = math.sqrt(variance) * rng.standard_normal() if variance > 0 else 0.0
                values[frame] = level + scatter


@_kernel
def _mixed(counter: Any) -> Any:
    """Steele, Lea and Flood's SplitMix64. Unlike NumPy's generators it inlines, and can rewind."""
    bits = counter * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@_kernel
def _uniform(bits: Any) -> float:
    """From all but the lowest 12 bits, and never 0 or 1."""
    return (np.int64(bits >> np.uint64(12)) + 0.5) * 2.0**-52


@_kernel
def _guide(exits: Exits) -> np.ndarray:
    """The target for each byte of a draw and state, or the state itself if more bits must say."""
    guide = np.empty((256, len(exits.targets)), np.uint8)
    for state in range(len(exits.targets)):
        for byte in range(256):
            target = _target(exits, state, byte / 256)
            is_sure = target == _target(exits, state, (byte + 1) / 256 - 2.0**-52)
            guide[byte, state] = target if is_sure else state
    return guide


@_kernel
def _refined(exits: Exits, state: Any, bits: Any) -> Any:
    """The target from the lowest byte, and from further bits below that."""
    return np.uint64(_target(exits, state, (np.uint8(bits) + _uniform(_mixed(bits))) / 256))


@_kernel
def add_up(
    rng: Generator,
    populations: np.ndarray,
    rates: np.ndarray,
    weights: np.ndarray,
    duration: float,
    totals: np.ndarray,
) -> None:
    """Fills in each path's sum of `weights[i, j]` a jump and `weights[i, i]` a second in i.

    A dwell is -ln(u) over its state's rate, so a block of jumps needs one logarithm for each
    state: that of the product of its u. A block that passes the end is drawn again, jump by jump.
    """
    exits, one, lanes = _exits(rates), np.uint64(1), np.uint64(_LANES)
    guide, leaving = _guide(exits), exits.summed_rates[:, -1]
    uniforms, choices = np.empty(_BLOCK), np.empty(_BLOCK, np.uint8)
    products = np.ones(_LANES * len(rates))
    activity, counter = (populations * leaving).sum(), np.uint64(rng.integers(0, 2**63))
    for path in range(len(totals)):
        state, left, total = np.uint64(_start(populations, rng.random())), duration, 0.0
        while left * activity > len(rates) / 2 + 8:  # fewer jumps would not repay the logarithms
            length = np.uint64(min(left * activity / 2, _BLOCK))
            for draw in range(length):  # a loop of its own, which is vectorised
                bits = _mixed(counter + draw)
                uniforms[draw], choices[draw] = _uniform(bits), np.uint8(bits)
            last, time, gain, step = state, 0.0, 0.0, np.uint64(0)
            while step < length:
                while step < length:  # with no call in it, its values stay in registers
                    target = np.uint64(guide[choices[step]][last])
                    products[last * lanes + step % lanes] *= uniforms[step]
                    if target == last:
                        break
                    gain, last, step = gain + weights[last, target], target, step + one
                else:
                    break
                target = _refined(exits, last, _mixed(counter + step))
                gain, last, step = gain + weights[last, target], target, step + one
            for i in range(len(rates)):
                product = 1.0
                for k in range(i * _LANES, (i + 1) * _LANES):
                    product, products[k] = product * products[k], 1.0
                if product < 1:
                    dwells = -math.log(product) / leaving[i]
                    time, gain = time + dwells, gain + weights[i, i] * dwells
            if time >= left:
                break
            state, left, total, counter = last, left - time, total + gain, counter + length
        while True:
            bits, counter = _mixed(counter), counter + one
            dwell = -math.log(_uniform(bits)) / leaving[state]
            if dwell >= left:
                break
            origin, state = state, _refined(exits, state, bits)
            total += weights[origin, origin] * dwell + weights[origin, state]
            left -= dwell
        totals[path] = total + weights[state, state] * left
        counter += np.uint64(_BLOCK)  # past the draws that showed a block to be too long


@_kernel
def tally(
    rng: Generator,
    home: int,
    rates: np.ndarray,
    columns: np.ndarray,
    cycles: np.ndarray,
    durations: np.ndarray,
    tallies: np.ndarray,
    loops: np.ndarray,
) -> None:
    """Follows each path from home until its first return after its duration.

    A jump from i to j adds 1 to the path's `tallies[columns[i, j]]`, and a second in i to
    `columns[i, i]`. A loop is erased as it closes, and counts in `loops` if it is one of `cycles`.
    Each of those gives the state that follows each state, and -1 for the states off the cycle.
    """
    exits, trail = _exits(rates), np.empty(len(rates) + 1, np.int64)
    place, lengths = np.full(len(rates), -1), (cycles >= 0).sum(axis=1)
    for path in range(len(tallies)):
        state, left, depth = np.uint8(home), durations[path], 0
        trail[0], place[home] = home, 0
        while left > 0 or state != home:
            dwell = _dwell(exits, state, rng.standard_exponential())
            origin, state = state, _target(exits, state, rng.random())
            tallies[path, columns[origin, origin]] += dwell
            tallies[path, columns[origin, state]] += 1
            left -= dwell
            trail[depth + 1], first = state, place[state]
            if first < 0:
                depth += 1
                place[state] = depth
                continue
            for cycle in range(len(cycles) if depth > first + 1 else 0):
                is_same = lengths[cycle] == depth + 1 - first
                for k in range(first, depth + 1 if is_same else first):
                    is_same &= cycles[cycle, trail[k]] == trail[k + 1]
                loops[path, cycle] += is_same
            for k in range(first + 1, depth + 1):
                place[trail[k]] = -1
            depth = first


@_kernel
def run_until(
    rng: Generator,
    starts: np.ndarray,
    rates: np.ndarray,
    stops: np.ndarray,
    times: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Fills in when each path first jumps to a state where `stops` is true, and that state."""
    exits = _exits(rates)
    for path in range(len(times)):
        state, time = _start(starts, rng.random()), 0.0
        while time == 0 or not stops[state]:
            time += _dwell(exits, state, rng.standard_exponential())
            state = _target(exits, state, rng.random())
        times[path], ends[path] = time, state


@_kernel
def look_at(
    rng: Generator, populations: np.ndarray, rates: np.ndarray, gaps: np.ndarray, seen: np.ndarray
) -> None:
    """Fills in each path's states at multiples of its own gap."""
    exits = _exits(rates)
    for path in range(len(gaps)):
        state = _start(populations, rng.random())
        jump = _dwell(exits, state, rng.standard_exponential())
        for look in range(seen.shape[1]):
            while jump < look * gaps[path]:
                state = _target(exits, state, rng.random())
                jump += _dwell(exits, state, rng.standard_exponential())
            seen[path, look] = state
