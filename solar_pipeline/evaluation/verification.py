"""Verification as the field does it: daylight only, on shared intervals, with an interval on every difference."""

from typing import Literal

import numpy as np
import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.evaluation.metrics import forecast_metrics, pinball
from solar_pipeline.forecasting.names import REFERENCE

BLOCK_DAYS = 14  # errors persist for about as long as a spell of weather
RESAMPLES = 1000
SKY_CLASSES = {"overcast": 0.4, "cloudy": 0.8, "clear": np.inf}  # upper edges, as shares of a clear interval


def scored(rows: pd.DataFrame) -> pd.DataFrame:
    """The intervals that count: measured, in daylight, and not totals."""
    return rows[rows.scored.eq(True) & rows.observed.notna() & ~rows.total]


def paired(rows: pd.DataFrame, model: str, other: str) -> pd.DataFrame:
    """The pinball `loss` and `square`d error of `model` beside `other`'s, on the intervals that both forecast."""
    keys = [key for key in ("target", "issued_at", "valid_at") if key in rows]
    made = rows[rows["mean"].notna() & rows.model.isin([model, other])]
    errors = made[keys].assign(loss=pinball(made), square=(made["mean"] - made.observed) ** 2)
    return errors[made.model == model].merge(errors[made.model == other], on=keys, suffixes=("", "_other"))


def skill_interval(pairs: pd.DataFrame) -> tuple[float, float, float]:
    """The share of the other's pinball loss that the model saves, with its 95% circular block-bootstrap interval."""
    days = pairs.groupby(pairs.valid_at.dt.floor("D"))[["loss", "loss_other"]].sum().to_numpy()
    if not days[:, 1].any():
        return np.nan, np.nan, np.nan
    block = int(np.clip(len(days) // 8, 1, BLOCK_DAYS))
    starts = np.random.default_rng(0).integers(len(days), size=(RESAMPLES, len(days) // block, 1))
    sums = days[(starts + np.arange(block)) % len(days)].sum(axis=(1, 2))
    sums = sums[sums[:, 1] > 0]
    low, high = np.quantile(1 - sums[:, 0] / sums[:, 1], [0.025, 0.975])
    return 1 - days[:, 0].sum() / days[:, 1].sum(), low, high


def leaderboard(rows: pd.DataFrame) -> pd.DataFrame:
    """Every metric for each model in one target's backtest, best first.

    `skill_pct` (with `skill_low_pct` and `skill_high_pct`) and `rmse_skill_pct` are against the best mix of
    climatology and persistence (Yang 2019); `climatology_skill_pct` is against the climatological ensemble.
    """
    rows = scored(rows)
    board = [{"model": model, **forecast_metrics(own), **_skills(rows, model)} for model, own in rows.groupby("model")]
    if not board:
        return pd.DataFrame(columns=["model", "n", "missing"])
    table = pd.DataFrame(board)
    return table.sort_values([key for key in ("missing", "pinball") if key in table], ignore_index=True)


def _skills(rows: pd.DataFrame, model: str) -> dict[str, float]:
    mix, ensemble = paired(rows, model, REFERENCE), paired(rows, model, "climatology")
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


def breakdown(rows: pd.DataFrame, site: Site, by: Literal["lead", "month", "sky"]) -> pd.DataFrame:
    """The metrics of each model by `lead` (in hours or days, as the rows are; the first is 1), `month` or `sky`."""
    rows = scored(rows)
    step = HOUR if (rows.valid_until - rows.valid_at).max() <= HOUR else DAY
    groups = {
        "lead": ((rows.valid_until - rows.issued_at) / step).round().astype(int),
        "month": pd.Series(site.local(rows.valid_at).month, rows.index),
        "sky": sky_class(rows),
    }
    cells = rows.groupby([rows.model, groups[by]], observed=True)
    return pd.DataFrame([{"model": model, by: group, **forecast_metrics(own)} for (model, group), own in cells])
