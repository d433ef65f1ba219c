"""`nowcast`, the default intraday model, and `day-ahead`, the forecast that it corrects, to compare it with.

That is `blend`'s forecast of the day before, whichever model is the day-ahead champion. `nowcast` learns from its out-
of-fold forecasts of the last year, and keeps a copy of it. The networks see the last six hours, the site's pyranometer,
and how like days of the last two weeks went on.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from solar_pipeline.core.schema import GRID
from solar_pipeline.forecasting.calibration import Record
from solar_pipeline.forecasting.forecaster import (
    MAX_INDEX,
    Forecaster,
    days_among,
    features_of,
    recency_of,
)
from solar_pipeline.forecasting.intraday import columns
from solar_pipeline.forecasting.intraday.networks import GatingNetworks, Guess
from solar_pipeline.forecasting.power.blend import TO_GRID
from solar_pipeline.forecasting.power.carry_over import CarryOver, LastMeasurement
from solar_pipeline.forecasting.power.ensemble import PROBABILITIES
from solar_pipeline.forecasting.table import Feature, names

# What the networks may add to the first guess, each in the measure that they choose.
MOVES = [
    "day_ahead:last_error",
    "day_ahead:error_90min",
    "day_ahead:error_change",
    "day_ahead:change",
    "day_ahead:under_clear_days",
    "like_days:change",
    columns.REVISION,
]
NO_INPUTS = [*columns.QUANTILES, columns.OFFSET, columns.HOURS_ON, columns.UNMEASURED_HOURS]
OVERNIGHT_HOURS = 12  # what the networks are told of the lead where a night lies between
LEAD_EMPHASIS = 2  # the lead is known exactly, so it stands this much higher above the input noise


class Uncorrected(Forecaster):
    """The day-ahead forecast of each hour, laid along the sun's path."""

    tasks = ("intraday",)

    def inputs(self, X: pd.DataFrame, features: list[Feature]) -> list[str]:
        return [*columns.QUANTILES, columns.OFFSET]

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        return self

    def predict_quantiles(self, X: pd.DataFrame) -> np.ndarray:
        offset = X[[columns.OFFSET]].to_numpy()
        return ((self._indices(X) @ TO_GRID) * (X[["scale"]].to_numpy() + offset) - offset).clip(0)

    def out_of_sample(self, X: pd.DataFrame, y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """None: the day-ahead model has a record of its own, by which it is calibrated."""
        return np.zeros(len(X), bool), np.empty((0, len(GRID)))

    def update(self, X: pd.DataFrame, quantiles: np.ndarray, record: Record) -> np.ndarray:
        return quantiles

    def _indices(self, X: pd.DataFrame) -> np.ndarray:
        """Quantiles (rows, PROBABILITIES) of the clear-sky index."""
        return X[columns.QUANTILES].to_numpy(float)


@dataclass(repr=False, eq=False)
class Nowcast(Uncorrected):
    """The day-ahead forecast with its latest error carried over, and then refined by networks.

    The networks take over as the site's history grows. The whole correction fades as the last measurement ages.

    Parameters
    ----------
    carry_over, networks : the settings of the two steps. A quarter-hour is a rougher guide than an hour, so less
        of it persists.
    revision_share : how much of a newer weather forecast's change the first step follows.
    min_days, full_days : of history, between which the networks' share grows from nothing to the whole.
    doubt_days : the networks count half where the history has so many days for each hour of the lead. The further on,
        the less there is to learn, and the more of what a short history teaches is chance.
    steps_per_day, max_steps : of training, which is short for a short history, as that is soon memorised.
    half_life_days : the age at which a training row counts half.
    """

    carry_over: CarryOver = field(default_factory=lambda: CarryOver(persistence_share=0.6))
    networks: GatingNetworks = field(default_factory=GatingNetworks)
    revision_share: float = 0.5
    min_days: int = 7
    full_days: int = 50
    doubt_days: float = 8.0
    steps_per_day: float = 2.0
    max_steps: int = 500
    half_life_days: float = 365.0
    random_state: int = 0

    def inputs(self, X: pd.DataFrame, features: list[Feature]) -> list[str]:
        return names(features)

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        self.days_ = days = days_among(X)
        self.share_ = 0.0 if days < self.min_days else min(days / self.full_days, 1.0)
        if not self.share_:
            return self
        values = features_of(X).drop(columns=NO_INPUTS)
        values = values.loc[:, values.std() > 1e-4]  # what never varied would be noise when it did
        self.columns_, self.means_, self.deviations_ = list(values), values.mean().to_numpy(), values.std().to_numpy()
        self.is_learned_ = np.isin(MOVES, self.columns_)

        offset = X[columns.OFFSET].to_numpy()
        scale = X.scale.to_numpy() + offset
        index = ((y.to_numpy() + offset) / scale).clip(0, MAX_INDEX).astype(np.float32)
        weights = scale * recency_of(X, self.half_life_days)
        steps = min(int(np.ceil(days * self.steps_per_day)), self.max_steps)
        rng = np.random.default_rng(self.random_state)
        guess = self._guess(X, self._carried_over(X))
        self.networks_ = clone(self.networks).fit(self._standardised(X), guess, index, weights, steps, rng)
        return self

    def _indices(self, X: pd.DataFrame) -> np.ndarray:
        corrected = self._carried_over(X)
        if self.share_:
            refined = self.networks_.predict(self._standardised(X), self._guess(X, corrected))
            doubt = self.doubt_days * X[[columns.HOURS_ON]].fillna(OVERNIGHT_HOURS).to_numpy()
            corrected += self.share_ / (1 + (doubt / self.days_) ** 2) * (refined - corrected)
        ages = [columns.FRESH_HOURS, columns.STALE_HOURS]
        trust = np.interp(X[columns.UNMEASURED_HOURS], ages, [1, 0])[:, None]
        return trust * corrected + (1 - trust) * super()._indices(X)

    def _carried_over(self, X: pd.DataFrame) -> np.ndarray:
        """The first guess (rows, PROBABILITIES). A newer weather forecast counts as the last error fades."""
        last = LastMeasurement(*X[[columns.HOURS_ON, *columns.OF_LAST_MEASUREMENT]].to_numpy(float).T)
        carried = self.carry_over.apply(super()._indices(X), PROBABILITIES, last)
        revision = X[columns.REVISION].fillna(0).to_numpy()
        revised = self.revision_share * (1 - self.carry_over.correlation(last.hours_on)) * revision
        return carried + revised[:, None]

    def _guess(self, X: pd.DataFrame, quantiles: np.ndarray) -> Guess:
        moves = np.nan_to_num(X[MOVES].to_numpy(np.float32)) * self.is_learned_
        return Guess(np.ascontiguousarray(quantiles, np.float32), np.ascontiguousarray(moves))

    def _standardised(self, X: pd.DataFrame) -> np.ndarray:
        """(rows, inputs): standard scores with NaN as 0, and two views of the hours since the last measurement."""
        scores = np.nan_to_num(((X[self.columns_].to_numpy(np.float32) - self.means_) / self.deviations_).clip(-4, 4))
        hours = X[columns.HOURS_ON].fillna(OVERNIGHT_HOURS).to_numpy()
        lead = LEAD_EMPHASIS * np.column_stack([np.log(hours / 2), 4 * np.exp(-hours / 0.75) - 1])
        return np.ascontiguousarray(np.hstack([scores, lead]), np.float32)
