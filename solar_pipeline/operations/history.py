"""A site's history, as the tasks take it."""

import pandas as pd

from solar_pipeline.forecasting.history import History
from solar_pipeline.lake import Lake
from solar_pipeline.quality.weather import passed
from solar_pipeline.sites import Site

OBSERVED = ("hourly_observations", "daily_observations", "weather_forecasts")
DERIVED = ("lag_windows", "plant_condition", "potential_output")
HISTORY = (*OBSERVED, *DERIVED)  # the tables that `read_history` reads


def read_history(lake: Lake, site: Site) -> History:
    return History(site, *read_observed(lake, site), *(lake.read_all(table, site.name) for table in DERIVED))


def read_observed(lake: Lake, site: Site) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Hours and days by their `time`, and the weather forecasts that passed their checks."""
    hourly, daily, weather = (lake.read_all(table, site.name) for table in OBSERVED)
    return by_time(hourly), by_time(daily), passed(weather)


def by_time(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.set_index("time") if len(rows) else pd.DataFrame(index=pd.DatetimeIndex([], tz="UTC", name="time"))
