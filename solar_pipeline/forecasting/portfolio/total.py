"""The total of several plants' forecasts. Hours are matched in UTC, and days by each plant's own calendar."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from solar_pipeline.core.schema import GRID, quantile_column
from solar_pipeline.core.sites import Site
from solar_pipeline.forecasting.calibration import quantiles_at
from solar_pipeline.forecasting.portfolio.correlation import correlation, normal_scores, on_grid
from solar_pipeline.forecasting.totals import sum_of


@dataclass(frozen=True)
class Member:
    """One issue of a plant's `ac_power` or `energy`, and earlier out-of-sample forecasts of it with `observed`."""

    site: Site
    forecast: pd.DataFrame
    verified: pd.DataFrame


def total(members: Sequence[Member], correlated: np.ndarray | None = None) -> pd.DataFrame:
    """A forecast table for the intervals that every member forecasts, issued when the last of them issued.

    The plants' errors are `correlated` as given, or else as those known by then were.
    """
    target = members[0].forecast.target.iloc[0]
    issues = [member.forecast.issued_at.iloc[0] for member in members]
    tables = _same_days(members) if target == "energy" else _same_hours([member.forecast for member in members])
    if tables[0].empty:
        return pd.DataFrame()
    if correlated is None:
        scores = pd.concat([_known_scores(member, target, max(issues)) for member in members], axis=1, sort=True)
        correlated = correlation([member.site for member in members], scores, target)
    by_interval = np.stack([on_grid(table) for table in tables], axis=1)
    sums = np.array([sum_of(plants, correlated) if plants.any() else np.zeros(len(GRID)) for plants in by_interval])

    levels = sorted({level for member in members for level in member.site.levels})
    together = pd.concat(tables).groupby(level=0)
    rows = {
        "issued_at": max(issues),
        "valid_at": together.valid_at.min(),
        "valid_until": together.valid_until.max(),
        "target": target,
        "total": tables[0].total,
        "plants": len(members),
        "oldest_issued_at": min(issues),
        "mean": together["mean"].sum(),
    }
    quantiles = quantiles_at(sums, np.array(levels)).T
    return pd.DataFrame(rows | dict(zip(map(quantile_column, levels), quantiles, strict=True)))


def _same_days(members: Sequence[Member]) -> list[pd.DataFrame]:
    tables = [
        member.forecast.set_index([member.site.dates(member.forecast[end]) for end in ("valid_at", "valid_until")])
        for member in members
    ]
    shared = [span for span in tables[0].index if all(span in table.index for table in tables)]
    return [table.loc[shared].reset_index(drop=True) for table in tables]


def _same_hours(forecasts: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """The hours of most plants. Where clocks differ by part of an hour, the two hours that overlap one are averaged."""
    minutes = [forecast.valid_at.iloc[0].minute for forecast in forecasts]
    hours = forecasts[minutes.index(Counter(minutes).most_common(1)[0][0])][["valid_at", "valid_until", "total"]]
    first, last = max(rows.valid_at.min() for rows in forecasts), min(rows.valid_at.max() for rows in forecasts)
    hours = hours[hours.valid_at.between(first, last)].reset_index(drop=True)

    def at_hours(forecast: pd.DataFrame) -> pd.DataFrame:
        wanted, given = (rows.valid_at.to_numpy("datetime64[s]").astype(float) for rows in (hours, forecast))
        numbers = forecast.filter(regex=r"^(mean|q\d\d)$")
        return hours.join(pd.DataFrame({name: np.interp(wanted, given, values) for name, values in numbers.items()}))

    return list(map(at_hours, forecasts))


def _known_scores(member: Member, target: str, at: pd.Timestamp) -> pd.Series:
    """By day or hour, from the last forecast of each whose measurement had arrived by `at`."""
    rows = member.verified
    if len(rows):
        rows = rows[
            (rows.valid_until <= at) & rows.scored & ~rows.total & rows.observed.notna() & (rows.q95 > rows.q05)
        ]
    if rows.empty:
        return pd.Series(index=pd.DatetimeIndex([]), dtype=float)
    rows = rows.sort_values("issued_at", kind="stable").drop_duplicates("valid_at", keep="last")
    hours = pd.DatetimeIndex(rows.valid_at).tz_localize(None).floor("h")
    scores = pd.Series(normal_scores(rows), member.site.dates(rows.valid_at) if target == "energy" else hours)
    return scores[~scores.index.duplicated()]
