"""A site's hours laid out as days by 24 hours, each day running from one solar midnight to the next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solar_pipeline.core.as_of import as_first_known
from solar_pipeline.sites import Site
from solar_pipeline.sun import DAY, HOUR, clear_hours
from solar_pipeline.weather.forecasts import seconds

ROOM = 130 * DAY  # before the first measurement: for the issues that reach it, and for what they look back on
EPOCH = pd.Timestamp("2020-01-01", tz="UTC")  # any fixed time: where the days begin must not depend on their span


@dataclass(frozen=True)
class SolarDays:
    """`hours` are the UTC starts of the site's hours: position `24 * day + n` is always the same hour of the sun."""

    site: Site
    hours: pd.DatetimeIndex
    days_ahead: int  # how many days after its own an issue can reach into

    @classmethod
    def spanning(cls, site: Site, first: pd.Timestamp, last: pd.Timestamp, days_ahead: int) -> "SolarDays":
        """Days for issues from `first` to `last`, with room to look back and ahead.

        They are never less than a year, because pvlib's ephemeris iterates until the worst of all its times has
        converged: over a shorter span the sun's position would depend, in its last digits, on the span.
        """
        past_the_hour = _past_the_hour(site, pd.DatetimeIndex([EPOCH]))[0]
        midnight = round((past_the_hour / HOUR) - site.longitude / 15) * HOUR - past_the_hour
        span = min(first - ROOM, last - 366 * DAY), last + (days_ahead + 2) * DAY
        start, end = ((time - midnight).floor("D") + midnight for time in span)
        regular = pd.date_range(start, end, freq="h", inclusive="left", unit="us")
        # Where the clock changes by half an hour, as on Lord Howe Island, its hours move with it.
        return cls(site, regular - (_past_the_hour(site, regular) + (regular - regular.floor("h"))) % HOUR, days_ahead)

    @cached_property
    def sky(self) -> pd.DataFrame:
        return clear_hours(self.site, self.hours)

    def ended_by(self, times: pd.DatetimeIndex) -> np.ndarray:
        """How many of the hours had ended by each of `times`."""
        return np.searchsorted(seconds(self.hours), seconds(times), side="right") - 1

    def starting_from(self, times: pd.DatetimeIndex) -> np.ndarray:
        """The position of the first hour that starts at or after each of `times`."""
        return np.searchsorted(seconds(self.hours), seconds(times))

    def around(self, issues: pd.DatetimeIndex, days_back: int) -> np.ndarray:
        """A row of positions for each issue: `days_back` whole days, its own day and the days ahead."""
        return self.ended_by(issues)[:, None] // 24 * 24 + np.arange(-24 * days_back, 24 * (self.days_ahead + 1))

    def age(self, issues: pd.DatetimeIndex, positions: np.ndarray) -> np.ndarray:
        """Days from the start of each hour in a row of `positions` to the row's issue. Positive once it has ended."""
        return (self.ended_by(issues)[:, None] - positions).astype(np.float32) / 24


def _past_the_hour(site: Site, times: pd.DatetimeIndex) -> pd.TimedeltaIndex:
    """The part of the site's offset from UTC that is less than an hour, at each of `times`."""
    return (site.local(times) - times.tz_localize(None)) % HOUR


class Measured:
    """One measured column at the `hours` of SolarDays, with the span of time in which each value counted."""

    def __init__(self, hourly: pd.DataFrame, column: str, hours: pd.DatetimeIndex) -> None:
        rows = hourly.filter(regex=f"^{column}").reindex(hours)
        late = pd.to_datetime(rows.get(f"{column}_available_at", pd.Series(pd.NaT, hours)), utc=True).dt.as_unit("us")
        self.outcomes = as_first_known(rows, column).assign(available_at=late.fillna(hours.to_series() + HOUR))
        self.values = self.outcomes.observed.to_numpy()
        self._since = self.outcomes.available_at.to_numpy("datetime64[us]")
        self._until = self.outcomes.withdrawn_at.to_numpy("datetime64[us]")

    def known(self, positions: np.ndarray, times: pd.DatetimeIndex) -> np.ndarray:
        """Each row of `positions` as it stood at its own time: null where not yet measured, or withdrawn."""
        at = times.tz_localize(None).to_numpy("datetime64[us]")[:, None]
        return np.where(
            (self._since[positions] <= at) & ~(self._until[positions] <= at), self.values[positions], np.nan
        )


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Null where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def weighted_mean(values: np.ndarray, weights: np.ndarray, axis: int | tuple[int, ...] = -1) -> np.ndarray:
    """The mean of the values that are there, or null."""
    there = ~np.isnan(values)
    return ratio((np.where(there, values, 0) * weights).sum(axis), (there * weights).sum(axis))
