"""Running totals (a meter's lifetime energy, today's yield, accumulated radiation) as amounts per interval."""

import numpy as np
import pandas as pd

from solar_pipeline.ingest.clock import DAY, HOUR, as_seconds
from solar_pipeline.sources import Counter

RESET = 0.5  # a fall to under this share of the last reading is a restart; a smaller one is noise
DROPOUT_ROWS = 12  # a counter that is back within this many rows never restarted
ENOUGH_RISES = 8
BRIDGED = 3600  # seconds between two readings over which their difference is spread
TOTAL = ":counter"  # ends the name of a column of a lifetime counter's readings, in the lake's unit times hours


def kind_of_counter(values: np.ndarray, clock: np.ndarray, is_named: bool) -> Counter | None:
    """Amounts per interval fall about as often as they rise; a counter hardly ever falls. None if it may be either.

    `is_named` says that the header has a word such as "total", which settles a file too short to show it.
    """
    known = values > 0
    changes, same_day = np.diff(values[known]), np.diff((clock[known] - 1) // DAY) == 0
    rises, falls = (changes > 0).sum(), (changes < 0).sum()
    if not falls and same_day.any() and known.all() and np.ptp(clock) > 0.9 * DAY and rises:
        return "lifetime"
    if not falls and len(changes) and rises < ENOUGH_RISES:
        creeps = rises >= 3 and np.ptp(values[known]) < 0.1 * values[known][0]
        return None if creeps or (is_named and same_day.any()) else "none"
    if rises < ENOUGH_RISES or falls > (0.15 if same_day.any() else 0.05) * rises:
        return "none"
    if not is_named and np.ptp(clock) < DAY / 2:
        return None
    overnight = values[known][1:][~same_day] / values[known][:-1][~same_day]
    restarts = (changes < -RESET * values[known][:-1]).sum()
    if len(overnight):
        return "daily" if same_day.any() and restarts > len(overnight) / 2 else "lifetime"
    return "daily" if values[known][0] < RESET * values[known][-1] else "lifetime"


def amounts(
    values: np.ndarray, ends: np.ndarray, durations: np.ndarray, periods: np.ndarray, daily: bool
) -> np.ndarray:
    """What each interval added to a counter that was read at its end. NaN where that is unknown.

    A `daily` counter starts from zero in each of `periods` (days); any other starts from an unknown reading.
    """
    rows = np.flatnonzero(~np.isnan(values))
    rows = rows[~_dropouts(values[rows], periods[rows], daily)]
    if not len(rows):
        return np.full(len(values), np.nan)
    totals, previous = values[rows], np.r_[np.nan, values[rows][:-1]]
    opens = np.r_[True, np.diff(periods[rows]) != 0]
    restarts = opens | (totals < RESET * previous)
    highest = pd.Series(totals).groupby(np.cumsum(restarts)).cummax().to_numpy()
    added = np.where(restarts, totals if daily else np.nan, np.diff(highest, prepend=np.nan))
    spans = np.diff(ends[rows], prepend=-np.inf)
    if daily:
        added[opens & (totals == previous)] = 0  # an inverter shows yesterday's total until it wakes
    rates = np.where((spans <= np.maximum(BRIDGED, 1.1 * durations[rows])) | (added == 0), added / spans, np.nan)
    if daily and totals[0] <= 2 * np.max(added[~opens], initial=0) and not _is_held(totals):  # the day has just begun
        rates[0] = totals[0] / durations[rows[0]]
    following = np.searchsorted(rows, np.arange(len(values)))
    return np.where(np.arange(len(values)) >= rows[0], np.r_[rates, np.nan][following], np.nan) * durations


def across_files(rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` of one source without their `TOTAL` columns, which give each file's first interval its amount."""
    for column in [column for column in rows if column.endswith(TOTAL)]:
        name, duration = column.removesuffix(TOTAL), rows["duration"]
        gap = (as_seconds(rows["time"]) + duration).diff()
        added = rows[column].diff()
        follows = (rows["file"] != rows["file"].shift()) & rows[name].shift().notna() & (rows[column].shift() > 0)
        known = follows & (added >= 0) & ((gap <= np.maximum(BRIDGED, 1.1 * duration)) | (added == 0))
        known &= added < RESET * rows[column]  # else the meter was exchanged
        rows = rows.assign(**{name: rows[name].fillna((added / gap * HOUR).where(known))}).drop(columns=column)
    return rows


def _is_held(totals: np.ndarray) -> bool:
    return len(totals) > 1 and totals[0] > 0 and totals[1] <= totals[0]


def _dropouts(totals: np.ndarray, periods: np.ndarray, daily: bool) -> np.ndarray:
    """Readings that fall away and come back, as when a logger writes 0 for an inverter that does not answer."""
    lost = np.zeros(len(totals), bool)
    if not daily:  # only a meter that is new reads zero
        is_new = np.r_[totals[totals > 0], 0][0] <= 0.01 * totals.max(initial=0)
        lost = (totals == 0) & ((np.maximum.accumulate(totals) > 0) | ~is_new)
    for row in np.flatnonzero((totals[1:] < RESET * totals[:-1]) & (np.diff(periods) == 0)) + 1:
        ahead = slice(row, row + DROPOUT_ROWS + 1)
        back = np.flatnonzero((totals[ahead] >= RESET * totals[row - 1]) & (periods[ahead] == periods[row]))
        if len(back) and totals[row + back[0]] >= totals[row - 1] and totals[row + back[0] - 1] <= totals[row]:
            lost[row : row + back[0]] = True
    return lost
