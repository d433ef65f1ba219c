"""The chart that a page opens on: from the last days, through the next hours, to the end of the outlook."""

from typing import Any

import pandas as pd

from solar_pipeline.core.arrays import middles_of
from solar_pipeline.core.schema import TOTAL_OF
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.core.sun import DAY
from solar_pipeline.forecasting.day_figures import day_figures
from solar_pipeline.lake import stack
from solar_pipeline.reports import charts, words
from solar_pipeline.reports.charts import Figure, Trace

DAYS_BEFORE, INTERVAL_DAYS_BEFORE = 7, 2  # of measurements
STACKED = {  # what changes in the layout on a phone
    "height": 480,
    "xaxis": {"domain": [0, 1]},
    "xaxis2": {"domain": [0, 1]},
    "yaxis": {"domain": [0.52, 1]},
    "yaxis2": {"domain": [0, 0.4], "side": "left"},
}


def days_of(site: Site, forecasts: dict[str, pd.DataFrame], total: str) -> pd.DataFrame:
    """Each day's one figure for the daily `total`, by date. A portfolio's day goes by its middle."""
    days = day_figures(forecasts.values())
    days = days[days.target == total] if len(days) else days
    return days.set_axis(site.dates(middles_of(days))) if len(days) else days


@charts.chart
def ahead(
    site: Site, forecasts: dict[str, pd.DataFrame], target: str, at: pd.Timestamp, before: pd.DataFrame, days: pd.Series
) -> Figure | None:
    """Power or irradiance on the left, and the days' totals on the right; on a phone, one above the other.

    `before` has the `valid_at`, `valid_until` and `observed` of intervals, and `days` the totals measured, by date.
    """
    total = TOTAL_OF[target]
    near, far = _intervals(site, forecasts, target, before), _days(days_of(site, forecasts, total), days)
    hours_x, hours_y = charts.axis("", charts.HOURS), charts.axis(words.with_unit(target), charts.FROM_ZERO)
    days_x, days_y = charts.axis("", charts.DAYS), charts.axis(words.per_day(total), charts.FROM_ZERO)
    issue_time = [charts.upright(charts.listed(site.local([at]))[0])]
    if not near:
        return _named_once(charts.figure(far, days_x, days_y, height=320)) if far else None
    if not far:
        return _named_once(charts.figure(near, hours_x, hours_y, height=320, shapes=issue_time))

    abreast = charts.figure(
        [*near, *(each | {"xaxis": "x2", "yaxis": "y2"} for each in far)],
        hours_x | {"domain": [0, 0.58]},
        hours_y,
        xaxis2=days_x | {"domain": [0.61, 1], "anchor": "y2"},
        yaxis2=days_y | {"anchor": "x2", "side": "right"},
        height=340,
        shapes=issue_time,
    )
    return _named_once(abreast) | {"narrow": STACKED}


def forecast_traces(x: Any, rows: pd.DataFrame, name: str = "Forecast", colour: str = charts.BLUE) -> list[Trace]:
    """The bands that `rows` have quantiles for, and their `mean`."""
    outer = charts.band(x, rows.q10, rows.q90, "80% band")
    has_inner = "q25" in rows
    inner = charts.band(x, rows.q25, rows.q75, "50% band", "var(--inner)") if has_inner else []
    inner = [each | {"hovertemplate": "", "hoverinfo": "skip"} for each in inner]
    return [*outer, *inner, charts.line(x, rows["mean"], name, colour, legendrank=2)]


def measured_trace(x: Any, values: Any, size: float = 5) -> Trace:
    return charts.dots(x, values, "Measured", size=size) | {"legendrank": 1}


def _intervals(site: Site, forecasts: dict[str, pd.DataFrame], target: str, before: pd.DataFrame) -> list[Trace]:
    """Each interval has one forecast: the intraday one while it is the newer, and else the day-ahead one."""
    rows = stack(own[(own.target == target) & ~own.total] for own in forecasts.values())
    if rows.empty:
        return []
    is_rolling = rows.horizon.map(lambda name: HORIZONS[name].is_rolling)
    hours, later = rows[is_rolling], rows[~is_rolling]
    if len(hours) and len(later):
        is_newer = hours.issued_at.max() >= later.issued_at.max()
        hours, later = (hours, later[later.valid_at >= hours.valid_until.max()]) if is_newer else (hours[:0], later)

    traces = []
    for own, name, colour in ((hours, "Next hours", charts.GREEN), (later, "Forecast", charts.BLUE)):
        traces += _centred(own, forecast_traces(site.local(own.valid_at), own, name, colour)) if len(own) else []
    if len(before):
        size = 5 if len(before) < 100 else 3.5
        traces += _centred(before, [measured_trace(site.local(before.valid_at), before.observed, size)])
    return traces


def _centred(rows: pd.DataFrame, traces: list[Trace]) -> list[Trace]:
    """Drawn in the middle of their intervals. Hovering still gives the start."""
    step = (rows.valid_until - rows.valid_at).median()
    return [each | {"xperiod": step / pd.Timedelta(milliseconds=1), "xperiodalignment": "middle"} for each in traces]


def _days(forecast: pd.DataFrame, measured: pd.Series) -> list[Trace]:
    if len(forecast) < 3:  # a line through today and tomorrow says no more than their numbers do
        return []
    measured = measured[measured.index >= forecast.index[0] - DAYS_BEFORE * DAY] if len(measured) else measured
    dots = [measured_trace(measured.index, measured)] if len(measured) else []
    return [*forecast_traces(forecast.index, forecast), *dots]


def _named_once(figure: Figure) -> Figure:
    """Traces of one name share an entry in the legend, which hides or shows them together."""
    named: set[str] = set()
    for each in figure["data"]:
        each.setdefault("legendgroup", each["name"])
        each["showlegend"] = each["showlegend"] and each["name"] not in named
        named.add(each["name"])
    return figure
