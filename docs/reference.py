"""Writes reference.md from the docstrings: `uv run python docs/reference.py`."""

import ast
import inspect
import re
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import twostate

PAGE = Path(__file__).with_name("reference.md")
_INTRODUCTION = """\
# Python reference

Every name in `twostate`, from its docstring. Times are in seconds, rates in 1/s, and intervals at
95%. A class also has the arguments and methods of its bases, which are explained there."""
# A name goes under the first heading that has a part of its module's name.
_SUBJECTS = {
    "Simulators": ("simulation", "bead", "chain"),
    "Schemes and formulas": ("theory.schemes", "formula", "catalogue", "likelihood"),
    "Claims": ("verification",),
    "Plans": ("planning",),
    "Files": ("files",),
    "Photons": ("photons",),
    "Traces": ("traces",),
    "Tests for memory": ("memory", "caliber"),
    "Results and errors": ("",),
}


def bases(thing: Any) -> list[type]:
    """Those of twostate's own, nearest first."""
    own = [base for base in getattr(thing, "__mro__", ())[1:] if "twostate" in base.__module__]
    return [base for base in own if not base.__name__.startswith("_")]


def public() -> dict[str, Any]:
    """The public functions and classes, and the bases that explain their arguments."""
    things = [thing for name in twostate.__all__ if callable(thing := getattr(twostate, name))]
    return {x.__name__: x for thing in things for x in (thing, *bases(thing))}


def arguments(thing: Any) -> list[inspect.Parameter]:
    if not (inspect.isfunction(thing) or inspect.isfunction(getattr(thing, "__init__", None))):
        return []
    return [
        p for p in inspect.signature(thing).parameters.values() if p.name not in ("self", "cls")
    ]


@cache
def fields(cls: Any) -> dict[str, str]:
    """The docstrings that stand under a class's attributes, which Python does not keep."""
    if not inspect.isclass(cls):
        return {}
    [tree] = ast.parse(inspect.getsource(cls)).body
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(text.value).split())
        for field, text in pairwise(tree.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def members(cls: Any) -> Iterator[tuple[str, Any, bool]]:
    """Each method's or property's name and function, and whether it is called."""
    for name, member in vars(cls).items() if inspect.isclass(cls) else ():
        if name in getattr(cls, "__dataclass_fields__", ()):
            continue
        is_read = isinstance(member, property | cached_property)
        function = next(
            (getattr(member, x) for x in ("fget", "func", "__func__") if hasattr(member, x)), member
        )
        if inspect.isfunction(function) and (name == "__call__" or not name.startswith("_")):
            is_explained_above = any(hasattr(base, name) for base in bases(cls))
            if function.__doc__ or not is_explained_above:
                yield name, function, not is_read


def _heading(name: str) -> str:
    """Anchors ignore case, so `Plan` needs another heading than `plan`."""
    return f"class {name}" if name[0].isupper() else name


def _links(names: list[str]) -> str:
    return ", ".join(f"[{name}](#{_heading(name).lower().replace(' ', '-')})" for name in names)


def _call(name: str, thing: Any) -> str:
    bare = [p.replace(annotation=p.empty) for p in arguments(thing)]
    signature = re.sub(r"<function .*? at \w+>|<factory>", "...", str(inspect.Signature(bare)))
    return name + signature.replace("(/, ", "(")


def _prose(thing: Any) -> str:
    """Markdown wants a rule under a table's first row."""
    text = inspect.cleandoc(thing.__doc__ or "")
    return re.sub(r"(?<=\n\n)\|.*\n", lambda m: m[0] + "|---" * (m[0].count("|") - 1) + "|\n", text)


def _entry(name: str, thing: Any) -> Iterator[str]:
    yield f"### {_heading(name)}"
    is_result = twostate.Result in (thing, *bases(thing))  # users read these, and make none
    if name in twostate.__all__ and arguments(thing) and not is_result:
        yield f"`{_call(name, thing)}`"
    yield _prose(thing)
    if above := bases(thing):
        yield f"Bases: {_links([base.__name__ for base in above])}."
    items = list(fields(thing).items()) + [
        (_call(member, function) if is_called else member, " ".join(_prose(function).split()))
        for member, function, is_called in members(thing)
    ]
    if items:
        yield "\n".join(f"- `{label}`: {text}" for label, text in items)


def page() -> str:
    things = public()
    names: dict[str, list[str]] = {subject: [] for subject in _SUBJECTS}
    for name in sorted(things, key=lambda name: (name[0].isupper(), name)):
        module = things[name].__module__
        names[next(s for s, parts in _SUBJECTS.items() if any(p in module for p in parts))] += [
            name
        ]
    contents = [f"| {subject} | {_links(group)} |" for subject, group in names.items()]
    blocks = [_INTRODUCTION, "\n".join(["| Subject | Names |", "|---|---|", *contents])]
    for subject, group in names.items():
        blocks += [f"## {subject}", *(x for name in group for x in _entry(name, things[name]))]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
