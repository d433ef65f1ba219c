"""`two-stage-mlp`: one network turns weather into irradiance, and eight more turn irradiance into power.

The first (84,001 weights) reads temperature, humidity, wind speed and direction, cloud and calculated insolation. The
others (83,809 weights each), one for each two hours, read its output, temperature and the hour. They train by Adam with
the paper's batch sizes and epoch limits.

Where this departs from the paper, and why:

- Without measured irradiance, stage one learns the irradiance implied by power, and says so. Many plants measure none.
- Stage two trains on stage one's output, and both on the task's own weather, since that is what they will be given.
- Every tenth day decides when training stops. The paper does not say how it stops.
"""

import copy
import logging
from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.core.errors import DataError
from solar_pipeline.forecasting.forecaster import MAX_INDEX
from solar_pipeline.forecasting.point import PointForecaster
from solar_pipeline.forecasting.table import Feature, Group
from solar_pipeline.papers.inputs import (
    WEATHER,
    check_settings,
    day_of,
    having_values,
    sky_column,
    standardise,
    standardiser,
)

log = logging.getLogger(__name__)

HIDDEN_LAYERS = (64, 128, 256, 128, 64, 16)
IRRADIANCE_TRAINING = {"batch_size": 16, "epochs": 110}
POWER_TRAINING = {"batch_size": 30, "epochs": 250}
FIRST_HOUR, GROUPS = 5, 8  # two-hour groups of the hours that end at 05:00 to 20:00
FEWEST_ROWS = 8  # a group with fewer borrows its neighbour's network
VALIDATION_DAYS = 10  # one day in this many decides when to stop
MEASURED_SHARE = 0.5  # of the training hours must have measured irradiance for stage one to learn it
SOLAR_CONSTANT = 1367  # W/m²


def calculated_insolation(X: pd.DataFrame) -> pd.Series:
    """W/m² on a level surface above the air: the paper's equations 3 and 4."""
    nearness = 1 + 0.034 * np.cos(2 * np.pi * X.day_of_year / 365)
    return SOLAR_CONSTANT * nearness * np.cos(np.radians(X.zenith)).clip(lower=0)


def hour_group(X: pd.DataFrame) -> np.ndarray:
    return ((X.hour.to_numpy(int) + 1 - FIRST_HOUR) // 2).clip(0, GROUPS - 1)


def irradiance_to_learn(power: pd.Series, measured: pd.Series | None) -> tuple[str, pd.Series]:
    """Where stage one's target comes from, and its values. The plant's highest hour implies 1000 W/m²."""
    if measured is not None and measured.notna().mean() >= MEASURED_SHARE:
        return "measured", measured
    return "implied by power", 1000 * power / (power.max() or 1)


class Network:
    """A ReLU network trained by Adam on squared error, kept as it was after its best epoch on whole days held out."""

    def __init__(self, batch_size: int, epochs: int, patience: int, seed: int) -> None:
        self.batch_size, self.epochs, self.patience, self.seed = batch_size, epochs, patience, seed

    def fit(self, inputs: pd.DataFrame, target: pd.Series, days: pd.Series) -> Self:
        from sklearn.neural_network import MLPRegressor

        self.standardiser = standardiser().fit(inputs)
        self.centre, self.spread = target.mean(), target.std() or 1
        X, y = self._scaled(inputs), ((target - self.centre) / self.spread).to_numpy(np.float32)
        checks = pd.factorize(days)[0] % VALIDATION_DAYS == 0
        learns = ~checks if not checks.all() else checks
        network = MLPRegressor(
            hidden_layer_sizes=HIDDEN_LAYERS,
            alpha=0,
            batch_size=min(self.batch_size, learns.sum()),
            random_state=np.random.RandomState(self.seed),  # a number would repeat one shuffle every epoch
        )
        errors: list[float] = []
        while len(errors) < self.epochs and (not errors or len(errors) - np.argmin(errors) <= self.patience):
            errors.append(np.mean((network.partial_fit(X[learns], y[learns]).predict(X[checks]) - y[checks]) ** 2))
            if errors[-1] == min(errors):
                self.network = copy.deepcopy(network)
        return self

    def predict(self, inputs: pd.DataFrame) -> np.ndarray:
        """In double precision, so that a row's result does not turn on how many come with it."""
        return self.centre + self.spread * self.network.predict(standardise(self.standardiser, inputs))

    def _scaled(self, inputs: pd.DataFrame) -> np.ndarray:
        return standardise(self.standardiser, inputs).astype(np.float32)


class Stages:
    """Both stages, fitted. `irradiance` is what the first is to learn, and may have gaps."""

    def __init__(self, X: pd.DataFrame, power: pd.Series, irradiance: pd.Series, model: "TwoStageMLP") -> None:
        self.sky = sky_column(X, model.sky)
        days, there = day_of(X), irradiance.notna()
        stopping = {"patience": model.patience, "seed": model.random_state}
        self.first = Network(**IRRADIANCE_TRAINING, **stopping)
        self.first.fit(self._weather(X[there]), irradiance[there], days[there])

        inputs, groups = self._plant_inputs(X), hour_group(X)
        sizes = np.bincount(groups)
        self.second = {
            group: Network(**POWER_TRAINING, **stopping).fit(inputs[rows], power[rows], days[rows])
            for group in np.flatnonzero(sizes >= min(FEWEST_ROWS, sizes.max()))
            for rows in [groups == group]
        }

    def irradiance(self, X: pd.DataFrame) -> np.ndarray:
        return self.first.predict(self._weather(X)).clip(0)

    def power(self, X: pd.DataFrame) -> np.ndarray:
        inputs, power, trained = self._plant_inputs(X), np.zeros(len(X)), np.array(list(self.second))
        nearest = trained[np.abs(hour_group(X)[:, None] - trained).argmin(axis=1)]
        for group in np.unique(nearest):
            power[nearest == group] = self.second[group].predict(inputs[nearest == group])
        return power.clip(0)

    def _weather(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.reindex(columns=[*WEATHER, self.sky]).assign(insolation=calculated_insolation(X))

    def _plant_inputs(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.reindex(columns=["temp_air", "hour"]).assign(irradiance=self.irradiance(X))


class TwoStageMLP(PointForecaster):
    """`sky` names the feature that stands for cloud. Training stops after `patience` epochs without progress.

    After `fit`, `irradiance_source_` says whether stage one learned "measured" irradiance or that "implied by power".
    """

    tasks = ("day_ahead", "estimate")

    def __init__(self, sky: str | None = None, patience: int = 5, random_state: int = 0) -> None:
        self.sky = sky
        self.patience = patience
        self.random_state = random_state

    def inputs(self, X: pd.DataFrame, features: list[Feature]) -> list[str]:
        return having_values(X, features, Group.CLOCK, Group.WEATHER)

    def fit(self, X: pd.DataFrame, y: pd.Series, irradiance: pd.Series | None = None) -> Self:
        """`irradiance` is what was measured during the rows' hours, on site or at a station, in W/m²."""
        check_settings(self, patience=(1, 250))
        if "hour" not in X:
            raise DataError("this model predicts hours, not whole days")
        self.irradiance_source_, self._irradiance = irradiance_to_learn(y, irradiance)
        log.info("two-stage-mlp: the irradiance that stage one learns is %s", self.irradiance_source_)
        return super().fit(X, y)

    def _fit_index(self, X: pd.DataFrame, ratio: pd.Series) -> Stages:
        return Stages(X, ratio * X.scale, self._irradiance[X.index], self)

    def _predict_index(self, model: Stages, X: pd.DataFrame) -> np.ndarray:
        return np.minimum(model.power(X) / X.scale.to_numpy(), MAX_INDEX)
