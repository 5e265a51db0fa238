"""Importing this makes a process say, once, that it is compiling one of the package's kernels."""

from typing import Any

from numba.core import event

from twostate.notices import tell_once


class _Notice(event.Listener):
    """numba has this event only where its cache has no answer."""

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].__module__.startswith("twostate."):
            tell_once("Compiling kernels. Later runs skip this wait.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())
