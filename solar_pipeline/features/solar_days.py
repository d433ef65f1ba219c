"""A site's hours laid out as days by 24 hours, each day running from one solar midnight to the next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solar_pipeline.features.as_known import as_first_known
from solar_pipeline.sites import Site
from solar_pipeline.sun import DAY, HOUR, clear_hours


@dataclass(frozen=True)
class SolarDays:
    """`hours` are the UTC starts of the site's hours. A column of the layout is always the same hour of the sun."""

    site: Site
    hours: pd.DatetimeIndex

    @classmethod
    def spanning(cls, site: Site, first: pd.Timestamp, last: pd.Timestamp) -> "SolarDays":
        past_the_hour = (site.local([last])[0] - last.tz_localize(None)) % HOUR
        midnight = round((past_the_hour / HOUR) - site.longitude / 15) * HOUR - past_the_hour
        start, end = ((time - midnight).floor("D") + midnight for time in (first, last + DAY))
        return cls(site, pd.date_range(start, end, freq="h", inclusive="left", unit="us"))

    @cached_property
    def sky(self) -> pd.DataFrame:
        return clear_hours(self.site, self.hours)

    def ended_by(self, times: pd.DatetimeIndex) -> np.ndarray:
        """How many of the hours had ended by each of `times`."""
        return np.asarray((times - self.hours[0]) // HOUR)

    def starting_from(self, times: pd.DatetimeIndex) -> np.ndarray:
        """The position of the first hour that starts at or after each of `times`."""
        return -np.asarray((self.hours[0] - times) // HOUR)

    def measured(self, hourly: pd.DataFrame, column: str) -> pd.DataFrame:
        """`as_first_known` for each of the hours."""
        return as_first_known(hourly.reindex(self.hours), column)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Null where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def weighted_mean(values: np.ndarray, weights: np.ndarray, axis: int | tuple[int, ...] = -1) -> np.ndarray:
    """The mean of the values that are there, or null."""
    there = ~np.isnan(values)
    return ratio((np.where(there, values, 0) * weights).sum(axis), (there * weights).sum(axis))
