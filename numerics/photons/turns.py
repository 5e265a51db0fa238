"""Lasers that take turns over microseconds."""

from typing import NamedTuple, Self

import numpy as np


class Turns(NamedTuple):
    """The period, and when in it each laser comes on and for how long, in seconds."""

    period: float
    donor_start: float
    donor_length: float
    acceptor_start: float
    acceptor_length: float

    @property
    def duty(self) -> float:
        """The share of the time for which the donor's laser is on."""
        return self.donor_length / self.period

    def together(self) -> Self:
        """The turns of photons that are `overlaid`."""
        return self._replace(acceptor_start=self.donor_start, acceptor_length=self.donor_length)

    def overlaid(self, times: np.ndarray, is_direct: np.ndarray) -> np.ndarray:
        """The times, with those under the acceptor's laser moved into the donor's last turn.

        Both lasers then seem to shine at once, so their turns cannot pass for exchange. The photons
        that carry the efficiency keep their times.
        """
        slack = (self.period - self.acceptor_length) / 2
        into = (times - self.acceptor_start + slack) % self.period - slack
        back = (self.acceptor_start - self.donor_start) % self.period
        moved = times - back + into * (self.donor_length / self.acceptor_length - 1)
        return np.where(is_direct, moved, times)

    def lit(self, times: np.ndarray) -> np.ndarray:
        """The reading of a clock that runs only while the donor's laser is on."""
        periods, phases = np.divmod(times - self.donor_start, self.period)
        return periods * self.donor_length + np.minimum(phases, self.donor_length)
