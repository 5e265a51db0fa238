"""What the readers of HDF5 share: photons, traces and MATLAB 7.3."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from twostate.errors import InputError

HDF5 = b"\x89HDF\r\n\x1a\n"

_CHUNK_COST = 512
"""HDF5 takes the memory of about this many values for each chunk that it reads."""


class NoPhotons(InputError):
    """An HDF5 file that is not Photon-HDF5. It may hold traces."""


@contextmanager
def reading_hdf5() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, RuntimeError, LookupError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"cannot read this HDF5 file ({error})") from error


def is_data_set(item: Any) -> bool:
    """Not an external or virtual one, which would read other files of this machine."""
    return hasattr(item, "is_virtual") and not (item.external or item.is_virtual)


def values_held(item: Any) -> int:
    """While it is read. HDF5 reads whole chunks, and makes up those that were never written."""
    values = item.size or 0
    if item.chunks:
        sides = zip(item.shape, item.chunks, strict=True)
        chunks = math.prod(-(-whole // part) for whole, part in sides)
        values = chunks * max(math.prod(item.chunks), _CHUNK_COST)
    return values * -(-item.dtype.itemsize // 8)


def check_stored(item: Any) -> None:
    import h5py

    if not item.id.get_storage_size():
        raise InputError(f"{item.name} declares {item.size:,} values, but none was written")
    layout = item.id.get_create_plist()
    for code, *_, name in map(layout.get_filter, range(layout.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            raise InputError(
                f"it is compressed with {name.decode(errors='replace') or code}, which h5py "
                "lacks. Save it again with zlib (gzip)"
            )
