"""Tells someone with a slow experiment how long it will take, and how to make it shorter."""

import time
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence

from twostate.notices import in_units, log
from twostate.verification.harness.grid import describe
from twostate.verification.harness.sampling import Sample
from twostate.verification.replicates import Batch

SILENCE = 8.0
"""Seconds without a finished call, after which the user is told what is running."""
_LONG_WAIT = 15.0  # seconds
_REVIEWED_EVERY = 1.0  # seconds
_ADVICE = "For a quicker, coarser answer, give the claim a lower min_replicates and max_replicates."


class Pace:
    def __init__(self, samples: Sequence[Sample], workers: int, time_limit: float) -> None:
        self._samples, self._workers, self._time_limit = samples, workers, time_limit
        # One more than the workers, so that one at least was not a first call, which may compile.
        self._costs: dict[Hashable, deque[float]] = defaultdict(lambda: deque(maxlen=workers + 1))
        self._told: dict[Hashable, float] = {}
        self._named: set[Hashable] = set()
        self._reviewed = time.monotonic()

    def record(self, sample: Sample, batch: Batch) -> None:
        self._costs[sample.experiment].append(batch.seconds / len(batch.values))
        if time.monotonic() > self._reviewed + _REVIEWED_EVERY:
            by_experiment = defaultdict(list)
            for other in self._samples:
                if other.open and len(self._costs[other.experiment]) > self._workers:
                    by_experiment[other.experiment].append(other)
            for experiment, samples in by_experiment.items():
                self._forecast(experiment, samples)
            self._reviewed = time.monotonic()

    def silent(self, running: Iterable[Sample]) -> None:
        for sample in running:
            if sample.open and sample.experiment not in self._named:
                self._named.add(sample.experiment)
                trial, left = next(iter(sample.open)), sample.replicates_left()[0]
                at = f" at {describe(sample.job.arguments)}" * bool(sample.job.arguments)
                calls = left / sample.job.calls.size(0)
                log.warning(
                    f"claim {trial.claim.id}: a call{at} has run for {SILENCE:g} s, and may run "
                    f"for {in_units(self._time_limit)}. Unless it is compiling, this cell will "
                    f"take over {in_units(calls * SILENCE / self._workers)}. {_ADVICE}"
                )

    def _forecast(self, experiment: Hashable, samples: list[Sample]) -> None:
        cost = min(self._costs[experiment])
        soon, at_most = map(sum, zip(*(s.replicates_left() for s in samples), strict=True))
        seconds = cost / self._workers
        if soon * seconds > max(_LONG_WAIT, 4 * self._told.get(experiment, 0)):
            self._told[experiment] = soon * seconds
            claim = next(iter(samples[0].open)).claim
            log.warning(
                f"claim {claim.id}: a replicate takes {cost:.2g} s. The next {soon:,} will take "
                f"about {in_units(soon * seconds)}, and the whole budget "
                f"{in_units(at_most * seconds)}. {_ADVICE}"
            )
