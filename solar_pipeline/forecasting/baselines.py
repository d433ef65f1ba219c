"""The forecasts that any model must beat. They work on the clear-sky index, and nothing corrects them afterwards."""

from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import SECONDS_A_DAY, seconds
from solar_pipeline.core.distributions import of_sorted
from solar_pipeline.core.schema import GRID
from solar_pipeline.forecasting.calibration import Record
from solar_pipeline.forecasting.climate import Climate
from solar_pipeline.forecasting.forecaster import MAX_INDEX, MIN_DAYS, Forecaster, clear_sky_index, is_daily
from solar_pipeline.forecasting.table import Feature

LEAD_EDGES = np.r_[np.array([0.25, 0.5, 1, 1.5, 2, 3, 4, 6]) / 24, 0.5, 1, 2, 4, 8, 16]  # days
LEADS, SHORT_LEADS = len(LEAD_EDGES) + 1, np.count_nonzero(LEAD_EDGES <= 0.25)


class Climatology(Forecaster):
    """What earlier days gave at this time of year and hour of day."""

    tasks = (*Forecaster.tasks, "intraday")

    def inputs(self, X: pd.DataFrame, features: list[Feature]) -> list[str]:
        return []

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        if (np.diff(starts := seconds(X.valid_at)) <= 0).any():  # an outlook's table has a day at several leads
            once = np.unique(starts, return_index=True)[1]
            X, y = X.iloc[once], y.iloc[once]
        self.climate_ = Climate.of(X, clear_sky_index(X, y).to_numpy())
        return self

    def predict_quantiles(self, X: pd.DataFrame) -> np.ndarray:
        return self._indices(X) * X.scale.to_numpy()[:, None]

    def out_of_sample(self, X: pd.DataFrame, y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """A baseline's errors serve only for totals over days."""
        if is_daily(X) and X.valid_at.nunique() > 2 * MIN_DAYS:
            return super().out_of_sample(X, y)
        return np.zeros(len(X), bool), np.empty((0, len(GRID)))

    def update(self, X: pd.DataFrame, quantiles: np.ndarray, record: Record) -> np.ndarray:
        return quantiles

    def _indices(self, X: pd.DataFrame) -> np.ndarray:
        return self.climate_.quantiles(self.climate_.at(X))


class Persistence(Climatology):
    """The latest index holds, give or take as much as it has changed before. Without one, it is climatology.

    In the first hours, those changes are the ones seen at the same lead. This is clear-sky, or smart, persistence.
    """

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        changes = np.abs(clear_sky_index(X, y).to_numpy() - _latest(X))
        changes, lead = changes[~np.isnan(changes)], _lead_bins(X)[~np.isnan(changes)].clip(max=SHORT_LEADS)
        overall = _either_way(changes)
        short = [_either_way(changes[lead == group]) if group in lead else overall for group in range(SHORT_LEADS)]
        self.changes_ = np.array([*short, overall])
        return super().fit(X, y)

    def _indices(self, X: pd.DataFrame) -> np.ndarray:
        latest = _latest(X)[:, None]
        # The band narrows evenly towards zero, so that the forecast's mean stays the latest index.
        indices = latest + self.changes_[_lead_bins(X).clip(max=SHORT_LEADS)].clip(-latest, latest)
        unknown = np.isnan(latest[:, 0])
        if unknown.any():
            indices[unknown] = super()._indices(X[unknown])
        return indices


class ClimatologyPersistence(Climatology):
    """Their best convex mix, where persistence weighs as much as it correlates with the outcome at each lead.

    Yang (2019), Solar Energy 193, 981-985. The spread is climatology's, less the share that persistence explains.
    """

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        usual = super().fit(X, y).climate_.means(X)
        before, after = _latest(X) - usual, clear_sky_index(X, y).to_numpy() - usual
        weights = X.scale.to_numpy() ** 2 * ~np.isnan(before)  # errors count in the target's unit
        before, lead = np.nan_to_num(before), _lead_bins(X)
        covariance, variance = (np.bincount(lead, weights * before * other, LEADS) for other in (after, before))
        self.weights_ = (covariance / np.maximum(variance, 1e-12)).clip(0, 1)
        return self

    def _indices(self, X: pd.DataFrame) -> np.ndarray:
        usual, latest = self.climate_.means(X)[:, None], _latest(X)[:, None]
        weight = np.where(np.isnan(latest), 0, self.weights_[_lead_bins(X), None])
        spread = np.sqrt(1 - weight**2) * (super()._indices(X) - usual)
        return usual + weight * np.nan_to_num(latest - usual) + spread


def _either_way(sizes: np.ndarray) -> np.ndarray:
    """The quantiles at GRID of a change that has one of these `sizes`, and is as often down as up."""
    sizes = np.sort(sizes)
    return of_sorted(np.r_[-sizes[::-1], 0, sizes], GRID)


def _lead_bins(X: pd.DataFrame) -> np.ndarray:
    """Between which of LEAD_EDGES each row's lead lies."""
    return np.searchsorted(LEAD_EDGES, (seconds(X.valid_at) - seconds(X.issued_at)) / SECONDS_A_DAY, side="right")


def _latest(X: pd.DataFrame) -> np.ndarray:
    return X.persistence.to_numpy(float).clip(0, MAX_INDEX)
