"""Photon tables in MATLAB files."""

import numpy as np

from twostate.errors import InputError
from twostate.files import matlab
from twostate.files.layout import TableLayout
from twostate.files.photon_table import BURST, COLOUR, TIME
from twostate.files.table import Table, find_column


def matlab_table(data: bytes, name: str, sheet: str | None) -> Table:
    """From named vectors or one matrix. Each cell, or element of a struct array, is a burst."""
    import pandas as pd

    records, _, notes = matlab.records(data, name, sheet)
    parts = [_columns(record, place) for place, record in records.items()]
    names = list(parts[0])
    if any(list(part) != names for part in parts):
        raise InputError(f"{name}: its elements have different columns; give --sheet VARIABLE")
    columns = [np.concatenate([part[key] for part in parts]) * 1 for key in names]
    header = tuple(key for key in names if isinstance(key, str))
    if len(parts) > 1 and len(names) == 2:
        columns.insert(0, np.repeat(range(len(parts)), [len(part[names[0]]) for part in parts]))
        header = header and ("burst", *header)
    layout = TableLayout(",", ".", len(columns), len(columns), header, False, (), False)
    return Table(name, layout, pd.DataFrame(dict(enumerate(columns))), notes)


def _columns(record: matlab.Record, name: str) -> dict[str | int, np.ndarray]:
    """By name, or by number where they have none."""
    fields, arrays = [path.rpartition("/")[2] for path in record], list(record.values())
    burst, time, colour = (find_column(fields, role, name) for role in (BURST, TIME, COLOUR))
    if time is not None and colour is not None:
        used = [time, colour] if burst is None else [burst, time, colour]
        columns: dict[str | int, np.ndarray] = {fields[c]: np.atleast_1d(arrays[c]) for c in used}
        if burst is not None and not arrays[burst].ndim:
            columns[fields[burst]] = np.full(arrays[time].size, arrays[burst])
        if {x.shape for x in columns.values()} != {(arrays[time].size,)}:
            raise InputError(f"{name}: {', '.join(map(str, columns))} are not of one length")
        return columns
    matrices = [np.atleast_2d(array) for array in arrays if array.size > 1]
    if len(matrices) != 1 or matrices[0].ndim > 2 or not {2, 3} & set(matrices[0].shape):
        raise InputError(
            f"{name}: it holds {', '.join(fields[:12])}. Photons need vectors named time, colour "
            "and burst, or one matrix of those columns, which --sheet VARIABLE chooses"
        )
    return dict(enumerate(matrices[0].T if matrices[0].shape[1] in (2, 3) else matrices[0]))
