"""The child process of tttr.py. Its arguments: the file, its container's name, an .npz to write."""

import json
import sys

import numpy as np

_TAGS = ("MeasurementMode", "nRecords", "StopAfter")


def decode(path: str, container: str, out: str) -> None:
    import tttrlib

    events = tttrlib.TTTR(path, container)
    tags = {tag["name"]: tag["value"] for tag in json.loads(events.header.json)["tags"]}
    photons = events.event_types == 0
    np.savez(
        out,
        ticks=events.macro_times[photons],
        detectors=events.routing_channels[photons],
        nanotimes=events.micro_times[photons],
        tick=events.header.macro_time_resolution,
        header_bytes=events.header.end(),
        **{name: tags.get(name, 0) for name in _TAGS},
    )


if __name__ == "__main__":
    decode(*sys.argv[1:])
