"""From a forecast of what a plant could make at its first level, to what it will deliver.

Every task goes through here, at any step. What was found in the measurements comes with the rows, as TERMS. What the
site file declares comes from the site, and counts as known beforehand.
"""

import numpy as np
import pandas as pd

from solar_pipeline.condition import snow_forecast
from solar_pipeline.condition.levels import is_same_step
from solar_pipeline.condition.snow_cover import COLUMNS
from solar_pipeline.core.arrays import middles_of, ratio
from solar_pipeline.core.distributions import mean_of, mixture
from solar_pipeline.core.schedule import Schedule
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR

# The columns that `forecasting.plant.plant_terms` adds to a task's table. No model receives them.
TERMS = {
    "level": "The plant's lasting level, as a share of its first, apart from the changes that the site file declares.",
    "export_limit": "A lasting limit that was found (kW), or infinity.",
    "passing_share": "The share of its level that the plant gave lately, in an outage or a spell that may pass.",
    "passing_limit": "As `export_limit`, for a limit that has not lasted yet.",
    "passing_chance": "The probability that these two still hold in the row's interval.",
    **snow_forecast.TERMS,
}
SOUND = {"level": 1.0, "limit_kw": np.inf, "passing_share": 1.0, "passing_limit_kw": np.inf}
# Within a day of clear-sky index k, the hours' indices are taken to lie this times k (1 - k) above and below it.
BROKEN_CLOUD = 0.8
FAIR_CHANCE = 0.15


def delivery_terms(site: Site, condition: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """TERMS but for snow, for each of `rows`, from the table `plant_condition` as it stood at the row's `issued_at`."""
    if condition.empty:
        state, chance = pd.DataFrame(SOUND, rows.index), np.zeros(len(rows))
    else:
        latest = condition.known_at.searchsorted(rows.issued_at, side="right") - 1
        state = condition.reindex(latest).set_axis(rows.index).fillna(SOUND)
        middle = middles_of(rows)
        state = _overruled(site, state, middle)
        lasted = (state.passing_seen - state.passing_since) / DAY + 1
        ahead = (middle - state.passing_seen) / DAY - 0.5
        is_passing = (state.passing_share != 1) | np.isfinite(state.passing_limit_kw)
        chance = np.where(is_passing, chance_of_lasting(lasted.to_numpy(), ahead.clip(lower=0).to_numpy()), 0)
    terms = {
        "level": state.level,
        "export_limit": state.limit_kw,
        "passing_share": state.passing_share,
        "passing_limit": state.passing_limit_kw,
        "passing_chance": chance,
    }
    return pd.DataFrame(terms)


def _overruled(site: Site, state: pd.DataFrame, times: pd.Series) -> pd.DataFrame:
    """Rows of `plant_condition`, without what the site file replaces between each one's `known_at` and its time."""
    for since in site.export_limits()[0]:
        state.loc[(state.known_at < since) & (since <= times), ["limit_kw", "passing_limit_kw"]] = np.inf
    for since, factor in Schedule.of(site).steps():
        is_due, is_level = (state.known_at < since) & (since <= times), is_same_step(state.level, factor)
        state.loc[is_due & is_level, "level"] = 1.0
        state.loc[is_due & ~is_level & is_same_step(state.passing_share, factor), "passing_share"] = 1.0
    return state


def chance_of_lasting(lasted_days: np.ndarray, more_days: np.ndarray) -> np.ndarray:
    """The probability that a fault goes on for `more_days`. One that has lasted long is slow to be mended.

    A Pareto law, set so that two in five outages of one day go on for another, as did 15 of 38 at real plants.
    """
    return (1 + more_days / (0.8 * lasted_days**1.5)) ** -2.0


def may_go_either_way(rows: pd.DataFrame) -> np.ndarray:
    """Marks the rows with a fault that may have passed, or a fair chance of snow. Rows without TERMS have neither."""
    if "passing_chance" not in rows:
        return np.zeros(len(rows), bool)
    return ((rows.passing_chance > 0) | (rows[COLUMNS[0]] < 1 - FAIR_CHANCE)).to_numpy()


def of_intervals(site: Site, rows: pd.DataFrame, potential: np.ndarray) -> np.ndarray:
    """Quantiles (rows, GRID) of the output, from those of the `potential`. `rows` hold TERMS and `scale`.

    Values are kW for intervals of up to an hour, and kWh for days.
    """
    passed, lasting = _either_way(site, rows, snow_forecast.under_snow(rows, potential))
    chances = rows.passing_chance.to_numpy()
    for row in np.flatnonzero((chances > 0) & passed.any(axis=1)):
        passed[row] = mixture(np.stack([passed[row], lasting[row]]), np.array([1 - chances[row], chances[row]]))
    return passed


def of_totals(site: Site, rows: pd.DataFrame, potential: np.ndarray, totals: dict[int, np.ndarray]) -> list[np.ndarray]:
    """Quantiles at GRID of the output over the first of successive `rows`, for each number of rows in `totals`.

    `potential` (rows, GRID) is each row's, and `totals` hold the quantiles of its sums.
    """
    under_snow = snow_forecast.under_snow(rows, potential)
    (passed, lasting), chances = _either_way(site, rows, under_snow), rows.passing_chance.to_numpy()
    delivered = []
    for span, total in totals.items():
        if potential[:span].any() and total.any():
            total = snow_forecast.total_under_snow(rows[:span], potential[:span], total)
            total = _of_total(total, under_snow[:span], passed[:span], lasting[:span], chances[:span])
        delivered.append(total)
    return delivered


def _of_total(
    total: np.ndarray, potential: np.ndarray, passed: np.ndarray, lasting: np.ndarray, chances: np.ndarray
) -> np.ndarray:
    """What is left of the `total` of the `potential`, where its rows are left as `_either_way` gives them.

    What is passing ends once, so there is an outcome for each row before which it may. A limit takes more of a high
    total than of a low one: as much as it takes when all rows are high or low together.
    """
    together = potential.sum(axis=0)
    weights = -np.diff(np.r_[1, chances, 0])
    outcomes = []
    for ends in np.flatnonzero(weights > 0):
        delivered = lasting[:ends].sum(axis=0) + passed[ends:].sum(axis=0)
        shares = (delivered / together.clip(min=1e-12))[together > 0]
        in_unit = mean_of(total) / mean_of(together)  # `total` may be in kWh, and the rows in kW
        outcome = total * np.interp(total / in_unit, together[together > 0], shares)
        to_the_mean = in_unit * mean_of(delivered) / max(mean_of(outcome), 1e-12)
        most = max(in_unit * delivered[-1], outcome[-1])
        outcomes.append(np.maximum.accumulate(outcome * to_the_mean).clip(max=most))
    return mixture(np.array(outcomes), weights[weights > 0]) if len(outcomes) > 1 else outcomes[0]


def as_declared(
    site: Site, rows: pd.DataFrame, potential: np.ndarray, limit_kw: np.ndarray | float = np.inf
) -> np.ndarray:
    """What the site file, and a further `limit_kw` for each row, leave of the `potential` (rows, any).

    An interval is cut wherever something declared begins or ends, and a day into half hours. Each piece has its share
    of a clear sky's energy, and is cut off at its own limit. `rows` hold `scale`, what a cloudless interval gives.
    """
    schedule, limit_kw = Schedule.of(site), np.broadcast_to(limit_kw, len(rows))
    if rows.empty or (np.isinf(schedule.limit_kw).all() and np.isinf(limit_kw).all()):
        return potential * schedule.mean(schedule.running, rows.valid_at, rows.valid_until)[:, None]
    pieces = schedule.pieces(rows.valid_at, rows.valid_until)
    row, hours = pieces.interval, ((rows.valid_until - rows.valid_at) / HOUR).to_numpy()
    is_day = hours > 1
    allowed = np.minimum(schedule.limit_kw[pieces.period], limit_kw[row]) * pieces.hours
    most = (allowed / np.where(is_day, 1, hours)[row])[:, None]
    possible = potential[row] * (pieces.weight * schedule.running[pieces.period])[:, None]
    if not is_day.any():
        return pieces.total(np.minimum(possible, most))
    cloud = np.nan_to_num(1 - ratio(potential, rows[["scale"]].to_numpy())).clip(0, 1)
    swing = (BROKEN_CLOUD * cloud * is_day[:, None])[row]
    return pieces.total(np.minimum(possible * (1 + swing), most) + np.minimum(possible * (1 - swing), most)) / 2


def _either_way(site: Site, rows: pd.DataFrame, potential: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Quantiles (rows, GRID) of the output if what is passing has passed, and if it has not."""

    def delivered(share: pd.Series, limit_kw: pd.Series) -> np.ndarray:
        intervals = pd.DataFrame(
            {"valid_at": rows.valid_at, "valid_until": rows.valid_until, "scale": rows.scale * share}
        )
        return as_declared(site, intervals, potential * share.to_numpy()[:, None], limit_kw.to_numpy())

    passed = delivered(rows.level, rows.export_limit)
    if not rows.passing_chance.any():
        return passed, passed
    return passed, delivered(rows.level * rows.passing_share, rows.export_limit.clip(upper=rows.passing_limit))
