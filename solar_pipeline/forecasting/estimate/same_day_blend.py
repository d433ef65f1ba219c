"""The estimate's default model: boosted trees and a kernel ridge regression on the weather's traces."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.forecasting.calibration import Record, calibrate
from solar_pipeline.forecasting.climate import Climate, is_daily
from solar_pipeline.forecasting.estimate.additive import Hours, Kernel, Trees
from solar_pipeline.forecasting.estimate.drift import followed
from solar_pipeline.forecasting.forecaster import features_of, mean_of
from solar_pipeline.forecasting.point import PointForecaster, ratio_of
from solar_pipeline.sun import DAY

MEMORY_DAYS = 730  # half-life of a training day
MAX_HOURS = 20_000  # the latest this many are learned from
DRIFT_DAYS, CALIBRATION_DAYS = 60, 180
DIM_SHARE = 0.1  # of the brightest hour; errors at dawn and dusk say little about the rest of the day
OUTCOMES = ["issued_at", "valid_at", "scale", "observed"]
CLOCK = ["zenith", "azimuth", "hour", "day_of_year"]


@dataclass(frozen=True)
class Members:
    mean: float
    trees: Trees
    kernel: Kernel
    features: list[str]


class SameDayBlend(PointForecaster):
    tasks = ("estimate",)

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        self.climate_ = Climate.of(X, ratio_of(X, y).to_numpy())
        super().fit(X, y)
        latest = X[X.valid_at > X.valid_at.max() - DRIFT_DAYS * DAY]
        self.latest_ = latest.assign(observed=y)[OUTCOMES].assign(mean=self.predict(latest))
        return self

    def predict_quantiles(self, X: pd.DataFrame) -> np.ndarray:
        """Where no weather was measured, they are climatology's."""
        quantiles = super().predict_quantiles(X)
        weather = features_of(X).filter(regex="^[^:]*$").drop(columns=CLOCK, errors="ignore")
        blind = weather.isna().all(axis=1).to_numpy()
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
        mean = followed(rows, rows["mean"].to_numpy())[-len(X) :]
        shifts = followed(past, past["mean"].to_numpy()) - past["mean"].to_numpy()
        bright = (past.scale > DIM_SHARE * past.scale.max()).to_numpy()
        band = calibrate(X, quantiles, Record.of(record.rows, record.quantiles + shifts[:, None]).where(bright))
        return band + (mean - mean_of(band))[:, None]

    def importances(self) -> pd.Series:
        gains = self.model_.trees.booster.feature_importance("gain")
        return pd.Series(gains / (gains.sum() or 1), self.model_.features)

    def _fit_ratio(self, X: pd.DataFrame, ratio: pd.Series) -> Members:
        X, ratio = X.iloc[-MAX_HOURS:], ratio.to_numpy()[-MAX_HOURS:]
        weights = (X.scale**1.5 * 0.5 ** ((X.valid_at.max() - X.valid_at) / DAY / MEMORY_DAYS)).to_numpy()
        weights, mean, hours = weights / weights.mean(), np.average(ratio, weights=weights), Hours.of(X)
        task = (hours, ratio - mean, weights, self.random_state)
        return Members(mean, Trees(*task), Kernel(*task), list(hours.features))

    def _predict_ratio(self, model: Members, X: pd.DataFrame) -> np.ndarray:
        hours = Hours.of(X)
        share = 0.5 if is_daily(X) else 0.25  # the smooth member is worth more where outcomes are few
        return model.mean + (1 - share) * model.trees.predict(hours) + share * model.kernel.predict(hours)
