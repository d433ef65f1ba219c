"""Take the seasons out of daily data, in two ways that use earlier days only.

`<variable>_difference` is the value less that of 365 days before. It needs no fit, but doubles the noise.
`<variable>_anomaly` does not. For a daily total it is the clear-sky index less `<variable>_season`, which is how far
the index stood from its mean at this time of earlier years. For other weather it is the value less last month's mean.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from solar_pipeline.features.as_known import as_first_known
from solar_pipeline.features.clear_days import clear_days, plant_size
from solar_pipeline.features.daily_series import DailySeries
from solar_pipeline.schema import DAILY_TOTALS, OUTLOOK_DAYS
from solar_pipeline.sites import Site
from solar_pipeline.sun import DAY

WEATHER = (
    *("temp_air", "temp_max", "temp_min", "temp_dew", "relative_humidity"),
    *("wind_speed", "pressure", "precipitation", "cloud_cover"),
)
VARIABLES = (*DAILY_TOTALS, *WEATHER)
YEAR = 365
MONTH = 30
NOTICE = max(OUTLOOK_DAYS.values())  # what describes a day ahead must be known this many days before it
SEASON_WIDTH = 20  # days: the standard deviation of the window around the same date of earlier years
SEASON_YEARS = 20
SEASON_PRIOR_DAYS = 25  # "no season" counts as this many days of evidence


def seasonal_differences(site: Site, daily: pd.DataFrame) -> pd.DataFrame:
    """A row for every date, from the first of `daily` until a year after its last, which the last can still inform.

    Each variable is as first measured, beside the time at which it was withdrawn, if it was.
    """
    if daily.empty:
        return pd.DataFrame()
    dates = pd.date_range(daily.date.min(), daily.date.max() + (YEAR + NOTICE) * DAY, unit="us")
    days = daily.set_index("date").reindex(dates).reset_index(drop=True)
    columns = {"time": pd.Series(site.utc(dates)), "date": dates}
    for name in VARIABLES:
        known = as_first_known(days, name)
        if known.observed.isna().all():
            continue
        series = DailySeries.of(known.observed, known.withdrawn_at, columns["time"])
        columns[name], columns[f"{name}_withdrawn_at"] = known.observed, known.withdrawn_at
        columns[f"{name}_difference"] = series.values - series.lag(YEAR)
        columns[f"{name}_anomaly"] = series.values - series.mean(MONTH)
        if name in DAILY_TOTALS:
            clear = columns[f"{name}_clear"] = clear_days(site, dates, name)
            columns[f"{name}_size"] = plant_size(site, known.observed, clear) if name == "energy" else 1.0
            index = replace(series, values=series.values / np.where(clear > 0, clear, np.nan))
            season = columns[f"{name}_season"] = _season(index)
            columns[f"{name}_anomaly"] = index.values - np.nan_to_num(season)
    return pd.DataFrame(columns)


def series_of(differences: pd.DataFrame, name: str, suffix: str = "") -> DailySeries:
    """A variable, or its `_difference` or `_anomaly`, which are withdrawn with it."""
    return DailySeries.of(differences[name + suffix], differences[f"{name}_withdrawn_at"], differences.time)


def _season(index: DailySeries) -> np.ndarray:
    """Null once a whole year has brought no measurement, just as beyond the table's end."""
    age = NOTICE + 1 + np.arange(SEASON_YEARS * YEAR)
    apart = (age + YEAR / 2) % 365.2425 - YEAR / 2
    total, weight = index.sums(np.exp(-0.5 * (apart / SEASON_WIDTH) ** 2) * (age > YEAR / 2), NOTICE)
    season = (total - weight * index.mean(len(age), NOTICE)) / (weight + SEASON_PRIOR_DAYS)
    return np.where(np.isnan(index.mean(YEAR, NOTICE)), np.nan, season)
