"""The lines that declare in the site file what was found in the measurements, ready to paste."""

import numpy as np
import pandas as pd

from solar_pipeline.condition.plant_days import PlantDays
from solar_pipeline.core.sun import HOUR

MOST_LINES = 12


def to_paste(key: str, entries: list[str], first_capacity_kw: float | None = None) -> str:
    """Advice to add `entries` to the site file's list `key`. Each line stands in backticks of its own."""
    lines = " ".join(f"`- {{{entry}}}`" for entry in entries[-MOST_LINES:])
    what = "it" if len(entries) <= MOST_LINES else f"the last {MOST_LINES}"
    first = f"set `plant.capacity_kw` to {figure(first_capacity_kw)} and " if first_capacity_kw else ""
    return f"To declare {what}, {first}add under `{key}` in the site file: {lines}"


def figure(value: float) -> str:
    """To three digits, as YAML reads a number."""
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def date(days: PlantDays, day: float) -> str:
    """Of the `day` with that number, on the site's calendar."""
    return f"{days.site.dates(days.noon(np.array([day])))[0]:%Y-%m-%d}"


def moment(days: PlantDays, time: pd.Timestamp) -> str:
    """On the site's clock. A midnight is its date alone."""
    return f"{days.site.local([time])[0]:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def span(days: PlantDays, hours: np.ndarray) -> str:
    """`from` and `until`, for `hours`: ascending positions in the rows of `days` laid end to end."""
    start, end = days.site.local(pd.DatetimeIndex([days.hours[hours[0]], days.hours[hours[-1]] + HOUR]))
    return f'from: "{start:%Y-%m-%d %H:%M}", until: "{end:%Y-%m-%d %H:%M}"'


def outages(days: PlantDays, lost: np.ndarray, producing: np.ndarray) -> list[str]:
    """An entry for each stretch without output that holds one of the `lost` hours. Both masks are (days, 24)."""
    stretch = np.cumsum(producing | days.is_declared_out).reshape(lost.shape)
    idle = ~producing & ~np.isnan(days.power) & lost.any(axis=1, keepdims=True)
    return [f"{span(days, np.flatnonzero(idle & (stretch == each)))}, share: 0" for each in np.unique(stretch[lost])]


def plateaus(days: PlantDays, flat: np.ndarray) -> list[str]:
    """An entry for each stretch of `flat` hours (days, 24)."""
    hours = np.flatnonzero(flat)
    stretches = np.split(hours, np.flatnonzero(np.diff(hours) > 1) + 1)
    return [f"{span(days, each)}, limit_kw: {figure(days.power.ravel()[each].min())}" for each in stretches]
