"""A site's history, as the tasks take it."""

import pandas as pd

from solar_pipeline.lake import Lake, fingerprint
from solar_pipeline.sites import Site
from solar_pipeline.tasks.history import History

TABLES = ("hourly_observations", "daily_observations", "weather_forecasts", "lag_windows")


def history_version(lake: Lake, site: Site) -> str:
    """Changes whenever `read_history` would give something else."""
    return fingerprint(site, [lake.digests(table, site.name) for table in TABLES])


def read_history(lake: Lake, site: Site) -> History:
    hourly, daily, weather, lag_windows = (lake.read_all(table, site.name) for table in TABLES)
    return History(site, _by_time(hourly), _by_time(daily), weather, lag_windows)


def _by_time(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.set_index("time") if len(rows) else pd.DataFrame(index=pd.DatetimeIndex([], tz="UTC", name="time"))
