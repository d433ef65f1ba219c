"""Hours held flat below what a plant can make: once by curtailment, or day after day by an export limit.

A plateau is three hours exactly flat, or four within 2%. At the plant's best it is taken for the inverter's clipping,
unless it lies under 65% of the stated capacity or, without one, lasts half of the daylight.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from solar_pipeline.condition.plant_days import PlantDays
from solar_pipeline.core.arrays import ratio

# Hours in a row, and the share by which they may differ. Around a clear noon, three hours differ by 3% or more.
EXACTLY_FLAT, NEARLY_FLAT = (3, 0.002), (4, 0.02)
BELOW_BEST = 0.9  # a plateau at the plant's best is its inverter's clipping, which the models learn
BELOW_STATED = 0.65  # of the stated capacity. Inverters are not that small, so even the plant's best is then a limit
HALF_OF_DAYLIGHT = 0.5  # the same, without a stated capacity: inverters do not clip for so much of a day
BELOW_RECENT, RECENT_DAYS = 0.85, 20  # a tracker's day is nearly flat too, but at about the height of the days before
LOWEST = 0.03  # of the plant's size. Below it, a meter's last digit makes plateaus
SUNNY = 0.6  # of the recent days' peak. On a duller day, only a plateau at its top is no chance
SAME_LIMIT = 0.03  # share within which an hour is at a limit
PROOF_DAYS = 2
FAR_ABOVE = 1.15  # times a limit. A controller that overshoots stays under this
HOURS_ABOVE, HOURS_FAR_ABOVE = 3, 2  # either number shows that a limit has been lifted


class Limits(NamedTuple):
    """`flat` (days, 24) marks the plateaus. `kw` (days) is the export limit as each day ended, or infinity; and
    `since` and `seen` are the first and the latest day on which output had been flat at that limit. `is_redeclared`
    marks the days on which the site file states a new limit, which ends the one that was found.
    """

    flat: np.ndarray
    kw: np.ndarray
    since: np.ndarray
    seen: np.ndarray
    is_redeclared: np.ndarray

    @property
    def curtailed(self) -> np.ndarray:
        """Marks the plateaus (days, 24) that, in hindsight, were no export limit's."""
        under_limit = np.isfinite(self.kw) | np.isin(np.arange(len(self.kw)), self.since)
        return self.flat & ~under_limit[:, None]

    @property
    def at_dawn(self) -> np.ndarray:
        """`kw` as each day began."""
        return np.where(self.is_redeclared, np.inf, np.r_[np.inf, self.kw[:-1]])


@dataclass
class _Height:
    """The `kw` of a plateau, the days (by number) that showed it, and the hours above it since the last of them."""

    kw: float = np.inf
    first_day: int = 0
    last_day: int = 0
    days_seen: int = 0
    hours_above: int = 0


def find_limits(days: PlantDays) -> Limits:
    """Plateaus at one height on two days are a limit, until output rises above it. One hour alone never ends it."""
    flat, heights = _flat_hours(days)
    kw, (since, seen) = np.full(len(days), np.inf), np.full((2, len(days)), np.nan)
    limit, lower = _Height(), _Height()  # the limit in force, and a lower plateau that may become the next
    is_redeclared = np.isin(np.arange(len(days)), [days.day_of(time) for time in days.site.export_limits()[0]])
    for day, (peak, plateau) in enumerate(zip(days.peak.tolist(), heights.tolist(), strict=True)):
        if is_redeclared[day]:
            limit, lower = _Height(), _Height()
        if peak > (1 + SAME_LIMIT) * lower.kw:
            lower = _Height()
        if peak > (1 + SAME_LIMIT) * limit.kw:
            limit.hours_above += int((days.power[day] > (1 + SAME_LIMIT) * limit.kw).sum())
        if abs(plateau / limit.kw - 1) <= SAME_LIMIT:
            limit.last_day, limit.hours_above = day, 0
        elif limit.hours_above and (limit.hours_above >= HOURS_ABOVE or lifted(days.power[day], limit.kw).any()):
            limit = _Height()
        if plateau < (1 - SAME_LIMIT) * limit.kw:
            if abs(plateau / lower.kw - 1) > SAME_LIMIT:
                lower = _Height(plateau, first_day=day)
            lower.last_day, lower.days_seen = day, lower.days_seen + 1
            if lower.days_seen >= PROOF_DAYS:
                limit, lower = lower, _Height()
        if limit.days_seen:
            kw[day], since[day], seen[day] = limit.kw, limit.first_day, limit.last_day
    return Limits(flat, kw, since, seen, is_redeclared)


def lifted(power: np.ndarray, limit_kw: np.ndarray | float) -> np.ndarray:
    """Marks a day's hours from the one that shows its limit to be gone. `power` is in kW, (24) or (days, 24)."""
    above, far_above = ((power > factor * limit_kw).cumsum(axis=-1) for factor in (1 + SAME_LIMIT, FAR_ABOVE))
    return (above >= HOURS_ABOVE) | (far_above >= HOURS_FAR_ABOVE)


def at_limit(days: PlantDays, limits: Limits) -> np.ndarray:
    """Marks the hours (days, 24) at a limit that was declared or known as their day began, or a little over it."""
    known = limits.at_dawn[:, None]
    at_found = _reaches(days.first_power, known) & ~lifted(days.first_power, known)
    return (at_found | _reaches(days.first_power, days.declared_kw)) & ~days.is_declared_out


def _reaches(power: np.ndarray, limit_kw: np.ndarray) -> np.ndarray:
    return (power >= (1 - SAME_LIMIT) * limit_kw) & (power <= FAR_ABOVE * limit_kw)


def _flat_hours(days: PlantDays) -> tuple[np.ndarray, np.ndarray]:
    """Marks the plateaus (days, 24) that nothing declared explains. Also gives the kW (days) of each that is its
    day's top but for an hour, or NaN.
    """
    peaks = pd.Series(np.fmax.reduce(ratio(days.power, days.running), axis=1))
    recent_best = peaks.rolling(RECENT_DAYS, min_periods=1).quantile(0.9, "lower").shift().to_numpy()[:, None]
    recent_best, size = recent_best * days.running, days.first_size[:, None] * days.running
    second_highest = np.sort(np.nan_to_num(days.power), axis=1)[:, -2]
    is_top, is_near_top = (days.power >= (1 - SAME_LIMIT) * kw[:, None] for kw in (days.peak, second_highest))
    is_sunny = days.peak[:, None] > SUNNY * recent_best
    is_long, is_exact = _plateaus(days, *NEARLY_FLAT), _plateaus(days, *EXACTLY_FLAT)
    is_no_chance = is_top | is_sunny | (is_near_top & is_long)
    is_no_clipping = (days.power < BELOW_BEST * size) | _is_too_deep_for_clipping(days, is_exact & is_long & is_top)
    nearly = is_long & is_top & (days.power < BELOW_RECENT * recent_best)
    flat = ((is_exact & is_no_chance & is_no_clipping) | nearly) & ~_reaches(days.power, days.declared_kw)
    heights = np.fmax.reduce(np.where(flat, days.power, np.nan), axis=1)
    return flat, np.where(second_highest <= (1 + SAME_LIMIT) * heights, heights, np.nan)


def _is_too_deep_for_clipping(days: PlantDays, plateau: np.ndarray) -> np.ndarray:
    """Marks those hours (days, 24) of a `plateau` that show a limit, although the plant has never made more."""
    if stated := days.site.plant.capacity_kw:
        return plateau & (days.power < BELOW_STATED * stated * days.running)
    return plateau & (plateau.sum(axis=1) >= HALF_OF_DAYLIGHT * (days.sun > 0).sum(axis=1))[:, None]


def _plateaus(days: PlantDays, hours: int, tolerance: float) -> np.ndarray:
    """Marks the hours (days, 24) of each stretch of so many `hours` that differ by less than `tolerance`."""
    windows = sliding_window_view(days.power, hours, axis=1)
    low, high = windows.min(axis=2), windows.max(axis=2)
    lowest = np.maximum(LOWEST * days.size, days.standby)[:, None]
    starts = (high - low <= tolerance * high) & (low > lowest) & ~days.is_spread[:, None]
    marked = np.zeros(days.power.shape, bool)
    for offset in range(hours):
        marked[:, offset : offset + starts.shape[1]] |= starts
    return marked
