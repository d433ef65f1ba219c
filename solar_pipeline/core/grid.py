"""The one time grid: a site's intervals end to end, in whole solar days, so that windows of time are array slices."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import seconds
from solar_pipeline.core.as_of import Measurements
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR, clear_intervals

EPOCH = pd.Timestamp("2020-01-01", tz="UTC")  # any fixed time: where the days begin must not depend on their span


@dataclass(frozen=True)
class TimeGrid:
    """`starts` are in UTC and follow the site's clock. A day runs from one solar midnight to the next.

    A position is an index into `starts`, and `position % per_day` is always the same time of the sun's day.
    """

    site: Site
    step: pd.Timedelta
    starts: pd.DatetimeIndex

    @classmethod
    def spanning(cls, site: Site, first: pd.Timestamp, last: pd.Timestamp, step: pd.Timedelta = HOUR) -> Self:
        """The solar days that hold `first`, `last` and all between."""
        past_the_hour = _past_the_hour(site, pd.DatetimeIndex([EPOCH]))[0]
        midnight = round((past_the_hour / HOUR) - site.longitude / 15) * HOUR - past_the_hour
        start, end = ((time - midnight).floor("D") + midnight for time in (first, last + DAY))
        regular = pd.date_range(start, end, freq=step, inclusive="left", unit="us")
        # Where the clock changes by half an hour, as on Lord Howe Island, its intervals move with it.
        return cls(site, step, regular - (_past_the_hour(site, regular) + (regular - regular.floor("h"))) % step)

    @property
    def per_day(self) -> int:
        return DAY // self.step

    @cached_property
    def sky(self) -> pd.DataFrame:
        """The sun and the clear sky in each interval: see `sun.clear_intervals`."""
        return clear_intervals(self.site, self.starts, self.step)

    def measured(self, table: pd.DataFrame, column: str) -> Measurements:
        return Measurements.read(table, column, self.starts, self.starts + self.step)

    def by_day(self, values: np.ndarray) -> np.ndarray:
        """`values` (..., intervals of whole days) as an array of (..., days, per_day)."""
        return values.reshape(*values.shape[:-1], -1, self.per_day)

    def ended_by(self, times: pd.DatetimeIndex) -> np.ndarray:
        """How many of the intervals had ended by each of `times`."""
        return np.searchsorted(seconds(self.starts), seconds(times), side="right") - 1

    def starting_from(self, times: pd.DatetimeIndex) -> np.ndarray:
        """The position of the first interval that starts at or after each of `times`."""
        return np.searchsorted(seconds(self.starts), seconds(times))

    def around(self, times: pd.DatetimeIndex, days_back: int, days_ahead: int = 0) -> np.ndarray:
        """Positions (times, intervals): for each of `times`, so many solar days before its own, its own, and after."""
        midnights = self.ended_by(times) // self.per_day * self.per_day
        return midnights[:, None] + np.arange(-days_back * self.per_day, (days_ahead + 1) * self.per_day)

    def age(self, times: pd.DatetimeIndex, positions: np.ndarray) -> np.ndarray:
        """Days from the start of each of `positions` (times, intervals) to its time. Positive once it has ended."""
        return (self.ended_by(times)[:, None] - positions).astype(np.float32) / self.per_day


def _past_the_hour(site: Site, times: pd.DatetimeIndex) -> pd.TimedeltaIndex:
    """The part of the site's offset from UTC that is less than an hour, at each of `times`."""
    return (site.local(times) - times.tz_localize(None)) % HOUR
