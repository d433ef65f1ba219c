"""Running the checks over a feed. Each reading keeps one flag: the first exclusion to become known, or else a note."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from solar_pipeline.core.plurals import counted
from solar_pipeline.core.schema import QUANTITIES
from solar_pipeline.ingest.clock import utc_times
from solar_pipeline.quality import clock_faults, dew_point, from_plane
from solar_pipeline.quality.check import Finding, about, periods
from solar_pipeline.quality.checks import CHECKS
from solar_pipeline.quality.feed import Feed, value_columns
from solar_pipeline.quality.timeline import DAY, NEVER

PATIENCE = 21 * DAY  # a reading that has stood this long is never withdrawn
NAMES = list(CHECKS)
_EXCLUDES = np.array([*(check.excludes for check in CHECKS.values()), False])  # the last is for no flag


class Flags:
    """For each row of one column: the position of a check in `CHECKS` (-1 for none), and when it was known."""

    def __init__(self, rows: int) -> None:
        self.check, self.known_at = np.full(rows, -1, np.int8), np.full(rows, NEVER)

    def add(self, name: str, rows: np.ndarray, known_at: np.ndarray) -> None:
        new, old = CHECKS[name].excludes, _EXCLUDES[self.check[rows]]
        wins = (new > old) | ((new == old) & (known_at < self.known_at[rows]))
        self.check[rows[wins]], self.known_at[rows[wins]] = NAMES.index(name), known_at[wins]


def flag_feed(feed: Feed) -> tuple[pd.DataFrame, list[tuple[str, Finding]]]:
    """The year's rows with their flags and derived values, and the findings of each check."""
    flags = {column: Flags(len(feed.end)) for column in value_columns(feed.rows)}
    for stopped, _ in clock_faults.wrong_zone(feed):
        for column in flags:
            rows = np.flatnonzero(stopped & feed.rows[column].notna())
            flags[column].add("wrong_zone", rows, feed.end[rows])
            feed.hide(column, rows)
    for column in feed.values:
        _flag_column(feed, column, flags[column])
    findings = [(name, finding) for name in CHECKS for finding in _findings(name, feed, flags)]
    columns = _filled(feed, flags, "temp_dew", dew_point.derived(feed), "dew_point_missing", dew_point.INPUTS)
    columns |= _filled(feed, flags, "ghi", from_plane.derived(feed), "ghi_derived", from_plane.INPUTS)
    for column, found in flags.items():
        if column in QUANTITIES or (found.check >= 0).any():
            columns[f"{column}_flag"] = _names(found.check[feed.in_year])
            columns[f"{column}_known_at"] = utc_times(found.known_at[feed.in_year])
    return feed.rows[feed.in_year].assign(**columns), findings


def _names(checks: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """The name of each position in `CHECKS`, and null for -1."""
    return pd.array(pa.array(NAMES).take(pa.array(checks, mask=checks < 0)), "str")


def _flag_column(feed: Feed, column: str, flags: Flags) -> None:
    """Run the column's checks. They see other columns as far as those are done: in the order of QUANTITIES."""
    sensor = feed.sensor(column)
    for name, check in CHECKS.items():
        if check.flag and column in check.columns and len(sensor.rows):
            known_at = check.flag(sensor)
            if not (known_at < NEVER).any():
                continue
            found = known_at <= sensor.end + PATIENCE
            flags.add(name, sensor.rows[found], known_at[found])
            if check.excludes and (on_sight := known_at <= sensor.end).any():
                feed.hide(column, sensor.rows[on_sight])
                sensor = feed.sensor(column)


def _findings(name: str, feed: Feed, flags: dict[str, Flags]) -> Iterable[Finding]:
    check = CHECKS[name]
    if check.report:
        yield from check.report(feed)
    for column in feed.values if check.flag else ():
        if (rows := (flags[column].check == NAMES.index(name)) & feed.in_year).any():
            low, high = (f"{extreme(feed.values[column][rows]):.6g}" for extreme in (np.min, np.max))
            values = f"{low if low == high else f'{low} to {high}'} {QUANTITIES[column].unit}"
            message = (
                f"{counted(rows.sum(), 'reading')} ({values}) {check.fault}: {periods(feed.site, feed.start[rows])}."
            )
            yield from about(feed, column, rows, message)


def _filled(
    feed: Feed, flags: dict[str, Flags], name: str, derived: np.ndarray, flag: str, inputs: tuple[str, ...]
) -> dict[str, object]:
    """The column `name` with its `derived` values, which get that `flag`. Each falls with any of its `inputs`."""
    rows = np.flatnonzero(~np.isnan(derived))
    if not len(rows):
        return {}
    found = flags.setdefault(name, Flags(len(derived)))
    found.add(flag, rows, feed.end[rows])
    for source in (flags[column] for column in inputs):
        for check in pd.unique(source.check[rows]):
            if _EXCLUDES[check]:
                fallen = rows[source.check[rows] == check]
                found.add(NAMES[check], fallen, source.known_at[fallen])
    return {name: np.where(np.isnan(derived), feed.values.get(name, np.nan), derived)[feed.in_year]}
