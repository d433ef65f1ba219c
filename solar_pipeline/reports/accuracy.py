"""The backtest in pictures: one model's held-out forecasts of one target against what was measured."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from solar_pipeline.core.schema import DAILY_TOTALS, LEVELS, quantile_column
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.core.sun import DAY
from solar_pipeline.evaluation.verification import breakdown, by_day_ahead, lead_unit, scored
from solar_pipeline.forecasting.names import REFERENCE
from solar_pipeline.forecasting.rows import days_ahead
from solar_pipeline.reports import theme, words
from solar_pipeline.reports.bands import over_time
from solar_pipeline.reports.page import render

DAYS_SHOWN, HOURLY_DAYS_SHOWN = 120, 7
LINES = {"Forecast": theme.BLUE, "Reference": theme.ORANGE}


def section(site: Site, backtests: dict[str, pd.DataFrame], board: pd.DataFrame, champions: dict[str, str]) -> str:
    """The leaderboards of the horizons in `backtests`, the main target's figures, and every horizon's champion."""
    tests = []
    for horizon, backtest in backtests.items():
        for position, target in enumerate(words.targets(backtest)):
            rows, model = backtest[backtest.target == target], champions[horizon]
            if len(counted := scored(rows)):
                ranking = board[(board.horizon == horizon) & (board.target == target)]
                test = {"horizon": horizon, "target": target, "champion": model, **_ranking(ranking)}
                period = words.period(counted.valid_at.min(), counted.valid_at.max(), site)
                own = backtest[backtest.model == model]
                days = by_day_ahead(site, own).to_dict("records") if HORIZONS[horizon].first_day else []
                test |= {"interval": words.interval(counted), "days": days}
                tests.append(test | {"period": period, "pictures": {} if position else _pictures(site, rows, model)})
    best = board[board.model == board.horizon.map(champions)].drop_duplicates("horizon") if len(board) else board
    return render("accuracy.html", tests=tests, best=_ranking(best), reference=REFERENCE)


def _ranking(board: pd.DataFrame) -> dict[str, Any]:
    """Leaderboard rows, and the span of skill (%) on which their intervals are drawn."""
    ends = board.filter(regex="^skill").to_numpy(float).ravel()
    return {"board": board.to_dict("records"), "scale": (np.nanmin([*ends, -5]), np.nanmax([*ends, 5]))}


def _pictures(site: Site, rows: pd.DataFrame, model: str) -> dict[str, str]:
    target, rows = rows.target.iloc[0], rows[rows["mean"].notna() & ~rows.total]
    own = rows[rows.model == model]
    if (counted := scored(own)).empty:
        return {}
    both = pd.concat([own.assign(model="Forecast"), rows[rows.model == REFERENCE].assign(model="Reference")])
    both = both.reset_index(drop=True)
    return {
        "series": over_time(site, latest_days(site, own), target),
        "scatter": _scatter(counted, target),
        "residuals": _residuals(counted, target),
        "reliability": _reliability(counted),
        "lead": _by_lead(breakdown(both, site, "lead"), target, lead_unit(both)),
        "sky": _by_sky(skies, target) if len(skies := breakdown(both, site, "sky")) else "",
    }


def latest_days(site: Site, rows: pd.DataFrame) -> pd.DataFrame:
    """What is legible of measured forecasts: four months of days, or a week of hours as forecast the day before."""
    span = (DAYS_SHOWN if rows.target.iloc[0] in DAILY_TOTALS else HOURLY_DAYS_SHOWN) * DAY
    rows = _last_forecasts(site, rows)
    end = rows.valid_at[rows.observed.notna()].max()
    return rows[rows.valid_at.between(end - span, end, "right")].sort_values("issued_at", kind="stable")


def _last_forecasts(site: Site, rows: pd.DataFrame) -> pd.DataFrame:
    """Of a day-ahead forecast, each day from the day before's last issue alone, as two may differ in their step."""
    if not (first_day := HORIZONS[rows.horizon.iloc[0]].first_day):
        return rows
    rows = rows[days_ahead(site, rows) == first_day]
    return rows[rows.issued_at == rows.issued_at.groupby(site.dates(rows.valid_at)).transform("max")]


@theme.chart(bottom=42, height=226)
def _scatter(ax: Axes, rows: pd.DataFrame, target: str) -> None:
    top = max(rows.observed.max(), rows["mean"].max())
    theme.cloud(ax, rows.observed, rows["mean"])
    ax.plot([0, top], [0, top], color=theme.INK, linewidth=0.8)
    theme.label(ax, f"Measured ({words.unit(target)})", f"Forecast ({words.unit(target)})")


@theme.chart(bottom=42, height=226)
def _residuals(ax: Axes, rows: pd.DataFrame, target: str) -> None:
    errors = rows["mean"] - rows.observed
    reach = errors.abs().max() or 1
    counts, edges = np.histogram(errors, 31, (-reach, reach))
    ax.stairs(100 * counts / counts.sum(), edges, fill=True, color=theme.BLUE)
    ax.axvline(0, color=theme.INK, linewidth=0.8)
    theme.label(ax, f"Forecast less measured ({words.unit(target)})", "Share of forecasts (%)")


@theme.chart(bottom=42, height=226)
def _reliability(ax: Axes, rows: pd.DataFrame) -> None:
    quantiles, observed = rows[list(map(quantile_column, LEVELS))].to_numpy(), rows[["observed"]].to_numpy()
    below = (observed < quantiles).mean(axis=0) + (observed == quantiles).mean(axis=0) / 2
    ax.plot([0, 100], [0, 100], color=theme.INK, linewidth=0.8)
    ax.plot(100 * np.array(LEVELS), 100 * below, "o-")
    ax.set(xlim=(0, 100), ylim=(0, 100))
    theme.label(ax, "Forecast quantile (%)", "Measurements below it (%)")


@theme.chart()
def _by_lead(ax: Axes, table: pd.DataFrame, target: str, unit: str) -> None:
    for (name, own), style in zip(table.groupby("model"), ("o-", "--"), strict=False):
        ax.plot(own.lead, own.mae, style, color=LINES[name], label=name)
    ax.set_ylim(0, 1.1 * table.mae.max() or 1)
    ax.locator_params("x", integer=True)
    _errors(ax, unit.capitalize() if unit == "days ahead" else f"{unit.capitalize()} after the issue", target)


@theme.chart()
def _by_sky(ax: Axes, table: pd.DataFrame, target: str) -> None:
    errors = table.pivot(index="sky", columns="model", values="mae").reindex(table.sky.unique())
    places = np.arange(len(errors))
    for name, offset in zip(errors, (-0.19, 0.19), strict=False):
        ax.bar(places + offset, errors[name], 0.36, color=LINES[name], label=name)
    ax.set_xticks(places, errors.index.str.capitalize())
    ax.margins(x=0.05)
    _errors(ax, "How the sky turned out", target)


def _errors(ax: Axes, across: str, target: str) -> None:
    theme.label(ax, across, f"Mean miss ({words.unit(target)})")
    theme.legend(ax)
