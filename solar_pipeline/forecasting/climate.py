"""The climate of the clear-sky index: its distribution at each time of year and hour of day."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import SECONDS_AN_HOUR, seconds
from solar_pipeline.core.distributions import of_sorted
from solar_pipeline.core.local_days import HOURS_A_DAY
from solar_pipeline.core.schema import GRID
from solar_pipeline.forecasting.forecaster import is_daily

SEASONS = 73  # of five days each
BINS = 100
WINDOW_DAYS = 15  # the standard deviation of the window around a date
# The clear-sky index of a place that nothing is known about: broad, and more often bright than dull.
PRIOR_LEVELS, PRIOR_INDEX = [0, 0.1, 0.25, 0.5, 0.75, 0.9, 1], [0, 0.25, 0.48, 0.75, 0.92, 1.0, 1.15]
PRIOR_SAMPLE = np.interp((np.arange(50) + 0.5) / 50, PRIOR_LEVELS, PRIOR_INDEX)
LOW_SUN, DULLNESS = 40, 8  # see `unknown_climate`, and benchmarks/unmeasured.py for the evidence
PRIOR_DAYS = 0.5  # what the prior counts for, beside the days near a date
FAR_WEIGHT = 0.002  # of a day at another time of year, so that a season not yet seen is like the rest
_APART = (np.subtract.outer(np.arange(SEASONS), np.arange(SEASONS)) + SEASONS // 2) % SEASONS - SEASONS // 2
WINDOW = np.exp(-0.5 * (_APART * 365 / SEASONS / WINDOW_DAYS) ** 2) + FAR_WEIGHT  # what each season counts for another


@dataclass(frozen=True)
class Climate:
    """Histograms: `counts[hour, season]` of the measured indices lay between `edges`. Daily data have one hour.

    They are read through WINDOW, so that each season borrows from those around it.
    """

    edges: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, X: pd.DataFrame, index: np.ndarray) -> Self:
        """From the clear-sky `index` that was measured in each row of `X`."""
        sample = np.r_[index, PRIOR_SAMPLE[:: 1 if len(index) < 500 else 7]]
        edges = np.unique(of_sorted(np.sort(sample), np.linspace(0, 1, BINS + 1)))
        edges = np.unique(np.r_[edges, np.linspace(edges[0], edges[-1], BINS // 4)])
        shape = (1 if is_daily(X) else HOURS_A_DAY, SEASONS, len(edges) - 1)
        cell = np.ravel_multi_index((*_cells(X, shape[0]), _bins(edges, index)), shape)
        return cls(edges, np.bincount(cell, np.ones(len(cell)), np.prod(shape)).reshape(shape))

    def at(self, X: pd.DataFrame) -> np.ndarray:
        """For each row, the shares (rows, bins) of the index that lie between `edges`."""
        hour, season = _cells(X, len(self.counts))
        seasons, which = np.unique(season, return_inverse=True)
        counts = (WINDOW[seasons] @ self.counts)[hour, which] + self._prior()
        return counts / counts.sum(axis=1, keepdims=True)

    def means(self, X: pd.DataFrame) -> np.ndarray:
        centres, prior = (self.edges[1:] + self.edges[:-1]) / 2, self._prior()
        sums, days = (self.counts @ centres) @ WINDOW + prior @ centres, self.counts.sum(axis=-1) @ WINDOW + prior.sum()
        return (sums / days)[_cells(X, len(self.counts))]

    def _prior(self) -> np.ndarray:
        return PRIOR_DAYS * np.diff(np.interp(self.edges, PRIOR_INDEX, PRIOR_LEVELS)) + 1e-9

    def quantiles(self, shares: np.ndarray) -> np.ndarray:
        """The quantiles at GRID of each row of `shares`."""
        below = np.pad(np.cumsum(shares, axis=1), [(0, 0), (1, 0)])
        offsets = 2 * np.arange(len(shares))[:, None]  # lays the rows end to end, so that one call inverts them all
        return np.interp(GRID + offsets, (below + offsets).ravel(), np.tile(self.edges, len(shares)))


def unknown_climate(noon: np.ndarray, dullness: float = DULLNESS, low_sun: float = LOW_SUN) -> np.ndarray:
    """The weights (days, PRIOR_SAMPLE) of a plant's clear-sky indices, on days when the sun rises to `noon` degrees.

    Below `low_sun` they lean ever more to the dull ones. Such winters are cloudy, and cloud takes away the direct light
    that is most of a tilted array's clear day then. Insolation falls far less, so its days all weigh alike.
    """
    weights = np.exp(-dullness * np.outer((1 - noon / low_sun).clip(0, 1), PRIOR_SAMPLE))
    return weights / weights.sum(axis=1, keepdims=True)


def _cells(X: pd.DataFrame, hours: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's hour of the UTC day, modulo `hours`, and its season."""
    hour = seconds(X.valid_at) // SECONDS_AN_HOUR
    first, day = hour.min(initial=2**31) // HOURS_A_DAY, hour // HOURS_A_DAY
    dates = np.arange(first, day.max(initial=0) + 1).astype("datetime64[D]")  # far fewer than rows
    return hour % hours, ((dates - dates.astype("datetime64[Y]")).astype(int) * SEASONS // 366)[day - first]


def _bins(edges: np.ndarray, index: np.ndarray) -> np.ndarray:
    """Between which `edges` each of `index` lies. Seeking the few edges among the sorted values is the faster way."""
    order, bins = np.argsort(index), np.empty(len(index), int)
    counts = np.diff(np.searchsorted(index[order], edges[1:-1]), prepend=0, append=len(index))
    bins[order] = np.repeat(np.arange(len(counts)), counts)
    return bins
