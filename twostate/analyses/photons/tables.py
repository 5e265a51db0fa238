"""Bursts, and their dwells along a fit's most likely path of states, as columns of a table.

Bursts keep their file's ids; other bursts, and states, are numbered from 1.
Shares of photons are raw, and NaN where there is none.
"""

import numpy as np

from twostate.analyses.photons.diagnostics import Columns
from twostate.analyses.photons.result import PhotonFit
from twostate.analyses.photons.screening import burst_shares
from twostate.errors import InputError
from twostate.numerics.photons import Photons
from twostate.numerics.photons.hidden.objective import PhotonMaximum
from twostate.numerics.photons.hidden.paths import state_path
from twostate.numerics.photons.hidden.terms.term import DARK, DARK_DONOR, DONOR_ONLY


def burst_table(fit: PhotonFit) -> Columns:
    """A row for each burst of a `fit`, with its number of dwells unless the rates are withheld."""
    maximum = _maximum(fit)
    photons = maximum.data.given
    columns = _named(photons, np.arange(photons.bursts)) | _stretches(photons, photons.offsets)
    if (direct := photons.counts[2]).any():
        columns |= {"acceptor_laser_photons": direct, "stoichiometry": burst_shares(photons)[1]}
    if fit.has_path:
        starts = np.flatnonzero(np.append(dwell_table(fit)["starts_burst"], 1))
        columns["dwells"] = np.zeros(photons.bursts, int)
        columns["dwells"][fitted_bursts(maximum)] = np.diff(starts)
    return columns


def dwell_table(fit: PhotonFit) -> Columns:
    """One row for each dwell of a `fit`, from its first photon to its last.

    A burst's ends cut its dwells short.
    """
    maximum = _maximum(fit)
    if not fit.has_path:
        raise InputError("the fit's rates are withheld, so it has no path of states")
    photons = maximum.data.photons
    path, offsets = state_path(photons, maximum), photons.offsets
    edges = photons.runs(path)
    owners = np.searchsorted(offsets, edges[:-1], side="right") - 1
    names = {DARK: "dark", DONOR_ONLY: "donor-only", DARK_DONOR: "dark donor"}
    states, which = np.unique(path[edges[:-1]], return_inverse=True)
    labels = np.array([names.get(state, state + 1) for state in states.tolist()], object)
    return {
        **_named(maximum.data.given, fitted_bursts(maximum)[owners]),
        "state": labels[which],
        **_stretches(photons, edges),
        "starts_burst": (edges[:-1] == offsets[owners]).astype(int),
        "ends_burst": (edges[1:] == offsets[owners + 1]).astype(int),
    }


def fitted_bursts(maximum: PhotonMaximum) -> np.ndarray:
    """Their indices. A fit to two colours leaves out the bursts that have neither."""
    given = maximum.data.given
    if maximum.data.photons.bursts == given.bursts:
        return np.arange(given.bursts)
    return np.flatnonzero(given.counts[:2].any(0))


def _maximum(fit: PhotonFit) -> PhotonMaximum:
    if fit.maximum is None:
        made = "this fit is not from analyse_photons, so it has not kept its photons"
        made = "the files disagree: fit each group of them alone" if fit.groups else made
        raise InputError(made if fit.photons else "there are no bursts")
    return fit.maximum


def _named(photons: Photons, bursts: np.ndarray) -> Columns:
    if photons.files is None:
        return {"burst": photons.burst_ids[bursts]}
    names = np.array([source["name"] for source in photons.inputs], object)
    return {"burst": photons.burst_ids[bursts], "file": names[photons.files[bursts]]}


def _stretches(photons: Photons, edges: np.ndarray) -> Columns:
    donor, acceptor, _ = photons.counts_between(edges)
    starts = photons.times[edges[:-1]]
    return {
        "start_s": starts,
        "duration_s": photons.times[edges[1:] - 1] - starts,
        "donor_photons": donor,
        "acceptor_photons": acceptor,
        "efficiency": _share(acceptor, donor + acceptor),
    }


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.full(len(whole), np.nan), where=whole > 0)
