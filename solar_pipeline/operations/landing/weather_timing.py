"""Whether weather forecasts arrive in time for the site's day-ahead forecast."""

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR

RECENT_DAYS = 30
IN_TIME = 0.8  # share of days whose weather the advised issue time waits for


def needed_issue_time(site: Site, weather: pd.DataFrame) -> str | None:
    """The issue time, as HH:MM, that would have tomorrow's weather, if the site's own mostly comes before it.

    `weather` has `issued_at`, `time` and `duration`. A day has weather once a forecast reaches its middle.
    """
    if weather.empty:
        return None
    starts = site.local(weather["time"])
    days, ends = starts.normalize(), starts + pd.to_timedelta(weather["duration"].to_numpy(), unit="s")
    by_day = (starts < days + 15 * HOUR) & (ends > days + 11 * HOUR)
    arrival = pd.Series(site.local(weather["issued_at"]) - (days - DAY))[by_day].groupby(days[by_day]).min()
    arrival = arrival.iloc[-RECENT_DAYS:]
    late = arrival[(arrival > site.day_ahead.after_midnight) & (arrival <= DAY - HOUR / 4)]
    if len(late) <= len(arrival) / 2:
        return None
    return f"{pd.Timestamp(0) + late.quantile(IN_TIME, interpolation='higher').ceil('15min'):%H:%M}"


def too_late(site: Site, needed: str) -> str:
    return (
        f"Tomorrow's weather arrives after the site's issue time, {site.day_ahead.issue_time:%H:%M}, so the day-ahead "
        f"forecast goes without it. An `issue_time` of {needed} would use it."
    )
