"""Makes each task page's picture from its own example, as a part of the report that it writes.

Run `uv run --with pillow python docs/pictures.py [PAGE...]`, with Chromium on the path.
"""

import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from blocks import commands
from PIL import Image, ImageChops, ImageOps

from twostate.cli import main

DOCS = Path(__file__).resolve().parent
_VERIFIED = "twostate-results/report.html"
# The report, and a JavaScript list of what to keep from it.
PICTURES = {
    "claims": (_VERIFIED, "[figures[0]]"),
    "schemes": ("enzyme.html", "[figures[0], ...formula('velocity')]"),
    "estimators": (_VERIFIED, "[figures[1]]"),
    "planning": ("plan.html", "[cut(figures[0], 2)]"),
    "photons": ("photons.html", "[figures[1], figures[4]]"),
    "traces": ("fit.html", "[cut(figures[0], 1), figures[2]]"),
    "fitting-schemes": ("series.html", "[figures[0]]"),
    "memory": ("memory.html", "[cut(figures[1], 3)]"),
}
_KEEP = """<script>
const figures = document.querySelectorAll("figure");
function cut(figure, panels) {
    figure.querySelectorAll(`.panels > :nth-child(n + ${panels + 1})`).forEach(x => x.remove());
    return figure;
}
function formula(word) {
    const heading = [...document.querySelectorAll("h4")].find(x => x.textContent.includes(word));
    return [heading, heading.nextElementSibling.nextElementSibling];
}
document.body.replaceChildren(...%s);
</script><style>figcaption { display: none }</style>"""
_WINDOW, _SCALE, _MARGIN, _COLOURS = "860,1200", 1.5, 12, 200


def follow(page: Path, report: Path) -> None:
    for arguments in commands(page, ("sh", "console")):
        main(arguments)
        if report.exists():
            return


def photograph(report: Path, kept: str, picture: Path) -> None:
    report.write_text(report.read_text(encoding="utf-8") + _KEEP % kept, encoding="utf-8")
    shot = Path("shot.png").resolve()
    switches = ["headless", "no-first-run", "hide-scrollbars", f"window-size={_WINDOW}"]
    switches += [
        f"force-device-scale-factor={_SCALE}",
        "user-data-dir=profile",
        f"screenshot={shot}",
    ]
    unwanted = ("gpu", "quic", "background-networking", "component-update", "sync", "lcd-text")
    switches += [f"disable-{feature}" for feature in unwanted]
    switches += ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)  # root needs it
    browser = shutil.which("chromium") or sys.exit("Chromium is not on the path.")
    command = [browser, *(f"--{switch}" for switch in switches), report.resolve().as_uri()]
    subprocess.run(command, check=True, capture_output=True)

    image = Image.open(shot).convert("RGB")
    image = ImageOps.expand(image.crop(ImageChops.invert(image).getbbox()), _MARGIN, "white")
    image.quantize(_COLOURS, Image.Quantize.MAXCOVERAGE).save(picture, optimize=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        report, kept = PICTURES[name]
        with TemporaryDirectory() as folder, chdir(folder):
            follow(DOCS / f"{name}.md", Path(report))
            photograph(Path(report), kept, DOCS / "figures" / f"{name}.png")
