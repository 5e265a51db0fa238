"""PicoQuant's PTU files, in T2 and T3 mode."""

import logging
from pathlib import Path

import ptufile

from twostate.errors import InputError
from twostate.files.reading import check_records
from twostate.numerics.bursts.stream import Stream

# It remarks on tags that photons do not need; a fault that matters is raised here.
logging.getLogger("ptufile").addHandler(logging.NullHandler())


def read_ptu(path: Path) -> Stream:
    try:
        with ptufile.PtuFile(path) as file:
            return _stream(file, path.stat().st_size)
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"cannot read this PTU file ({error!s})") from error


def _stream(file: ptufile.PtuFile, size: int) -> Stream:
    # ptufile only logs a file that is cut short. A count of 0 was never filled in.
    stated = file.tags.get("TTResult_NumberOfRecords") or None
    check_records((size - file.record_offset) / 4, stated)
    file.cache_records = False
    encoded = file.read_records()
    records = file.decode_records(encoded)
    photons = records["channel"] >= 0
    if not file.is_t3 and file.record_type != ptufile.PtuRecordType.PicoHarpT2:
        photons &= encoded < 2**31  # ptufile counts the sync input's pulses as detector 0's
    del encoded
    return Stream(
        records["time"][photons],
        records["channel"][photons],
        file.global_resolution,
        records["dtime"][photons] if file.is_t3 else None,
        stated_duration=file.tags.get("TTResult_StopAfter", 0) / 1000,
    )
