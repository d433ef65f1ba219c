"""One row for each interval, from the newest issue that has it."""

from functools import cache

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import middles_of
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS, QUARTER_HOUR
from solar_pipeline.core.sun import HOUR
from solar_pipeline.forecasting.day_figures import day_figures, is_day
from solar_pipeline.forecasting.rows import is_derived
from solar_pipeline.lake import Lake, stack
from solar_pipeline.operations import archive
from solar_pipeline.operations.portfolios import past_errors
from solar_pipeline.queries.issues import Span
from solar_pipeline.queries.subjects import Subject


def is_rolling(rows: pd.DataFrame) -> pd.Series:
    """Marks the rows of a forecast that is issued all day long."""
    return rows.horizon.isin([name for name, kind in HORIZONS.items() if kind.is_rolling])


def dates_of(clock: Site, days: pd.DataFrame) -> pd.DatetimeIndex:
    """The date of each row of a day. It goes by the middle, since a portfolio's day may span several clocks'."""
    return clock.dates(middles_of(days))


def days(subject: Subject, issues: pd.DataFrame, span: Span | None) -> pd.DataFrame:
    """Each day's energy and insolation, as the report gives them: see `day_figures`."""
    rows = issues[is_day(issues)]
    if subject.portfolio is None:  # what was issued under an earlier `timezone` has other days
        rows = rows[subject.clock.utc(subject.clock.dates(rows.valid_at)) == rows.valid_at]
    if span:
        dates = dates_of(subject.clock, rows)
        rows = rows[(dates >= span.first_day) & (dates <= span.last_day)]
    return day_figures([rows])


def intervals(
    lake: Lake, subject: Subject, issues: pd.DataFrame, span: Span | None, step: pd.Timedelta, clock: Site
) -> pd.DataFrame:
    """Power and irradiance in the intervals of `step` on the `clock`. One that is only partly forecast is left out."""
    rows = issues[~issues.total & issues.target.isin(["ac_power", "ghi"])]
    rows = without_partial_updates(rows) if subject.portfolio else _without_earlier_clock(subject.clock, rows)
    if span:
        rows = rows[(rows.valid_until > span.start) & (rows.valid_at < span.end)]
    rows = rows.iloc[np.lexsort([is_rolling(rows), rows.issued_at.to_numpy("datetime64[us]")])].reset_index(drop=True)
    found = stack(_at_step(lake, subject, own, step, clock) for _, own in rows.groupby("target"))
    if len(found) and span:
        found = found[(found.valid_at >= span.start) & (found.valid_until <= span.end)]
    return found.drop(columns="within_hour", errors="ignore") if step == HOUR else found


def without_partial_updates(totals: pd.DataFrame) -> pd.DataFrame:
    """An intraday total that sums fewer plants than the day-ahead one before it would read as a drop in output."""
    plants = totals[~is_rolling(totals)].groupby("issued_at").plants.last()
    if plants.empty:
        return totals
    before = plants.to_numpy()[(plants.index.searchsorted(totals.issued_at, side="right") - 1).clip(0)]
    return totals[~is_rolling(totals) | (totals.plants >= before)]


def _without_earlier_clock(site: Site, rows: pd.DataFrame) -> pd.DataFrame:
    """After `timezone` is corrected, the first issue may have an earlier time than the last one of the wrong clock.

    That one is known by its end, which is not one of the site's midnights.
    """
    ends = rows[~is_rolling(rows)].groupby("issued_at").valid_until.max()
    on_the_clock = ends.index[site.utc(site.dates(ends)) == pd.DatetimeIndex(ends)]
    if on_the_clock.empty:
        return rows
    return rows[is_rolling(rows) | rows.issued_at.isin(on_the_clock) | (rows.issued_at < on_the_clock.min())]


def _at_step(lake: Lake, subject: Subject, rows: pd.DataFrame, step: pd.Timedelta, clock: Site) -> pd.DataFrame:
    """`rows` are of one target, and their labels rise with their precedence. One that fits is given as it is."""
    quarters = _newest_by_quarter(rows)
    on_the_clock = clock.local(quarters.time)
    quarters["start"] = quarters.time - (on_the_clock - on_the_clock.floor(step)).to_numpy()
    by_interval = quarters.groupby("start").label.agg(["min", "max", "size"])
    by_interval = by_interval[by_interval["size"] == step // QUARTER_HOUR]

    newest = rows.loc[by_interval["max"]]
    is_same_interval = (newest.valid_at == by_interval.index) & (newest.valid_until == by_interval.index + step)
    fits = is_same_interval.to_numpy() & (by_interval["min"] == by_interval["max"]).to_numpy()
    others = quarters[quarters.start.isin(by_interval.index[~fits])]
    converted = _converted(lake, subject, rows, others, step) if len(others) else pd.DataFrame()
    found = stack([newest[fits], converted])
    return found.sort_values("valid_at") if len(found) else found


def _newest_by_quarter(rows: pd.DataFrame) -> pd.DataFrame:
    """For each quarter-hour that any of `rows` has, its `time` and the `label` of the last row that does."""
    labels = rows.index.repeat((rows.valid_until - rows.valid_at) // QUARTER_HOUR)
    within = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    quarters = pd.DataFrame({"time": rows.valid_at[labels].array + within * QUARTER_HOUR, "label": labels})
    return quarters.drop_duplicates("time", keep="last").sort_values("time", ignore_index=True)


def _converted(
    lake: Lake, subject: Subject, rows: pd.DataFrame, quarters: pd.DataFrame, step: pd.Timedelta
) -> pd.DataFrame:
    """The intervals that `quarters` fill. Each says of itself what its newest quarter's row does."""
    from solar_pipeline.forecasting.resampling import in_quarter_hours, means_over  # this loads the models' modules

    parts = in_quarter_hours(subject.sites, rows[rows.issued_at.isin(rows.issued_at[quarters.label])])
    keys = pd.MultiIndex.from_arrays([parts.index, parts.valid_at])
    parts = parts.iloc[keys.get_indexer(pd.MultiIndex.from_frame(quarters[["label", "time"]]))]
    if (count := step // QUARTER_HOUR) == 1:
        return parts

    starts = quarters.start.array[::count]
    newest = parts.iloc[parts.index.to_numpy().reshape(-1, count).argmax(axis=1) + np.arange(0, len(parts), count)]
    newest = newest.reset_index(drop=True).assign(valid_at=starts, valid_until=starts + step)
    # Quarters that only follow the sun's path share their hour's error.
    is_measured = ~is_derived(rows.loc[quarters.label]).to_numpy().reshape(-1, count).all(axis=1)
    is_joined = is_measured & (quarters.groupby("start").label.nunique() > 1).to_numpy()
    correlation = np.ones(len(newest))
    correlation[is_joined] = _correlations(lake, subject, newest[is_joined], step)
    return newest.assign(**means_over(parts, count, correlation))


def _correlations(lake: Lake, subject: Subject, rows: pd.DataFrame, step: pd.Timedelta) -> np.ndarray:
    """Within each of `rows`, from the errors at like leads that were known when its model was fitted."""
    from solar_pipeline.forecasting.portfolio.total import lead_classes
    from solar_pipeline.forecasting.resampling import correlation_within

    @cache
    def errors(horizon: str) -> pd.DataFrame:
        issues = ((site, archive.latest(lake, site.name, horizon)) for site in subject.sites)
        found = [
            past_errors(lake, site, horizon, own.model[0], rows.target.iloc[0]) for site, own in issues if len(own)
        ]
        return stack(found)

    @cache
    def learned(horizon: str, lead: int, fitted: pd.Timestamp) -> float:
        past = errors(horizon)
        known = past[(past.lead == lead) & (past.valid_until <= fitted)] if len(past) else past
        return correlation_within(subject.clock, known, step)

    found = np.empty(len(rows))
    for (horizon, issued_at), own in rows.groupby(["horizon", "issued_at"]).indices.items():
        fitted = HORIZONS[horizon].last_fit(subject.clock, issued_at)
        found[own] = [learned(horizon, lead, fitted) for lead in lead_classes(subject.clock, rows.iloc[own])]
    return found
