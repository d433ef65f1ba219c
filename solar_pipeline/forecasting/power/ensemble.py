"""Networks and a forest on one set of features. Each member leaves out a fold of days, and so can be tested on it."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from solar_pipeline.core.arrays import seconds
from solar_pipeline.forecasting.forecaster import MAX_INDEX, age_in_days, recency_of
from solar_pipeline.forecasting.power.forest import QuantileForest
from solar_pipeline.forecasting.power.networks import QuantileNetworks
from solar_pipeline.forecasting.power.recent import ENVELOPE_RATIO
from solar_pipeline.forecasting.table import Feature, Group, names

# The quantiles that the members learn. The others are interpolated.
PROBABILITIES = np.array([0.005, 0.025, 0.06, 0.12, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.94, 0.975, 0.995])
KNOTS = 33  # quantiles of each feature that stand for its distribution
OUT_OF_FOLD_DAYS = 365


@dataclass(repr=False, eq=False)
class Ensemble(BaseEstimator):
    """Learns the clear-sky index, weighting each row by its `scale` and by its recency.

    Each day of the last year can then be forecast by the members that never saw it, which gives out-of-sample errors
    without a second fit.

    The defaults were chosen on plants and periods that the benchmarks do not score.

    Parameters
    ----------
    networks, forest : the members' settings.
    forest_share : the forest's weight in the mean of the members' quantiles.
    folds, networks_per_fold : each fold of days is left out by so many networks, and by one group of trees.
    block_days : days are left out in blocks of up to so many, because neighbours share their weather.
    half_life_days : the age at which a training row counts half.
    dawn_offset : a share of the largest `scale`, added to each, so that dawn's indices stay in bounds.
    scale_jitter : the standard deviation of the log of a random factor on each network's input scales.
    optimism_days : a left-out day lies among days that were seen, and tomorrow does not. So the spread is widened
        by this number over the days of history.
    """

    networks: QuantileNetworks = field(default_factory=QuantileNetworks)
    forest: QuantileForest = field(default_factory=QuantileForest)
    forest_share: float = 0.4
    folds: int = 6
    networks_per_fold: int = 3
    block_days: int = 4
    half_life_days: float = 730.0
    dawn_offset: float = 0.015
    scale_jitter: float = 0.4
    optimism_days: float = 5.0

    def fit(self, X: pd.DataFrame, y: pd.Series, features: list[Feature], rng: np.random.Generator) -> Self:
        self.columns_, self.offset_ = names(features), self.dawn_offset * X.scale.max()
        ranked = [np.sort(values[~np.isnan(values)]) for values in X[self.columns_].to_numpy(np.float32).T]
        self.knots_ = np.array([values[np.linspace(0, len(values) - 1, KNOTS).astype(int)] for values in ranked])
        self.means_, self.deviations_ = np.array([(values.mean(), values.std() + 1e-9) for values in ranked]).T

        inputs, scales = self._standardised(X), self._scales(X)
        indices = (y.to_numpy() / scales).clip(0, MAX_INDEX)
        day = np.unique(X.issued_at.dt.floor("D") + (X.valid_at - X.issued_at).dt.floor("D"), return_inverse=True)[1]
        block = (day.max() - day) // np.clip(day.max() // (3 * self.folds), 1, self.block_days)
        left_out = block % self.folds == np.arange(self.folds)[:, None]
        weights = recency_of(X, self.half_life_days) * ~left_out

        relevance = _relevance(inputs, indices[0], [feature.group in (Group.SUN, Group.SPREAD) for feature in features])
        jitter = rng.lognormal(-(self.scale_jitter**2), self.scale_jitter, (len(scales), len(features)))
        by_network = np.tile(weights, (self.networks_per_fold, 1)) * scales
        input_scales = (relevance * jitter).astype(np.float32)
        self.networks_ = clone(self.networks).fit(inputs, indices, by_network, input_scales, PROBABILITIES, rng)
        self.forest_ = clone(self.forest).fit(inputs, indices[0], weights * scales[0], rng)
        self.widening_ = self.optimism_days / max(day.max(), 100)
        tested = age_in_days(X) < OUT_OF_FOLD_DAYS
        self.starts_, self.left_out_ = seconds(X.valid_at)[tested], left_out[:, tested]
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Quantiles (rows, PROBABILITIES) in the target's unit."""
        quantiles = self._vote(self._standardised(X), self._scales(X), np.ones((self.folds, len(X)), bool))
        return quantiles + self.widening_ * (quantiles - quantiles[:, PROBABILITIES == 0.5])

    def predict_unseen(self, X: pd.DataFrame) -> np.ndarray:
        """The same for forecasts of the last year's days, each from the members that never saw its day."""
        row = np.searchsorted(self.starts_, seconds(X.valid_at)).clip(max=len(self.starts_) - 1)
        return self._vote(self._standardised(X), self._scales(X), self.left_out_[:, row])

    def _vote(self, inputs: np.ndarray, scales: np.ndarray, voting: np.ndarray) -> np.ndarray:
        """The mean of the quantiles of the members whose fold `voting` (folds, rows) marks for each row."""
        votes = np.tile(voting, (self.networks_per_fold, 1))
        networks = (self.networks_.predict(inputs) * (scales * votes / votes.sum(axis=0))[..., None]).sum(axis=0)
        forest = self.forest_.predict(inputs, voting, PROBABILITIES) * scales[0, :, None]
        return (1 - self.forest_share) * networks + self.forest_share * forest

    def _standardised(self, X: pd.DataFrame) -> np.ndarray:
        """(rows, features): the mean of each value's standard score and its rank's, which tames outliers. NaN is 0."""
        values = X[self.columns_].to_numpy(np.float32)
        ranks = np.empty(values.shape)
        for column, knots in enumerate(self.knots_):
            distinct, first, count = np.unique(knots, return_index=True, return_counts=True)
            ranks[:, column] = np.interp(values[:, column], distinct, (first + count / 2) / KNOTS - 0.5)
        scores = ((values - self.means_) / self.deviations_).clip(-4, 4)
        return np.nan_to_num(np.ascontiguousarray((ranks * np.sqrt(12) + scores) / 2, np.float32))

    def _scales(self, X: pd.DataFrame) -> np.ndarray:
        """(networks, rows): the clear sky that each network divides the target by.

        Most take the fitted envelope. One in each fold takes the physical model, which errs differently.
        """
        network, fold = np.divmod(np.arange(self.networks_per_fold * self.folds), self.folds)
        on_physical = (network + fold + 1) % self.networks_per_fold == 0
        fitted = X.scale.to_numpy()
        return np.where(on_physical[:, None], fitted / X[ENVELOPE_RATIO].to_numpy(), fitted) + self.offset_


def _relevance(inputs: np.ndarray, index: np.ndarray, is_essential: list[bool]) -> np.ndarray:
    """A scale for each feature, of about 0.1 to 1. A few hundred days cannot teach a network what to ignore, so
    features are scaled down by how little they correlate with the clear-sky `index`, and with the residual of a ridge
    regression on the strongest of them.
    """
    index = index - index.mean()
    direct = _correlations(inputs, index)
    direct /= direct.max() or 1
    strongest = inputs * np.float32(direct**2 + 0.01)
    penalty = 0.1 * len(inputs) * np.eye(len(direct))
    residual = index - strongest @ np.linalg.solve(strongest.T @ strongest + penalty, index @ strongest)
    return np.where(is_essential, 1, 0.1 + np.hypot(direct, 3 * _correlations(inputs, residual)))


def _correlations(inputs: np.ndarray, centred: np.ndarray) -> np.ndarray:
    return np.abs(centred @ inputs) / (len(inputs) * centred.std() * inputs.std(axis=0) + 1e-9)
