"""What every model is: a scikit-learn estimator of a distribution, with a costly fit and a cheap update."""

from typing import ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone

from solar_pipeline.core.arrays import SECONDS_A_DAY, ratio, seconds
from solar_pipeline.core.distributions import mean_of
from solar_pipeline.core.errors import DataError
from solar_pipeline.core.sun import DAY
from solar_pipeline.forecasting.calibration import Calibration, Record
from solar_pipeline.forecasting.table import CONTEXT, OWN_CONTEXT, Feature

HELD_OUT_SHARE = 0.2
MIN_DAYS = 10
MAX_INDEX = 2  # at dawn `scale` is so small that a clear-sky index means little


def features_of(X: pd.DataFrame) -> pd.DataFrame:
    return X.drop(columns=[*CONTEXT, *OWN_CONTEXT], errors="ignore")


def clear_sky_index(X: pd.DataFrame, y: pd.Series) -> pd.Series:
    """The target as a share of what a cloudless interval gives."""
    return pd.Series(ratio(y.to_numpy(float), X.scale.to_numpy()).clip(0, MAX_INDEX), y.index)


def is_daily(X: pd.DataFrame) -> bool:
    """Whether the rows' intervals are days."""
    return X.empty or X.valid_until.array[0] - X.valid_at.array[0] > DAY / 2


def days_among(X: pd.DataFrame) -> int:
    """The number of days, in UTC, that the rows' intervals begin on."""
    return len(np.unique(seconds(X.valid_at) // SECONDS_A_DAY))


def age_in_days(X: pd.DataFrame) -> np.ndarray:
    """How long before the latest row's each row's interval begins."""
    return ((X.valid_at.max() - X.valid_at) / DAY).to_numpy()


def recency_of(X: pd.DataFrame, half_life_days: float) -> np.ndarray:
    """A weight for each row: 1 for the latest, and half as much for each `half_life_days` before it."""
    return 0.5 ** (age_in_days(X) / half_life_days)


def latest_rows(X: pd.DataFrame) -> np.ndarray:
    """Marks the last fifth of the intervals, to be held out from a fit on the rest."""
    if days_among(X) < MIN_DAYS:
        raise DataError(f"this model needs at least {MIN_DAYS} days of measurements before the forecast")
    return (X.valid_at > X.valid_at.quantile(1 - HELD_OUT_SHARE)).to_numpy()


class Forecaster(RegressorMixin, BaseEstimator):
    """`X` holds the table's CONTEXT and the selected features, which may be NaN. `y` is in the target's unit.

    `fit` raises DataError when the rows are too few, and nothing else fits. It may also take any of these:

    - `features`: the declarations of `X`'s features;
    - `upcoming`: the rows about to be forecast, without their outcomes;
    - `irradiance`: the W/m² measured during `X`'s rows.

    Randomness comes from a `random_state` parameter.
    """

    tasks: ClassVar[tuple[str, ...]] = ("day_ahead", "outlook", "estimate")
    ignores: ClassVar[tuple[str, ...]] = ()  # features that it has no use for, should the task choose them

    def inputs(self, X: pd.DataFrame, features: list[Feature]) -> list[str] | None:
        """The features that this model reads, given the training rows. None leaves the choice to the task."""
        return None

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        raise NotImplementedError

    def predict_quantiles(self, X: pd.DataFrame) -> np.ndarray:
        """Quantiles (rows, GRID) in the target's unit. A row's depend on no other issue's rows."""
        raise NotImplementedError

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return mean_of(self.predict_quantiles(X))

    def out_of_sample(self, X: pd.DataFrame, y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """After `fit(X, y)`: a mask of some of its rows, and their quantiles from a model that never saw them.

        This default fits again. A model that holds rows out as it fits can answer for free.
        """
        held_out = latest_rows(X)
        return held_out, clone(self).fit(X[~held_out], y[~held_out]).predict_quantiles(X[held_out])

    def update(self, X: pd.DataFrame, quantiles: np.ndarray, record: Record) -> np.ndarray:
        """One issue's `quantiles`, corrected by the out-of-sample errors that were known when it was made."""
        return Calibration().apply(X, quantiles, record)

    def importances(self) -> pd.Series:
        """How much each feature matters to the fitted model, where it can tell."""
        return pd.Series(dtype=float)
