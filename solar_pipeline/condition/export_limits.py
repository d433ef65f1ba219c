"""Hours held flat below what a plant can make: once by curtailment, or day after day by an export limit."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from solar_pipeline.condition.plant_days import PlantDays

# Hours in a row, and the share by which they may differ. Around a clear noon, three hours differ by 3% or more.
EXACTLY_FLAT, NEARLY_FLAT = (3, 0.002), (4, 0.02)
BELOW_BEST = 0.9  # a plateau at the plant's best is its inverter's clipping, which the models learn
BELOW_RECENT, RECENT_DAYS = 0.85, 20  # a tracker's day is nearly flat too, but at about the height of the days before
LOWEST = 0.03  # of the plant's size. Below it, a meter's last digit makes plateaus
SUNNY = 0.6  # of the recent days' peak. On a duller day, only a plateau at its top is no chance
SAME_LIMIT = 0.03  # share within which an hour is at a limit
PROOF_DAYS = 2


class Limits(NamedTuple):
    """`flat` (days, 24) marks the plateaus. `kw` (days) is the export limit as each day ended, or infinity; and
    `since` and `seen` are the first and the latest day on which output had been flat at that limit.
    """

    flat: np.ndarray
    kw: np.ndarray
    since: np.ndarray
    seen: np.ndarray


def find_limits(days: PlantDays) -> Limits:
    """Plateaus at one height on two days are a limit, until an hour exceeds it."""
    recent_best = pd.Series(days.peak).rolling(RECENT_DAYS, min_periods=1).quantile(0.9, "lower").shift().to_numpy()
    is_top = days.power >= (1 - SAME_LIMIT) * days.peak[:, None]
    is_sunny = days.peak > SUNNY * recent_best
    exactly = (
        _plateaus(days, *EXACTLY_FLAT) & (is_top | is_sunny[:, None]) & (days.power < BELOW_BEST * days.size[:, None])
    )
    nearly = _plateaus(days, *NEARLY_FLAT) & is_top & (days.power < BELOW_RECENT * recent_best[:, None])
    flat = exactly | nearly
    heights = np.fmax.reduce(np.where(flat, days.power, np.nan), axis=1)

    kw, (since, seen) = np.full(len(days), np.inf), np.full((2, len(days)), np.nan)
    height, first_day, last_day, days_seen = np.inf, 0, 0, 0
    for day, (peak, plateau) in enumerate(zip(days.peak.tolist(), heights.tolist(), strict=True)):
        if peak > (1 + SAME_LIMIT) * height:
            height, days_seen = np.inf, 0
        if peak <= (1 + SAME_LIMIT) * plateau:
            if plateau < (1 - SAME_LIMIT) * height:
                height, first_day, days_seen = plateau, day, 0
            last_day, days_seen = day, days_seen + 1
        if days_seen >= PROOF_DAYS:
            kw[day], since[day], seen[day] = height, first_day, last_day
    return Limits(flat, kw, since, seen)


def at_limit(days: PlantDays, limits: Limits) -> np.ndarray:
    """Marks the hours (days, 24) at a limit that was known as their day began."""
    known = np.r_[np.inf, limits.kw[:-1]]
    return np.abs(days.first_power / known[:, None] - 1) <= SAME_LIMIT


def _plateaus(days: PlantDays, hours: int, tolerance: float) -> np.ndarray:
    """Marks the hours (days, 24) of each stretch of so many `hours` that differ by less than `tolerance`."""
    windows = sliding_window_view(days.power, hours, axis=1)
    low, high = windows.min(axis=2), windows.max(axis=2)
    starts = (high - low <= tolerance * high) & (low > LOWEST * days.size[:, None]) & ~days.is_spread[:, None]
    marked = np.zeros(days.power.shape, bool)
    for offset in range(hours):
        marked[:, offset : offset + starts.shape[1]] |= starts
    return marked
