"""What the targets of `verify` and `claims` stand for."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from twostate.cli.values import value_lists
from twostate.errors import InputError
from twostate.files.claims import read_claims
from twostate.files.formulas import scheme_name
from twostate.files.reading import identity
from twostate.verification.harness import Effort, Item, Verification
from twostate.verification.harness.run import checks_in
from twostate.verification.suites import SUITES, built_in, matching


@dataclass
class Selection:
    items: list[Item] = field(default_factory=list)
    own_target: dict[str, str] = field(default_factory=dict)
    """For each claim's id, the target that names it alone."""
    files: dict[Path, list[Item]] = field(default_factory=dict)
    inputs: list[dict[str, str]] = field(default_factory=list)
    own_options: dict[str, list[str]] = field(default_factory=dict)
    """For each claim of a scheme, the --values that made it."""

    def annotated(self, result: Verification) -> Verification:
        """The result with its files' hashes, and with the command that repeats each claim."""
        options = ["--seed", str(result.settings["seed"]), "--effort", result.settings["effort"]]

        def command(id: str) -> str:
            words = [self.own_target[id], *options, *self.own_options.get(id, ())]
            return shlex.join(["twostate", "verify", *words])

        claims = tuple(replace(claim, command=command(claim.id)) for claim in result.claims)
        return replace(result, claims=claims, inputs=tuple(self.inputs))


def select(
    targets: Sequence[str], effort: Effort, values: Sequence[str] = (), seed: int = 0
) -> Selection:
    """`values` and `seed` make the grids of the targets that are schemes."""
    selection, home = Selection(), Path.cwd()
    if values and not any(_is_scheme(target.partition("::")[0]) for target in targets):
        raise InputError("--values are those of a scheme's parameters: name a .scheme file first")
    for target in targets or SUITES:
        name, _, pattern = target.partition("::")
        if name.endswith(".py") or _is_scheme(name):
            path = home / name  # a file of claims can change the working directory
            if path not in selection.files:
                os.chdir(home)
                selection.files[path] = _claims_of(Path(name), values, seed)
                selection.inputs.append(identity(path.read_bytes(), name))
            if _is_scheme(name):
                pattern = _in_full(pattern, scheme_name(path), selection.files[path])
            items, prefix = matching(selection.files[path], pattern or "*"), f"{name}::"
        else:
            items, prefix = built_in(target, effort), ""
        selection.items += [item for item in items if item not in selection.items]
        selection.own_target |= {check.id: prefix + check.id for check in checks_in(items)}
        if values and _is_scheme(name):
            selection.own_options |= {item.id: ["--values", *values] for item in items}
    return selection


def _is_scheme(name: str) -> bool:
    return name.lower().endswith(".scheme")


def _in_full(pattern: str, name: str, items: Sequence[Item]) -> str:
    """As in `formulas`, the scheme's name can be left off, and an id's start names all below it."""
    forms = pattern, f"{name}.{pattern}", f"{pattern}.*", f"{name}.{pattern}.*"
    return next((x for x in forms if any(fnmatchcase(item.id, x) for item in items)), pattern)


def _claims_of(path: Path, values: Sequence[str], seed: int) -> list[Item]:
    if not _is_scheme(path.name):
        return read_claims(path)
    from twostate.verification.schemes.claims import scheme_claims

    return scheme_claims(path, value_lists(values), seed=seed, name=scheme_name(path))
