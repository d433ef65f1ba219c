"""Small synthetic sites whose sunshine follows their weather by a known rule."""

from functools import cache

import numpy as np
import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import clear_intervals, extraterrestrial_insolation
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.outlook.differences import seasonal_differences
from solar_pipeline.forecasting.outlook.lags import lag_windows

PLACE = {"latitude": 36, "longitude": 0, "timezone": "UTC"}


@cache
def plant(days=40):
    """A 100 kW plant dimmed by cloud alone, with an irradiance sensor and perfect weather forecasts."""
    site, random = Site(name="plant", plant={"capacity_kw": 100}, **PLACE), np.random.default_rng(0)
    hours = pd.date_range("2024-03-01", periods=24 * days, freq="h", tz="UTC", unit="us", name="time")
    cloud = random.uniform(0, 100, days).repeat(24)
    weather = pd.DataFrame({"cloud_cover": cloud, "temp_air": random.normal(15, 3, len(hours))}, hours)
    ghi = clear_intervals(site, hours).ghi * (1 - 0.008 * cloud) * random.normal(1, 0.03, len(hours))
    issued_at = hours.floor("D") - pd.Timedelta(days=1)
    forecasts = weather.assign(issued_at=issued_at, duration=3600.0, instant=False, source=0).reset_index()
    return History(site, weather.assign(ghi=ghi, ac_power=ghi / 10), _no_days(), forecasts)


@cache
def station(days=500):
    """Daily insolation that falls as the same day's humidity rises."""
    random, dates = np.random.default_rng(0), pd.date_range("2020-01-01", periods=days, unit="us")
    humidity = random.uniform(30, 90, days)
    clearness = 0.9 - humidity / 150 + random.normal(0, 0.02, days)
    insolation = clearness * extraterrestrial_insolation(Site(name="station", **PLACE), dates)
    return of_days(dates, insolation=insolation, relative_humidity=humidity)


def of_days(dates, **columns):
    site = Site(name="station", **PLACE)
    daily = pd.DataFrame({"date": dates, **columns}).set_index(site.utc(dates).rename("time"))
    return History(site, _no_days(), daily, lag_windows=lag_windows(seasonal_differences(site, daily)))


def _no_days():
    return pd.DataFrame(index=pd.DatetimeIndex([], tz="UTC", name="time"))
