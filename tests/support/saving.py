"""The ways in which labs save a table."""

import io

import h5py
import numpy as np
import openpyxl
import scipy.io

WAYS = {
    "separator": [",", ";", "\t", " ", "   "],
    "decimal": [".", ","],
    "encoding": ["utf-8", "utf-8-sig", "utf-16", "cp1252"],
    "line_end": ["\n", "\r\n", "\r"],
    "above": [[], ["Run 3, café"], ["# by hand", "# 2024-01-02"], ["% 1 2 3", ""]],
    "empty_rows": [False, True],
    "trailing": [False, True],
    "quoted": [False, True],
    "case": [str, str.upper, str.title],
    "order": [1, -1],
}


def text(header, rows, **way):
    way = {name: options[0] for name, options in WAYS.items()} | way
    separator = way["separator"]
    quoted = way["quoted"] or separator == way["decimal"]

    def line(cells):
        cells = [f'"{cell}"' if quoted else cell for cell in cells[:: way["order"]]]
        return separator.join(cells) + separator * way["trailing"]

    lines = [*way["above"], *([line([way["case"](name) for name in header])] if header else [])]
    for number, row in enumerate(rows):
        lines.append(line([str(cell).replace(".", way["decimal"]) for cell in row]))
        if way["empty_rows"] and number % 7 == 2:
            lines.append("")
    return (way["line_end"].join(lines) + way["line_end"]).encode(way["encoding"])


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
    book.save(file := io.BytesIO())
    return file.getvalue()


def matlab_5(variables, compressed=True):
    """A list is a cell array, a dict a struct, and a list of dicts a struct array."""

    def convert(value):
        if not isinstance(value, list):
            return value
        if isinstance(value[0], dict):
            return np.array([tuple(x.values()) for x in value], [(key, "O") for key in value[0]])
        return np.array([*value, None], object)[:-1]

    converted = {name: convert(value) for name, value in variables.items()}
    scipy.io.savemat(file := io.BytesIO(), converted, do_compression=compressed)
    return file.getvalue()


def matlab_73(variables):
    def references(values):
        names = [f"{id(values)}-{len(store)}-{i}" for i in range(len(values))]
        items = [write(store, name, x).ref for name, x in zip(names, values, strict=True)]
        return np.array(items, h5py.ref_dtype)[:, None]

    def write(group, name, value):
        if isinstance(value, list) and isinstance(value[0], dict):
            value = {key: [x[key] for x in value] for key in value[0]}
        if isinstance(value, dict):
            inner = group.create_group(name)
            for key, part in value.items():
                write(inner, key, part)
        elif isinstance(value, str):
            group[name] = np.array([[ord(letter)] for letter in value], np.uint16)
            group[name].attrs["MATLAB_class"] = np.bytes_("char")
        else:
            group[name] = references(value) if isinstance(value, list) else np.atleast_2d(value).T
        return group[name]

    with h5py.File(file := io.BytesIO(), "w", userblock_size=512) as root:
        store = root.create_group("#refs#")
        for name, value in variables.items():
            write(root, name, value)
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + file.getvalue()[128:]
