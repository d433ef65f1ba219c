"""One sensor's readings, cut at the hours' edges and summed into one value an hour. Quarter-hours are cut alike."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from solar_pipeline.quality.timeline import NEVER, logging_step

MIN_COVERAGE = 0.75  # of an hour, or of a day's hours


class Readings(NamedTuple):
    """In order of time, in seconds. `excluded_at` is when a check ruled a reading out, or `NEVER`."""

    end: np.ndarray
    duration: np.ndarray
    instant: np.ndarray
    value: np.ndarray
    excluded_at: np.ndarray

    def take(self, rows: np.ndarray) -> "Readings":
        return Readings(*(field[rows] for field in self))


class Pieces(NamedTuple):
    """Stretches within one hour each, with their mean `value` and the time by which that had been measured.

    `step` is that of the readings which they come from, in seconds.
    """

    hour: np.ndarray
    seconds: np.ndarray
    value: np.ndarray
    measured_at: np.ndarray
    excluded_at: np.ndarray
    step: np.ndarray

    def where(self, keep: np.ndarray) -> "Pieces":
        return self if keep.all() else Pieces(*(field[keep] for field in self))


def pieces(readings: Readings, edges: np.ndarray, combine: str) -> Pieces:
    """What `readings` say of each hour between `edges`, less what was excluded by that hour's end.

    Sums become rates and directions unit vectors, so that every piece is weighted by its length.
    """
    step = logging_step(readings.end, readings.duration)
    if combine == "direction":
        readings = readings._replace(value=np.exp(1j * np.radians(readings.value)))
    if combine == "sum":
        readings = readings._replace(value=readings.value / step)
    # A sensor that fills only some rows says nothing of the others, so its values are joined like instants.
    points = (readings.instant | (step > readings.duration)) & (combine != "sum")
    readings = readings._replace(duration=step)
    if points.any():
        both = _intervals(readings, ~points, edges), _trapezoids(readings, points, edges, combine)
        found = Pieces(*map(np.concatenate, zip(*both, strict=True)))
    else:
        found = _intervals(readings, ~points, edges)
    return found.where(found.excluded_at > np.maximum(edges[found.hour + 1], found.measured_at))


def totals(found: Pieces, edges: np.ndarray, combine: str) -> pd.DataFrame:
    """For every hour: its `value`, the `seconds` behind it, and when it was `available_at` and `withdrawn_at`.

    `step` is the longest among its readings.
    """
    hours = len(edges) - 1

    def integral(values: np.ndarray | float) -> np.ndarray:
        return np.bincount(found.hour, values * found.seconds, hours)

    def extreme(pick: np.ufunc, values: np.ndarray, initial: float) -> np.ndarray:
        result = np.full(hours, initial)
        pick.at(result, found.hour, values)
        return result

    seconds = integral(1.0)
    if combine == "direction":
        value = bearing(integral(found.value.real) + 1j * integral(found.value.imag))
    elif combine in ("max", "min"):
        value = extreme(np.fmax if combine == "max" else np.fmin, found.value, np.nan)
    else:
        value = integral(found.value) / (1 if combine == "sum" else np.maximum(seconds, 1e-9))
    return pd.DataFrame(
        {
            "value": value,
            "seconds": seconds,
            "available_at": extreme(np.maximum, found.measured_at, -NEVER),
            "withdrawn_at": extreme(np.minimum, found.excluded_at, NEVER),
            "step": extreme(np.maximum, found.step, 0.0),
        }
    )


def bearing(vectors: np.ndarray) -> np.ndarray:
    """Degrees from 0 up to 360 of vectors whose real part points north."""
    return np.degrees(np.angle(vectors)).round(6) % 360


def _cut(start: np.ndarray, end: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, ...]:
    """The row, hour, start and end of each part into which `edges` cut the ascending spans from `start` to `end`."""
    first = _hour_of(start, edges, "left")
    count = np.where(end > start, _hour_of(end, edges, "right") - first + 1, 0)
    if (count == 1).all():
        return np.arange(len(start)), first, start, end
    row = np.repeat(np.arange(len(start)), count)
    hour = first[row] + np.arange(len(row)) - np.repeat(np.cumsum(count) - count, count)
    return row, hour, np.maximum(start[row], edges[hour]), np.minimum(end[row], edges[hour + 1])


def _hour_of(times: np.ndarray, edges: np.ndarray, closed: Literal["left", "right"]) -> np.ndarray:
    """The hour that holds each of the ascending `times`. The edges are looked up among them, as they are far fewer."""
    in_each = np.diff(np.searchsorted(times, edges, closed), prepend=0, append=len(times))
    return np.repeat(np.arange(-1, len(edges)), in_each)


def _intervals(readings: Readings, chosen: np.ndarray, edges: np.ndarray) -> Pieces:
    """Each mean stands for its interval. Where intervals overlap, the time counts once."""
    end = readings.end
    start = np.maximum(end - readings.duration, np.r_[-NEVER, end[:-1]])
    row, hour, left, right = _cut(np.where(chosen, start, end), end, edges)
    return Pieces(hour, right - left, readings.value[row], end[row], readings.excluded_at[row], readings.duration[row])


def _trapezoids(readings: Readings, chosen: np.ndarray, edges: np.ndarray, combine: str) -> Pieces:
    """Straight lines between instants, across one missing reading at most.

    No reading stamped after an hour's end is used for it: the last one is held until the next is due.
    """
    time, step, _, value, excluded_at = readings
    following = np.r_[time[1:], NEVER]
    joined = following - time <= 2.1 * step
    end = np.where(joined, following, time + step)
    row, hour, left, right = _cut(time, np.where(chosen, end, time), edges)
    line = joined[row] & (following[row] <= edges[hour + 1])
    held = ~line & (time[row] + step[row] > edges[hour + 1])
    other = row + line
    if combine in ("max", "min"):  # an extreme is that of the time before its stamp
        mean = value[other]
    else:
        along = ((left + right) / 2 - time[row]) / (end[row] - time[row])
        mean = value[row] + along * (value[other] - value[row])
    found = Pieces(hour, right - left, mean, time[other], np.minimum(excluded_at[row], excluded_at[other]), step[row])
    return found.where(line | held)
