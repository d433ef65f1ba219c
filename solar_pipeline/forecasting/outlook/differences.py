"""Take the seasons out of daily data, in two ways that use earlier days only.

`<variable>_difference` is the value less that of 365 days before. It needs no fit, but doubles the noise.
`<variable>_anomaly` does not. For a daily total it is a normal score: how high the day's clear-sky index ranks among
its analogs, which are the latest weeks and this season of earlier years. For other weather it is the value less the
mean of the month before.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from solar_pipeline.core.arrays import ratio, weighted_mean
from solar_pipeline.core.clear_days import clear_days
from solar_pipeline.core.local_days import LocalDays, measured_days
from solar_pipeline.core.plant_size import size_at_dawn
from solar_pipeline.core.schema import DAILY_TOTALS
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import OUTLOOK
from solar_pipeline.core.sun import DAY
from solar_pipeline.forecasting.outlook.daily_series import DailySeries

WEATHER = (
    *("temp_air", "temp_max", "temp_min", "temp_dew", "relative_humidity"),
    *("wind_speed", "pressure", "precipitation", "cloud_cover"),
)
EVENING = ("temp_air", "temp_dew", "relative_humidity", "wind_speed", "pressure", "cloud_cover")
VARIABLES = (*DAILY_TOTALS, *WEATHER)
YEAR = 365
MONTH = 30
NOTICE = OUTLOOK.days  # what describes a day ahead must be known this many days before it
ANALOG_YEARS = 10


def _analog_weights() -> np.ndarray:
    """The constants were chosen on eleven real series; the loss is flat around them."""
    age = np.arange(1, ANALOG_YEARS * YEAR + 1)
    from_anniversary = (age + YEAR / 2) % 365.2425 - YEAR / 2
    same_season = (age > YEAR / 2) * np.exp(-0.5 * (from_anniversary / 16) ** 2) * 0.5 ** (age / (4 * YEAR))
    weights = same_season + 0.6 * 0.5 ** (age / 10) + 0.01 * 0.5 ** (age / YEAR)
    return np.where(weights > 0.003, weights, 0)


ANALOG_WEIGHTS = _analog_weights()  # how well a day stands for a later one; the first is for the day before


def seasonal_differences(site: Site, daily: pd.DataFrame, hourly: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for every date, from the first of `daily` until a year after its last, which the last can still inform.

    `daily` and `hourly` are indexed by time. Each variable is as first measured, beside the time at which it was
    withdrawn, if it was. From the hours comes `<variable>_evening`, the day's last hours less its middle ones: the
    first sign of tomorrow's weather.
    """
    if daily.empty:
        return pd.DataFrame()
    dates = pd.date_range(daily.date.min(), daily.date.max() + (YEAR + NOTICE) * DAY, unit="us")
    columns = {"time": pd.Series(site.utc(dates)), "date": dates}
    evenings = _evenings(site, hourly).reindex(dates) if hourly is not None and len(hourly) else pd.DataFrame()
    for name in VARIABLES:
        measured = measured_days(site, daily, name, dates)
        known = measured.to_frame()
        if known.observed.isna().all():
            continue
        series = DailySeries.of(known.observed, known.withdrawn_at, columns["time"])
        columns[name], columns[f"{name}_withdrawn_at"] = known.observed, known.withdrawn_at
        columns[f"{name}_difference"] = series.values - series.lag(YEAR)
        columns[f"{name}_anomaly"] = series.values - series.mean(np.ones(MONTH))
        if name in evenings:
            columns[f"{name}_evening"] = evenings[name].to_numpy()
        if name in DAILY_TOTALS:
            clear = columns[f"{name}_clear"] = clear_days(site, dates, name)
            columns[f"{name}_size"] = size_at_dawn(site, dates, measured, clear) if name == "energy" else 1.0
            index = replace(series, values=ratio(series.values, clear))
            columns[f"{name}_anomaly"] = ndtri(index.rank(ANALOG_WEIGHTS).clip(0.02, 0.98))
    return pd.DataFrame(columns)


def series_of(differences: pd.DataFrame, name: str, suffix: str = "") -> DailySeries:
    """A variable, or its `_difference` or `_anomaly`, which are withdrawn with it."""
    return DailySeries.of(differences[name + suffix], differences[f"{name}_withdrawn_at"], differences.time)


def _evenings(site: Site, hourly: pd.DataFrame) -> pd.DataFrame:
    days = LocalDays(site, site.dates(hourly.index).unique())
    hour = np.where(days.own, days.of(site.local(days.grid.starts).hour), -1)
    columns = {}
    for name in filter(hourly.__contains__, EVENING):
        grid = days.known(hourly, name, days.ends)
        columns[name] = weighted_mean(grid, hour >= 21) - weighted_mean(grid, (hour >= 9) & (hour <= 15))
    return pd.DataFrame(columns, days.dates)
