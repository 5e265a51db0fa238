import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli, tmp_path, monkeypatch):
    """Runs a page's `python` blocks, and the twostate commands of its `sh` blocks, in order."""
    monkeypatch.chdir(tmp_path)
    for arguments in runpy.run_path(ROOT / "docs/blocks.py")["commands"](page, ["sh"]):
        status, _, error = cli(*arguments)
        assert status == 0, f"{arguments}\n{error}"
    text = page.read_text(encoding="utf-8")
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@pytest.mark.parametrize("script", ["claim_list.py", "reference.py"])
def test_a_generated_page_is_current(script):
    writer = runpy.run_path(ROOT / "docs" / script)
    assert writer["PAGE"].read_text(encoding="utf-8") == writer["page"](), f"run docs/{script}"


def test_every_public_name_explains_each_argument():
    """An argument is explained where it opens a span of backticks, or has a field's docstring."""
    reference = SimpleNamespace(**runpy.run_path(ROOT / "docs/reference.py"))
    things = reference.public()
    for name, cls in list(things.items()):
        things |= {f"{name}.{member}": function for member, function, _ in reference.members(cls)}
    unexplained = {}
    for name, thing in things.items():
        owners = [thing, *reference.bases(thing)]
        if name == "simulate_traces":  # its docstring points there
            owners.append(things["simulate_with_states"])
        # A dataclass with no docstring gets its signature as one.
        own = thing.__doc__ and not thing.__doc__.startswith(f"{name}(")
        spans = re.findall(r"`([^`]*)`", " ".join(owner.__doc__ or "" for owner in owners))
        explained = {re.match(r"\w*", span)[0] for span in spans}
        explained |= {field for owner in owners for field in reference.fields(owner)}
        missing = [p.name for p in reference.arguments(thing) if p.name not in explained]
        if missing or not own:
            unexplained[name] = missing or "no docstring"
    assert not unexplained
