"""What every model is: an estimator of a distribution, with a costly fit and a cheap update."""

from typing import ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone

from solar_pipeline.errors import DataError
from solar_pipeline.forecasting.calibration import Record, calibrate
from solar_pipeline.schema import GRID

# Every task's table has these columns, and every model receives them. Its other columns are numeric features.
CONTEXT = {
    "issued_at": "When the forecast is made. The row holds nothing that was unknown then.",
    "valid_at": "Start of the interval forecast.",
    "valid_until": "End of the interval forecast.",
    "scale": "Roughly what a cloudless interval gives, in the target's unit. Models never see rows where it is 0.",
    "limit": "The most that the interval can give, or infinity.",
    "persistence": "The latest ratio of the target to `scale` that was known, or null.",
}
HELD_OUT_SHARE = 0.2
MIN_DAYS = 10


def features_of(X: pd.DataFrame) -> pd.DataFrame:
    return X.drop(columns=list(CONTEXT))


def latest_rows(X: pd.DataFrame) -> np.ndarray:
    """Marks the last fifth of the intervals, to be held out from a fit on the rest."""
    if X.valid_at.dt.floor("D").nunique() < MIN_DAYS:
        raise DataError(f"this model needs at least {MIN_DAYS} days of measurements before the forecast")
    return (X.valid_at > X.valid_at.quantile(1 - HELD_OUT_SHARE)).to_numpy()


def mean_of(quantiles: np.ndarray) -> np.ndarray:
    """The mean of distributions given by their quantiles at GRID."""
    return np.trapezoid(quantiles, GRID, axis=-1) / (GRID[-1] - GRID[0])


class Forecaster(RegressorMixin, BaseEstimator):
    """`X` holds CONTEXT and features, which may be null; `y` and the results are in the target's unit.

    `fit` raises DataError when the rows are too few. Randomness comes from a `random_state` parameter.
    """

    tasks: ClassVar[tuple[str, ...]] = ("day_ahead", "outlook", "estimate")
    selects_features: ClassVar[bool] = False  # true: receives every feature, not only those that the task selected
    reads_new_features: ClassVar[bool] = False  # true: also those that first appear in the issue being made

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        raise NotImplementedError

    def predict_quantiles(self, X: pd.DataFrame) -> np.ndarray:
        """A row of ascending quantiles at GRID for each row of `X`, which depends on no other issue."""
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
        return calibrate(X, quantiles, record)

    def importances(self) -> pd.Series:
        """How much each feature matters to the fitted model, where it can tell."""
        return pd.Series(dtype=float)
