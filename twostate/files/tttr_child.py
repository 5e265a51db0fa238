"""The child process of tttr.py. Its arguments: the file, its container's name, an .npz to write."""

import sys

import numpy as np


def decode(path: str, container: str, out: str) -> None:
    import tttrlib

    events = tttrlib.TTTR(path, container)
    photons = events.event_types == 0
    columns = events.macro_times, events.routing_channels, events.micro_times
    np.savez(out, *(column[photons] for column in columns), events.header.macro_time_resolution)


if __name__ == "__main__":
    decode(*sys.argv[1:])
