"""Claims, and the rule that judges them. It knows no physics."""

from twostate.verification.harness.claims import Check, Claim, Effort
from twostate.verification.harness.exact import Identity, Limit, Numeric
from twostate.verification.harness.exhibits import Exhibit
from twostate.verification.harness.grid import Grid, log_range
from twostate.verification.harness.outcome import CellResult, ClaimResult, Verification
from twostate.verification.harness.run import Item, verify
from twostate.verification.harness.statistics import (
    Covariance,
    Cumulant,
    Mean,
    Probability,
    StandardDeviation,
    Variance,
)

__all__ = [
    "CellResult",
    "Check",
    "Claim",
    "ClaimResult",
    "Covariance",
    "Cumulant",
    "Effort",
    "Exhibit",
    "Grid",
    "Identity",
    "Item",
    "Limit",
    "Mean",
    "Numeric",
    "Probability",
    "StandardDeviation",
    "Variance",
    "Verification",
    "log_range",
    "verify",
]
