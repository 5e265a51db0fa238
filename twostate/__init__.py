"""Check theory against simulation, and fit single-molecule kinetics with honest error bars."""

from pathlib import Path

import lazy_loader

__version__ = "0.1.0"

# A clone links to theory, numerics and verification from here. Without links, look beside.
if not Path(__file__).with_name("theory").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

# The names in __init__.pyi load on first use: SymPy and numba each cost a good part of a second.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
