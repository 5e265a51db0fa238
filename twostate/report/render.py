"""From a result to its blocks, and from those to text or HTML."""

from importlib import import_module
from io import StringIO
from pathlib import Path
from types import ModuleType

from rich.console import Console

from twostate.files.writing import PathLike
from twostate.report import terminal
from twostate.report.blocks import Block
from twostate.results import Result
from twostate.sharing import without_paths

# Named and not imported, so that one result does not load every subject.
_VIEWS = {
    "Caliber": "caliber",
    "Inspection": "inspection",
    "Memory": "memory",
    "ModelComparison": "model_comparison",
    "Mutations": "mutations",
    "PhotonFit": "photon_fit",
    "Plan": "plan",
    "SchemePlan": "scheme_plan",
    "SeriesFit": "series_fit",
    "TraceFit": "trace_fit",
    "Verification": "verification",
}


def _view(result: Result) -> ModuleType:
    return import_module(f"twostate.report.views.{_VIEWS[type(result).__name__]}")


def summary(result: Result) -> list[Block]:
    return list(_view(result).summary(result))


def as_text(result: Result) -> str:
    text = StringIO()
    terminal.show(
        summary(result), Console(file=text, width=110, force_jupyter=False, color_system=None)
    )
    return text.getvalue().rstrip()


def as_html(result: Result) -> str:
    """The short form, for a notebook."""
    from twostate.report import html

    return html.fragment(summary(result))


def as_page(result: Result) -> str:
    """The whole report, as one file that needs no network and holds no absolute path."""
    from twostate.report import html

    return html.page(_view(result).page(without_paths(result, result.inputs)))


def write_tables(result: Result, folder: PathLike, *, force: bool = False) -> list[Path]:
    """The result's own tables, and one for each chart of its page."""
    from twostate.files import result_tables
    from twostate.report.tables import figure_tables

    shared = without_paths(result, result.inputs)
    tables = {**shared.tables(), **figure_tables(_view(result).page(shared))}
    analysis, inputs = _VIEWS[type(result).__name__], [x["name"] for x in result.inputs]
    return result_tables.write_tables(folder, analysis, tables, inputs=inputs, force=force)
