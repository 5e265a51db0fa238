"""What the targets of `verify` and `claims` stand for."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from twostate.files.claims import read_claims
from twostate.verification.harness import Effort, Item
from twostate.verification.harness.run import checks_in
from twostate.verification.suites import SUITES, built_in, matching


@dataclass
class Selection:
    items: list[Item] = field(default_factory=list)
    own_target: dict[str, str] = field(default_factory=dict)
    """For each claim's id, the target that names it alone."""
    files: dict[Path, list[Item]] = field(default_factory=dict)

    @property
    def inputs(self) -> tuple[dict[str, str], ...]:
        return tuple(
            {"name": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
            for path in self.files
        )


def select(targets: Sequence[str], effort: Effort) -> Selection:
    selection = Selection()
    for target in targets or SUITES:
        name, _, pattern = target.partition("::")
        if name.endswith(".py"):
            path = Path(name)
            if path not in selection.files:
                selection.files[path] = read_claims(path)
            items, prefix = matching(selection.files[path], pattern or "*"), f"{name}::"
        else:
            items, prefix = built_in(target, effort), ""
        selection.items += [item for item in items if item not in selection.items]
        selection.own_target |= {check.id: prefix + check.id for check in checks_in(items)}
    return selection
