"""Verification as the field does it: daylight only, on shared intervals, with an interval on every difference."""

from typing import Literal

import numpy as np
import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.evaluation.metrics import forecast_metrics, pinball
from solar_pipeline.forecasting.names import REFERENCE
from solar_pipeline.forecasting.rows import days_ahead, in_daylight, steps_of

BLOCK_DAYS = 14  # errors persist for about as long as a spell of weather
RESAMPLES = 1000
KEYS = ["target", "issued_at", "valid_at"]  # of a forecast, where its rows have them
SKY_CLASSES = {"overcast": 0.4, "cloudy": 0.8, "clear": np.inf}  # upper edges, as shares of a clear interval


def scored(rows: pd.DataFrame) -> pd.DataFrame:
    """The intervals that count: measured, in daylight, and not totals."""
    return rows[rows.scored.eq(True) & rows.observed.notna() & ~rows.total]


def scored_today(site: Site, rows: pd.DataFrame) -> pd.DataFrame:
    """The measured daylight intervals of their issue's own day that `scored` leaves out, marked as scored.

    A day-ahead forecast is ranked from tomorrow on, so these are judged apart.
    """
    rows = rows[~rows.scored.eq(True) & rows.observed.notna() & ~rows.total & (steps_of(rows) <= HOUR)]
    rows = rows[days_ahead(site, rows) == 0]
    return rows[in_daylight(site, rows)].assign(scored=True) if len(rows) else rows


def paired(rows: pd.DataFrame, model: str, other: str) -> pd.DataFrame:
    """The pinball `loss` and `square`d error of `model` beside `other`'s, on the intervals that both forecast."""
    return _side_by_side(_errors(rows[rows.model == model]), _errors(rows[rows.model == other]))


def _errors(rows: pd.DataFrame) -> pd.DataFrame:
    """The KEYS, `loss` and `square` of the intervals that one model forecast."""
    errors = rows.filter(KEYS).assign(loss=pinball(rows), square=(rows["mean"] - rows.observed) ** 2)
    return errors[rows["mean"].notna()]


def _side_by_side(errors: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    return errors.merge(others, on=list(errors.columns.intersection(KEYS)), suffixes=("", "_other"))


def skill_interval(pairs: pd.DataFrame) -> tuple[float, float, float]:
    """The share of the other's pinball loss that the model saves, with its 95% circular block-bootstrap interval."""
    days = pairs.groupby(pairs.valid_at.dt.floor("D"))[["loss", "loss_other"]].sum().to_numpy()
    if not days[:, 1].any():
        return np.nan, np.nan, np.nan
    block = int(np.clip(len(days) // 8, 1, BLOCK_DAYS))
    starts = np.random.default_rng(0).integers(len(days), size=(RESAMPLES, len(days) // block))
    from_each_day = sum(np.roll(days, -offset, axis=0) for offset in range(block))
    sums = np.take(from_each_day, starts, axis=0).sum(axis=1)
    sums = sums[sums[:, 1] > 0]
    low, high = np.quantile(1 - sums[:, 0] / sums[:, 1], [0.025, 0.975])
    return 1 - days[:, 0].sum() / days[:, 1].sum(), low, high


def miss_saved(rows: pd.DataFrame, own: str, other: str) -> dict[str, float]:
    """For two columns of point forecasts: the percentage of `other`'s mean absolute error that `own` saves.

    It is `skill_pct`, with its 95% interval from `skill_low_pct` to `skill_high_pct`.
    """
    misses = rows[[own, other]].sub(rows.observed, axis=0).abs().set_axis(["loss", "loss_other"], axis=1)
    shares = skill_interval(misses.assign(valid_at=rows.valid_at))
    names = ("skill_pct", "skill_low_pct", "skill_high_pct")
    return {name: 100 * share for name, share in zip(names, shares, strict=True)}


def leaderboard(rows: pd.DataFrame) -> pd.DataFrame:
    """Every metric for each model in one target's backtest, best first.

    `skill_pct` (with `skill_low_pct` and `skill_high_pct`) and `rmse_skill_pct` are against the best mix of
    climatology and persistence (Yang 2019); `climatology_skill_pct` is against the climatological ensemble.
    """
    rows = scored(rows)
    mix, ensemble = (_errors(rows[rows.model == name]) for name in (REFERENCE, "climatology"))
    board = [
        {"model": model, **forecast_metrics(own), **_skills(_errors(own), mix, ensemble)}
        for model, own in rows.groupby("model")
    ]
    if not board:
        return pd.DataFrame(columns=["model", "n", "missing"])
    table = pd.DataFrame(board)
    return table.sort_values([key for key in ("missing", "pinball") if key in table], ignore_index=True)


def _skills(errors: pd.DataFrame, of_mix: pd.DataFrame, of_ensemble: pd.DataFrame) -> dict[str, float]:
    mix, ensemble = _side_by_side(errors, of_mix), _side_by_side(errors, of_ensemble)
    skill, low, high = skill_interval(mix)
    return {
        "skill_pct": 100 * skill,
        "skill_low_pct": 100 * low,
        "skill_high_pct": 100 * high,
        "rmse_skill_pct": 100 * _saving(np.sqrt(mix.square.sum()), np.sqrt(mix.square_other.sum())),
        "climatology_skill_pct": 100 * _saving(ensemble.loss.sum(), ensemble.loss_other.sum()),
    }


def _saving(loss: float, other: float) -> float:
    return 1 - loss / other if other else np.nan


def sky_class(rows: pd.DataFrame) -> pd.Series:
    """How bright each interval turned out, against the brightest twentieth of the rows."""
    ratio = rows.observed / rows.scale.where(rows.scale > 0)
    return pd.cut(ratio / ratio.quantile(0.95), [-np.inf, *SKY_CLASSES.values()], labels=list(SKY_CLASSES))


def lead_unit(rows: pd.DataFrame) -> Literal["hours", "days ahead", "days"]:
    """What `breakdown` counts leads in: the "days" of daily rows, and else "hours" unless the reach is long.

    The first hour or day after the issue is 1. "days ahead" are the calendar's, so today is 0 and tomorrow 1.
    """
    rows = rows[~rows.total]
    if steps_of(rows).max() > HOUR:
        return "days"
    return "days ahead" if (rows.valid_at - rows.issued_at).max() > 2 * DAY else "hours"


def breakdown(rows: pd.DataFrame, site: Site, by: Literal["lead", "month", "sky"]) -> pd.DataFrame:
    """The metrics of each model by `lead` (see `lead_unit`), `month` or `sky`. Only leads count today's intervals."""
    unit = lead_unit(rows)
    rows = pd.concat([scored(rows), scored_today(site, rows)], ignore_index=True) if by == "lead" else scored(rows)
    lead = rows.valid_until - rows.issued_at
    leads = {"hours": np.ceil(lead / HOUR), "days ahead": days_ahead(site, rows), "days": (lead / DAY).round()}
    groups = {
        "lead": pd.Series(leads[unit], rows.index).astype(int),
        "month": pd.Series(site.local(rows.valid_at).month, rows.index),
        "sky": sky_class(rows),
    }
    cells = rows.groupby([rows.model, groups[by]], observed=True)
    return pd.DataFrame([{"model": model, by: group, **forecast_metrics(own)} for (model, group), own in cells])


def by_day_ahead(site: Site, rows: pd.DataFrame) -> pd.DataFrame:
    """One model's day-ahead forecasts by `days_ahead`, from today's 0: the metrics of its intervals, and with the
    prefix `total_` those of its days' totals.
    """
    intervals = pd.concat([scored(rows), scored_today(site, rows)], ignore_index=True)
    totals = rows[rows.total & rows.scored.eq(True) & rows.observed.notna()]
    of_intervals, of_totals = (
        pd.DataFrame({day: forecast_metrics(own) for day, own in each.groupby(days_ahead(site, each))}).T
        for each in (intervals, totals)
    )
    return of_intervals.join(of_totals.add_prefix("total_")).reset_index(names="days_ahead")
