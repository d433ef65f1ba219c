"""From several weather models to one forecast of each variable: a mean, by how far each model has earned trust."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from solar_pipeline.core.arrays import ratio, weighted_mean
from solar_pipeline.forecasting.forecaster import clear_sky_index, days_among, recency_of
from solar_pipeline.forecasting.power.days_ahead import OWN_INTERVAL, WHOLE_DAY
from solar_pipeline.forecasting.power.weather_features import AGE
from solar_pipeline.forecasting.power.weighing import learned_changes, shares_of
from solar_pipeline.forecasting.table import OF_A_SOURCE, Feature, Group

TELLING_OF_THE_SKY = ("ghi", "cloud_cover", "ac_power")  # the variables whose disagreement is a feature
DISAGREEMENT = {OWN_INTERVAL: "disagreement", WHOLE_DAY: "day_disagreement"}  # the view of each view's disagreement


@dataclass(frozen=True)
class Trust:
    """What is known of the `sources` of one `variable`. `columns` name its features, and `views` their views.

    A source's value times its `slopes` plus its `offsets` (sources, columns) is comparable with the others'.
    """

    variable: str
    sources: list[str]
    columns: list[str]
    views: list[str]
    slopes: np.ndarray
    offsets: np.ndarray
    log_weights: np.ndarray


@dataclass(repr=False, eq=False)
class Consensus(BaseEstimator):
    """Averages the sources' features under their plain names, and adds how much they disagree.

    A mean has less error than its members and no more columns than one, so a short history can learn from it, and
    what was learned outlives any one source. Each source's bias is first taken out, against the one with the longest
    record that is still coming. Where there is one source, nothing changes.

    Parameters
    ----------
    proving_days : of a source's record, after which it has half the say that it would be given with a long one.
    age_penalty : by which the logarithm of a source's weight falls, for each day that its forecast is older.
    cases_a_day, doubt : how fast the weights follow the evidence. See `weighing.learned_changes`.
    half_life_days : the age at which a row counts half in that evidence.
    """

    proving_days: float = 20.0
    age_penalty: float = 0.6
    cases_a_day: float = 1.0
    doubt: float = 1.0
    half_life_days: float = 120.0

    def fit(self, X: pd.DataFrame, y: pd.Series, features: list[Feature]) -> Self:
        by_variable: dict[str, list[Feature]] = {}
        for feature in features:
            if feature.source and feature.group is Group.VIEW:
                by_variable.setdefault(feature.variable, []).append(feature)
        self.trusts_ = [self._trust(X, y, own) for own in by_variable.values()]
        return self

    def features(self, features: list[Feature]) -> list[Feature]:
        """Those of `transform`'s result, from those of its input."""
        plain = [feature.of_source("") for feature in features if feature.group not in OF_A_SOURCE]
        disagreements = [
            Feature(f"{trust.variable}:{view}", Group.SPREAD, trust.variable, view)
            for trust in self.trusts_
            if trust.variable in TELLING_OF_THE_SKY
            for of_view, view in DISAGREEMENT.items()
            if of_view in trust.views
        ]
        return list(dict.fromkeys([*plain, *disagreements]))

    def transform(self, X: pd.DataFrame, only: list[str] | None = None) -> pd.DataFrame:
        """`X` with the mean of all sources under each plain name, or of `only` these in the rows that have any of them.

        A row with no source that was known at `fit` keeps its leader's.
        """
        columns: dict[str, np.ndarray] = {}
        for trust in self.trusts_:
            values = _aligned(X, trust)
            if only is not None:
                is_wanted = np.isin(trust.sources, only)
                values[np.ix_(~is_wanted, ~np.isnan(values[is_wanted]).all(axis=(0, 2)))] = np.nan
            shares = shares_of(~np.isnan(values), self._log_weights(X, trust)[..., None])
            means = weighted_mean(values, shares, axis=0)
            leading = X.reindex(columns=trust.columns).to_numpy(float)
            is_unknown = np.isnan(means).all(axis=1, keepdims=True)
            columns |= dict(zip(trust.columns, np.where(is_unknown, leading, means).T, strict=True))
            for column, view in enumerate(trust.views):
                if trust.variable in TELLING_OF_THE_SKY and view in DISAGREEMENT:
                    spread = _disagreement(values[..., column], shares[..., column])
                    columns[f"{trust.variable}:{DISAGREEMENT[view]}"] = spread
        if not columns:
            return X
        return pd.concat([X.drop(columns=list(columns), errors="ignore"), pd.DataFrame(columns, X.index)], axis=1)

    def _log_weights(self, X: pd.DataFrame, trust: Trust) -> np.ndarray:
        """(sources, rows)"""
        ages = X.reindex(columns=[AGE.of_source(source).name for source in trust.sources]).to_numpy(float).T
        return trust.log_weights[:, None] - self.age_penalty * np.nan_to_num(ages)

    def _trust(self, X: pd.DataFrame, y: pd.Series, features: list[Feature]) -> Trust:
        """From all sources' `features` of one variable."""
        sources = list(dict.fromkeys(feature.source for feature in features))
        plain = list(dict.fromkeys(feature.of_source("") for feature in features))
        columns, views = [feature.name for feature in plain], [feature.view for feature in plain]
        values = _of_sources(X, sources, columns)
        is_present = ~np.isnan(values).all(axis=2)
        days = np.array([days_among(X[own]) for own in is_present])
        slopes, offsets = self._alignment(X, values, days + days.max() * is_present[:, -1:].any(axis=1))
        assumed = np.log((days + 0.5) / (days + self.proving_days))
        trust = Trust(features[0].variable, sources, columns, views, slopes, offsets, assumed)

        telling = _aligned(X, trust)[..., np.isin(views, [OWN_INTERVAL, WHOLE_DAY])]
        telling[np.isnan(telling).any(axis=2)] = np.nan
        if not (rows := ~np.isnan(telling).all(axis=(0, 2))).any():
            return trust
        recency = recency_of(X, self.half_life_days)[rows]
        loss = partial(_unexplained, clear_sky_index(X, y).to_numpy()[rows], recency * X.scale.to_numpy()[rows] ** 2)
        evidence = self.cases_a_day * days_among(X[rows]) * recency.mean()
        changes = learned_changes(telling[:, rows], self._log_weights(X[rows], trust), loss, evidence, self.doubt)
        return Trust(trust.variable, sources, columns, views, slopes, offsets, assumed + changes)

    def _alignment(self, X: pd.DataFrame, values: np.ndarray, standing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slopes and offsets that give `values` (sources, rows, columns) the mean and the standard deviation of
        the source with the highest `standing`, on the rows that have both. A short overlap moves them less.
        """
        reference = values[standing.argmax()]
        is_shared = ~np.isnan(values + reference)
        both = np.stack([values, np.broadcast_to(reference, values.shape)])
        means = weighted_mean(both, is_shared, axis=2)
        own, wanted = np.sqrt(weighted_mean((both - means[:, :, None]) ** 2, is_shared, axis=2))
        days = np.array([[days_among(X[rows])] for rows in is_shared.any(axis=2)])
        belief = days / (days + self.proving_days)
        slopes = 1 + belief * (np.nan_to_num(ratio(wanted, own), nan=1).clip(1 / 30, 30) - 1)
        return slopes, np.nan_to_num(means[0] + belief * (means[1] - means[0]) - slopes * means[0])


def _of_sources(X: pd.DataFrame, sources: list[str], columns: list[str]) -> np.ndarray:
    """(sources, rows, columns)"""
    return np.stack([X.reindex(columns=[f"{source}.{name}" for name in columns]).to_numpy(float) for source in sources])


def _aligned(X: pd.DataFrame, trust: Trust) -> np.ndarray:
    return _of_sources(X, trust.sources, trust.columns) * trust.slopes[:, None] + trust.offsets[:, None]


def _disagreement(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The weighted standard deviation of `values` (sources, rows), whatever their number. NaN with fewer than two."""
    squares = weighted_mean((values - weighted_mean(values, shares, axis=0)) ** 2, shares, axis=0)
    return np.sqrt(ratio(squares, np.where((shares > 0).sum(axis=0) > 1, 1 - (shares**2).sum(axis=0), 0)))


def _unexplained(index: np.ndarray, weights: np.ndarray, views: np.ndarray) -> tuple[float, np.ndarray]:
    """The weighted squared error of a regression of the clear-sky `index` on `views` (rows, views). A `Loss`."""
    terms, root = np.column_stack([views, np.ones(len(views))]), np.sqrt(weights / weights.sum())
    coefficients = np.linalg.lstsq(terms * root[:, None], index * root)[0]
    errors = root * (terms @ coefficients - index)
    return errors @ errors + 1e-9, 2 * np.outer(root * errors, coefficients[:-1])
