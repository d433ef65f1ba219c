"""What a report opens with: each horizon's total, and the latest forecasts beside the last measurements."""

from typing import Any, NamedTuple

import pandas as pd

from solar_pipeline.aggregation.daily import TOTAL_PER_MEAN
from solar_pipeline.lake import Lake, Part
from solar_pipeline.reports import words
from solar_pipeline.reports.bands import over_time
from solar_pipeline.reports.trust import bases_of, trust
from solar_pipeline.schema import DAILY_TOTALS, OUTLOOK_DAYS, TOTAL_OF
from solar_pipeline.sites import Site
from solar_pipeline.sun import DAY

MEASURED_BEFORE = {"hourly_observations": DAY, "daily_observations": 14 * DAY}


class Total(NamedTuple):
    """Energy or insolation over a horizon, with its 80% band where the forecast has one."""

    title: str
    period: str
    unit: str
    mean: float
    low: float | None = None
    high: float | None = None


def totals(site: Site, forecasts: dict[str, pd.DataFrame]) -> list[Total]:
    """The main target's total for each horizon. Hourly quantiles do not add up, so the day ahead has no band."""
    found = []
    for horizon, rows in forecasts.items():
        target = words.targets(rows)[0]
        rows = rows[rows.target == target]
        if horizon in OUTLOOK_DAYS:
            total, days = rows[rows.total].iloc[0], rows.valid_at
            period = words.period(days.min(), days.max(), site)
            title = f"{OUTLOOK_DAYS[horizon]} days"
            found.append(Total(title, period, words.unit(target), total["mean"], total.q10, total.q90))
        else:
            dates = site.dates(rows.valid_at)
            mean = rows["mean"][dates == dates.max()].sum() * TOTAL_PER_MEAN[target]
            found.append(Total("Day ahead", words.day(rows.valid_at.max(), site), words.unit(TOTAL_OF[target]), mean))
    return found


def shown(forecasts: dict[str, pd.DataFrame]) -> list[str]:
    """The horizons to draw: the day ahead, and the longest of the latest outlooks, which holds the others."""
    outlooks = [horizon for horizon in forecasts if horizon in OUTLOOK_DAYS]
    outlooks.sort(key=lambda horizon: (forecasts[horizon].issued_at.iloc[0], OUTLOOK_DAYS[horizon]))
    return [horizon for horizon in forecasts if horizon not in outlooks[:-1]]


def panels(lake: Lake, site: Site, forecast: pd.DataFrame, backtest: pd.DataFrame) -> list[dict[str, Any]]:
    """For each target of one horizon's `forecast`: its picture, its numbers, and how far to trust it."""
    found = []
    for target in words.targets(forecast):
        own = forecast[forecast.target == target]
        rows = own[~own.total]
        panel = {"target": target, "issue": rows.iloc[0], "rows": rows, "totals": own[own.total]}
        judged = {"bases": bases_of(rows), "trust": trust(site, rows, backtest)}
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
