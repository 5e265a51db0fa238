"""Commands that check claims."""

import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Literal

from twostate.cli.output import Json, emit, emit_listing, json_text, progress


def verify(
    *targets: str,
    effort: Literal["quick", "full"] = "quick",
    seed: int = 0,
    workers: int | None = None,
    out: Path = Path("twostate-results"),
    json: Json = False,
) -> int:
    """Check claims against algebra, quadrature and simulation.

    Exits with 1 if a verdict is not the expected one, or else with 3 if one is inconclusive.

    Parameters
    ----------
    targets
        Suites, claims' ids or globs, and Python files of your own claims (FILE.py, or
        FILE.py::ID for some of them). All suites if there is none.
    effort
        `full` works at the papers' own sizes, and adds the long studies.
    seed
        The same seed gives the same numbers, on any number of workers.
    workers
        Processes to use. One for each core by default.
    out
        The folder for report.html and results.json.
    """
    from twostate.cli.targets import select
    from twostate.files.writing import check_output, make_folder, write_text
    from twostate.report.render import as_page
    from twostate.verification import harness

    selection = select(targets, effort)
    make_folder(out)
    results, report = out / "results.json", out / "report.html"
    for path in (results, report):
        check_output(path, selection.files)
    with progress("Verifying") as update, redirect_stdout(sys.stderr):
        result = harness.verify(
            selection.items, seed=seed, effort=effort, workers=workers, progress=update
        )

    def command(claim_id: str) -> str:
        options = ["--seed", str(seed), "--effort", effort]
        return shlex.join(["twostate", "verify", selection.own_target[claim_id], *options])

    claims = tuple(replace(claim, command=command(claim.id)) for claim in result.claims)
    result = replace(result, claims=claims, inputs=selection.inputs)
    write_text(results, json_text(result.to_dict()))
    write_text(report, as_page(result))
    emit(result, as_json=json)
    print(f"Report: {report}", file=sys.stderr)
    return result.exit_status


def claims(*targets: str, effort: Literal["quick", "full"] = "quick", json: Json = False) -> None:
    """List claims without running them.

    Parameters
    ----------
    targets
        As for `verify`.
    effort
        `full` also lists the long studies.
    """
    from twostate.cli.targets import select
    from twostate.report.blocks import Table
    from twostate.verification.harness.run import checks_in

    keys = ("id", "source", "kind", "expected", "title")
    rows = [[getattr(c, key) for key in keys] for c in checks_in(select(targets, effort).items)]
    listing = {"claims": [dict(zip(keys, row, strict=True)) for row in rows]}
    emit_listing(listing, [Table([key.capitalize() for key in keys], rows)], as_json=json)
