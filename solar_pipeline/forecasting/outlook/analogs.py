"""The outlook's default model: like days of the past, read higher or lower as recent days and forecasts suggest.

A day's analogs give the shape of its distribution, however skewed. What is predicted is the day's normal score among
them, by Bayesian ridge regressions that start from what most sites show and move to what this site shows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from solar_pipeline.forecasting.calibration import Record
from solar_pipeline.forecasting.climate import PRIOR_SAMPLE
from solar_pipeline.forecasting.forecaster import Forecaster
from solar_pipeline.forecasting.outlook.differences import ANALOG_WEIGHTS, YEAR
from solar_pipeline.forecasting.outlook.lags import LEVELS, is_lag
from solar_pipeline.forecasting.outlook.weather_skill import AGE, INDEX, WeatherSkill, ridge
from solar_pipeline.forecasting.point import ratio_of
from solar_pipeline.schema import GRID

USUAL_LEVEL_WEIGHTS = np.array([0.35, 0.4, 0.2])  # the regression on LEVELS, pooled over eleven series
LEVEL_PRIOR_DAYS = 20  # the days of evidence that those count for
SPREAD_PRIOR_DAYS = 40  # and those that "the analogs have the right spread" counts for
CLIPPED_VARIANCE = 0.96  # of normal scores held between the 2nd and the 98th percentile
LAG_PRIOR_DAYS = 300  # and those that "a lag tells nothing more" counts for
LAG_HALF_LIFE = 0.7  # days of lead
MEMORY_DAYS = 4 * YEAR  # half-life of the evidence
LEARNING_DAYS = 6 * YEAR
HELD_OUT_DAYS = YEAR
CLEAR_LEVEL = 0.9  # the analog at this level is taken for a clear day, to which a radiation forecast is scaled
SILENT_DAYS = 5  # without a measurement, after which the latest days lose their lead over the earlier ones
STEPS = 64  # analogs of nearly the same ratio are pooled into at most about this many
WEIGHTS = (ANALOG_WEIGHTS + 1e-3).astype("float32")  # any day counts a little, for a season that has no analogs

# The weights of the levels and lags; the spread left on the first day and on later ones; any weather forecast's say.
Regressions = tuple[np.ndarray, np.ndarray, WeatherSkill | None]


@dataclass(frozen=True)
class Analogs:
    """Measured days: when each began, in days since 1970, and its ratio to the scale."""

    start: np.ndarray
    ratio: np.ndarray

    @classmethod
    def of(cls, start: np.ndarray, ratio: np.ndarray) -> Self:
        start, once = np.unique(start, return_index=True)
        recent = start > start.max(initial=-np.inf) - len(WEIGHTS)
        return cls(start[recent], ratio[once][recent])

    def distributions(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Ascending ratios, and for each row their levels among the days that had ended by the row's issue.

        The ratios of a place that nothing is known about count as one more day.
        """
        order, starts = np.argsort(self.ratio, kind="stable"), _days(X.valid_at)
        origin = starts[:1].sum()  # days are counted from one local midnight, since the clocks may change
        age = np.subtract.outer(*(np.rint(days - origin).astype("int32") for days in (starts - 1, self.start[order])))
        weights = _weights(age, X.lead.to_numpy("int32")[:, None])
        pools = np.arange(0, len(order), 1 + len(order) // STEPS)
        ratios = np.r_[np.add.reduceat(self.ratio[order], pools) / np.diff(pools, append=len(order)), PRIOR_SAMPLE]
        unknown = np.full((len(X), len(PRIOR_SAMPLE)), 1 / len(PRIOR_SAMPLE))
        weights = np.hstack([np.add.reduceat(weights, pools, axis=1), unknown])[:, np.argsort(ratios, kind="stable")]
        below = np.cumsum(weights, axis=1)
        return np.sort(ratios), (below - weights / 2) / below[:, -1:]


class SeasonalAnalogs(Forecaster):
    """Needs no history: with none it gives a broad band around a typical share of the clear sky."""

    tasks = ("outlook",)

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        start, ratio = _days(X.valid_at), ratio_of(X, y).to_numpy()
        self.analogs_ = Analogs.of(start, ratio)
        lags = X[[name for name in X if is_lag(name)]]
        self.centre_, self.spread_ = lags.mean(), lags.std().where(lambda spread: spread > 0)

        age = start.max(initial=-np.inf) - start
        recent = age < LEARNING_DAYS
        scores = _scores(ratio[recent], *self.analogs_.distributions(X[recent]))
        # The three rows of a day share one outcome.
        weights = 0.5 ** (age[recent] / MEMORY_DAYS) * np.where(X.lead[recent] == 0, 1, 0.5)

        rows = self._with_radiation(X[recent], self.analogs_)
        self.held_out_ = age < min(HELD_OUT_DAYS, age.max(initial=0) / 2)
        self.held_out_regressions_ = self._regress(rows, scores, weights * ~self.held_out_[recent])
        self.regressions_ = self._regress(rows, scores, weights)
        return self

    def predict_quantiles(self, X: pd.DataFrame) -> np.ndarray:
        return self._quantiles(X, self.analogs_, self.regressions_)

    def out_of_sample(self, X: pd.DataFrame, y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """A row's analogs are earlier days in any case, so only the regressions needed a second fit."""
        return self.held_out_, self._quantiles(X[self.held_out_], self.analogs_, self.held_out_regressions_)

    def update(self, X: pd.DataFrame, quantiles: np.ndarray, record: Record) -> np.ndarray:
        """The days measured since the fit join the analogs."""
        past = record.rows
        start, ratio = _days(past.valid_at), ratio_of(past, past.observed).to_numpy()
        analogs = Analogs.of(np.r_[self.analogs_.start, start], np.r_[self.analogs_.ratio, ratio])
        return self._quantiles(X, analogs, self.regressions_)

    def importances(self) -> pd.Series:
        coefficients, _, weather = self.regressions_
        own = pd.Series(np.abs(coefficients), [*LEVELS, *self.centre_.index])
        return own if weather is None else pd.concat([own, weather.importances()])

    def _design(self, X: pd.DataFrame) -> np.ndarray:
        """A level's say halves in twice its own half-life."""
        lead, values = X.lead.to_numpy()[:, None], np.column_stack([X[name] for name in (*LEVELS, *self.centre_.index)])
        levels = values[:, : len(LEVELS)] * 0.5 ** (lead / (2 * np.array(list(LEVELS.values()))))
        lags = ((values[:, len(LEVELS) :] - self.centre_.to_numpy()) / self.spread_.to_numpy()).clip(-3, 3)
        return np.nan_to_num(np.hstack([levels, lags * 0.5 ** (lead / LAG_HALF_LIFE)]))

    def _regress(self, X: pd.DataFrame, scores: np.ndarray, weights: np.ndarray) -> Regressions:
        design, lags = self._design(X), len(self.centre_)
        prior = np.r_[USUAL_LEVEL_WEIGHTS, np.zeros(lags)]
        days = np.r_[np.full(len(LEVELS), LEVEL_PRIOR_DAYS), np.full(lags, LAG_PRIOR_DAYS)]
        coefficients = ridge(design, scores, weights, prior, days)
        later = (X.lead > 0).to_numpy(int)
        latest = weights * (weights / np.where(later, 0.5, 1)) ** 3  # the spread is remembered a quarter as long
        squares = np.bincount(later, latest * (scores - design @ coefficients) ** 2 / CLIPPED_VARIANCE, 2)
        deviations = np.sqrt((squares + SPREAD_PRIOR_DAYS) / (np.bincount(later, latest, 2) + SPREAD_PRIOR_DAYS))
        if AGE not in X:
            return coefficients, deviations, None
        return coefficients, deviations, WeatherSkill().fit(X.assign(history=design @ coefficients), scores, weights)

    def _with_radiation(self, X: pd.DataFrame, analogs: Analogs) -> pd.DataFrame:
        """Adds the score that the day would have if the radiation forecast came true."""
        radiation = np.full(len(X), np.nan)
        if INDEX in X and (given := X[INDEX].notna().to_numpy()).any():
            ratios, levels = analogs.distributions(X[given])
            clear = np.array([np.interp(CLEAR_LEVEL, row, ratios) for row in levels])
            radiation[given] = _scores(X[INDEX].to_numpy()[given] * clear, ratios, levels)
        return X.assign(radiation=radiation)

    def _quantiles(self, X: pd.DataFrame, analogs: Analogs, regressions: Regressions) -> np.ndarray:
        coefficients, deviations, weather = regressions
        mean, deviation = self._design(X) @ coefficients, deviations[(X.lead > 0).to_numpy(int)]
        if weather is not None:
            rows = self._with_radiation(X, analogs)
            mean, deviation = weather.predict(rows.assign(history=mean, deviation=deviation))
        wanted = ndtr(mean[:, None] + deviation[:, None] * ndtri(GRID))
        ratios, levels = analogs.distributions(X)
        quantiles = [np.interp(*row, ratios) for row in zip(wanted, levels, strict=True)]
        return np.reshape(quantiles, (len(X), len(GRID))) * X.scale.to_numpy()[:, None]


def _weights(age: np.ndarray, lead: np.ndarray) -> np.ndarray:
    """The weight of each analog, by its `age` in days before the row's day. Only those from before the issue count.

    After a silence the last days measured are no more like the row's than the weeks before them, so those weigh alike.
    """
    known = age >= lead
    latest = np.where(known, age, YEAR).min(axis=1, keepdims=True, initial=YEAR)
    silent = np.flatnonzero((latest - lead > SILENT_DAYS) & (latest < YEAR // 2))
    if len(silent):
        age, stretch = age.copy(), (latest - lead)[silent] / SILENT_DAYS
        evened = latest[silent] + (age[silent] - latest[silent]) // stretch
        age[silent] = np.where(age[silent] < YEAR // 2, evened, age[silent])
    return WEIGHTS.take(age, mode="clip") * known


def _scores(values: np.ndarray, ratios: np.ndarray, levels: np.ndarray) -> np.ndarray:
    return ndtri(
        np.clip([np.interp(value, ratios, row) for value, row in zip(values, levels, strict=True)], 0.02, 0.98)
    )


def _days(times: pd.Series) -> np.ndarray:
    return times.to_numpy("datetime64[s]").astype(float) / 86400
