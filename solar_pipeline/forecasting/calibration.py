"""The one calibration step: make each quantile as often exceeded as it claims, going by out-of-sample errors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from solar_pipeline.core.arrays import SECONDS_A_DAY, positions, seconds
from solar_pipeline.core.distributions import probability_below, quantiles_at
from solar_pipeline.core.schema import GRID
from solar_pipeline.forecasting.table import LEAD_GROUP, lead_groups

TWILIGHT_SHARE = 0.1  # of the largest scale: dimmer intervals err in ways of their own, and are no evidence
RECORDED = ["issued_at", "valid_at", "valid_until", "scale", "observed", "available_at", "withdrawn_at", LEAD_GROUP]


@dataclass(frozen=True)
class Record:
    """Out-of-sample forecasts beside what happened.

    `rows` hold the table's RECORDED columns and `probability`, the share of the forecast distribution below
    `observed`. `quantiles` (rows, GRID) are the model's own, before any update.
    """

    rows: pd.DataFrame
    quantiles: np.ndarray

    @classmethod
    def of(cls, rows: pd.DataFrame, quantiles: np.ndarray) -> Self:
        probability = probability_below(quantiles, rows.observed.to_numpy())
        return cls(rows.filter(RECORDED).assign(probability=probability).reset_index(drop=True), quantiles)

    def where(self, mask: np.ndarray) -> Self:
        kept = positions(mask)
        return type(self)(self.rows.iloc[kept], self.quantiles[kept])

    def joined(self, other: Self) -> Self:
        return type(self)(
            pd.concat([self.rows, other.rows], ignore_index=True), np.vstack([self.quantiles, other.quantiles])
        )


@dataclass(repr=False, eq=False)
class Calibration(BaseEstimator):
    """Recalibration by the probability integral transform, as in Kuleshov, Fenner and Ermon (2018).

    Parameters
    ----------
    half_life_days : the age at which an error counts half. A season, since the spread changes with the seasons.
    prior_days : the days of evidence that the model's own claim counts for.
    """

    half_life_days: float = 120.0
    prior_days: float = 30.0

    def apply(self, X: pd.DataFrame, quantiles: np.ndarray, record: Record) -> np.ndarray:
        """One issue's `quantiles` (rows, GRID), each replaced by the one that was really exceeded that often.

        Each lead group goes by its own errors.
        """
        groups, past_groups = lead_groups(X), lead_groups(record.rows)
        calibrated = quantiles.copy()
        for group in np.intersect1d(groups, past_groups):
            past = record.rows[past_groups == group] if (past_groups != group).any() else record.rows
            calibrated[groups == group] = quantiles_at(quantiles[groups == group], self._levels(X, past))
        return calibrated

    def _levels(self, X: pd.DataFrame, past: pd.DataFrame) -> np.ndarray:
        """For each probability in GRID, the level of the model's quantile that `past` outcomes so often fell below."""
        age_days = (seconds(X.issued_at)[0] - seconds(past.valid_until)) / SECONDS_A_DAY
        is_bright = past.scale.to_numpy() >= TWILIGHT_SHARE * past.scale.max()
        # The hours of one day share their weather, so together they count as one day of evidence.
        weights = (
            0.5 ** (age_days / self.half_life_days) * is_bright / is_bright.sum() * len(np.unique(age_days.astype(int)))
        )
        in_cell = np.bincount(np.searchsorted(GRID, past.probability.to_numpy()), weights, len(GRID) + 1)
        frequency = (in_cell.cumsum()[:-1] + self.prior_days * GRID) / (weights.sum() + self.prior_days)
        return np.asarray(np.interp(GRID, frequency, GRID))
