"""The estimate's default model: boosted trees and a kernel ridge regression on the weather's traces."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.core.distributions import mean_of
from solar_pipeline.core.sun import DAY
from solar_pipeline.forecasting.calibration import Calibration, Record
from solar_pipeline.forecasting.climate import Climate
from solar_pipeline.forecasting.estimate.additive import Kernel, RowHours, Trees
from solar_pipeline.forecasting.estimate.drift import corrected_for_drift
from solar_pipeline.forecasting.forecaster import clear_sky_index, is_daily
from solar_pipeline.forecasting.point import PointForecaster
from solar_pipeline.forecasting.table import Feature, Group, names

DRIFT_DAYS, CALIBRATION_DAYS = 60, 180
DIM_SHARE = 0.1  # of the brightest hour; errors at dawn and dusk say little about the rest of the day
DAYLIGHT_HOURS = 12
OUTCOMES = ["issued_at", "valid_at", "scale", "observed"]


@dataclass(frozen=True)
class Members:
    """Both learn the clear-sky index less its `mean`. `features` name the columns of their hours."""

    mean: float
    trees: Trees
    kernel: Kernel
    features: list[str]


@dataclass(repr=False, eq=False)
class SameDayBlend(PointForecaster):
    """A weighted mean of two regressions, corrected for the drift of the latest days.

    Parameters
    ----------
    memory_days : the age at which a training day counts half.
    max_rows : only the latest so many hours of daylight are learned from. A daily row counts as twelve.
    rounds : of boosting.
    centres : of the kernel's basis functions.
    """

    tasks = ("estimate",)

    memory_days: float = 730.0
    max_rows: int = 20_000
    rounds: int = 300
    centres: int = 400
    random_state: int = 0

    def fit(self, X: pd.DataFrame, y: pd.Series, features: list[Feature]) -> Self:  # type: ignore[override]
        self.features_ = features
        self.climate_ = Climate.of(X, clear_sky_index(X, y).to_numpy())
        super().fit(X, y)
        latest = X[X.valid_at > X.valid_at.max() - DRIFT_DAYS * DAY]
        self.latest_ = latest.assign(observed=y)[OUTCOMES].assign(mean=self.predict(latest))
        return self

    def predict_quantiles(self, X: pd.DataFrame) -> np.ndarray:
        """Where no weather was measured, they are climatology's."""
        quantiles = super().predict_quantiles(X)
        blind = X[names(self.features_, Group.WEATHER)].isna().all(axis=1).to_numpy()
        if blind.any():
            quantiles[blind] = self.climate_.quantiles(self.climate_.at(X[blind])) * X[["scale"]].to_numpy()[blind]
        return quantiles

    def update(self, X: pd.DataFrame, quantiles: np.ndarray, record: Record) -> np.ndarray:
        """Follow the drift of the latest days, and take the band's shape from the errors that following leaves."""
        start = X.issued_at.iloc[0] - CALIBRATION_DAYS * DAY
        record = record.where((record.rows.valid_at > start).to_numpy())
        if record.rows.empty:
            return quantiles
        past = record.rows[OUTCOMES].assign(mean=mean_of(record.quantiles))
        today = X.assign(observed=np.nan)[OUTCOMES].assign(mean=mean_of(quantiles))
        # The held-out days were estimated by another fit, with another bias: for them this fit's own errors count.
        rows = pd.concat([self.latest_, past[past.valid_at > self.latest_.valid_at.max()], today])
        mean = corrected_for_drift(rows, rows["mean"].to_numpy())[-len(X) :]
        shifts = corrected_for_drift(past, past["mean"].to_numpy()) - past["mean"].to_numpy()
        bright = (past.scale > DIM_SHARE * past.scale.max()).to_numpy()
        band = Calibration().apply(
            X, quantiles, Record.of(record.rows, record.quantiles + shifts[:, None]).where(bright)
        )
        return band + (mean - mean_of(band))[:, None]

    def importances(self) -> pd.Series:
        gains = self.model_.trees.booster.feature_importance("gain")
        return pd.Series(gains / (gains.sum() or 1), self.model_.features)

    def _fit_index(self, X: pd.DataFrame, index: pd.Series) -> Members:
        rows = max(self.max_rows // (DAYLIGHT_HOURS if is_daily(X) else 1), 1)
        X, index = X.iloc[-rows:], index.to_numpy()[-rows:]
        weights = (X.scale**1.5 * 0.5 ** ((X.valid_at.max() - X.valid_at) / DAY / self.memory_days)).to_numpy()
        weights, mean, hours = (
            weights / weights.mean(),
            np.average(index, weights=weights),
            RowHours.of(X, self.features_),
        )
        problem = (hours, index - mean, weights, self.random_state)
        return Members(mean, Trees(*problem, self.rounds), Kernel(*problem, self.centres), list(hours.features))

    def _predict_index(self, model: Members, X: pd.DataFrame) -> np.ndarray:
        hours = RowHours.of(X, self.features_)
        share = 0.5 if is_daily(X) else 0.25  # the smooth member is worth more where outcomes are few
        return model.mean + (1 - share) * model.trees.predict(hours) + share * model.kernel.predict(hours)
