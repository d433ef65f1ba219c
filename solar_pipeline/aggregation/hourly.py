"""Readings of any step up to a day become the hours of the site's clock.

An hour's value is what was known at its end, and the table says when that changed. Where a check ruled a reading out
only later, the value moves to `<column>_provisional`, beside `<column>_withdrawn_at`. Where it comes from a row that
ends after the hour does, such as a three-hour mean, `<column>_available_at` is that row's end.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from solar_pipeline.aggregation.integrate import MIN_COVERAGE, Readings, pieces, totals
from solar_pipeline.core.schema import QUANTITIES
from solar_pipeline.core.sites import Site
from solar_pipeline.ingest.clock import local_clock, utc_times
from solar_pipeline.quality.checks import excluded_at
from solar_pipeline.quality.feed import value_columns
from solar_pipeline.quality.limits import NIGHT_OFFSET
from solar_pipeline.quality.timeline import DAILY, DAY, HOUR, NEVER, SOLAR, spans, sun_height, to_seconds

SUN_SAMPLES = 6  # steps in which an hour's share of daylight is counted


def to_hours(readings: pd.DataFrame, timezone: str) -> pd.DataFrame:
    """`time` and each column's hourly value, from rows laid out as `raw_observations`. Daily rows are left out."""
    readings = readings[readings["duration"] < DAILY]
    edges = hour_edges(readings, timezone)
    needed = MIN_COVERAGE * np.diff(edges)
    columns = {name: _column(readings, name, edges, needed)["value"] for name in value_columns(readings)}
    table = pd.DataFrame({"time": utc_times(edges[:-1]), **columns})
    return table[table.notna().sum(axis=1) > 1].reset_index(drop=True)


def hourly(site: Site, readings: pd.DataFrame) -> pd.DataFrame:
    """`hourly_observations` from `validated_observations`: `to_hours` of what passed, with the night at zero."""
    readings = readings[readings["duration"] < DAILY]
    edges = hour_edges(readings, site.timezone)
    return lake_rows(interval_values(site, readings, value_columns(readings), edges, HOUR), edges)


def interval_values(
    site: Site, readings: pd.DataFrame, names: list[str], edges: np.ndarray, step: float
) -> dict[str, pd.DataFrame]:
    """For each column in `names`, its `totals` in the intervals between `edges`, which are `step` seconds long."""
    length, lit, has_rows = np.diff(edges), _sunlit_share(site, edges), _has_rows(readings, edges)
    values = {}
    for name in names:
        if name in SOLAR:
            found = _column(readings, name, edges, np.maximum(MIN_COVERAGE * lit * length, 1))
            values[name] = found.assign(value=_with_night(found, name, lit, has_rows, step))
        else:
            values[name] = _column(readings, name, edges, MIN_COVERAGE * length)
    return values


def lake_rows(values: dict[str, pd.DataFrame], edges: np.ndarray) -> pd.DataFrame:
    """`interval_values` in the lake's columns, without the intervals in which nothing was measured."""
    columns: dict[str, object] = {}
    for name, found in values.items():
        columns |= point_in_time_columns(name, found["value"].to_numpy(), found["withdrawn_at"].to_numpy())
        if (late := found["available_at"] > edges[1:]).any():
            columns[f"{name}_available_at"] = utc_times(np.where(late, found["available_at"], NEVER))
    table = pd.DataFrame({"time": utc_times(edges[:-1]), **columns})
    return table[table.notna().sum(axis=1) > 1].reset_index(drop=True)


def point_in_time_columns(name: str, value: np.ndarray, withdrawn_at: np.ndarray) -> dict[str, object]:
    """The final value and, where any was withdrawn, what it read before and until when."""
    withdrawn = np.isfinite(withdrawn_at) & ~np.isnan(value)
    if not withdrawn.any():
        return {name: value}
    return {
        name: np.where(withdrawn, np.nan, value),
        f"{name}_provisional": np.where(withdrawn, value, np.nan),
        f"{name}_withdrawn_at": utc_times(np.where(withdrawn, withdrawn_at, NEVER)),
    }


def combination(name: str) -> str:
    return QUANTITIES[name].combine if name in QUANTITIES else "mean"


def hour_edges(readings: pd.DataFrame, timezone: str) -> np.ndarray:
    """The moments at which the clock shows a full hour, from a day before the readings to a day after."""
    time = to_seconds(readings["time"])
    first, last = (time.min(), time.max()) if len(time) else (0, 0)
    utc = np.arange((first - DAY) // HOUR, (last + 2 * DAY) // HOUR) * HOUR
    return np.unique(utc - local_clock(utc, timezone) % HOUR)


def sensors(readings: pd.DataFrame, name: str) -> Iterator[tuple[int, Readings]]:
    """The readings of column `name` in each source, the first listed first."""
    value = readings[name].to_numpy(float)
    source = readings["source"].to_numpy() if "source" in readings else np.zeros(len(value), int)
    end, present = spans(readings)[1], np.isfinite(value)
    fields = end, readings["duration"].to_numpy(float), readings["instant"].to_numpy(bool), value
    excluded = excluded_at(readings, name)
    for number in np.flatnonzero(np.bincount(source[present])).tolist():
        own = Readings(*fields, excluded)
        if not (is_own := present & (source == number)).all():
            own = own.take(is_own)
        yield number, own if (own.end[1:] >= own.end[:-1]).all() else own.take(np.argsort(own.end, kind="stable"))


def _column(readings: pd.DataFrame, name: str, edges: np.ndarray, needed: np.ndarray) -> pd.DataFrame:
    """`totals` from the first source that measured `needed` seconds of the hour by its end, or else after it."""
    combine = combination(name)
    whole = [pieces(sensor, edges, combine) for _, sensor in sensors(readings, name)]
    on_time = [found.where(found.measured_at <= edges[found.hour + 1]) for found in whole]
    late = [found for found, part in zip(whole, on_time, strict=True) if len(found.hour) > len(part.hour)]
    best = np.tile([np.nan, 0, -NEVER, NEVER, 0], (len(needed), 1))
    for found in on_time + late:
        hours = totals(found, edges, combine).to_numpy()
        best = np.where((np.isnan(best[:, 0]) & (hours[:, 1] >= needed))[:, None], hours, best)
    return pd.DataFrame(best, columns=["value", "seconds", "available_at", "withdrawn_at", "step"])


def _sunlit_share(site: Site, edges: np.ndarray) -> np.ndarray:
    step = np.diff(edges) / SUN_SAMPLES
    starts = (edges[:-1] + step * sample for sample in range(SUN_SAMPLES))
    return np.mean([sun_height(site, start, start + step) > 0 for start in starts], axis=0)


def _has_rows(readings: pd.DataFrame, edges: np.ndarray) -> np.ndarray:
    """Whether the files hold a row, blank or not, that is complete within each hour."""
    return np.bincount(np.searchsorted(edges, spans(readings)[1]) - 1, minlength=len(edges) - 1) > 0


def _with_night(hours: pd.DataFrame, name: str, lit: np.ndarray, has_rows: np.ndarray, step: float) -> pd.Series:
    """Nothing below zero, and zero for the dark that a working sensor left blank or read as a small offset."""
    value = hours["value"].clip(lower=0)
    value *= np.where(lit < 1, np.maximum(hours["seconds"] / step, lit).clip(upper=1), 1)
    working = (value.notna() & (hours["seconds"] > 0)).rolling(int(DAY / step) + 1, min_periods=1).max() > 0
    blank = value.isna() & has_rows & working
    offset = (value < NIGHT_OFFSET) & (name != "ac_power")
    return value.mask((lit == 0) & (blank | offset), 0.0)
