"""Follows a page's examples as a reader does, for the tests and for the pictures."""

import re
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path


def commands(page: Path, shells: Collection[str]) -> Iterator[list[str]]:
    """The arguments of each twostate command in the blocks of these `shells`, for you to run.

    On the way it runs the `python` blocks. A block that starts with a comment such as
    `# enzyme.scheme` is saved under that name, in the current folder.
    """
    names = {"__name__": "__main__"}
    text = page.read_text(encoding="utf-8")
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if file := re.match(r"# (\w+\.\w+)\n", code):
            Path(file[1]).write_text(code, encoding="utf-8")
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language in shells:
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("twostate "):
                    yield shlex.split(line, comments=True)[1:]
