"""The default day-ahead model."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from solar_pipeline.errors import DataError
from solar_pipeline.models.base import Forecaster
from solar_pipeline.models.point import PointForecaster
from solar_pipeline.schema import GRID


class Blend(Forecaster):
    tasks = ("day_ahead",)
    selects_features = True

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        trees = ExtraTreesRegressor(20, min_samples_leaf=10, max_features=0.5)
        try:
            self.member_: Forecaster | None = PointForecaster(trees, self.random_state).fit(X, y)
        except DataError:
            self.member_ = None
        return self

    def predict_quantiles(self, X: pd.DataFrame) -> np.ndarray:
        return self.member_.predict_quantiles(X) if self.member_ else X[["scale"]].to_numpy() * 1.1 * GRID**0.6

    def out_of_sample(self, X: pd.DataFrame, y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        return self.member_.out_of_sample(X, y) if self.member_ else (np.ones(len(X), bool), self.predict_quantiles(X))

    def importances(self) -> pd.Series:
        return (self.member_ or super()).importances()
