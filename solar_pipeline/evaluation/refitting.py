"""Nightly refits of a baseline within one fold of a backtest, without the cost of a fold for every night."""

import numpy as np
import pandas as pd
from sklearn.base import clone

from solar_pipeline.forecasting.calibration import Record
from solar_pipeline.forecasting.engine import training_rows
from solar_pipeline.forecasting.forecaster import CONTEXT, Forecaster


class RefittedBaseline(Forecaster):
    """A fitted `baseline` that forecasts each of `issues` from a new fit, on the rows of `table` known by then."""

    def __init__(self, baseline: Forecaster, table: pd.DataFrame, issues: pd.DatetimeIndex) -> None:
        self.baseline = baseline
        self.table = table
        self.issues = issues

    def predict_quantiles(self, X: pd.DataFrame) -> np.ndarray:
        quantiles = self.baseline.predict_quantiles(X)
        featureless = self.table.filter([*CONTEXT, "observed", "available_at", "withdrawn_at", "trains"])
        for issued_at in self.issues:
            if (own := X.issued_at.array == issued_at).any():
                rows = training_rows(featureless, issued_at)
                refitted = clone(self.baseline).fit(rows[list(CONTEXT)], rows.observed)
                quantiles[own] = refitted.predict_quantiles(X.loc[own, list(CONTEXT)])
        return quantiles

    def update(self, X: pd.DataFrame, quantiles: np.ndarray, record: Record) -> np.ndarray:
        return self.baseline.update(X, quantiles, record)
