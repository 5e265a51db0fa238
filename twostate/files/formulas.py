"""What the targets of `formulas` stand for: the papers' formulas, and a user's own."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

import sympy as sp

from twostate.errors import InputError
from twostate.files.scripts import found_in, run_script
from twostate.theory.catalogue import formula_ids, get_formula
from twostate.theory.formula import UNNAMED, Formula
from twostate.theory.likelihood import Likelihood
from twostate.theory.schemes import Scheme
from twostate.theory.schemes.names import unused
from twostate.theory.schemes.statements import plain

Own = Formula | Likelihood | Scheme


@dataclass(frozen=True)
class Section:
    """A user's scheme or likelihood with its formulas, or else the formulas that they wrote."""

    name: str
    formulas: Sequence[Formula]
    subject: Scheme | Likelihood | None = None


@dataclass(frozen=True)
class _Item:
    """`name` is that of its variable or file. `is_renamed` puts that in its ids."""

    name: str
    thing: Own
    file: str = ""
    is_renamed: bool = False

    @cached_property
    def formulas(self) -> list[tuple[Formula, list[str]]]:
        """Each with all that it answers to."""
        found = []
        for formula in [self.thing] if isinstance(self.thing, Formula) else self.thing.formulas():
            rest = "" if formula is self.thing else formula.id.partition(".")[2]
            named = f"{self.name}.{rest}" if rest else self.name
            names = list(filter(None, [formula.id, named, rest]))
            if self.is_renamed:
                title = named if formula.title == formula.id else formula.title
                formula = replace(formula, id=named, title=title)
            found.append((formula, names))
        return found

    @property
    def stem(self) -> str:
        """What its ids would start with."""
        return self.thing.id if isinstance(self.thing, Formula) else _kind(self.thing)


def file_of(target: Any) -> str:
    """Nothing, unless the target is `my.scheme` or `mine.py`, perhaps with `::ID`."""
    name = os.fspath(target).partition("::")[0] if isinstance(target, str | os.PathLike) else ""
    return name if name.lower().endswith((".py", ".scheme")) and not _is_text(name) else ""


def scheme_name(source: str) -> str:
    """What the ids of a scheme's formulas and claims start with, given its file or its text.

    Nothing, if `source` is neither.
    """
    if _is_text(source) and not source.endswith(".py"):
        return "scheme"
    return Path(source).stem.strip() or "scheme" if source.lower().endswith(".scheme") else ""


def select(targets: Iterable[Any]) -> tuple[list[Formula], list[Section]]:
    """The papers' formulas, and the user's."""
    papers, wanted, files = set(), [], dict[str, list[_Item]]()
    for keys, target in (pair for given in targets for pair in _targets_in(given)):
        if file := file_of(target):
            files[file] = files.get(file) or _read(Path(file))
            wanted += [(item, os.fspath(target)) for item in files[file]]
        elif isinstance(target, Own):
            wanted.append((_Item(keys, target), ""))
        elif _is_text(text := os.fspath(target)):
            wanted.append((_Item(keys, Scheme(text.partition("::")[0])), text))
        else:
            papers.update(_papers(os.fspath(target)))
    items = _distinct([item for item, _ in wanted])
    chosen: set[str] = set()
    for target in dict.fromkeys(target for _, target in wanted):
        among = [items[id(item.thing)] for item, given in wanted if given == target]
        chosen.update(formula.id for formula in _matching(among, target))
    ordered = [get_formula(id) for id in formula_ids() if id in papers] if papers else []
    return ordered, _sections(list(items.values()), chosen)


def select_one(target: str) -> tuple[Formula, Callable[..., Any] | None]:
    """With the method that gives its numbers, if it is a likelihood's and has no closed form."""
    file = target.partition("::")[0]
    if not (file_of(target) or _is_text(file)):
        return get_formula(target), None
    found = [_Item("", Scheme(file))] if _is_text(file) else _read(Path(file))
    items = list(_distinct(found).values())
    # A user's own come first, since they need no deriving.
    for item in (item for item in items if isinstance(item.thing, Formula)):
        if (formula := item.formulas[0][0]).id == target.partition("::")[2]:
            return formula, None
    formula, *others = _matching(items, target, exact_first=True)
    if others:
        listed = ", ".join(f.id for f in [formula, *others[:7]]) + ", …" * (len(others) > 7)
        count = len(others) + 1
        raise InputError(f"{target} is {count} formulas. Name one as {file}::ID: {listed}")
    owner = next(item.thing for item in items if any(f is formula for f, _ in item.formulas))
    if isinstance(owner, Likelihood) and formula.expression.has(sp.Inverse, sp.Integral, sp.Sum):
        methods = {"bound": owner.bound, "information": owner.information}
        return formula, methods.get(formula.id.rpartition(".")[2])
    return formula, None


def _targets_in(given: Any) -> Iterator[tuple[str, Any]]:
    found = list(found_in(given, Own | str | os.PathLike))
    if not found:
        raise InputError(
            "give a Formula, a Scheme, a Likelihood, a file or an id, or a list or dict of them, "
            f"not {type(given).__name__}"
        )
    return ((keys if isinstance(given, dict) else "", target) for keys, target in found)


def _is_text(target: str) -> bool:
    return any(arrow in plain(target) for arrow in ("->", "<-"))


def _papers(pattern: str) -> list[str]:
    found = [id for id in formula_ids() if _matches(id, pattern)]
    if not found and os.path.exists(pattern):  # noqa: PTH110 (it takes any text)
        raise InputError(f"{pattern}: a file of formulas ends in .scheme or .py")
    return found or [get_formula(pattern).id]  # which names the nearest ids


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or name.startswith(f"{pattern}.") or fnmatchcase(name, pattern)


def _read(path: Path) -> list[_Item]:
    if path.suffix.lower() == ".scheme":
        return [_Item(scheme_name(path.name), Scheme.read(path), path.name, is_renamed=True)]
    with chdir(Path.cwd()):  # the file may change the working directory
        items = [_Item(name, thing, path.name) for name, thing in found_in(run_script(path), Own)]
    if not items:
        raise InputError(
            f"{path} has no Formula, Likelihood or Scheme at its top level: "
            "write `mine = Formula(expression=...)`"
        )
    return items


def _kind(thing: Own) -> str:
    return "scheme" if isinstance(thing, Scheme) else "likelihood"


def _distinct(items: Sequence[_Item]) -> dict[int, _Item]:
    """By the identity of its thing, each item once. Where ids would clash, names replace them."""
    first: dict[int, _Item] = {}
    for item in items:
        first.setdefault(id(item.thing), item)
    items = list(first.values())
    stems = Counter(item.stem for item in items)
    derived = tuple(f"{item.stem}." for item in items if not isinstance(item.thing, Formula))
    clashing = {s for s, n in stems.items() if n > 1 or s == UNNAMED or s.startswith(derived)}
    taken, result = set(stems) - clashing, {}
    for item in items:
        if item.stem in clashing:
            taken.add(name := unused(item.name or item.stem, taken))
            item = replace(item, name=name, is_renamed=True)
        result[id(item.thing)] = item
    return result


def _matching(items: Sequence[_Item], target: str, *, exact_first: bool = False) -> list[Formula]:
    file, _, pattern = target.partition("::")
    everything = {formula.id: (formula, names) for i in items for formula, names in i.formulas}
    exact = [formula for formula, names in everything.values() if exact_first and pattern in names]
    found = exact or [
        formula
        for formula, names in everything.values()
        if any(_matches(name, pattern or "*") for name in names)
    ]
    if not found:
        nearest = ", ".join(get_close_matches(pattern, everything, cutoff=0)) or "none"
        raise InputError(f"{file} has no formula {pattern!r}; the nearest are {nearest}")
    return found


def _sections(items: Sequence[_Item], chosen: set[str]) -> list[Section]:
    """A file's formulas share one, at the place of the first."""
    sections: list[Section] = []
    written: dict[str, list[Formula]] = {}
    for item in items:
        formulas = [formula for formula, _ in item.formulas if formula.id in chosen]
        if formulas and not isinstance(item.thing, Formula):
            sections.append(Section(item.name, formulas, item.thing))
        elif formulas and item.file in written:
            written[item.file] += formulas
        elif formulas:
            sections.append(Section(item.file, written.setdefault(item.file, formulas)))
    return sections
