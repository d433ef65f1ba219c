"""Arithmetic on arrays of times, and of values in which NaN means "not known"."""

from typing import Any

import numpy as np
import pandas as pd

SECONDS_AN_HOUR, SECONDS_A_DAY = 3600, 86_400


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """NaN where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def weighted_mean(values: np.ndarray, weights: np.ndarray, axis: int | tuple[int, ...] = -1) -> np.ndarray:
    """The mean of the values that are there, or NaN."""
    there = ~np.isnan(values)
    return ratio((np.where(there, values, 0) * weights).sum(axis), (there * weights).sum(axis))


def positions(mask: np.ndarray) -> np.ndarray | slice:
    """What `mask` marks, for indexing. One unbroken run is a slice, which takes rows without copying them."""
    marked = np.flatnonzero(mask)
    return slice(marked[0], marked[-1] + 1) if len(marked) and marked[-1] - marked[0] < len(marked) else marked


def seconds(times: Any) -> np.ndarray:
    """UTC times as whole seconds since 1970."""
    return pd.array(times, copy=False).to_numpy("datetime64[us]").view(np.int64) // 1_000_000


def middles_of(intervals: pd.DataFrame) -> pd.Series:
    """The time halfway from each row's `valid_at` to its `valid_until`."""
    return intervals.valid_at + (intervals.valid_until - intervals.valid_at) / 2
