"""What a file's notes and settings say of its time: the unit, and the step."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from twostate.errors import InputError, quoted
from twostate.files.spelling import as_number, decimal_mark
from twostate.files.units import PER_SECOND, name_and_unit, time_unit, words_of

LONGEST_NOTE = 1000

_RATE = r"(?:sampl(?:e|ing)|frame|acquisition) ?(?:rate|frequency)|fs|fps"
_STEP = (
    r"dt|delta ?t|time ?(?:step|resolution|interval|per frame)|cycle time"
    r"|(?:frame|bin|sampl(?:e|ing)) ?(?:time|interval|length|duration|period|width|size)"
)
_EXPOSURE = r"(?:exposure|integration)(?: ?time)?"
_HERTZ = {"": 1.0, "hz": 1.0, "1/s": 1.0, "fps": 1.0, "khz": 1e3}
_NUMBER = r"\d*[.,]?\d+(?:e[-+]?\d+)?"
_SETTING = re.compile(
    rf"(?<![^\W\d_])([^\W\d][^\d=:\t,;]{{0,60}})[\s=:,;]*({_NUMBER})[\s,;]*([^\W\d]*)", re.I
)
_IGOR_STEP = re.compile(rf'SetScale/P x [^,]*, ?({_NUMBER}), ?"(\w+)"')
# Not `exposure time` or `dwell time`: those have units of their own.
_UNIT = re.compile(
    r"(?:^|\b(?:all|the|of|label|arrival|macro|horizontal|\d+(?! x)) )"
    r"(?:t|x|times?|time ?stamps?|zeit|x?units?|all(?! (?:t|times?)\b))"
    r"(?: (?:is|are|was|were|given|measured|values|column|axis|of time|units?))* (\w+)\b(?! \d)"
)
# Not initials such as MS, nor a later column's unit.
_ALONE = re.compile(r'[ #%/"(\[]*(?:in )?([^\W\dA-Z]s|\w{4,})[\s")\],;|]*')
_ABOUT_TIMES = re.compile(r"(?<![a-z])(time|unit)", re.IGNORECASE)


def as_text(value: Any) -> str:
    """Of an attribute or a variable that holds one text; empty for any other."""
    text = np.ravel(value)[0] if np.size(value) == 1 else None
    if isinstance(text, bytes):
        return text.decode(errors="replace")
    return str(text) if isinstance(text, str) else ""


def as_notes(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """Those that are texts, such as `time_unit`, as the lines above a table would have them."""
    texts = ((str(key).rpartition("/")[2], as_text(x)) for key, x in settings.items())
    return tuple(f"{key}: {text[:LONGEST_NOTE]}" for key, text in texts if text)


def stated_step(settings: Mapping[str, Any]) -> float | None:
    """From a sample rate, or a `dt`. From 1 up, a `dt` with no unit may not be seconds."""
    for key in settings:
        words, unit = name_and_unit(str(key))
        rate = re.fullmatch(rf"(?:{_RATE})(?: (k? ?hz))?", words)
        if not rate and not re.fullmatch(_STEP if unit else "dt", words):
            continue
        value = np.ravel(settings[key])
        if len(value) != 1 or value.dtype.kind not in "iuf" or not 1e-30 < value[0] < 1e30:
            continue
        if rate and (scale := _HERTZ.get((rate[1] or unit).replace(" ", ""))):
            return 1 / (float(value[0]) * scale)
        if not rate and (known := time_unit(unit or ("s" if value[0] < 1 else ""))):
            return float(value[0]) / PER_SECOND[known]
    return None


def noted_step(notes: Iterable[str], *, or_exposure: bool = False) -> float | None:
    """From a line such as `dt = 100 ms`, which must give a unit. None if lines disagree.
    An exposure is often shorter than a frame, so it can only confirm a step."""
    steps = set()
    names = rf"(?:^| )(?:({_RATE})|{_STEP}{f'|{_EXPOSURE}' * or_exposure})(?: k? ?hz)?$"
    for note in notes:
        found = _SETTING.findall(note[:LONGEST_NOTE].replace('"', ""))
        for key, number, after in found + [("dt", *x) for x in _IGOR_STEP.findall(note)]:
            words, unit = name_and_unit(key)
            unit = unit or "".join(re.findall(r"k? ?hz$|fps$", words)).replace(" ", "") or after
            if unit and (name := re.search(names, words)):
                with suppress(ValueError):
                    value = as_number(number, decimal_mark([number]))
                    steps.add(stated_step({f"{'fs' if name[1] else 'dt'} ({unit})": value}))
    known = {float(f"{step:.3g}"): step for step in steps if step}
    return known.popitem()[1] if len(known) == 1 else None


def noted_unit(notes: Iterable[str]) -> str | None:
    """From a line such as `# times in ms`, or a unit by itself. None if lines disagree."""
    units = set()
    for note in notes:
        for clause in re.split(r"[,;.] ", note[:LONGEST_NOTE]):
            units |= {time_unit(word) for word in _UNIT.findall(" ".join(words_of(clause)))}
        if alone := _ALONE.fullmatch(note):
            units.add(time_unit(alone[1]))
    units.discard(None)
    return units.pop() if len(units) == 1 else None


def check_no_other_unit(notes: Iterable[str], name: str, *, named: bool) -> None:
    """Seconds are the default, but not beside a remark on times that names another unit."""
    for note in notes:
        units = set(map(time_unit, re.findall(r"[^\W\d_]+", note))) - {None, "s", "min", "h"}
        if units and (not named or _ABOUT_TIMES.search(note)):
            raise InputError(
                f"{name}: {quoted(note.strip())} suggests that times may not be in seconds; "
                "give --time-unit"
            )
