"""What weather forecasts say of a whole day."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import ratio, seconds, weighted_mean
from solar_pipeline.core.clear_days import clear_days
from solar_pipeline.core.local_days import HOURS_A_DAY
from solar_pipeline.core.open_meteo_settings import LONG_RANGE
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR, position
from solar_pipeline.forecasting.table import Feature, Group
from solar_pipeline.weather.forecasts import Forecasts, forecasts_by_source, of_leaders
from solar_pipeline.weather.issues import Issues

AGE, INDEX = "forecast:age", "forecast:clear_sky_index"
LONG_RANGE_INDEX = f"{LONG_RANGE}.{INDEX}"
MIN_SUN_SHARE = 0.9  # a forecast reaches a day when it covers this much of the day's sunlight


def daily_forecast(site: Site, weather: pd.DataFrame, days: pd.DataFrame) -> dict[Feature, pd.Series]:
    """For each row's `issued_at` and the day from its `valid_at`, the leading source's `forecast:<variable>`.

    Each is a mean weighted by the sun's height. `ghi` gives way to INDEX, `temp_range` is added, and AGE is the days
    from the weather forecast's issue to the day's start. Where several sources forecast radiation, each also has its
    own `<source>.` INDEX and AGE, and so does the long range its index. All are NaN where no forecast reaches.
    """
    if weather.empty:
        return {}
    near = days[(days.issued_at >= weather.issued_at.min()) & (days.valid_at <= weather.time.max())]
    hours = HoursOfDays.of(site, near)
    sources = forecasts_by_source(site, weather, pd.DatetimeIndex(near.issued_at).repeat(HOURS_A_DAY), hours.starts)
    columns = {"": hours.by_day(of_leaders(list(sources.values()), len(hours.starts)))}
    radiation = {name: each for name, each in sources.items() if "ghi" in each.values}
    if len(radiation) > 1:
        columns |= {name: hours.by_day(each, ["ghi"]) for name, each in radiation.items()}
    if len(long_range := _long_range_rows(site, weather)):
        found, _ = Issues(long_range, ["ghi"]).latest(seconds(near.issued_at), seconds(near.valid_at), DAY)
        columns[LONG_RANGE] = {"clear_sky_index": ratio(found["ghi"] * HOURS_A_DAY / 1000, hours.clear)}
    return {
        Feature(f"forecast:{name}", Group.WEATHER, name).of_source(source): pd.Series(values, near.index).reindex(
            days.index
        )
        for source, own in columns.items()
        for name, values in own.items()
    }


@dataclass(frozen=True)
class HoursOfDays:
    """The hours of some days. `sun` is the cosine of the zenith (days, hours), and `clear` a clear day's kWh/m²."""

    starts: pd.DatetimeIndex
    sun: np.ndarray
    clear: np.ndarray

    @classmethod
    def of(cls, site: Site, days: pd.DataFrame) -> Self:
        since_midnight = np.tile(np.arange(HOURS_A_DAY), len(days))
        starts = pd.DatetimeIndex(days.valid_at).repeat(HOURS_A_DAY) + since_midnight * HOUR
        zenith = position(site, starts.unique() + HOUR / 2).zenith.reindex(starts + HOUR / 2).to_numpy()
        sun = np.cos(np.radians(zenith)).clip(0).reshape(-1, HOURS_A_DAY)
        return cls(starts, sun, clear_days(site, site.dates(days.valid_at), "insolation"))

    def by_day(self, forecast: Forecasts, variables: list[str] | None = None) -> dict[str, np.ndarray]:
        """A figure a day of its `age` and of each of `variables`, by default all that have a mean."""
        hourly = forecast.values[variables] if variables else forecast.values
        since_midnight = np.tile(np.arange(HOURS_A_DAY), len(self.sun))
        hourly = hourly.assign(age=forecast.age - since_midnight / HOURS_A_DAY)
        columns = {}
        for name, column in hourly.drop(columns="wind_direction", errors="ignore").items():
            values = column.to_numpy(float).reshape(-1, HOURS_A_DAY)
            covered = ratio((self.sun * ~np.isnan(values)).sum(axis=1), self.sun.sum(axis=1))
            covered[covered < MIN_SUN_SHARE] = np.nan
            if name == "ghi":
                columns["clear_sky_index"] = ratio(np.nansum(values, axis=1) / 1000 / covered, self.clear)
            else:
                columns[str(name)] = np.where(np.isnan(covered), np.nan, weighted_mean(values, self.sun))
            if name == "temp_air":
                spread = np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1)
                columns["temp_range"] = np.where(np.isnan(covered), np.nan, spread)
        return columns


def _long_range_rows(site: Site, weather: pd.DataFrame) -> pd.DataFrame:
    positions = [position for position, name in enumerate(site.source_names) if name == LONG_RANGE]
    rows = weather[weather.source.isin(positions)]
    return rows.dropna(subset="ghi").sort_values(["issued_at", "time"]) if "ghi" in rows else rows[:0]
