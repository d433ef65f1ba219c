"""A day's analogs: the earlier days that are like it, which are the latest weeks and this season of earlier years."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from solar_pipeline.core.arrays import SECONDS_A_DAY, seconds
from solar_pipeline.forecasting.climate import DULLNESS, LOW_SUN, PRIOR_SAMPLE, unknown_climate
from solar_pipeline.forecasting.outlook.differences import ANALOG_WEIGHTS, YEAR
from solar_pipeline.forecasting.table import NOON_HEIGHT

SILENT_DAYS = 5  # without a measurement, after which the latest days lose their lead over the earlier ones
SEASON_DAYS = 25  # either side of a date
KNOWN_DAYS = 5 * SEASON_DAYS  # of earlier years within that, from which the season counts as known: three years' worth
YOUNG_DAYS = 45  # of measurements, by which they alone say how dull a plant's low sun is
POOLS = 64  # analogs of nearly the same index are pooled into at most about this many
CELLS_AT_ONCE = 100_000  # pairs of a row and an analog: few enough to stay in the processor's cache
WEIGHTS = (ANALOG_WEIGHTS + 1e-3).astype("float32")  # any day counts a little, for a season that has no analogs


@dataclass(frozen=True)
class Analogs:
    """Measured days: when each began, in days since 1970, and its clear-sky index."""

    start: np.ndarray
    index: np.ndarray

    @classmethod
    def of(cls, start: np.ndarray, index: np.ndarray) -> Self:
        """Each day once, and none too old to have a weight."""
        start, once = np.unique(start, return_index=True)
        is_recent = start > start.max(initial=-np.inf) - len(WEIGHTS)
        return cls(start[is_recent], index[once][is_recent])

    def distributions(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Ascending indices (pools,), and for each row the weighted share of its analogs below each (rows, pools).

        Only days that had ended by the row's issue count. The climate of an unknown place counts as one more day.
        """
        order, starts = np.argsort(self.index, kind="stable"), in_days(X.valid_at)
        origin = starts[:1].sum()  # days are counted from one local midnight, since the clocks may change
        day_before, analog = (np.rint(days - origin).astype("int32") for days in (starts - 1, self.start[order]))
        lead, pools = X.lead.to_numpy("int32")[:, None], np.arange(0, len(order), 1 + len(order) // POOLS)
        pooled = [
            np.add.reduceat(_weights(day_before[rows, None] - analog, lead[rows]), pools, axis=1)
            for rows in np.array_split(np.arange(len(X)), 1 + len(X) * len(order) // CELLS_AT_ONCE)
        ]
        indices = np.r_[np.add.reduceat(self.index[order], pools) / np.diff(pools, append=len(order)), PRIOR_SAMPLE]
        noon = X[NOON_HEIGHT].to_numpy() if NOON_HEIGHT in X else np.full(len(X), LOW_SUN)
        unknown = unknown_climate(noon, DULLNESS * max(0, 1 - len(order) / YOUNG_DAYS))
        weights = np.hstack([np.vstack(pooled), unknown])[:, np.argsort(indices, kind="stable")]
        below = np.cumsum(weights, axis=1)
        return np.sort(indices), (below - weights / 2) / below[:, -1:]

    def unfamiliarity(self, X: pd.DataFrame) -> np.ndarray:
        """For each row: 1 where its season was measured in at most two earlier years, and 0 from KNOWN_DAYS on."""
        age = np.rint(np.subtract.outer(in_days(X.valid_at), self.start))
        from_anniversary = (age + YEAR / 2) % YEAR - YEAR / 2
        seen = ((age > YEAR / 2) & (np.abs(from_anniversary) <= SEASON_DAYS)).sum(axis=1)
        return ((KNOWN_DAYS - seen) / SEASON_DAYS).clip(0, 1)


def normal_scores(values: np.ndarray, indices: np.ndarray, shares_below: np.ndarray) -> np.ndarray:
    """How high each of `values` ranks in its row of `Analogs.distributions`, in standard deviations of a normal one."""
    ranks = [np.interp(value, indices, row) for value, row in zip(values, shares_below, strict=True)]
    return ndtri(np.clip(ranks, 0.02, 0.98))


def in_days(times: pd.Series) -> np.ndarray:
    return seconds(times) / SECONDS_A_DAY


def _weights(age: np.ndarray, lead: np.ndarray) -> np.ndarray:
    """The weight of each analog, by its `age` in days before the row's day. Only those from before the issue count.

    After a silence the last days measured are no more like the row's than the weeks before them, so those weigh alike.
    """
    known = age >= lead
    latest = np.where(known, age, YEAR).min(axis=1, keepdims=True, initial=YEAR)
    silent = np.flatnonzero((latest - lead > SILENT_DAYS) & (latest < YEAR // 2))
    if len(silent):
        age, stretch = age.copy(), (latest - lead)[silent] / SILENT_DAYS
        evened = latest[silent] + (age[silent] - latest[silent]) // stretch
        age[silent] = np.where(age[silent] < YEAR // 2, evened, age[silent])
    return WEIGHTS.take(age, mode="clip") * known
