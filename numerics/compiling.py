"""Importing this makes a process say, once, that it is compiling one of the package's kernels."""

import logging
from typing import Any

from numba.core import event


class _Notice(event.Listener):
    """numba has this event only where its cache has no answer."""

    is_given = False

    def on_start(self, started: Any) -> None:
        if not self.is_given and started.data["dispatcher"].__module__.startswith("twostate."):
            self.is_given = True
            logging.getLogger("twostate").warning("Compiling kernels. Later runs skip this wait.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())
