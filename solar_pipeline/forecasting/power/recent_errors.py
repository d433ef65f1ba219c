"""The cheap daily update: errors persist, so the last weeks' say something of tomorrow's.

Each past error is counted in its own forecast's standard deviations. A Gaussian process over those scores gives the
score to expect at each coming hour, and the forecast moves by that many of its own.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve

from solar_pipeline.forecasting.calibration import TWILIGHT_SHARE, Record, quantiles_at
from solar_pipeline.schema import GRID
from solar_pipeline.weather.forecasts import seconds

DAYS = 21
MAX_SCORE = 2
# The parts of a score's variance, and the days over which each fades.
NOISE = 0.15
PASSING = 0.35, 0.1  # clouds that the forecast missed
SAME_DAY = 0.25, 0.35  # a day brighter or duller than forecast
# What lasts is a share of the output, so it counts for little beside a wide forecast's errors.
GAIN = 0.065**2, 4  # haze, snow, soiling, an inverter out
SHAPE = 0.04**2, 10  # the same hour of the day: new shade, a clock that moved
DOUBT = 0.5  # a correction is itself uncertain: this share of its square joins the variance
TAPER = np.sqrt(np.minimum(GRID, 1 - GRID).clip(max=0.3) / 0.3)  # overcast and cloudless stay where they were
DRIFT = 0.01  # share of its output by which an unwatched plant moves in a day; it grows as the root of the days


class _Hours(NamedTuple):
    """Forecasts in brief. `days` count from the issue."""

    days: np.ndarray
    median: np.ndarray
    deviation: np.ndarray

    @classmethod
    def of(cls, days: np.ndarray, quantiles: np.ndarray, scale: np.ndarray) -> Self:
        low, median, high = quantiles_at(quantiles, np.array([0.16, 0.5, 0.84])).T
        return cls(*np.array([days, median, (high - low) / 2 + 0.02 * scale], np.float32))


def follow_errors(X: pd.DataFrame, quantiles: np.ndarray, record: Record) -> np.ndarray:
    """One issue's `quantiles`, moved the way that recent errors point, and widened if the meter has been silent."""
    if record.rows.empty:
        return quantiles
    now, scale = seconds(X.issued_at)[0], record.rows.scale.to_numpy()
    days, days_ahead = ((seconds(rows.valid_at) - now) / 86400 for rows in (record.rows, X))
    ahead = _Hours.of(days_ahead, quantiles, X.scale.to_numpy())
    drift = DRIFT * np.sqrt(np.clip(-days.max() - 1, 0, 100)) * ahead.median / ahead.deviation

    recent = np.flatnonzero(days > -DAYS)
    recent = recent[scale[recent] > TWILIGHT_SHARE * scale[recent].max(initial=0)]
    expected = np.zeros(len(X))
    if len(recent):
        past = _Hours.of(days[recent], record.quantiles[recent], scale[recent])
        observed = record.rows.observed.to_numpy()[recent]
        outcomes = np.column_stack([observed, record.quantiles[recent, 5::10]])
        scores = ((outcomes - past.median[:, None]) / past.deviation[:, None]).clip(-MAX_SCORE, MAX_SCORE)
        surprise = scores[:, 0] - scores[:, 1:].mean(axis=1)  # a skewed forecast does not expect a score of 0
        factor = cho_factor(_covariance(past, past) + NOISE * np.eye(len(recent), dtype=np.float32), check_finite=False)
        expected = _covariance(ahead, past) @ cho_solve(factor, surprise, check_finite=False)
    widening = np.sqrt(1 + drift**2 + DOUBT * expected**2) - 1
    moved = np.outer(expected * ahead.deviation, TAPER)
    return quantiles + moved + widening[:, None] * (quantiles - ahead.median[:, None])


def _covariance(hours: _Hours, others: _Hours) -> np.ndarray:
    apart = np.abs(hours.days[:, None] - others.days)
    passing, shape, gain = (share * np.exp(-np.minimum(apart / fade, 20)) for share, fade in (PASSING, SHAPE, GAIN))
    same_day = SAME_DAY[0] * np.exp(-np.minimum((apart / SAME_DAY[1]) ** 2, 20))
    same_hour = np.exp(-12 * np.abs(apart - np.round(apart)))
    signal = np.outer(hours.median / hours.deviation, others.median / others.deviation)
    return passing + same_day + (gain + shape * same_hour) * signal
