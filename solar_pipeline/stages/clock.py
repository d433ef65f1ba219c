"""When a site's forecasts are issued."""

import re

import pandas as pd

from solar_pipeline.errors import TimeError
from solar_pipeline.lake import Lake
from solar_pipeline.schema import FIRST_YEAR, OUTLOOK_DAYS
from solar_pipeline.sites import Site
from solar_pipeline.stages import archive
from solar_pipeline.stages.measured import measured_until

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
    issues = map(archive.issued_at, lake.parts(archive.TABLE, site.name))  # also those under an earlier `timezone`
    signs_of_life = [forecast_until, *issues]
    return None if any(time is not None and time >= present - LONG_PAST for time in signs_of_life) else end


def scheduled_issue(site: Site, horizon: str, at: pd.Timestamp) -> pd.Timestamp:
    """The horizon's last regular issue time by `at`: local midnight, or the site's day-ahead issue time."""
    times = _regular_issues(site, horizon, at)
    return times[times <= at][-1]


def next_issue(site: Site, horizon: str, at: pd.Timestamp) -> pd.Timestamp:
    """The horizon's first regular issue time after `at`."""
    times = _regular_issues(site, horizon, at)
    return times[times > at][0]


def _regular_issues(site: Site, horizon: str, at: pd.Timestamp) -> pd.DatetimeIndex:
    """Those of the day before `at`, of its own day and of the next."""
    offset = pd.Timedelta(0) if horizon in OUTLOOK_DAYS else site.day_ahead.after_midnight
    return site.utc(site.dates([at])[0] + offset + pd.to_timedelta([-1, 0, 1], unit="D"))


def issue_time(site: Site, horizon: str, as_of: pd.Timestamp) -> pd.Timestamp:
    """A day-ahead forecast can be issued at any time, an outlook only at the midnight that starts its first day."""
    return scheduled_issue(site, horizon, as_of) if horizon in OUTLOOK_DAYS else as_of


def current_issue(lake: Lake, site: Site, horizon: str) -> pd.Timestamp:
    """The last regular issue time, or a later one at which a forecast was issued."""
    regular, latest = scheduled_issue(site, horizon, now()), archive.latest_issue(lake, site.name, horizon)
    return latest if latest is not None and regular < latest <= now() else regular


def default_as_of(lake: Lake, site: Site) -> pd.Timestamp:
    """Now, to the hour of the site's clock, or the end of the data when that is long past."""
    present = now()
    clock = site.local([present])[0]
    return end_of_old_data(lake, site) or (present - (clock - clock.floor("h"))).as_unit("us")
