"""Check theory against simulation, and fit two-state kinetics with honest error bars."""

from importlib import import_module
from typing import Any

# Names load on first use: SymPy, numba and SciPy each cost a good part of a second.
_HOMES = {
    "errors": ["InputError"],
    "files.inspection": ["inspect"],
    "files.photons": ["read_photons"],
    "files.trace_table": ["write_traces"],
    "files.traces": ["read_traces"],
    "numerics.bursts.corrections": ["with_corrections"],
    "numerics.bursts.selection": ["with_selection"],
    "numerics.bursts.states": ["burst_table", "dwell_table"],
    "numerics.photons": ["Photons", "analyse_photons", "fit_photons", "simulate_photons"],
    "numerics.traces": [
        *["Traces", "boxcar_states", "core_states"],
        *["assign_states", "fit_traces", "surrogate_traces"],
        *["simulate_bead", "simulate_chain", "simulate_traces", "simulate_with_states"],
    ],
    "theory.catalogue": ["formula", "formulas"],
    "theory.likelihood": ["Likelihood"],
    "theory.memory.lumped": ["LumpedModel"],
    "verification.estimators": ["estimator_claims"],
    "verification.caliber.analysis": ["caliber"],
    "verification.harness": [
        *[
            "Claim",
            "Identity",
            "Limit",
            "Numeric",
            "Grid",
            "log_range",
            "verify",
            "replay",
            "mutate",
        ],
        *["ConvergenceOrder", "Coverage", "Distribution", "Quantile"],
        *["Covariance", "Cumulant", "Mean", "Probability", "StandardDeviation", "Variance"],
    ],
    "verification.memory.analysis": ["memory"],
    "verification.photons.planning": ["plan"],
    "verification.photons.prediction": ["with_predicted_errors"],
}
_NAMED_AT_HOME = {"formula": "get_formula", "formulas": "all_formulas"}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("twostate")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'twostate' has no attribute {name!r}")
    return getattr(import_module(f"twostate.{_HOME_OF[name]}"), _NAMED_AT_HOME.get(name, name))


def __dir__() -> list[str]:
    return __all__
