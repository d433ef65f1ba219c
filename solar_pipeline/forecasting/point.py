"""Any scikit-learn regressor as a forecaster: it learns the clear-sky index, and held-out errors give the spread."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from solar_pipeline.core.distributions import mean_of
from solar_pipeline.core.schema import GRID
from solar_pipeline.forecasting.forecaster import Forecaster, clear_sky_index, features_of, latest_rows
from solar_pipeline.forecasting.selection import weights_of

NEIGHBOUR_SHARE = 0.25  # of the held-out rows: those nearest to a predicted index give its spread


class PointForecaster(Forecaster):
    """`regressor` is fitted twice: without the latest rows, whose errors give the spread, and then on all."""

    def __init__(self, regressor: Any = None, random_state: int = 0) -> None:
        self.regressor = regressor
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        index = clear_sky_index(X, y)
        self.held_out_ = held_out = latest_rows(X)
        self.held_out_index_ = self._predict_index(self._fit_index(X[~held_out], index[~held_out]), X[held_out])
        self.anchors_, self.spreads_ = spreads_near(self.held_out_index_, index[held_out].to_numpy())
        self.model_ = self._fit_index(X, index)
        return self

    def predict_quantiles(self, X: pd.DataFrame) -> np.ndarray:
        return self._spread_around(self._predict_index(self.model_, X), X)

    def out_of_sample(self, X: pd.DataFrame, y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        return self.held_out_, self._spread_around(self.held_out_index_, X[self.held_out_])

    def importances(self) -> pd.Series:
        weights = weights_of(self.model_[-1]) if isinstance(self.model_, Pipeline) else np.empty(0)
        return pd.Series(weights, self.model_.feature_names_in_) if len(weights) else super().importances()

    def _fit_index(self, X: pd.DataFrame, index: pd.Series) -> Any:
        """A fitted model of the index. A method with steps of its own overrides this and `_predict_index`."""
        regressor = clone(self.regressor)
        regressor.set_params(**{name: self.random_state for name in regressor.get_params() if "random_state" in name})
        steps = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), regressor)
        return steps.fit(features_of(X), index)

    def _predict_index(self, model: Any, X: pd.DataFrame) -> np.ndarray:
        return model.predict(features_of(X))

    def _spread_around(self, index: np.ndarray, X: pd.DataFrame) -> np.ndarray:
        errors = np.column_stack([np.interp(index, self.anchors_, spread) for spread in self.spreads_.T])
        return (index[:, None] + errors) * X[["scale"]].to_numpy()


def spreads_near(predicted: np.ndarray, actual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Quantiles of the error near a few predicted values: a clear forecast errs downward, a dull one upward."""
    anchors = np.unique(np.quantile(predicted, np.linspace(0.05, 0.95, 7)))
    size = max(100, int(NEIGHBOUR_SHARE * len(predicted)))
    distances = np.abs(predicted - anchors[:, None])
    reach = np.sort(distances, axis=1)[:, :size][:, -1:]
    errors = np.array([np.quantile((actual - predicted)[near], GRID) for near in distances <= reach])
    return anchors, errors - mean_of(errors)[:, None]  # the held-out season's bias is no guide to the next one's
