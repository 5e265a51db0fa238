"""The numbers that the paper quotes, and its statements that cannot be checked here."""

from collections.abc import Iterator
from functools import partial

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
    yield Numeric(
        "memory.quoted.reset-time",
        printed.HSP90_LAST_RESET["caption"],
        reference=printed.HSP90_LAST_RESET["table"],
        tolerance=1e-9,
        route="Table 2",
        expected="refuted",
        finding="misprint",
        title="Fig. 5 and Table 2 have the same third reset time",
        source="Vollmar et al., Fig. 5",
        statement="Hsp90's third reset time is 6 s in the caption, and 5 s in Table 2.",
        note="They describe the same curves, so one is a slip. Nothing rests on it.",
    )


def _unchecked() -> Iterator[Item]:
    recordings = (
        "The Hsp90 recordings were not at hand. With them, run: twostate memory FILE... --dt 0.1"
    )
    for name, source, title in [
        ("correlation-time", "Fig. 4", "Hsp90's signal has a correlation time of 90 s"),
        ("memory", "Fig. 5", "Hsp90 has memory, from the time resolution up to about 50 s"),
        ("memory-time", "Table 2", "Hsp90's memory times are 37 to 48 s"),
        ("populations", "Fig. 4b", "Hsp90's signal has two peaks, with unequal populations"),
        ("starts", "Fig. 5", "Hsp90's D is larger from the closed state, and has a shoulder"),
        ("models", "Section 3.3", "The Hsp90-inspired models miss the measured memory profile"),
        ("stationary", "Eq. 4", "Hsp90's waiting times do not change during a recording"),
    ]:
        source = f"Vollmar et al., {source}"
        yield Unchecked(id=f"memory.hsp90.{name}", title=title, source=source, reason=recordings)
    yield Unchecked(
        id="memory.nanoparticles",
        title="The gold particles do not affect Hsp90's dynamics on these time scales",
        source="Vollmar et al., Section 3.1",
        reason="The paper takes this from an earlier measurement.",
    )
    yield Unchecked(
        id="memory.table1.rates",
        title="The paper's own models have the times of Table 1 and the curves of its figures",
        source="Vollmar et al., Table 1",
        reason="Their rates and photon counts are not in the text that we have. Reconstructions "
        "stand in.",
    )
    yield Unchecked(
        id="memory.transition-paths",
        title="A one-dimensional Markov process has transition-path times that vary by less "
        "than their mean",
        source="Vollmar et al., after Eq. 2",
        reason="The paper cites this bound from other work, and does not use it.",
    )
