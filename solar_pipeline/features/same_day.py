"""The weather measured during each local day, as it stood when that day ended.

Sunshine leaves a trace in other weather: it warms the air above the night's low, dries it, and stirs the wind.
Derived features have a colon in their name.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solar_pipeline.features.as_known import as_first_known
from solar_pipeline.sites import Site
from solar_pipeline.sun import DAY, HOUR, clear_hours

BEFORE = 24  # hours of the day before that are laid out ahead of each day
LONGEST_DAY = 25
CURVE_HOURS = range(-9, 10)  # from solar noon


@dataclass(frozen=True)
class LocalDays:
    """A row for each of `dates`, and a column for each hour from the start of the day before."""

    site: Site
    dates: pd.DatetimeIndex

    @cached_property
    def starts(self) -> pd.DatetimeIndex:
        return self.site.utc(self.dates)

    @cached_property
    def ends(self) -> pd.DatetimeIndex:
        return self.site.utc(self.dates + DAY)

    @cached_property
    def hours(self) -> pd.DatetimeIndex:
        """The UTC start of each cell, row after row."""
        offsets = np.tile(np.arange(-BEFORE, LONGEST_DAY), len(self.dates))
        return self.starts.repeat(BEFORE + LONGEST_DAY) + pd.to_timedelta(offsets, unit="h").as_unit("us")

    @cached_property
    def own(self) -> np.ndarray:
        """Marks the hours of each day itself."""
        offsets = np.arange(-BEFORE, LONGEST_DAY)
        return (offsets >= 0) & (offsets < ((self.ends - self.starts) / HOUR).to_numpy()[:, None])

    @cached_property
    def sky(self) -> pd.DataFrame:
        """`clear_hours` for each cell."""
        return clear_hours(self.site, self.hours.unique()).reindex(self.hours)

    def grid(self, values: np.ndarray | pd.Series | pd.Index) -> np.ndarray:
        return np.asarray(values).reshape(len(self.dates), BEFORE + LONGEST_DAY)

    def known(self, hourly: pd.DataFrame, name: str, by: pd.DatetimeIndex) -> np.ndarray:
        """A column of the hourly table, as it stood at each day's time in `by`."""
        hours = hourly.filter(like=name).reindex(self.hours)
        first, limit = as_first_known(hours, name), by.repeat(BEFORE + LONGEST_DAY)
        unknown = (self.hours + HOUR > limit) | (first.withdrawn_at <= limit)
        if f"{name}_available_at" in hours:
            unknown |= hours[f"{name}_available_at"] > limit
        return self.grid(first.observed.mask(unknown))


def curves(days: LocalDays, weather: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """For each day, `<variable>:<hours from solar noon>`."""
    noon = np.where(days.own, days.grid(days.sky.zenith), np.inf).argmin(axis=1)
    columns = {offset: BEFORE + (noon - BEFORE + offset) % 24 for offset in CURVE_HOURS}
    rows = np.arange(len(noon))
    return {f"{name}:{offset:+d}h": grid[rows, at] for name, grid in weather.items() for offset, at in columns.items()}


def traces(days: LocalDays, weather: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {}
