"""The cheap daily update: errors persist, so the last weeks' say something of tomorrow's.

Each past error is a normal score, the measurement's place in its own forecast. A Gaussian process over those scores
gives the score to expect at each coming hour, and the forecast moves by that many of its own standard deviations.
"""

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.special import ndtri

from solar_pipeline.features.weather import seconds
from solar_pipeline.models.calibration import Record, quantiles_at

DAYS = 21
# Shares of an error's variance, and the days over which each fades.
PASSING = 0.35, 0.1  # clouds that the forecast missed
SAME_DAY = 0.3, 0.35
SPELL = 0.12, 2  # haze, snow, an inverter out
SHAPE = 0.04, 12  # the same hour of the day: shade, a clock that moved
NOISE = 0.15
CLIP = 2.5


def follow_errors(X: pd.DataFrame, quantiles: np.ndarray, record: Record) -> np.ndarray:
    """One issue's `quantiles`, moved the way that recent errors point."""
    now = seconds(X.issued_at)[0]
    past, ahead = (((seconds(rows.valid_at) - now) / 86400).astype(np.float32) for rows in (record.rows, X))
    scale = record.rows.scale.to_numpy()
    recent = (past > -DAYS) & (scale > 0.1 * X.scale.max())
    if not recent.any():
        return quantiles
    past, scores = past[recent], ndtri(record.rows.level.to_numpy()[recent]).clip(-CLIP, CLIP)
    factor = cho_factor(_covariance(past, past) + NOISE * np.eye(len(past)), check_finite=False)
    expected = _covariance(ahead, past) @ cho_solve(factor, scores, check_finite=False)
    low, high = quantiles_at(quantiles, np.array([0.16, 0.84])).T
    return quantiles + (expected * (high - low) / 2)[:, None]


def _covariance(days: np.ndarray, others: np.ndarray) -> np.ndarray:
    apart = np.abs(days[:, None] - others)
    passing, spell, shape = (share * np.exp(-(apart / fade).clip(max=30)) for share, fade in (PASSING, SPELL, SHAPE))
    same_day = SAME_DAY[0] * np.exp(-((apart / SAME_DAY[1]) ** 2).clip(max=30))
    return passing + same_day + spell + shape * np.exp(-np.abs(apart - np.round(apart)) * 12)
