"""Hours lost day after day: an inverter that trips each noon, or curtailment at another height each day.

No single day of it is the plant's state, but the run of them is.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from solar_pipeline.condition.export_limits import SAME_LIMIT, Limits
from solar_pipeline.condition.outages import HIGH_SUN, Outages
from solar_pipeline.condition.plant_days import PlantDays
from solar_pipeline.core.arrays import ratio

PROOF_DAYS = 2  # with lost hours, that make a run
FREE_DAYS = 2  # in a row, on which the plant showed that it was not held back, that end a run
FORGOTTEN_DAYS = 10  # without another lost hour, after which a run is over in any case
SHARE_DAYS = 14  # the latest days of a run, that give its share


class Recurring(NamedTuple):
    """`since` and `seen` (days) are the first and the latest day with lost hours, for each day that ended in a run of
    such days. Else NaN. `zero` and `capped` (days, 24) mark the hours lost wholly and in part, on the days of a run.
    """

    since: np.ndarray
    seen: np.ndarray
    zero: np.ndarray
    capped: np.ndarray

    @property
    def holds(self) -> np.ndarray:
        """Marks the days that ended in a run."""
        return ~np.isnan(self.since)


def find_recurring(days: PlantDays, outages: Outages, limits: Limits) -> Recurring:
    """Runs of days on which the plant produced, but lost hours to an outage or to a plateau that is no export limit."""
    has_produced = outages.producing.any(axis=1)
    was_down = (pd.Series(outages.is_down).ffill().shift() == 1).to_numpy()
    goes_on = was_down[:, None] & (outages.producing.cumsum(axis=1) == 0)  # yesterday's outage, and not another
    is_limited = limits.seen == np.arange(len(days))
    curtailed = limits.flat & ~(days.power >= (1 - SAME_LIMIT) * limits.kw[:, None])
    heights = np.fmax.reduce(np.where(curtailed, days.power, np.nan), axis=1)  # kW
    has_lost = has_produced & ((outages.hours & ~goes_on) | curtailed).any(axis=1)
    has_stopped = (outages.silent & (days.sun > HIGH_SUN)).any(axis=1)
    may_be_free = days.is_whole & has_produced & ~has_stopped

    since, seen = np.full((2, len(days)), np.nan)
    in_run = np.zeros(len(days), bool)
    run: list[int] = []
    free_days = 0
    for day in range(len(days)):
        if has_lost[day]:
            run.append(day)
            free_days = 0
        elif run:
            highest = np.fmax.reduce(heights[run[-SHARE_DAYS:]], initial=0)  # a duller day shows nothing
            free_days += may_be_free[day] and (is_limited[day] or days.peak[day] > (1 + SAME_LIMIT) * highest)
            if free_days >= FREE_DAYS or day - run[-1] > FORGOTTEN_DAYS:
                run = []
        in_run[day] = has_lost[day] or len(run) >= PROOF_DAYS
        if len(run) >= PROOF_DAYS:
            since[day], seen[day] = run[0], run[-1]
    zero = outages.silent & (in_run & has_produced & has_stopped)[:, None]
    capped = curtailed | (np.abs(days.power / heights[:, None] - 1) <= SAME_LIMIT)
    return Recurring(since, seen, zero, capped)


def share_left(days: PlantDays, run: Recurring, unlimited_kw: np.ndarray, limit_kw: np.ndarray) -> np.ndarray:
    """The share (days) of its energy that the plant delivered in the latest days of a run. 1 outside of one.

    `unlimited_kw` (days, 24) is the output without any cap. Hours at zero are taken to have been as clear as the rest
    of their day. The share is of what the export limit `limit_kw` (days) would have let through.
    """
    counted = ~np.isnan(days.power) & ~run.zero
    per_clear = ratio(np.where(counted, unlimited_kw, 0).sum(axis=1), (days.clear * counted).sum(axis=1))
    possible = np.where(run.zero, per_clear[:, None] * days.clear, np.where(counted, unlimited_kw, 0))
    made = np.nansum(days.power, axis=1)
    shares = np.ones(len(days))
    for day in np.flatnonzero(run.holds):
        latest = slice(max(int(run.since[day]), day + 1 - SHARE_DAYS), day + 1)
        if (whole := np.nansum(np.minimum(possible[latest], limit_kw[day]))) > 0:
            shares[day] = min(made[latest].sum() / whole, 1)
    return shares
