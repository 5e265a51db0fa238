"""Commands that check claims."""

import shlex
import sys
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from twostate.cli.options import Force, Json, Switch, Words
from twostate.cli.output import Output, emit_listing, json_text, progress
from twostate.errors import InputError
from twostate.files import kinds
from twostate.files.writing import check_outputs, is_foreign, new_folder, write_text
from twostate.sharing import without_paths

Effort = Literal["quick", "full"]
All = Annotated[Switch, Parameter(help="Also print every claim's verdict, as a table.")]
RESULTS = Path("twostate-results")


def verify(
    *targets: str,
    values: Words = (),
    effort: Effort = "quick",
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
    out: Path = RESULTS,
    junit: Path | None = None,
    mutate: Switch = False,
    all: All = False,
    force: Force = False,
    json: Json = False,
) -> int:
    """Check claims against algebra, quadrature and simulation.

    An interrupted run goes on where it stopped. Exits with 1 if a verdict is not the expected
    one, or else with 3 if one is inconclusive.

    Parameters
    ----------
    targets
        Suites, claims' ids or globs, Python files of your own claims, and kinetic schemes, as a
        .scheme file or as text. Add ::ID for some of their claims. All suites if there is none.
    values
        For a scheme: NAME=VALUE,VALUE,... for any of its parameters. Every combination is checked.
        The other parameters are drawn from the seed.
    effort
        `full` works at the papers' own sizes, and adds the long studies.
    seed
        The same seed gives the same numbers, on any number of workers.
    workers
        Processes to use. One for each core by default.
    scheduler
        Run on the dask.distributed scheduler at this address.
    time_limit
        Seconds that one call of an experiment may take: 60, or 3,600 at full effort.
    out
        The folder for report.html, results.json and the store.
    junit
        Also write the verdicts to this JUnit XML file.
    mutate
        Plant errors in the formulas, and list those that the claims do not notice.
    """
    from twostate.cli.targets import select
    from twostate.report.junit import as_junit
    from twostate.report.render import as_page
    from twostate.verification import harness
    from twostate.verification.harness.cluster import connect
    from twostate.verification.harness.store import STORE_NAME

    if mutate and junit:
        raise InputError("--junit records verdicts, which --mutate does not give")
    home = Path.cwd()
    selection = select(targets, effort, values, seed)
    if Path.cwd() != home:  # a file of claims has changed it
        out, junit = home / out, junit and home / junit
    results = out / ("mutants.json" if mutate else "results.json")
    page = out / ("mutants.html" if mutate else "report.html")
    store = None if mutate else out / STORE_NAME
    kind = kinds.MUTANTS if mutate else kinds.RESULTS
    with new_folder(out):
        outputs = (results, kind), (page, kinds.REPORT), (store, kinds.STORE), (junit, kinds.JUNIT)
        check_outputs(*outputs, inputs=selection.files, force=force)
    if force and store and is_foreign(store, kinds.STORE):
        write_text(store, "", kinds.STORE, force=True)
    options: dict[str, Any] = {"seed": seed, "effort": effort, "workers": workers}
    options |= {"time_limit": time_limit, "isolated": True}
    with ExitStack() as stack:
        if scheduler is not None:
            options["executor"], threads = stack.enter_context(connect(scheduler))
            options["workers"] = workers or threads
        options["progress"] = stack.enter_context(progress("Verifying"))
        stack.enter_context(redirect_stdout(sys.stderr))  # an experiment may print
        if mutate:
            result: Any = harness.mutate(selection.items, **options)
        else:
            options |= {"store": store, "annotate": selection.annotated}
            result = harness.verify(selection.items, **options)
    write_text(
        results, json_text(without_paths(result.to_dict(), result.inputs)), kind, force=force
    )
    write_text(page, as_page(result), kinds.REPORT, force=force)
    if junit is not None:
        write_text(junit, as_junit(result), kinds.JUNIT, force=force)
    if all and not (json or mutate):
        _list_verdicts(result)
    Output(json=json).emit(result)
    print(f"Report: {page}", file=sys.stderr)
    return 0 if mutate else result.exit_status


def _list_verdicts(result: Any) -> None:
    from twostate.report.views.verification import verdicts

    emit_listing({}, [verdicts(result.claims)], as_json=False)


def claims(
    *targets: str,
    values: Words = (),
    effort: Effort = "quick",
    seed: int = 0,
    json: Json = False,
) -> None:
    """List claims without running them.

    Parameters
    ----------
    targets
        As for `verify`.
    values
        As for `verify`.
    effort
        `full` also lists the long studies.
    seed
        The seed of a scheme's grid.
    """
    from twostate.cli.targets import select
    from twostate.report.blocks import filled
    from twostate.verification.harness.run import checks_in

    keys = ("id", "source", "kind", "expected", "finding", "title")
    checks = checks_in(select(targets, effort, values, seed).items)
    listing = {"claims": [{key: getattr(check, key) for key in keys} for check in checks]}
    rows = [[value or "" for value in claim.values()] for claim in listing["claims"]]
    emit_listing(listing, [filled([key.capitalize() for key in keys], rows)], as_json=json)


def report(
    results: Path = RESULTS,
    /,
    *,
    run: int | None = None,
    out: Path | None = None,
    all: All = False,
    force: Force = False,
    json: Json = False,
) -> None:
    """Render a stored run of `verify` again.

    Parameters
    ----------
    results
        A results folder, or a results.json.
    run
        Which of the folder's finished runs, counted from 1. The last by default.
    out
        The HTML page to write. By default report.html, or report-RUN.html, beside the results.
    """
    from twostate.files.results import stored_run

    with stored_run(results, run) as (source, result):
        page = out or source.with_name("report.html" if run is None else f"report-{run}.html")
        output = Output(json=json, report=page, force=force)
        output.check([source])
        if all and not json:
            _list_verdicts(result)
        output.emit(result)
    print(f"Report: {page}", file=sys.stderr)


def replay(
    target: str,
    /,
    *,
    replicate: int,
    cell: int = 0,
    values: Words = (),
    seed: int = 0,
    effort: Effort = "quick",
    json: Json = False,
) -> None:
    """Run one replicate of one claim alone, and show its output or its traceback.

    Parameters
    ----------
    target
        One statistical claim: its id, FILE.py::ID or FILE.scheme::ID.
    replicate
        The replicate's number, from 0.
    cell
        The cell's place in the grid, from 0.
    values
        The run's values, for a scheme.
    seed
        The run's seed.
    effort
        The run's effort.
    """
    import traceback

    from twostate.cli.targets import select
    from twostate.report.blocks import Code
    from twostate.results import jsonable
    from twostate.verification import harness

    claim, *others = select([target], effort, values, seed).items
    if others or not isinstance(claim, harness.Claim):
        raise InputError(f"{shlex.quote(target)} must name just one claim, a statistical one")
    output = failure = None
    try:
        with redirect_stdout(sys.stderr):
            output = harness.replay(claim, cell=cell, replicate=replicate, seed=seed)
    except InputError:
        raise
    except (Exception, SystemExit):
        failure = traceback.format_exc()
    shown = {"output": jsonable(output), "traceback": failure}
    emit_listing(shown, [Code(failure or repr(output))], as_json=json)
