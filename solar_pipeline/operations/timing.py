"""The time that a run is as of: the present, the end of a site's data, or a past time that the user gives.

A run as of the past of a site in operation is a replay. It archives its forecasts, and changes nothing else.
"""

import re

import pandas as pd

from solar_pipeline.core.errors import TimeError
from solar_pipeline.core.schema import FIRST_YEAR
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.evaluation.track_record import CURRENT_FOR, IN_TIME
from solar_pipeline.lake import Lake, Part
from solar_pipeline.operations import archive
from solar_pipeline.operations.measured import measured_until

LONG_PAST = pd.Timedelta(days=30)


def now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC").floor("s")


def parse_time(text: str, site: Site) -> pd.Timestamp:
    """An ISO 8601 time, on the site's clock unless it has an offset."""
    time = pd.to_datetime(text, format="ISO8601", errors="coerce") if re.match(r"\d{4}", text) else pd.NaT
    if pd.isna(time):
        raise TimeError(f"{text!r} is not a time. Write it year first, as in 2024-06-30 or 2024-06-30T15:00.")
    if time.year < FIRST_YEAR:
        raise TimeError(f"{text!r} is long before any data: the lake begins in {FIRST_YEAR}.")
    return (time.tz_convert("UTC") if time.tzinfo else site.utc([time])[0]).floor("s").as_unit("us")


def end_of_old_data(lake: Lake, site: Site) -> pd.Timestamp | None:
    """The end of the measurements at a site that is only history: it has no recent data and no recent forecast.

    A site in operation goes on issuing as of the present, however long its logger is down.
    """
    present = now()
    end = measured_until(lake, site, present)
    if end is None or end >= present - LONG_PAST:
        return None
    weather = lake.read_all("weather_forecasts", site.name, ["issued_at", "time"])
    forecast_until = weather.time[weather.issued_at <= present].max() if len(weather) else None
    issues = map(archive.issued_at, archive.issue_files(lake, site.name))  # also those under an earlier `timezone`
    signs_of_life = [forecast_until, *issues]
    return None if any(time is not None and time >= present - LONG_PAST for time in signs_of_life) else end


def this_hour(site: Site) -> pd.Timestamp:
    """Now, to the hour of the site's clock."""
    present = now()
    clock = site.local([present])[0]
    return (present - (clock - clock.floor("h"))).as_unit("us")


def is_replay(lake: Lake, site: Site, as_of: pd.Timestamp) -> bool:
    """Whether `as_of` lies in the past of a site in operation: over six hours ago, or before its last live issue.

    A site that is only history, or has never issued for the present, has no present that a run could replace.
    """
    live = archive.last_live_issues(lake, site.name, [name for name in HORIZONS if not HORIZONS[name].is_rolling])
    if not live or as_of >= max(now() - IN_TIME, *live.values()):
        return False
    return end_of_old_data(lake, site) is None


def may_promote(lake: Lake, site: Site, as_of: pd.Timestamp) -> bool:
    """Evidence that ends in the past never chooses the champion of a site that has newer data."""
    return as_of > now() - CURRENT_FOR or end_of_old_data(lake, site) is not None


def check_as_of(lake: Lake, site: Site, as_of: pd.Timestamp) -> None:
    """Refuse a time that is still to come, or over 30 days before the site's first row, such as a mistyped year."""
    refusal = f"Forecasts cannot be issued as of {site.local([as_of])[0].isoformat(' ', 'minutes')}"
    if as_of > now():
        raise TimeError(f"{refusal}, which is still to come.")
    firsts = lake.read(Part("landed_files", site.name), ["first"]).get("first", [])
    first = min((time for time in firsts if time <= now()), default=None)
    if first is not None and as_of < first - LONG_PAST:
        raise TimeError(f"{refusal}, long before the data, which begin on {site.local([first])[0]:%Y-%m-%d}.")
