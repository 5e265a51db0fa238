"""Writes claim-list.md from the suites: `uv run python docs/claim_list.py`."""

from pathlib import Path

from twostate.verification.harness import Unchecked
from twostate.verification.harness.run import checks_in
from twostate.verification.suites import SUITES, suite

PAGE = Path(__file__).with_name("claim-list.md")
_INTRODUCTION = """\
# The built-in claims

Each claim, with the verdict that `twostate verify` must reach for it. A star marks those that
need `--effort full`.
An expected refutation is listed by its class, which [the findings](findings.md) explain."""


def page() -> str:
    lines = [_INTRODUCTION]
    for name in SUITES:
        items = suite(name, "full")
        quick = {check.id for check in checks_in(suite(name, "quick"))}
        rows = [
            (c.source, c.title, c.finding or c.expected, f"`{c.id}`" + " \\*" * (c.id not in quick))
            for c in checks_in(items)
        ]
        rows += [(i.source, i.title, "not checked", "") for i in items if isinstance(i, Unchecked)]
        lines += ["", f"## {name}", "", "| Source | Claim | Verdict | Id |", "|---|---|---|---|"]
        lines += [
            "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows
        ]
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
