"""The numbers that the paper quotes, and its statements that cannot be checked here."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from twostate.theory.memory.reconstructions import RECONSTRUCTIONS
from twostate.verification.harness import Grid, Item, Numeric, Unchecked
from twostate.verification.memory import printed
from twostate.verification.memory.models import RECONSTRUCTED


def claims() -> Iterator[Item]:
    yield from _numbers()
    yield from _unchecked()


def _numbers() -> Iterator[Item]:
    tuned = partial(Numeric, route="the reconstruction", note=f"{RECONSTRUCTED} They are tuned so.")
    yield tuned(
        "memory.reconstructions.correlation-time",
        lambda model: printed.CORRELATION_TIMES[model],
        reference=lambda model: RECONSTRUCTIONS[model].correlation_time,
        grid=Grid(model=printed.CORRELATION_TIMES.keys()),
        absolute_tolerance=0.005,
        title="The reconstructions have the printed correlation times",
        source="Vollmar et al., Table 1",
    )
    yield tuned(
        "memory.reconstructions.affinity",
        lambda model: printed.AFFINITIES[model],
        reference=lambda model: RECONSTRUCTIONS[model].affinity(),
        grid=Grid(model=printed.AFFINITIES.keys()),
        absolute_tolerance=0.001,
        title="The reconstructions have the printed affinities",
        source="Vollmar et al., Fig. 2",
    )
    yield tuned(
        "memory.reconstructions.starts",
        lambda model, t: RECONSTRUCTIONS[model].divergence(t, 1)[0],
        reference=lambda model, t: RECONSTRUCTIONS[model].divergence(t, 1)[1],
        grid=Grid(model=["balanced", "driven"], t=[1.1, 3, 20]),
        tolerance=0.002,
        title="The reconstructions' two starts give nearly the same D",
        source="Vollmar et al., Fig. 6",
    )
    arithmetic = partial(Numeric, tolerance=1e-9, route="arithmetic")
    yield arithmetic(
        "memory.quoted.reset-time",
        lambda caption: caption,
        reference=lambda table: table,
        grid=Grid(caption=6, table=5),
        route="the table",
        expected="refuted",
        title="Fig. 5 and Table 2 have the same third reset time",
        source="Vollmar et al., Fig. 5",
        note=(
            "It is 6 s in the caption and 5 s in the table. Section 3.3 also swaps the meanings of "
            "blue and orange, and Section 2.2 ascribes the insets of Fig. 3 to Fig. 4."
        ),
    )
    yield arithmetic(
        "memory.quoted.translation",
        80,
        reference=lambda residues, per_second: residues / per_second,
        grid=Grid(residues=400, per_second=5),
        title="A protein of 400 residues, made at 5 a second, takes 80 s",
        source="Vollmar et al., Section 4",
    )
    yield arithmetic(
        "memory.quoted.diffusion",
        6,
        reference=lambda frame, diffusion_time: np.log10(frame / diffusion_time),
        grid=Grid(frame=0.1, diffusion_time=1e-7),
        title="The gold particles' diffusion time is six decades below a frame",
        source="Vollmar et al., Section 3.1",
    )


def _unchecked() -> Iterator[Item]:
    recordings = (
        "The Hsp90 recordings are not at hand. With them, run: twostate memory FILE... --dt 0.1"
    )
    for name, source, title in [
        ("correlation-time", "Fig. 4", "Hsp90's signal has a correlation time of 90 s"),
        ("memory", "Fig. 5", "Hsp90 has memory, from the time resolution up to about 50 s"),
        ("memory-time", "Table 2", "Hsp90's memory times are 37 to 48 s"),
        ("models", "Section 3.3", "The Hsp90-inspired models miss the measured memory profile"),
        ("stationary", "Eq. 4", "Hsp90's waiting times do not change during a recording"),
    ]:
        source = f"Vollmar et al., {source}"
        yield Unchecked(id=f"memory.hsp90.{name}", title=title, source=source, reason=recordings)
    yield Unchecked(
        id="memory.table1.rates",
        title="The paper's own models have the times of Table 1 and the curves of its figures",
        source="Vollmar et al., Table 1",
        reason="Their rates and photon counts are not published. Reconstructions stand in.",
    )
    yield Unchecked(
        id="memory.transition-paths",
        title="A one-dimensional Markov process has transition-path times that vary by less "
        "than their mean",
        source="Vollmar et al., after Eq. 2",
        reason="The paper cites this bound from other work, and does not use it.",
    )
