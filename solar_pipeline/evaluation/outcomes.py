"""Forecasts beside what happened, at the step at which that was measured."""

import pandas as pd

from solar_pipeline.forecasting.rows import DISTRIBUTION, is_derived
from solar_pipeline.forecasting.table import Table, clear_output

KEYS = ["issued_at", "valid_at", "valid_until", "total"]
OUTCOMES = ["observed", "scale", "scored"]


def with_outcomes(forecasts: pd.DataFrame, table: Table) -> pd.DataFrame:
    """Add `observed`, `scale` and `scored`. A total is observed only when each of its intervals was.

    Rows that were derived from hours, for want of finer measurements, become those hours again.
    """
    rows = _outcomes(table, table.rows[table.rows.issued_at.isin(forecasts.issued_at)]).sort_values(
        ["issued_at", "valid_at"]
    )
    known = [rows, _running_totals(rows) if table.days is None else table.days.assign(observed=table.days.metered)]
    if table.parts is not None:
        parts = table.parts.rows
        hour_at = forecasts[KEYS].merge(parts.assign(total=False), how="left", on=KEYS).hour_at
        forecasts = as_hours(forecasts, hour_at.set_axis(forecasts.index))
        known.append(_outcomes(table, parts))
    outcomes = pd.concat([each.reindex(columns=[*KEYS, *OUTCOMES]) for each in known])
    return forecasts.merge(outcomes, how="left", on=KEYS)


def as_hours(forecasts: pd.DataFrame, hour_at: pd.Series) -> pd.DataFrame:
    """With each whole hour of derived rows as one row again, in the place of its first. `hour_at` is each row's hour.

    They are that hour's forecast laid along the sun's path, so the means of their quantiles are its quantiles.
    """
    derived = is_derived(forecasts)
    parts = forecasts[derived]
    by_hour = parts.groupby([*(parts[key] for key in parts.filter(["issued_at", "model", "target"])), hour_at[derived]])
    hours = parts.assign(
        **by_hour[list(parts.filter(regex=DISTRIBUTION))].transform("mean"),
        valid_until=by_hour.valid_until.transform("max"),
        within_hour=None,
    )
    rows = pd.concat([forecasts[~derived], hours[parts.valid_at == hour_at[derived]]]).sort_index()
    return rows.astype({"within_hour": "str"}) if derived.any() else rows


def _outcomes(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    return rows[KEYS[:-1]].assign(
        total=False, observed=rows.metered, scale=clear_output(table.plant, rows), scored=rows.scored
    )


def _running_totals(rows: pd.DataFrame) -> pd.DataFrame:
    """From each issue's first interval to the end of each."""
    by_issue = rows.groupby("issued_at")
    sums = by_issue[["observed", "scale"]].cumsum(skipna=False)
    return rows.assign(
        **sums, valid_at=by_issue.valid_at.transform("first"), scored=by_issue.scored.cummax(), total=True
    )
