# The public names. Editors and type checkers read this file, and so does __init__.py.
from .errors import InputError
from .files.inspection import inspect
from .files.photons import read_photons
from .files.trace_table import write_traces
from .files.traces import read_traces
from .numerics.bursts.corrections import with_corrections
from .numerics.bursts.selection import with_selection
from .numerics.bursts.states import burst_table, dwell_table
from .numerics.photons import Photons, analyse_photons, fit_photons, simulate_photons
from .numerics.traces import (
    Traces,
    assign_states,
    boxcar_states,
    core_states,
    fit_traces,
    simulate_bead,
    simulate_chain,
    simulate_traces,
    simulate_with_states,
    surrogate_traces,
)
from .theory.catalogue import all_formulas, get_formula
from .theory.likelihood import Likelihood
from .theory.memory.lumped import LumpedModel
from .verification.caliber.analysis import caliber
from .verification.estimators import estimator_claims
from .verification.harness import (
    Claim,
    ConvergenceOrder,
    Covariance,
    Coverage,
    Cumulant,
    Distribution,
    Grid,
    Identity,
    Limit,
    Mean,
    Numeric,
    Probability,
    Quantile,
    StandardDeviation,
    Variance,
    log_range,
    mutate,
    replay,
    verify,
)
from .verification.memory.analysis import memory
from .verification.photons.planning import plan
from .verification.photons.prediction import with_predicted_errors

__version__: str
__all__ = [
    "Claim",
    "ConvergenceOrder",
    "Covariance",
    "Coverage",
    "Cumulant",
    "Distribution",
    "Grid",
    "Identity",
    "InputError",
    "Likelihood",
    "Limit",
    "LumpedModel",
    "Mean",
    "Numeric",
    "Photons",
    "Probability",
    "Quantile",
    "StandardDeviation",
    "Traces",
    "Variance",
    "all_formulas",
    "analyse_photons",
    "assign_states",
    "boxcar_states",
    "burst_table",
    "caliber",
    "core_states",
    "dwell_table",
    "estimator_claims",
    "fit_photons",
    "fit_traces",
    "get_formula",
    "inspect",
    "log_range",
    "memory",
    "mutate",
    "plan",
    "read_photons",
    "read_traces",
    "replay",
    "simulate_bead",
    "simulate_chain",
    "simulate_photons",
    "simulate_traces",
    "simulate_with_states",
    "surrogate_traces",
    "verify",
    "with_corrections",
    "with_predicted_errors",
    "with_selection",
    "write_traces",
]
