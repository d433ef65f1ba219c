"""The few numbers that say most about a table's rows. Dagster plots them from night to night."""

import json
import re
from collections.abc import Callable
from typing import Any

import pandas as pd

from solar_pipeline.aggregation.daily import TOTAL_PER_MEAN
from solar_pipeline.core.schema import DAILY_TOTALS, TOTAL_OF
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import HOUR
from solar_pipeline.evaluation.metrics import forecast_metrics
from solar_pipeline.evaluation.monitoring import RECENT, record_skill
from solar_pipeline.evaluation.verification import leaderboard, scored
from solar_pipeline.forecasting.outlook.lags import LAG_FEATURES
from solar_pipeline.lake import Lake, Part, fingerprint, stack
from solar_pipeline.lake.cache import cached
from solar_pipeline.quality.checks import EXCLUDING
from solar_pipeline.reports import words
from solar_pipeline.reports.trust import leading_rows

Numbers = dict[str, Any]
KEY_COLUMNS = {  # all that is read of the largest tables
    "raw_observations": "time|file",
    "validated_observations": "time|.*_flag",
    "estimates": "valid_at|target|mean|observed|filled",
}


def main_target(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows.target == words.targets(rows)[0]]


def forecast_total(site: Site, forecast: pd.DataFrame) -> Numbers:
    """The main target's total over a horizon, or for the day ahead over tomorrow.

    Gives its `mean`, its `unit`, its `first` and `last` interval and their `end`. Where it has a row for that total,
    also `q10`, `q90` and `issued_at`: the quantiles of intervals do not add up.
    """
    rows = leading_rows(forecast)
    intervals, target = main_target(rows[~rows.total]), words.targets(rows)[0]
    summed = TOTAL_OF.get(target, target)
    if len(totals := rows[rows.total & (rows.target == summed)]):
        total = totals.iloc[0][["mean", "q10", "q90", "issued_at"]].to_dict()
    else:
        hours = (intervals.valid_until - intervals.valid_at) / HOUR
        total = {"mean": (intervals["mean"] * hours).sum() * TOTAL_PER_MEAN[target]}
    span = {"first": intervals.valid_at.min(), "last": intervals.valid_at.max(), "end": intervals.valid_until.max()}
    return total | span | {"unit": words.unit(summed)}


def record_scores(record: pd.DataFrame) -> Numbers:
    """Every metric of one target's track record, with `skill_pct` against its persistence ensemble."""
    rows = scored(record)
    return {"issues": record.issued_at.nunique(), "skill_pct": 100 * record_skill(rows)} | forecast_metrics(rows)


def horizon_leaderboard(lake: Lake, site: Site, horizon: str) -> pd.DataFrame:
    """The leaderboard of each target in the horizon's standing backtest, the main target first."""

    def build() -> pd.DataFrame:
        rows = lake.read_all("backtests", site.name, under=horizon)
        boards = (leaderboard(rows[rows.target == target]).assign(target=target) for target in words.targets(rows))
        return stack(board.assign(horizon=horizon) for board in boards)

    inputs = fingerprint(lake.digests("backtests", site.name, horizon))
    return cached((lake.store.location(), site.name, "leaderboard", horizon), inputs, build)


def share_of_estimate(estimates: pd.DataFrame) -> float | None:
    """What was measured, over what was estimated for the same intervals."""
    expected = estimates["mean"][estimates.observed.notna()].sum()
    return estimates.observed.sum() / expected if expected else None


def headline_scores(scores: Numbers, target: str) -> Numbers:
    """Of a leaderboard row or `record_scores`."""
    error = f"mean absolute error ({words.unit(target)})"
    names = {"skill_pct": "skill (%)", "mae": error, "coverage_80_pct": "in the 80% band (%)"}
    return {name: scores.get(key) for key, name in names.items()}


def key_rows(lake: Lake, part: Part) -> pd.DataFrame:
    """A part's rows, in at least the columns that KEY_NUMBERS read."""
    written, pattern = getattr(lake.footer(part), "columns", ()), KEY_COLUMNS.get(part.table, ".*")
    return lake.read(part, [name for name in written if re.fullmatch(pattern, name)] or None)


def _flags(site: Site, rows: pd.DataFrame) -> Numbers:
    left_out = rows.filter(regex="_flag$").isin(EXCLUDING).any(axis=1)
    return {"rows with a value left out": left_out.sum(), "rows with a value left out (%)": 100 * left_out.mean()}


def _means(rows: pd.DataFrame, columns: Any, interval: str) -> Numbers:
    numbers = {}
    for column in filter(rows.__contains__, columns):
        numbers[f"{interval} of {words.name(column).lower()}"] = rows[column].count()
        numbers[f"mean {words.name(column).lower()} ({words.unit(column)})"] = rows[column].mean()
    return numbers


def _spreads(site: Site, rows: pd.DataFrame) -> Numbers:
    return {
        f"standard deviation of {name}{suffix} ({words.unit(name)})": rows[name + suffix].std()
        for name in filter(rows.__contains__, DAILY_TOTALS)
        for suffix in ("", "_difference")
    }


def _selection(site: Site, rows: pd.DataFrame) -> Numbers:
    return {"candidates": len(main_target(rows)), "selected": main_target(rows).selected.sum()}


def _recipe(site: Site, rows: pd.DataFrame) -> Numbers:
    recipe = main_target(rows).iloc[0]
    return {
        "model": recipe.model,
        "trained until": words.moment(recipe.cutoff, site),
        "features": len(json.loads(recipe.features)),
    }


def _forecast(site: Site, rows: pd.DataFrame) -> Numbers:
    total, first = forecast_total(site, rows), main_target(rows).iloc[0]
    names = {"mean": "expected total", "q10": "low total, q10", "q90": "high total, q90"}
    numbers = {f"{name} ({total['unit']})": total.get(key) for key, name in names.items()}
    return numbers | {"issued": words.moment(first.issued_at, site), "model": first.model, "revision": first.revision}


def _record(site: Site, rows: pd.DataFrame) -> Numbers:
    rows = main_target(rows)
    counts = {"issues": rows.issued_at.nunique(), "replays": rows.issued_at[~rows.in_time].nunique()}
    return counts | headline_scores(record_scores(rows), rows.target.iloc[0])


def _estimates(site: Site, rows: pd.DataFrame) -> Numbers:
    rows = main_target(rows)
    share = share_of_estimate(rows[rows.valid_at > rows.valid_at.max() - RECENT])
    return {"filled": rows.filled.sum(), "measured over estimated, last 30 days (%)": share and 100 * share}


#: By table: (site, rows) gives numbers, and a few texts, by name. A null is left out.
KEY_NUMBERS: dict[str, Callable[[Site, pd.DataFrame], Numbers]] = {
    "raw_observations": lambda site, rows: {"files": rows.file.nunique(), "days": site.dates(rows.time).nunique()},
    "weather_forecasts": lambda site, rows: {"issues": rows.issued_at.nunique()},
    "validated_observations": _flags,
    "hourly_observations": lambda site, rows: _means(rows, TOTAL_OF, "hours"),
    "daily_observations": lambda site, rows: _means(rows, DAILY_TOTALS, "days"),
    "plant_condition": lambda site, rows: {"share of earlier output (%)": 100 * rows.output_share.iloc[-1]},
    "seasonal_differences": _spreads,
    "lag_windows": lambda site, rows: {"lags": sum(lag.name in rows for lag in LAG_FEATURES)},
    "selected_features": _selection,
    "trained_models": _recipe,
    "forecasts": _forecast,
    "track_record": _record,
    "estimates": _estimates,
    "health": lambda site, rows: dict(zip(rows.check, rows.value, strict=True)),
}
