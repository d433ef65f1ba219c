"""From what a file's clock read to UTC, and from a row's neighbours to its length. Times are seconds since 1970."""

from typing import Any

import numpy as np
import pandas as pd

HOUR, DAY = 3600, 86_400
REGULAR_RUN = 6  # equal gaps in a row that make a step; fewer are missing rows
JITTER = 0.1  # share by which two gaps may differ and be equal
HELD = 900  # seconds for which a reading stands, at most, in a file without a step


def as_times(seconds: np.ndarray) -> pd.DatetimeIndex:
    """Without a zone. What is not finite is a missing time."""
    micros = np.where(np.isfinite(seconds), np.round(seconds * 1e6), np.iinfo(np.int64).min)
    return pd.DatetimeIndex(micros.astype("int64").view("datetime64[us]"))


def utc_times(seconds: np.ndarray) -> pd.DatetimeIndex:
    return as_times(seconds).tz_localize("UTC")


def as_seconds(times: Any, missing: float = np.nan) -> np.ndarray:
    index = pd.DatetimeIndex(times).as_unit("us")
    seconds = index.asi8 / 1e6
    seconds[index.isna()] = missing
    return seconds


def local_clock(utc: np.ndarray, zone: str) -> np.ndarray:
    return as_seconds(utc_times(utc).tz_convert(zone).tz_localize(None))


def first_moment(clock: np.ndarray, zone: str) -> np.ndarray:
    """When the clock in `zone` first reads, or has skipped past, each of `clock`."""
    summer = np.ones(len(clock), bool)
    return as_seconds(as_times(clock).tz_localize(zone, ambiguous=summer, nonexistent="shift_forward"))


def to_utc(clock: np.ndarray, zone: str, marks_end: bool) -> np.ndarray:
    """UTC for stamps in the order written, NaN for those in an hour that `zone` skipped.

    The interval that ends as the clocks change is stamped in the old time by some systems and in the new by others.
    """
    readings = [_localized(clock, zone)]
    if marks_end and _misfits(readings[0]):
        readings.append(_localized(clock - 1, zone) + 1)
    return min(readings, key=_misfits) if len(readings) > 1 else readings[0]


def _localized(clock: np.ndarray, zone: str) -> np.ndarray:
    """In an hour that comes twice, rows are summer time until the stamps step back or repeat."""
    times = as_times(clock)
    utc = as_seconds(times.tz_localize(zone, ambiguous="NaT", nonexistent="NaT"))
    unsure = np.flatnonzero(np.isnan(utc))
    if len(unsure):
        same_night = np.r_[False, np.diff(unsure) == 1] & np.r_[False, abs(np.diff(clock[unsure])) < 2 * HOUR]
        stepped_back = same_night & np.r_[False, np.diff(clock[unsure]) <= 0]
        winter = pd.Series(stepped_back).groupby(np.cumsum(~same_night)).cummax().to_numpy()
        utc[unsure] = as_seconds(times[unsure].tz_localize(zone, ambiguous=~winter, nonexistent="NaT"))
    return utc


def _misfits(utc: np.ndarray) -> int:
    return int((~(np.diff(utc) > 0)).sum())


def durations(gaps: np.ndarray, marks_end: bool, may_hold: bool) -> np.ndarray:
    """Each row's seconds, from the `gaps` between rows (NaN between two series).

    The step may change within a file. A row beside missing rows lasts one step, never the whole gap.
    A logger that writes whenever a value changes has no step: if rows `may_hold`, each lasts until the next.
    """
    padding = (1, 0) if marks_end else (0, 1)
    own, regular = np.pad(gaps, padding, constant_values=np.nan), _in_runs(gaps)
    if regular.mean() < 0.5:
        regular = abs(gaps - usual_gap(gaps)) <= JITTER * gaps
        if may_hold and len(gaps) > 50 and regular.mean() < 0.75 and usual_gap(gaps) <= HELD / 2:
            return np.fmin(own, HELD)
    known = pd.Series(np.pad(np.where(regular, gaps, np.nan), padding, constant_values=np.nan))
    return np.fmin(own, (known.bfill().ffill() if marks_end else known.ffill().bfill()).to_numpy())


def _in_runs(gaps: np.ndarray) -> np.ndarray:
    run = np.cumsum(np.r_[True, ~(abs(np.diff(gaps)) <= JITTER * gaps[1:])]) - 1
    return np.bincount(run)[run] >= REGULAR_RUN


def usual_gap(gaps: np.ndarray) -> float:
    """The commonest gap, or the median where none stands out. NaN without any."""
    lengths, counts = np.unique(gaps[gaps > 0], return_counts=True)
    if not len(lengths):
        return np.nan
    return (
        lengths[counts.argmax()]
        if counts.max() >= counts.sum() / 4
        else np.quantile(gaps[gaps > 0], 0.5, method="lower")
    )
