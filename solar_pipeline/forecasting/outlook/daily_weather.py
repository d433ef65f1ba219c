"""A weather forecast's word on a whole day."""

import numpy as np
import pandas as pd

from solar_pipeline.core.clear_days import clear_days
from solar_pipeline.core.grid import ratio, weighted_mean
from solar_pipeline.sites import Site
from solar_pipeline.sun import DAY, HOUR, position
from solar_pipeline.weather.forecasts import latest_forecast

MIN_SUN_SHARE = 0.9  # a forecast reaches a day when it covers this much of the day's sunlight


def daily_forecast(site: Site, weather: pd.DataFrame, days: pd.DataFrame) -> pd.DataFrame:
    """For each row's `issued_at` and the day from its `valid_at`, the latest forecast: `forecast:<variable>`.

    Each is a mean weighted by the sun's height. `ghi` gives way to `clear_sky_index`, `temp_range` is added, and
    `age` is the days from the weather forecast's issue to the day's start. All are null where no forecast reaches.
    """
    if weather.empty:
        return pd.DataFrame(index=days.index)
    near = days[(days.issued_at >= weather.issued_at.min()) & (days.valid_at <= weather.time.max())]
    hours = pd.DatetimeIndex(near.valid_at).repeat(24) + np.tile(np.arange(24), len(near)) * HOUR
    zenith = position(site, hours.unique() + HOUR / 2).zenith.reindex(hours + HOUR / 2).to_numpy()
    sun = np.cos(np.radians(zenith)).clip(0).reshape(-1, 24)
    hourly = latest_forecast(weather, pd.DatetimeIndex(near.issued_at).repeat(24), hours)
    age = (pd.Series(near.valid_at.array.repeat(24)) - hourly.pop("weather_issued_at")) / DAY

    columns = {}
    for name, column in hourly.drop(columns="wind_direction", errors="ignore").assign(age=age).items():
        values = column.to_numpy(float).reshape(-1, 24)
        covered = ratio((sun * ~np.isnan(values)).sum(axis=1), sun.sum(axis=1))
        covered[covered < MIN_SUN_SHARE] = np.nan
        if name == "ghi":
            clear = clear_days(site, site.dates(near.valid_at), "insolation")
            columns["clear_sky_index"] = ratio(np.nansum(values, axis=1) / 1000 / covered, clear)
        else:
            columns[name] = np.where(np.isnan(covered), np.nan, weighted_mean(values, sun))
        if name == "temp_air":
            spread = np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1)
            columns["temp_range"] = np.where(np.isnan(covered), np.nan, spread)
    return pd.DataFrame(columns, near.index).add_prefix("forecast:").reindex(days.index)
