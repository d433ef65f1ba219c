"""From a forecast of what a plant could make at its first level, to what it will deliver as it stands."""

import numpy as np
import pandas as pd

from solar_pipeline.core.distributions import mean_of, mixture
from solar_pipeline.core.sun import DAY, HOUR

# The columns that `delivery_terms` adds to a task's table. No model receives them.
TERMS = {
    "level": "The plant's lasting level, as a share of its first.",
    "export_limit": "A lasting limit, as the value of an interval whose peak just reaches it; or infinity.",
    "passing_share": "The share of its level that the plant gave lately, in an outage or a spell that may pass.",
    "passing_limit": "As `export_limit`, for a limit that has not lasted yet.",
    "passing_chance": "The probability that these two still hold in the row's interval.",
}
SOUND = {"level": 1.0, "limit_kw": np.inf, "passing_share": 1.0, "passing_limit_kw": np.inf}


def delivery_terms(condition: pd.DataFrame, rows: pd.DataFrame, peak_hours: np.ndarray | float = 1) -> pd.DataFrame:
    """TERMS for each of `rows`, from the table `plant_condition` as it stood at the row's `issued_at`.

    `peak_hours` is a clear day's energy over its peak power, for rows that are days.
    """
    if condition.empty:
        state, chance = pd.DataFrame(SOUND, rows.index), np.zeros(len(rows))
    else:
        latest = condition.known_at.searchsorted(rows.issued_at, side="right") - 1
        state = condition.reindex(latest).set_axis(rows.index).fillna(SOUND)
        lasted = (state.passing_seen - state.passing_since) / DAY + 1
        ahead = (rows.valid_at + (rows.valid_until - rows.valid_at) / 2 - state.passing_seen) / DAY - 0.5
        is_passing = (state.passing_share != 1) | np.isfinite(state.passing_limit_kw)
        chance = np.where(is_passing, chance_of_lasting(lasted.to_numpy(), ahead.clip(lower=0).to_numpy()), 0)
    terms = {
        "level": state.level,
        "export_limit": state.limit_kw * peak_hours,
        "passing_share": state.passing_share,
        "passing_limit": state.passing_limit_kw * peak_hours,
        "passing_chance": chance,
    }
    return pd.DataFrame(terms)


def chance_of_lasting(lasted_days: np.ndarray, more_days: np.ndarray) -> np.ndarray:
    """The probability that a fault goes on for `more_days`. One that has lasted long is slow to be mended.

    A Pareto law, set so that two in five outages of one day go on for another, as did 15 of 38 at real plants.
    """
    return (1 + more_days / (0.8 * lasted_days**1.5)) ** -2.0


def delivered(rows: pd.DataFrame, potential: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Quantiles (rows, GRID) of the output if what is passing has passed, and if it has not. `rows` hold TERMS."""
    is_daily = (rows.valid_until - rows.valid_at > HOUR).to_numpy()[:, None]
    level, limit, share, passing_limit = (rows[[name]].to_numpy() for name in list(TERMS)[:4])
    passed = _limited(potential * level, limit, is_daily)
    return passed, _limited(potential * level * share, np.minimum(limit, passing_limit), is_daily)


def of_intervals(rows: pd.DataFrame, potential: np.ndarray) -> np.ndarray:
    """Quantiles (rows, GRID) of the output, whichever way it goes."""
    passed, lasting = delivered(rows, potential)
    chances = rows.passing_chance.to_numpy()
    for row in np.flatnonzero((chances > 0) & passed.any(axis=1)):
        passed[row] = mixture(np.stack([passed[row], lasting[row]]), np.array([1 - chances[row], chances[row]]))
    return passed


def of_total(rows: pd.DataFrame, potential: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Quantiles at GRID of the output over all `rows`, from those of each row's `potential` and of their `total`.

    What is passing ends once, so there is an outcome for each day on which it may.
    """
    passed, lasting = (mean_of(quantiles) for quantiles in delivered(rows, potential))
    if not (whole := mean_of(potential).sum()):
        return total
    shares = (np.r_[0, np.cumsum(lasting)] + np.r_[np.cumsum(passed[::-1])[::-1], 0]) / whole
    weights = -np.diff(np.r_[1, rows.passing_chance, 0])
    return mixture(np.outer(shares, total), weights) if weights[0] < 1 else shares[0] * total


def _limited(values: np.ndarray, limit: np.ndarray, is_daily: np.ndarray) -> np.ndarray:
    """An hour is cut off at the limit. A day is taken for half a sine wave, whose top is cut off."""
    if np.isinf(limit).all():
        return values
    height = np.minimum(limit / values.clip(min=1e-9), 1)
    onset = np.arcsin(height)
    return values * np.where(is_daily, 1 - np.cos(onset) + height * (np.pi / 2 - onset), height)
