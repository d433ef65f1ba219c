"""The time grid seen by the site's calendar: a row for each local day, with the two days before it."""

from functools import cached_property

import numpy as np
import pandas as pd

from solar_pipeline.core.as_of import Measurements
from solar_pipeline.core.grid import TimeGrid
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR

HOURS_A_DAY = DAY // HOUR
BEFORE = 2 * HOURS_A_DAY  # hours laid out ahead of each day
OFFSETS = np.arange(-BEFORE, HOURS_A_DAY + 1)  # a day has one more hour when the clocks go back


def measured_days(site: Site, daily: pd.DataFrame, column: str, dates: pd.DatetimeIndex) -> Measurements:
    """A column of the daily table, indexed by time, on each of the site's `dates`."""
    return Measurements.read(daily, column, site.utc(dates), site.utc(dates + DAY))


class LocalDays:
    """`positions` (dates, OFFSETS) are those in `grid` of the hours from two days before each of `dates` to its end."""

    def __init__(self, site: Site, dates: pd.DatetimeIndex) -> None:
        self.dates, self.starts, self.ends = dates, site.utc(dates), site.utc(dates + DAY)
        self.grid = TimeGrid.spanning(site, self.starts.min() - 3 * DAY, self.ends.max() + DAY)
        self.positions = self.grid.starting_from(self.starts)[:, None] + OFFSETS

    @cached_property
    def own(self) -> np.ndarray:
        """Marks the hours (dates, OFFSETS) of each day itself."""
        return (OFFSETS >= 0) & (self.positions < self.grid.starting_from(self.ends)[:, None])

    def of(self, values: np.ndarray | pd.Series | pd.Index) -> np.ndarray:
        """`values` for each hour of the grid, as an array of (dates, OFFSETS)."""
        return np.asarray(values)[self.positions]

    def known(self, hourly: pd.DataFrame, column: str, at: pd.DatetimeIndex) -> np.ndarray:
        """A column of the hourly table (dates, OFFSETS), as it stood at each day's time in `at`."""
        return self.grid.measured(hourly, column).known(at, self.positions)
