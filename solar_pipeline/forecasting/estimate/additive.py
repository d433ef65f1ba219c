"""Regressions on hours that can learn from a day's total, which is the sum of its hours."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from solar_pipeline.forecasting.estimate.curves import CURVE_HOURS, curves_in
from solar_pipeline.forecasting.estimate.traces import traces
from solar_pipeline.forecasting.openmp import needing_openmp
from solar_pipeline.forecasting.table import Feature, Group

TREES = {"num_leaves": 31, "learning_rate": 0.06, "feature_fraction": 0.3, "extra_trees": True, "max_bin": 31}
BINNING = {"feature_pre_filter": False, "bin_construct_sample_cnt": 5000, "force_col_wise": True}
SHARPNESS, PENALTY = 0.4, 1.0  # of the kernel
DAYLIGHT = 0.03  # of a day's clear noon


@dataclass(frozen=True)
class RowHours:
    """Each hour's `features`, the `row` of the table that it belongs to, and its `share` of that row's clear sky."""

    features: pd.DataFrame
    row: np.ndarray
    share: np.ndarray

    @classmethod
    def of(cls, X: pd.DataFrame, declared: list[Feature]) -> Self:
        """An hourly row is its own hour. A daily row is unfolded from its curves into its hours of daylight."""
        angle = 2 * np.pi * X.valid_at.dt.day_of_year / 365.25
        curves, plain = curves_in(X, declared), X[[each.name for each in declared if each.group is not Group.CURVE]]
        plain = plain.drop(columns=["day_of_year", "hour"], errors="ignore")
        plain = plain.assign(year_sine=np.sin(angle), year_cosine=np.cos(angle))
        if "clear" not in curves:
            return cls(plain.drop(columns="wind_direction", errors="ignore"), np.arange(len(X)), np.ones(len(X)))
        clear = np.nan_to_num(curves.pop("clear")) + 1e-9 * (CURVE_HOURS == 0)
        lit = clear >= DAYLIGHT * clear.max(axis=1, keepdims=True)
        row, hour = np.nonzero(lit)
        grids = curves | traces(curves, clear) | {"clear": clear}
        features = {name: grid[lit] for name, grid in grids.items()} | {"hour": hour}
        features |= {name: values.to_numpy()[row] for name, values in plain.items() if name not in curves}
        features.pop("wind_direction", None)
        return cls(pd.DataFrame(features), row, clear[lit] / np.bincount(row, clear[lit])[row])

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """The weighted mean over each row's hours."""
        if len(self.row) == self.row[-1] + 1:
            return values
        return self._shares.astype(values.dtype, copy=False) @ values

    @cached_property
    def _shares(self) -> csr_array:
        """(rows, hours)."""
        return csr_array((self.share, (self.row, np.arange(len(self.row)))))


class Trees:
    """LightGBM's extremely randomised trees. Each hour is told its row's error."""

    def __init__(self, hours: RowHours, target: np.ndarray, weights: np.ndarray, seed: int, rounds: int) -> None:
        with needing_openmp("LightGBM"):
            import lightgbm

        curvature = hours.share * weights[hours.row]
        curvature /= curvature.mean()

        def squared_error(predicted: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
            return (hours.by_row(predicted) - target)[hours.row] * curvature, curvature

        settings = TREES | {"objective": squared_error, "seed": seed, "num_threads": 1, "verbose": -1}
        self.booster = lightgbm.train(settings | BINNING, lightgbm.Dataset(hours.features.to_numpy("float32")), rounds)
        self.booster.params = {}  # the objective cannot be pickled

    def predict(self, hours: RowHours) -> np.ndarray:
        return hours.by_row(np.asarray(self.booster.predict(hours.features.to_numpy("float32"), num_threads=1)))


class Kernel:
    """Radial basis functions around a sample of the hours (Nyström), refitted with the telling features stretched."""

    def __init__(self, hours: RowHours, target: np.ndarray, weights: np.ndarray, seed: int, centres: int) -> None:
        self.centre = hours.features.mean().to_numpy("float32")
        self.spread = hours.features.std().where(lambda spread: spread > 1e-9).to_numpy("float32")
        points, chance = self._points(hours), hours.share * weights[hours.row] + 1e-12
        picked = np.random.default_rng(seed).choice(
            len(points), min(centres, len(points)), False, chance / chance.sum()
        )
        self.centres = points[picked]
        self.stretch = np.full(points.shape[1], np.sqrt(SHARPNESS / points.shape[1]), "float32")
        self._solve(hours, points, target, weights)
        pull = self._similarity(self.centres) * self.coefficients.astype("float32")
        slopes = np.mean((pull @ self.centres - pull.sum(axis=1)[:, None] * self.centres) ** 2, axis=0) ** 0.35 + 1e-9
        self.stretch *= slopes / np.sqrt(np.mean(slopes**2))
        self._solve(hours, points, target, weights)

    def predict(self, hours: RowHours) -> np.ndarray:
        return hours.by_row(self._similarity(self._points(hours).astype(float)) @ self.coefficients)

    def _points(self, hours: RowHours) -> np.ndarray:
        return np.nan_to_num((hours.features.to_numpy("float32") - self.centre) / self.spread).clip(-4, 4)

    def _similarity(self, points: np.ndarray) -> np.ndarray:
        points, centres = points * self.stretch, (self.centres * self.stretch).astype(points.dtype)
        products = points @ (2 * centres.T)
        products -= (points**2).sum(axis=1)[:, None]
        products -= (centres**2).sum(axis=1)
        return np.exp(products, out=products)

    def _solve(self, hours: RowHours, points: np.ndarray, target: np.ndarray, weights: np.ndarray) -> None:
        design = hours.by_row(self._similarity(points)) * np.sqrt(weights)[:, None]
        penalty = PENALTY * len(target) / len(points)
        prior = penalty * self._similarity(self.centres.astype(float)) + 1e-4 * np.eye(len(self.centres))
        self.coefficients = np.linalg.solve(design.T @ design + prior, design.T @ (target * np.sqrt(weights)))
