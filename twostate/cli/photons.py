"""The command that fits photons."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from twostate.cli.options import MANY, SchemeOption, Words
from twostate.cli.output import PRINTED, Output
from twostate.cli.photon_reading import PLAIN_READING, Reading
from twostate.cli.series import Conditions, SharedLevels, data_sets
from twostate.cli.values import named_values
from twostate.errors import InputError
from twostate.files.kinds import BURST_TABLE, DWELL_TABLE
from twostate.sharing import legible, without_paths

if TYPE_CHECKING:
    from twostate.analyses.photons.result import PhotonFit

_MODEL, _CORRECTIONS = Parameter(group="Model", negative=""), Parameter(group="Corrections")
Gate = Annotated[tuple[float, float] | None, Parameter(group="Reading", negative="")]
Table = Annotated[Path | None, Parameter(group="Output")]
Term = Literal["donor-only", "blinking", "spread", "brightness"]
_MOST_NUMBERED = 9  # a state is typed as one digit


def fit(
    files: Annotated[list[Path], Parameter(negative="")],
    /,
    *,
    states: Annotated[int | None, _MODEL] = None,
    scheme: Annotated[SchemeOption, _MODEL] = None,
    conditions: Conditions = None,
    shared_levels: SharedLevels = False,
    terms: Annotated[tuple[Term, ...], MANY, _MODEL] = (),
    forbid: Annotated[Words, _MODEL] = (),
    fix: Annotated[Words, _MODEL] = (),
    detailed_balance: Annotated[bool, _MODEL] = False,
    all_colours: Annotated[bool, _MODEL] = False,
    seed: Annotated[int, _MODEL] = 0,
    leakage: Annotated[float, _CORRECTIONS] = 0.0,
    direct_excitation: Annotated[float, _CORRECTIONS] = 0.0,
    gamma: Annotated[float | None, _CORRECTIONS] = None,
    efficiency_gate: Gate = None,
    stoichiometry_gate: Gate = None,
    reading: Reading = PLAIN_READING,
    output: Output = PRINTED,
    burst_table: Table = None,
    dwell_table: Table = None,
) -> None:
    """Fit efficiencies and rates to photon colours, with errors, intervals and a model check.

    Parameters
    ----------
    files
        Photon-HDF5, PTU, HT3, SPC, photon tables or H2MM_C's text. Several make one data set.
    states
        The number of states, from 1 to 6. Without it, the data choose the model.
    terms
        Artefacts to fit beside the states.
    forbid
        Jumps that do not happen, such as 1-3 3-1. States count from 1, by rising efficiency.
    fix
        Values to hold, such as efficiency-1=0.2 rate-1-2=500. Also population (the first
        state's), relaxation-rate, and the terms' own: donor-only-fraction, donor-only-efficiency,
        dark-fraction, dark-time, dark-efficiency and spread. With --scheme, its parameters.
    detailed_balance
        Allow no net flow round a cycle of states.
    all_colours
        Fit the photons under the acceptor's own laser with a model that you name. The default does.
    seed
        For the recolourings that check the model.
    leakage
        The donor's counts on the acceptor's detectors, over those on its own.
    direct_excitation
        The acceptor's absorption over the donor's, at the donor's laser. This is not the ratio
        to the counts under the acceptor's laser.
    gamma
        The acceptor's detected quantum yield over the donor's (1). It also fixes the brightness of
        diffusing molecules' states, which is otherwise fitted.
    efficiency_gate
        LOW HIGH: keep the bursts whose raw efficiency is in this range.
    stoichiometry_gate
        LOW HIGH: keep the bursts whose raw stoichiometry is in this range.
    burst_table
        Also write one row a burst to this CSV file.
    dwell_table
        Also write one row a dwell of the most likely path to this CSV file.
    """
    tables = (burst_table, BURST_TABLE), (dwell_table, DWELL_TABLE)
    output.check([*files, conditions, scheme], *tables)
    if conditions and (burst_table or dwell_table):
        raise InputError("a series has no burst or dwell table: fit each condition's files alone")
    model: dict[str, Any] = {
        "terms": tuple(term.replace("-", "_") for term in terms),
        "forbidden": tuple(_jump(word, states or 2, "--forbid") for word in forbid),
        "fixed": _held(fix, states or 2, scheme),
        "detailed_balance": detailed_balance,
        "all_colours": all_colours,
    }
    from twostate.analyses.photons.corrections import Corrections
    from twostate.analyses.photons.fit import analyse_photons
    from twostate.analyses.photons.selection import NoBursts

    factors = {"leakage": leakage, "direct_excitation": direct_excitation}
    factors |= {} if gamma is None else {"gamma": gamma}
    Corrections(**factors)  # a wrong one is refused before the work
    try:
        sets = data_sets(files, conditions, reading.read)
    except NoBursts as nothing:
        if conditions:
            raise
        result = nothing.as_fit({"states": states, **model})
    else:
        model |= {"scheme": scheme, "conditions": sets.conditions, "shared_levels": shared_levels}
        model |= {"efficiency_gate": efficiency_gate, "stoichiometry_gate": stoichiometry_gate}
        result = sets.with_units(analyse_photons(sets.data, states, seed=seed, **model, **factors))
    output.emit(_with_tables(result, burst_table, dwell_table, force=output.force))


def _jump(word: str, states: int, option: str) -> tuple[int, int]:
    found = re.fullmatch(r"([1-9])-([1-9])", word)
    if not found or found[1] == found[2] or int(max(found.groups())) > states:
        raise InputError(
            f"{option}: a jump is two different states from 1 to {states}, such as 1-2, not "
            f"{word!r}; more than two states need --states"
        )
    return int(found[1]) - 1, int(found[2]) - 1


def _held(words: tuple[str, ...], states: int, scheme: str | None) -> dict[str, Any]:
    """As `fit_photons` takes them. It knows which names a model has."""
    own: list[str] = []
    if scheme is not None:
        from twostate.theory.schemes import as_scheme

        read = as_scheme(scheme)
        own = [*read.parameters, *(f"efficiency_{level}" for level in read.levels)]
        states = len(read.levels)
    fixed: dict[str, Any] = {}
    free = [None] * min(states, _MOST_NUMBERED)
    for typed, value in named_values(words, "--fix").items():
        if math.isnan(value):  # which would leave it free
            raise InputError(f"--fix {typed} needs a number")
        name = typed.lower().replace("_", "-")
        if exact := next((x for x in (typed, typed.replace("-", "_")) if x in own), None):
            fixed[exact] = value
        elif name.startswith("rate-"):
            i, j = _jump(name.removeprefix("rate-"), states, "--fix")
            fixed.setdefault("rates", [[*free] for _ in free])[i][j] = value
        elif found := re.fullmatch(r"efficiency-(\d)", name):
            if not 1 <= int(found[1]) <= states:
                raise InputError(f"--fix {typed}: the states are 1 to {states}; give --states")
            fixed.setdefault("efficiencies", [*free])[int(found[1]) - 1] = value
        else:
            fixed[name.replace("-", "_")] = value
    return fixed


def _with_tables(
    result: "PhotonFit", bursts: Path | None, dwells: Path | None, *, force: bool
) -> "PhotonFit":
    """Writes the tables. One that cannot be had becomes a flag."""
    import numpy as np

    from twostate.analyses.photons.tables import burst_table, dwell_table
    from twostate.files.burst_tables import write_columns
    from twostate.results import Flag

    typed = [source["name"] for source in result.inputs]
    names = dict(zip(typed, map(legible, without_paths(typed, result.inputs)), strict=True))
    for path, table in ((bursts, burst_table), (dwells, dwell_table)):
        if path is None:
            continue
        try:
            columns = table(result)
        except InputError as cause:
            flag = Flag("table_not_written", f"{path} was not written: {cause}.")
            result = replace(result, flags=(*result.flags, flag))
        else:
            columns["file"] = np.array([names[name] for name in columns["file"]], object)
            write_columns(path, columns, force=force)
    return result
