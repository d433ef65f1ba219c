"""What a report opens with: the latest forecasts beside the last measurements."""

from typing import Any

import pandas as pd

from solar_pipeline.core.schema import DAILY_TOTALS
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY
from solar_pipeline.lake import Lake, Part
from solar_pipeline.reports import words
from solar_pipeline.reports.bands import over_time
from solar_pipeline.reports.trust import bases_of, trust

MEASURED_BEFORE = {"hourly_observations": DAY, "daily_observations": 14 * DAY}


def panels(lake: Lake, site: Site, forecast: pd.DataFrame, backtest: pd.DataFrame) -> list[dict[str, Any]]:
    """For each target of one horizon's `forecast`: its picture, its numbers, and how far to trust it."""
    found = []
    for position, target in enumerate(words.targets(forecast)):
        own = forecast[forecast.target == target]
        rows = own[~own.total]
        panel = {"target": target, "issue": rows.iloc[0], "rows": rows, "totals": own[own.total]}
        judged = {"bases": bases_of(rows), "trust": trust(site, rows, backtest), "is_secondary": position > 0}
        found.append(panel | judged | {"picture": picture(lake, site, forecast, target)})
    return found


def picture(lake: Lake, site: Site, forecast: pd.DataFrame, target: str) -> str:
    """One target of `forecast`, after the measurements that led up to it."""
    rows = forecast[(forecast.target == target) & ~forecast.total]
    table, start = "daily_observations" if target in DAILY_TOTALS else "hourly_observations", rows.valid_at.min()
    since = start - MEASURED_BEFORE[table]
    within = [("time", ">=", since), ("time", "<", start)]
    years = site.local([since, start]).year.unique()
    measured = [lake.read(Part(table, site.name, year), ["time", target], within) for year in years]
    before = [frame.set_axis(["valid_at", "observed"], axis=1) for frame in measured if target in frame]
    return over_time(site, pd.concat([*before, rows]), target)
