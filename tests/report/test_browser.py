"""The page of a run, as Chromium lays it out and runs it."""

import json
import os
import re
import shutil
import subprocess

import pytest
import sympy as sp

from twostate import Grid, Numeric, verify
from twostate.report.render import as_page

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is absent"),
]

# A frame gives a phone's width, which a window cannot have.
PROBE = """<iframe width="360" src="report.html"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = s => [...page.querySelectorAll(s)];
  const shown = (box, value) => {
    Object.assign(page.querySelector(box), {value}).dispatchEvent(new Event("input"));
    return all(".entry:not([hidden])").map(entry => entry.id);
  };
  const found = {refuted: shown("select", "refuted"), both: shown("input", "POWER 9")};
  all("a").find(link => link.hash == "#12").click();
  found.followed = [all(".entry[open]").map(entry => entry.id), all("[hidden]").length];
  all("details").forEach(details => details.open = true);
  const boxes = all("html, .formula, .table");
  found.overflowing = boxes.filter(e => e.scrollWidth > e.clientWidth).length;
  document.querySelector("pre").textContent = JSON.stringify(found);
};
</script>"""


def test_the_filter_and_the_links_work_and_nothing_overflows_a_phone(tmp_path):
    x = sp.Symbol("x", positive=True)
    claims = [
        Numeric(
            str(n),
            sp.expand((1 + x) ** n) / sp.expand((2 + x) ** 7) ** 2,
            reference=(1 + x) ** min(n, 8) / (2 + x) ** 14,
            grid=Grid(x=[0.5, 1, 2]),
            tolerance=1e-6,
            title=f"The power {n}",
        )
        for n in (1, 2, 3, 5, 8, 9, 12)
    ]
    (tmp_path / "report.html").write_text(as_page(verify(claims, workers=1)), "utf-8")
    (probe := tmp_path / "probe.html").write_text(PROBE, "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync allow-file-access-from-files dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path}"]
    page = subprocess.run([*command, probe.as_uri()], capture_output=True, text=True, check=True)
    assert json.loads(re.search("<pre>(.*?)</pre>", page.stdout)[1]) == {
        "refuted": ["9", "12"],
        "both": ["9"],
        "followed": [["12"], 0],
        "overflowing": 0,
    }
