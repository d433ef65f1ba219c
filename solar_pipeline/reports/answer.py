"""What a report opens with: the latest forecasts beside the last measurements."""

from typing import Any

import pandas as pd

from solar_pipeline.core.schema import TOTAL_OF
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import QUARTER_HOUR
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.forecasting.rows import is_derived, steps_of
from solar_pipeline.lake import Lake, Part
from solar_pipeline.reports import words
from solar_pipeline.reports.bands import over_time
from solar_pipeline.reports.trust import bases_of, leading_rows, trust

# By step, the table that measures it, and how much of that is drawn before a forecast.
MEASURED_BEFORE = {
    QUARTER_HOUR: ("quarter_hour_observations", DAY),
    HOUR: ("hourly_observations", DAY),
    DAY: ("daily_observations", 14 * DAY),
}


def panels(lake: Lake, site: Site, forecast: pd.DataFrame, backtest: pd.DataFrame) -> list[dict[str, Any]]:
    """For each target of one horizon's `forecast`: its picture, its numbers, and how far to trust it.

    `totals` are an outlook's, and `days` a day-ahead forecast's. `newer` are the days that a newer forecast gave.
    """
    found, leading = [], leading_rows(forecast)
    for position, target in enumerate(words.targets(forecast)):
        own, judged = forecast[forecast.target == target], leading[(leading.target == target) & ~leading.total]
        rows, days = own[~own.total], forecast[forecast.target == TOTAL_OF.get(target)]
        issue, dated = rows.loc[rows.issued_at.idxmin()], pd.concat([rows, days])
        panel = {"target": target, "issue": issue, "rows": rows, "totals": own[own.total], "days": days}
        panel |= {"newer": dated[dated.issued_at > issue.issued_at], "is_derived": is_derived(rows).any()}
        panel |= {"bases": bases_of(judged), "trust": trust(site, judged, backtest), "is_secondary": position > 0}
        found.append(panel | {"picture": picture(lake, site, forecast, target)})
    return found


def picture(lake: Lake, site: Site, forecast: pd.DataFrame, target: str) -> str:
    """One target of `forecast`, after the measurements that led up to it."""
    rows = forecast[(forecast.target == target) & ~forecast.total]
    start, step = rows.valid_at.min(), steps_of(rows).max()
    step = HOUR if is_derived(rows).any() else step if step >= HOUR else QUARTER_HOUR
    table, span = MEASURED_BEFORE[step]
    since = start - min(span, rows.valid_until.max() - start) if step < DAY else start - span
    within = [("time", ">=", since), ("time", "<=", start - min(step, HOUR))]
    years = site.local([since, start]).year.unique()
    measured = [lake.read(Part(table, site.name, year), ["time", target], within) for year in years]
    before = [
        pd.DataFrame({"valid_at": frame.time, "valid_until": frame.time + step, "observed": frame[target]})
        for frame in measured
        if target in frame
    ]
    return over_time(site, pd.concat([*before, rows]), target)
