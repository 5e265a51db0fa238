"""How commands speak: a table or JSON on standard output; progress and errors on standard error."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import Parameter

from twostate.cli.options import Force, Json
from twostate.files.kinds import REPORT, FileKind
from twostate.files.writing import PathLike, check_folder, check_outputs, write_text

if TYPE_CHECKING:
    from rich.console import Console

    from twostate.report.blocks import Block
    from twostate.results import Result


@Parameter(name="*", group="Output", negative="")
@dataclass(frozen=True, kw_only=True)
class Output:
    """Where an analysis goes.

    Parameters
    ----------
    report
        Also write a report to this HTML file.
    tables
        Also write tables, and the numbers behind each figure, to this folder as CSV.
    """

    json: Json = False
    report: Path | None = None
    tables: Path | None = None
    force: Force = False

    def check(
        self, inputs: Iterable[PathLike | None], *others: tuple[Path | None, FileKind]
    ) -> None:
        """Refuse, before the work, whatever of these and of `others` could not be written."""
        sources = [*filter(None, inputs)]
        check_outputs((self.report, REPORT), *others, inputs=sources, force=self.force)
        check_folder(self.tables)

    def emit(self, result: "Result") -> None:
        """Write the report and the tables if they are asked for, and print the result."""
        from twostate.report import render

        data, blocks = (result.to_dict(), []) if self.json else ({}, render.summary(result))
        if self.tables is not None:
            result.write_tables(self.tables, force=self.force)
        if self.report is not None:
            write_text(self.report, render.as_page(result), REPORT, force=self.force)
        emit_listing(data, blocks, as_json=self.json)


PRINTED = Output()


def emit_listing(data: dict[str, Any], blocks: Iterable["Block"], *, as_json: bool) -> None:
    """Print something that is not an analysis, such as a list of claims."""
    from twostate.report import terminal

    if as_json:
        print(json_text(data))
    else:
        terminal.show(blocks, _console())


def json_text(data: dict[str, Any]) -> str:
    from twostate.results import jsonable

    return json.dumps(jsonable(data), allow_nan=False, indent=1)


def complain(message: str) -> None:
    from twostate.report.terminal import literal

    _console(stderr=True).print(literal(f"error: {message}"), soft_wrap=True)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float, float], None]]:
    """A bar, in terminals only. Yields `update(done, total)`."""
    from rich.progress import Progress

    console = _console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    class PipedConsole(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with 1, which means a wrong verdict

    console = PipedConsole(stderr=stderr, highlight=False)
    if not console.is_terminal:
        console.width = 200  # a pipe has no width to fold at
    return console
