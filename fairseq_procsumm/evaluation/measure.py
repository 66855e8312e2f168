"""A corpus score as per-summary statistics, and the bootstrap over them (Koehn 2004)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

RESAMPLES = 1000
SEED = 12345


class Interval(NamedTuple):
    """A value and its 95% confidence interval. All are NaN where there was nothing to count."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Measure:
    statistics: np.ndarray  # (summaries, counts); they add up over summaries
    total: Callable[[np.ndarray], float]  # from their sums to the score

    @classmethod
    def ratio(cls, pairs: Iterable[tuple[float, float]], *, scale: float = 100.0) -> "Measure":
        """The sum of the first of each pair over the sum of the second."""
        statistics = np.array(list(pairs), dtype=float)
        return cls(statistics, lambda sums: scale * sums[0] / sums[1] if sums[1] else np.nan)

    @classmethod
    def mean(cls, values: Iterable[float], *, scale: float = 1.0) -> "Measure":
        return cls.ratio(((value, 1) for value in values), scale=scale)

    @property
    def value(self) -> float:
        return float(self.total(self.statistics.sum(0)))

    def subset(self, summaries: list[int]) -> "Measure":
        return Measure(self.statistics[summaries], self.total)

    @cached_property
    def resampled(self) -> np.ndarray:
        """The draws depend only on the number of summaries, so two systems' scores are paired."""
        count, generator = len(self.statistics), np.random.default_rng(SEED)
        draws = (generator.integers(count, size=count) for _ in range(RESAMPLES))
        return np.array([self.total(self.statistics[draw].sum(0)) for draw in draws])

    @property
    def interval(self) -> Interval:
        return _interval(self.value, self.resampled)


class Difference(NamedTuple):
    gain: Interval
    p_value: float


def paired_difference(system: Measure, baseline: Measure) -> Difference:
    """Two-sided: how often resampling alone moves the gain by as much as its own size."""
    gain, gains = system.value - baseline.value, system.resampled - baseline.resampled
    gains = gains[~np.isnan(gains)]
    if np.isnan(gain):
        return Difference(_interval(gain, gains), np.nan)
    extreme = int((np.abs(gains - gains.mean()) >= abs(gain) - 1e-9).sum())
    return Difference(_interval(gain, gains), (extreme + 1) / (len(gains) + 1))


def _interval(value: float, resampled: np.ndarray) -> Interval:
    if np.isnan(value):
        return Interval(value, value, value)
    low, high = np.nanpercentile(resampled, [2.5, 97.5]).tolist()
    return Interval(value, low, high)
