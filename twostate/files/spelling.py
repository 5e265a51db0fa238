"""Numbers as other countries and spreadsheets spell them. Plain ones never come here."""

import re
from collections.abc import Sequence

_GROUP_SPACE = "'’\u00a0\u2009\u202f"
_NUMBER = re.compile(
    rf"[-+−]?(?:(?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:e[-+−]?\d+)?|nan|inf"
    rf"|\d{{1,3}}(?:(?:\.\d{{3}})+,\d+|(?:,\d{{3}})+\.\d+|(?:[{_GROUP_SPACE}]\d{{3}})+(?:[.,]\d+)?))",
    re.IGNORECASE,
)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([.,]\d+)?") for mark in ".,"}
_PLAIN = str.maketrans({"−": "-", **dict.fromkeys(_GROUP_SPACE)})
# A comma that cannot be one that groups thousands.
_DECIMAL_COMMA = re.compile(r"(?<!\d)0,\d|\d{4},\d|\d,(?:\d\d?(?!\d)|\d{4}|\d+[eE])|\.\d{3},\d")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def decimal_mark(cells: Sequence[str]) -> str | None:
    """The mark that these cells show to be the decimal one; None if `1,234` could be either."""
    if any(_DECIMAL_COMMA.search(cell) for cell in cells if "," in cell):
        return ","
    commas = [cell for cell in cells if "," in cell]
    return "." if not commas or any("." in cell or cell.count(",") > 1 for cell in commas) else None


def as_number(cell: str, decimal: str | None) -> float:
    """An empty cell is NaN. The ValueError says what is wrong with any other."""
    cell = cell.translate(_PLAIN)
    group = "." if decimal == "," else ","
    if group in cell and decimal and _GROUPED[group].fullmatch(cell):
        cell = cell.replace(group, "")
    elif group in cell and is_number(cell):
        raise ValueError(
            "is ambiguous: the column's marks may group thousands. "
            "Save it with decimal points and no grouping"
        )
    try:
        return float(cell.replace(",", ".") or "nan")
    except ValueError:
        raise ValueError("is not a number") from None
