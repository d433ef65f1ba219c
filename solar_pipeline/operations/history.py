"""A site's history, as the tasks take it."""

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.forecasting.history import History
from solar_pipeline.lake import Lake, Part, stack
from solar_pipeline.quality.weather import passed
from solar_pipeline.weather.forecasts import LAYOUT

OBSERVED = ("hourly_observations", "daily_observations", "weather_forecasts")
DERIVED = ("lag_windows", "plant_condition", "potential_output", "snow_cover")
HISTORY = (*OBSERVED, "quarter_hour_observations", *DERIVED)  # the tables that `read_history` reads
MARGIN = pd.Timedelta(days=17)  # a weather forecast may be filed under a year that it reaches beyond


def read_history(lake: Lake, site: Site, since: pd.Timestamp | None = None) -> History:
    """All of it, or only the rows from `since` on. Then earlier years' files are not even opened."""
    lag_windows, potential = (_rows(lake, site, table, since) for table in ("lag_windows", "potential_output"))
    condition, snow = (lake.read_all(table, site.name) for table in ("plant_condition", "snow_cover"))
    quarter_hours = by_time(_rows(lake, site, "quarter_hour_observations", since))
    return History(site, *read_observed(lake, site, since), lag_windows, condition, potential, quarter_hours, snow)


def read_observed(
    lake: Lake, site: Site, since: pd.Timestamp | None = None
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Hours and days by their `time`, and the weather forecasts that passed their checks."""
    hourly, daily, weather = (_rows(lake, site, table, since) for table in OBSERVED)
    return by_time(hourly), by_time(daily), passed(weather)


def read_rivals(lake: Lake, site: Site, since: pd.Timestamp) -> pd.DataFrame:
    """The forecasts of power that passed their checks, in the years that may reach `since` or later."""
    parts = _parts_since(lake, site, "weather_forecasts", since)
    with_power = (part for part in parts if (footer := lake.footer(part)) and "ac_power" in footer.columns)
    return passed(stack(lake.read(part, [*LAYOUT, "ac_power", "ac_power_flag"]) for part in with_power))


def _rows(lake: Lake, site: Site, table: str, since: pd.Timestamp | None) -> pd.DataFrame:
    if since is None:
        return lake.read_all(table, site.name)
    parts = _parts_since(lake, site, table, since)
    return stack(rows[rows.time >= since] for rows in map(lake.read, parts) if len(rows))


def _parts_since(lake: Lake, site: Site, table: str, since: pd.Timestamp) -> list[Part]:
    """Those that may hold rows from `since` on. A DERIVED table is not divided by year."""
    return [part for part in lake.parts(table, site.name) if table in DERIVED or int(part.key) >= (since - MARGIN).year]


def by_time(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.set_index("time") if len(rows) else pd.DataFrame(index=pd.DatetimeIndex([], tz="UTC", name="time"))
