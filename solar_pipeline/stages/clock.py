"""When a site's forecasts are issued."""

import re

import pandas as pd

from solar_pipeline.errors import SiteError
from solar_pipeline.lake import Lake
from solar_pipeline.schema import HORIZONS, OUTLOOK_DAYS, TOTAL_OF
from solar_pipeline.sites import Site
from solar_pipeline.stages.archive import latest_issue

LONG_PAST = pd.Timedelta(days=30)


def now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC").floor("s")


def parse_time(text: str, site: Site) -> pd.Timestamp:
    """An ISO 8601 time, on the site's clock unless it has an offset."""
    time = pd.to_datetime(text, format="ISO8601", errors="coerce") if re.match(r"\d{4}", text) else pd.NaT
    if pd.isna(time):
        raise SiteError(f"{text!r} is not a time. Write it year first, as in 2024-06-30 or 2024-06-30T15:00.")
    return (time.tz_convert("UTC") if time.tzinfo else site.utc([time])[0]).floor("s").as_unit("us")


def measured_until(lake: Lake, site: Site) -> pd.Timestamp | None:
    """The end of the last hour or day with irradiance or power."""
    ends = []
    for part in reversed(lake.parts("hourly_observations", site.name)):
        hours = lake.read(part, ["time", *TOTAL_OF]).set_index("time").dropna(how="all")
        if len(hours):
            ends.append(hours.index.max() + pd.Timedelta(hours=1))
            break
    for part in reversed(lake.parts("daily_observations", site.name)):
        days = lake.read(part, ["date", *TOTAL_OF.values()]).set_index("date").dropna(how="all")
        if len(days):
            ends.append(site.utc([days.index.max() + pd.Timedelta(days=1)])[0])
            break
    return max(ends, default=None)


def end_of_old_data(lake: Lake, site: Site) -> pd.Timestamp | None:
    """The end of the measurements at a site that is only history: it has no recent data and no recent forecast.

    A site in operation goes on issuing as of the present, however long its logger is down.
    """
    end, weather = measured_until(lake, site), lake.parts("weather_forecasts", site.name)
    footer = lake.footer(weather[-1]) if weather else None
    signs_of_life = [
        end,
        pd.Timestamp(footer.last) if footer else None,
        *(latest_issue(lake, site.name, h) for h in HORIZONS),
    ]
    return end if end is not None and max(filter(None, signs_of_life)) < now() - LONG_PAST else None


def scheduled_issue(site: Site, horizon: str, at: pd.Timestamp) -> pd.Timestamp:
    """The horizon's last regular issue time by `at`: local midnight, or the site's day-ahead issue time."""
    today = site.dates([at])[0]
    offset = pd.Timedelta(0) if horizon in OUTLOOK_DAYS else site.day_ahead.after_midnight
    times = site.utc([today - pd.Timedelta(days=1) + offset, today + offset])
    return times[times <= at][-1]


def issue_time(site: Site, horizon: str, as_of: pd.Timestamp) -> pd.Timestamp:
    """A day-ahead forecast can be issued at any time, an outlook only at the midnight that starts its first day."""
    return scheduled_issue(site, horizon, as_of) if horizon in OUTLOOK_DAYS else as_of


def current_issue(lake: Lake, site: Site, horizon: str) -> pd.Timestamp:
    """The last regular issue time, or a later one at which a forecast was issued."""
    regular, latest = scheduled_issue(site, horizon, now()), latest_issue(lake, site.name, horizon)
    return latest if latest is not None and regular < latest <= now() else regular


def default_as_of(lake: Lake, site: Site) -> pd.Timestamp:
    """Now, to the hour of the site's clock, or the end of the data when that is long past."""
    present = now()
    clock = site.local([present])[0]
    return end_of_old_data(lake, site) or (present - (clock - clock.floor("h"))).as_unit("us")
