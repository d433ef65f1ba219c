"""Fetched weather forecasts, archived by issue time in `fetched/<site>/` and never rewritten."""

import logging
from contextlib import suppress

import pandas as pd

from solar_pipeline.core.errors import ReadError
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import DAY_AHEAD, OUTLOOK
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.ingest import open_meteo_api
from solar_pipeline.lake import Lake
from solar_pipeline.operations import timing
from solar_pipeline.operations.archive import STAMP

log = logging.getLogger(__name__)
FRESH = 2 * HOUR  # the weather models behind the service are seldom run more often
AHEAD = HOUR  # before an issue, from when its weather is fetched
HISTORY_STARTS = pd.Timestamp("2024-01-01")  # the previous-runs service has little before
LIVE, PAST = "open-meteo-issued-", "open-meteo-history-"


def fetch_times(lake: Lake, site: Site) -> list[pd.Timestamp]:
    names = (name for name in lake.store.names(f"fetched/{site.name}") if name.startswith(LIVE))
    return [pd.Timestamp(name.removeprefix(LIVE).removesuffix(".csv")).as_unit("us") for name in names]


def first_fetch_for(lake: Lake, site: Site, issued_at: pd.Timestamp) -> pd.Timestamp | None:
    """The first fetch that is fresh enough for an issue, though it may have come after it. None if there is none."""
    times = fetch_times(lake, site) if site.open_meteo else []
    return min((time for time in times if time >= issued_at - AHEAD - FRESH), default=None)


def is_due(lake: Lake, site: Site, now: pd.Timestamp) -> bool:
    """Whether a site that opted in lacks a fetch for its last day-ahead forecast or outlook, or for a near one."""
    if not site.open_meteo:
        return False
    newest = max(specification.last_issue(site, now + AHEAD) for specification in (DAY_AHEAD, OUTLOOK))
    return first_fetch_for(lake, site, newest) is None


def fetch_forecast(lake: Lake, site: Site) -> None:
    """Archive the current forecast as issued at this moment, unless the last one is still fresh."""
    if any(timing.now() - time < FRESH for time in fetch_times(lake, site)):
        return
    log.info("%s: fetching the weather forecast from Open-Meteo", site.name)
    hours, issued_at = open_meteo_api.current_forecast(site), timing.now()
    hours = hours[hours.time + HOUR > issued_at]
    if hours.empty:
        raise ReadError("Open-Meteo sent a forecast without values. Forecasts go on from the weather in the lake.")
    _archive(lake, site, f"{LIVE}{issued_at:{STAMP}}", hours.assign(issued_at=issued_at))


def fetch_history(lake: Lake, site: Site, files: pd.DataFrame) -> None:
    """Archive past forecasts, a month a file, for the months of `files` (`landed_files`) before the first fetch."""
    fetched = fetch_times(lake, site)
    if files.empty or files["first"].isna().all() or not fetched:
        return
    start, last = site.dates([files["first"].min(), fetched[0]])
    have = {file.name for file in lake.landed(site.name, "fetched")}
    for month in pd.period_range(max(start, HISTORY_STARTS), last, freq="M") if start < last else ():
        if f"{PAST}{month}.csv" not in have:
            log.info("%s: fetching the forecasts of %s from Open-Meteo", site.name, month)
            days = month.start_time, min((month + 1).start_time - DAY, last)
            _archive(lake, site, f"{PAST}{month}", open_meteo_api.past_forecasts(site, *days))


def _archive(lake: Lake, site: Site, name: str, hours: pd.DataFrame) -> None:
    text = hours.set_index(["issued_at", "time"]).to_csv(date_format="%Y-%m-%dT%H:%M:%SZ")
    with suppress(FileExistsError):
        lake.store.put(f"fetched/{site.name}/{name}.csv", text.encode(), overwrite=False)
