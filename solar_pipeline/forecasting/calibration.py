"""The one calibration step: make each quantile as often exceeded as it claims, going by out-of-sample errors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.schema import GRID
from solar_pipeline.weather.forecasts import seconds

HALF_LIFE_DAYS = 120
PRIOR_DAYS = 30  # the model's own claim counts as this many days of evidence
TWILIGHT_SHARE = 0.1  # of the largest scale: dimmer intervals err in ways of their own, and are no evidence


@dataclass(frozen=True)
class Record:
    """Out-of-sample forecasts beside what happened.

    `rows` holds `issued_at`, `valid_at`, `valid_until`, `scale`, `observed` and `level`, the share of the forecast
    distribution below `observed`. `quantiles` are the model's own, before any update.
    """

    rows: pd.DataFrame
    quantiles: np.ndarray

    @classmethod
    def of(cls, rows: pd.DataFrame, quantiles: np.ndarray) -> Self:
        observed = rows[["observed"]].to_numpy()
        rank = ((quantiles < observed).sum(axis=1) + (quantiles <= observed).sum(axis=1)) / 2
        kept = rows[["issued_at", "valid_at", "valid_until", "scale", "observed"]]
        return cls(kept.assign(level=np.interp(rank - 0.5, np.arange(len(GRID)), GRID)), quantiles)

    def where(self, mask: np.ndarray) -> Self:
        return type(self)(self.rows[mask], self.quantiles[mask])


def quantiles_at(quantiles: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Rows of quantiles at GRID, read off at other `levels`."""
    position = np.interp(levels, GRID, np.arange(len(GRID)))
    below = np.minimum(position.astype(int), len(GRID) - 2)
    return quantiles[:, below] + (position - below) * (quantiles[:, below + 1] - quantiles[:, below])


def calibrate(
    X: pd.DataFrame,
    quantiles: np.ndarray,
    record: Record,
    half_life: float = HALF_LIFE_DAYS,
    prior_days: float = PRIOR_DAYS,
) -> np.ndarray:
    """Replace each level by the level that was really exceeded that often, weighting recent days most."""
    past = record.rows
    if past.empty:
        return quantiles
    age = (seconds(X.issued_at)[0] - seconds(past.valid_until)) / 86400
    scale = past.scale.to_numpy()
    counts = scale >= TWILIGHT_SHARE * scale.max()
    weights = 0.5 ** (age / half_life) * counts / counts.sum() * len(np.unique(age.astype(int)))
    in_cell = np.bincount(np.searchsorted(GRID, past.level.to_numpy()), weights, len(GRID) + 1)
    frequency = (in_cell.cumsum()[:-1] + prior_days * GRID) / (weights.sum() + prior_days)
    return quantiles_at(quantiles, np.asarray(np.interp(GRID, frequency, GRID)))
