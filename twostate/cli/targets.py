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
from twostate.files.formulas import file_of, scheme_name
from twostate.files.reading import identity
from twostate.verification.harness import Effort, Item, Verification
from twostate.verification.harness.run import checks_in
from twostate.verification.suites import SUITES, built_in, matching


@dataclass
class Selection:
    items: list[Item] = field(default_factory=list)
    own_target: dict[str, str] = field(default_factory=dict)
    """For each claim's id, the target that names it alone."""
    files: list[Path] = field(default_factory=list)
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
    selection, home, own = Selection(), Path.cwd(), dict[Path, list[Item]]()
    if values and not any(scheme_name(target.partition("::")[0]) for target in targets):
        raise InputError("--values are those of a scheme's parameters: name a .scheme file first")
    for target in targets or SUITES:
        source, _, pattern = target.partition("::")
        if (scheme := scheme_name(source)) or source.endswith(".py"):
            path = home / source  # a file of claims can change the working directory
            if path not in own:
                os.chdir(home)
                own[path] = _claims_of(source, values, seed)
                if file_of(source):
                    selection.files.append(path)
                    selection.inputs.append(identity(path.read_bytes(), source))
            found = own[path]
            pattern = _in_full(pattern, scheme, found) if scheme else pattern
            items, prefix = matching(found, pattern or "*"), f"{source}::"
        else:
            items, prefix = built_in(target, effort), ""
        selection.items += [item for item in items if item not in selection.items]
        selection.own_target |= {check.id: prefix + check.id for check in checks_in(items)}
        if values and scheme:
            selection.own_options |= {item.id: ["--values", *values] for item in items}
    return selection


def _in_full(pattern: str, name: str, items: Sequence[Item]) -> str:
    """As in `formulas`, the scheme's name can be left off, and an id's start names all below it."""
    forms = pattern, f"{name}.{pattern}", f"{pattern}.*", f"{name}.{pattern}.*"
    return next((x for x in forms if any(fnmatchcase(item.id, x) for item in items)), pattern)


def _claims_of(source: str, values: Sequence[str], seed: int) -> list[Item]:
    if not (name := scheme_name(source)):
        return read_claims(Path(source))
    from twostate.verification.schemes.claims import scheme_claims

    return scheme_claims(source, value_lists(values), seed=seed, name=name)
