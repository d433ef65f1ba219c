"""The default day-ahead model: physics at first, then an ensemble for whichever inputs an hour has."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline
from scipy.special import ndtri

from solar_pipeline.forecasting.calibration import Record, calibrate
from solar_pipeline.forecasting.forecaster import Forecaster
from solar_pipeline.forecasting.power.ensemble import LEVELS, Ensemble
from solar_pipeline.forecasting.power.physical import has_sky, physical_quantiles
from solar_pipeline.forecasting.power.recent import HISTORY_FEATURES
from solar_pipeline.forecasting.power.recent_errors import follow_errors
from solar_pipeline.schema import GRID

MIN_DAYS, FULL_DAYS = 5, 60  # of history: between these, the ensemble takes over from physics
KEY_SHARE = 0.7  # a variable this strongly correlated, against the best, is not guessed at when it is missing
TO_GRID = make_interp_spline(ndtri(LEVELS), np.eye(len(LEVELS)), k=1)(ndtri(GRID)).T


class Blend(Forecaster):
    """An hour that lacks its weather forecast, or a key variable of it, gets an ensemble that never relied on it.

    Such an ensemble is fitted when it is first needed, so the model keeps its training rows.
    """

    tasks = ("day_ahead",)
    selects_features = reads_new_features = True

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        self.X_, self.y_ = X, y
        self.ensembles_: dict[tuple[str, ...], tuple[Ensemble | None, float]] = {}
        hourly = X[[name for name in _varying(X) if name.endswith(":hour") and _variable(name) not in HISTORY_FEATURES]]
        with np.errstate(invalid="ignore", divide="ignore"):
            strength = hourly.corrwith((y / X.scale).clip(0, 2)).abs().fillna(0)
        self.strength_ = strength.groupby(_variable).max().sort_values(ascending=False, kind="stable")
        self.main_ = next(iter(self._by_inputs(X.tail(1))), ())
        self._ensemble(self.main_)
        return self

    def predict_quantiles(self, X: pd.DataFrame) -> np.ndarray:
        quantiles = np.empty((len(X), len(LEVELS)))
        for variables, rows in self._by_inputs(X).items():
            quantiles[rows] = self._quantiles(X.iloc[rows], variables)
        return _on_grid(quantiles)

    def out_of_sample(self, X: pd.DataFrame, y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        ensemble, share = self._ensemble(self.main_)
        if ensemble is None:
            return np.full(len(X), True), _on_grid(physical_quantiles(X, LEVELS))
        tested = self._taught_by(self.main_)
        tested[tested] = ensemble.tested_
        quantiles = ensemble.tested_quantiles_
        if share < 1:
            quantiles = share * quantiles + (1 - share) * physical_quantiles(X[tested], LEVELS)
        return tested, _on_grid(quantiles)

    def update(self, X: pd.DataFrame, quantiles: np.ndarray, record: Record) -> np.ndarray:
        return follow_errors(X, calibrate(X, quantiles, record), record)

    def importances(self) -> pd.Series:
        ensemble, _ = self._ensemble(self.main_)
        return ensemble.importances() if ensemble else super().importances()

    def _by_inputs(self, X: pd.DataFrame) -> dict[tuple[str, ...], np.ndarray]:
        """The positions of the rows that go to each set of weather variables, strongest first."""
        present = X[self.strength_.index].notna().to_numpy(bool)
        minor = (self.strength_ < KEY_SHARE * self.strength_.max()).to_numpy()
        used = present | (minor & (present & ~minor).any(axis=1, keepdims=True))
        sets, which = np.unique(used, axis=0, return_inverse=True)
        return {tuple(self.strength_.index[own]): np.flatnonzero(which == n) for n, own in enumerate(sets)}

    def _taught_by(self, variables: tuple[str, ...]) -> np.ndarray:
        return self.X_[list(variables[:1])].notna().all(axis=1).to_numpy(copy=True)

    def _ensemble(self, variables: tuple[str, ...]) -> tuple[Ensemble | None, float]:
        """The ensemble on these weather variables, and the share of the forecast that its history earns it."""
        if variables not in self.ensembles_:
            rows = self._taught_by(variables)
            X, y = self.X_[rows], self.y_[rows]
            days = X.valid_at.dt.floor("D").nunique()
            columns = [name for name in _varying(X) if _variable(name) in HISTORY_FEATURES + variables]
            ensemble = Ensemble(columns, self.random_state).fit(X, y) if days >= MIN_DAYS else None
            self.ensembles_[variables] = ensemble, min(days / FULL_DAYS, 1) ** 0.5 if ensemble else 0
        return self.ensembles_[variables]

    def _quantiles(self, X: pd.DataFrame, variables: tuple[str, ...]) -> np.ndarray:
        """A young ensemble leans on physics where the sky is forecast, and elsewhere on the one without weather."""
        ensemble, share = self._ensemble(variables)
        sky = has_sky(X)
        shares = np.where(sky & (not variables), 0, share)[:, None]
        learned = ensemble.predict(X) if ensemble else np.zeros((len(X), len(LEVELS)))
        if (shares == 1).all():
            return learned
        prior = physical_quantiles(X, LEVELS)
        if variables and not sky.all():
            prior[~sky] = self._quantiles(X[~sky], ())
        return shares * learned + (1 - shares) * prior


def _varying(X: pd.DataFrame) -> list[str]:
    """The derived features that tell rows apart, in an order that does not depend on the table's."""
    features = X.filter(like=":")
    return sorted(features.columns[features.max() > features.min()])


def _variable(feature: str) -> str:
    return feature.partition(":")[0]


def _on_grid(quantiles: np.ndarray) -> np.ndarray:
    return (quantiles @ TO_GRID).clip(0)
