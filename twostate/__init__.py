"""Check theory against simulation, and fit two-state kinetics with honest error bars."""

import lazy_loader

__version__ = "0.1.0"

# The names in __init__.pyi load on first use: SymPy and numba each cost a good part of a second.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
