"""From a run's steps, as a provider sends them, to rows that follow one another.

A step is one value of one variable: `issued_at`, `time`, `duration` in seconds (0 for an instant), NAME, VALUE and
MODEL. VALUE is in the lake's unit and is a mean, so that of rain is per hour. Steps may overlap: a total since the
start of the run is the mean over ever longer periods with one start.

ECMWF adds radiation up from the start of the run, ICON averages it from there, and GFS from the last sixth hour. If a
step is missing, the next covers both. Where GFS has a step only every 12 hours, its radiation covers the 6 before each.
Instants, such as temperature, become their mean over the radiation's intervals.
"""

import numpy as np
import pandas as pd

from solar_pipeline.core.schema import QUANTITIES
from solar_pipeline.ingest.clock import HOUR, as_seconds, utc_times

NAME, VALUE, MODEL = "_name", "_value", "_model"
LONGEST_STEP = 6 * HOUR  # a mean over more says nothing of the hours in it
LONGEST_GAP = 12 * HOUR  # between instants that are joined by a line
ROUNDING = 60  # W/m²: means rounded to 10 leave up to 55 below zero in the last hour of six
SUMS = [name for name, quantity in QUANTITIES.items() if quantity.combine == "sum"]


def as_rows(steps: pd.DataFrame, longest: float = LONGEST_STEP) -> pd.DataFrame:
    """Rows laid out as `weather_forecasts`, each run on its own. Means over more than `longest` are left out."""
    keys = [key for key in ("source", "issued_at", MODEL) if key in steps]
    means = steps.groupby([*keys, NAME, "time", "duration"], as_index=False)[VALUE].mean()  # of an ensemble's members
    runs = [
        _one_run(own, longest).assign(**dict(zip(keys, labels, strict=True))) for labels, own in means.groupby(keys)
    ]
    rows = pd.concat(runs, ignore_index=True).drop_duplicates([*keys[:-1], "time"], ignore_index=True)
    layout = [key for key in ("issued_at", "time", "duration", "instant", "source") if key in rows]
    return rows[[*layout, *rows.columns.difference([*layout, MODEL], sort=False)]]


def _one_run(steps: pd.DataFrame, longest: float) -> pd.DataFrame:
    """`steps` are in order of name, time and duration. A run that has only instants keeps them."""
    starts, names, values = as_seconds(steps["time"]), steps[NAME].to_numpy(), steps[VALUE].to_numpy()
    ends = starts + steps["duration"].to_numpy()
    periods, instants = {}, {}
    for name in dict.fromkeys(names):
        own, is_instant = names == name, starts == ends
        instants[name] = starts[own & is_instant], values[own & is_instant]
        found = _undone(name, *(each[own & ~is_instant] for each in (starts, ends, values)))
        periods[name] = found[found[:, 1] - found[:, 0] <= longest]
    moments = np.unique(starts[starts == ends])
    edges = np.unique(np.concatenate([each[:, :2].ravel() for each in periods.values()]))
    if has_periods := bool(len(edges)):
        edges = np.union1d(edges, moments)
        first, last = edges[:-1], edges[1:]
        duration = last - first
    else:
        first, last, gaps = moments, moments, np.diff(moments).clip(max=LONGEST_GAP)
        duration = np.r_[gaps, gaps[-1:]] if len(gaps) else np.full(len(moments), float(HOUR))
    columns = {}
    for name in periods:
        column = _between(name, *instants[name], first, last)
        for start, end, value in periods[name][np.argsort(periods[name][:, 0] - periods[name][:, 1], kind="stable")]:
            column[first.searchsorted(start) : first.searchsorted(end)] = value  # the shortest come last, and stay
        columns[name] = column * duration / HOUR if name in SUMS else column
    columns = {name: column for name, column in _put_together(columns).items() if np.isfinite(column).any()}
    rows = pd.DataFrame({"time": utc_times(first), "duration": duration, "instant": not has_periods})
    return rows.assign(**columns)[np.isfinite([np.full(len(rows), np.nan), *columns.values()]).any(axis=0)]


def _undone(name: str, starts: np.ndarray, ends: np.ndarray, means: np.ndarray) -> np.ndarray:
    """A start, an end and a mean for each period, (periods, 3). Of those with one start, each loses the one before."""
    goes_on = starts == np.r_[np.nan, starts[:-1]]
    totals, own_starts = means * (ends - starts), np.where(goes_on, np.roll(ends, 1), starts)
    rest = (totals - np.roll(totals, 1))[goes_on] / (ends - own_starts)[goes_on]
    if name in ("ghi", "dni", "dhi", "(direct)"):  # what lies further below zero is left for validation to report
        rest = np.where(rest > -ROUNDING, rest.clip(min=0), rest)
    elif name in ("cloud_cover", *SUMS):
        rest = rest.clip(0, QUANTITIES[name].high)
    means = means.copy()
    means[goes_on] = rest
    return np.c_[own_starts, ends, means]


def _between(name: str, times: np.ndarray, values: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The mean from `first` to `last` of the line through the instants. Without a line, an instant at either end."""
    if not len(times):
        return np.full(len(first), np.nan)
    is_direction, middle = name == "wind_direction", (first + last) / 2
    line = np.interp(middle, times, np.unwrap(values, period=360) if is_direction else values)
    after = times.searchsorted(middle)
    is_joined = np.diff(np.r_[-np.inf, times, np.inf])[after] <= LONGEST_GAP
    stated = pd.Series(values, times)
    at_an_end = stated.reindex(last).to_numpy(), stated.reindex(first).to_numpy()
    alone = np.where(np.isnan(at_an_end[0]), at_an_end[1], at_an_end[0])
    return np.where(
        is_joined, line % 360 if is_direction else line, np.where(last - first <= LONGEST_STEP, alone, np.nan)
    )


def _put_together(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Quantities from their parts. Winds may be relative to the grid, so they give a speed and no direction."""
    whole = {name: column for name, column in columns.items() if not name.startswith("(")}
    if {"(eastward)", "(northward)"} <= set(columns):
        whole.setdefault("wind_speed", np.hypot(columns["(eastward)"], columns["(northward)"]))
    if "(direct)" in columns and "dhi" in columns:
        whole.setdefault("ghi", columns["(direct)"] + columns["dhi"])
    elif "(direct)" in columns and "ghi" in columns:
        whole["dhi"] = (columns["ghi"] - columns["(direct)"]).clip(min=0)
    return whole
