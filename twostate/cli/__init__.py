"""The command line. Commands import what they need when they run, so `--help` stays quick."""

import io
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress

from cyclopts import App, CycloptsError, Group

import twostate
from twostate.cli import (
    caliber,
    formulas,
    inspection,
    memory,
    photon_simulation,
    photons,
    planning,
    trace_fit,
    trace_simulation,
    verification,
)
from twostate.cli.output import complain
from twostate.errors import InputError, machine_fault

_OUR_FAULT = 70  # EX_SOFTWARE. Python's own status for an exception, 1, is one of our verdicts.

app = App(name="twostate", help=twostate.__doc__, version=twostate.__version__)
_THEORY, _DATA, _BEFORE = (
    Group.create_ordered(name) for name in ("Check theory", "Analyse data", "Before you measure")
)
fit = App(name="fit", help="Fit kinetic models to photons or traces.", group=_DATA)
simulate = App(name="simulate", help="Write simulated data.", group=_BEFORE)

app.command(verification.verify, group=_THEORY)
app.command(verification.claims, group=_THEORY)
app.command(verification.report, group=_THEORY)
app.command(verification.replay, group=_THEORY)
app.command(formulas.formulas, group=_THEORY)
app.command(formulas.formula, group=_THEORY)
app.command(fit)
app.command(caliber.caliber, group=_DATA)
app.command(memory.memory, group=_DATA)
app.command(inspection.inspect, group=_DATA)
app.command(planning.plan, group=_BEFORE)
app.command(simulate)
fit.command(photons.fit, name="photons")
fit.command(trace_fit.fit, name="traces")
simulate.command(photon_simulation.simulate, name="photons")
simulate.command(trace_simulation.simulate, name="traces")
simulate.command(trace_simulation.bead)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    # Our matrices are tiny: on a busy machine, waking BLAS threads for them costs tenfold.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows-1252 has no Greek letters
            stream.reconfigure(errors="backslashreplace")
    try:
        command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
        status = command(*bound.args, **bound.kwargs) or 0
        print(end="", flush=True)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        status = 141
    except KeyboardInterrupt:
        status = 130
        with suppress(OSError):
            print("Interrupted.", file=sys.stderr)
    except Exception as error:
        known = error if isinstance(error, InputError | CycloptsError) else machine_fault(error)
        status = 2 if known else _OUR_FAULT
        with suppress(OSError):
            complain(str(known or f"a fault in twostate itself\n{traceback.format_exc()}"))
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # or Python would try again as it ends, and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status
