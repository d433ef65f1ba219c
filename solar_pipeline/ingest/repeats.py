"""Each instant once: within a file, and among the files of a source."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from solar_pipeline.errors import Unsettled
from solar_pipeline.ingest.clock import DAY, as_seconds
from solar_pipeline.ingest.counters import across_files
from solar_pipeline.ingest.headers import words
from solar_pipeline.ingest.table import Table

MOST_CONFLICTS = 0.05  # share of rows that may contradict an earlier one, as after a logger's clock is set back
KEYS = ["issued_at", "time", "duration", "instant", "source", "file"]
LABEL = r"(entity|device|inverter|serial|plant|station|site|system|sensor|meter)( ?(id|name|number|no|sn))?"


def require_one_series(table: Table, rows: np.ndarray, utc: np.ndarray) -> None:
    """Two devices' rows never contradict each other if each has its own stamps, but they are still two series."""
    for header in (header for header in table.headers if re.fullmatch(LABEL, words(header))):
        labels = table.text(header).take(rows).to_pandas()
        periods = pd.Series(utc).groupby(labels).agg(["min", "max", "size"]).sort_values("min")
        periods = periods[periods["size"] > 2]
        if (periods["min"] < periods["max"].cummax().shift()).any():
            doubt = f"It holds several series for one period: {', '.join(periods.index[:10])}."
            raise Unsettled(doubt, "where", f"such as {{{header}: {periods.index[0]}}}")


def each_time_once(
    table: Table, rows: np.ndarray, keys: tuple[np.ndarray, np.ndarray], values: list[np.ndarray], notes: list[str]
) -> np.ndarray:
    """Positions in `rows` in order of `keys` (issue, time). A repeated row fills the first one's blanks in `values`."""
    order = np.lexsort(keys[::-1])
    is_first = np.r_[True, (np.diff(keys[0][order]) != 0) | (np.diff(keys[1][order]) != 0)]
    repeats = rows[order[~is_first]]
    firsts = rows[order[is_first]][np.cumsum(is_first)[~is_first] - 1]
    differs = np.logical_or.reduce([abs(each[repeats] - each[firsts]) > 0 for each in values])
    if differs.any():
        first, repeat = firsts[differs][0], repeats[differs][0]
        where = f"Lines {table.lines[first]} and {table.lines[repeat]} give different values for the same time"
        label = _label(table, first, repeat)
        if differs.sum() > MOST_CONFLICTS * len(rows) and (label or differs.sum() > 1):
            example = label or "a column that names the plant and its value; or check that no AM or PM was lost"
            raise Unsettled(f"{where}.", "where", example)
        notes.append(f"{where}; the first of {differs.sum()} such pairs was kept.")
    for each in values:
        fills = np.isnan(each[firsts]) & ~np.isnan(each[repeats])
        each[firsts[fills][::-1]] = each[repeats[fills][::-1]]
    return order[is_first]


def _label(table: Table, first: int, second: int) -> str | None:
    """The column with the fewest distinct cells that tells two rows apart, as a filter."""
    differing = [h for h in table.headers if table.cells[h][first] != table.cells[h][second]]
    counts = {header: len(pc.unique(table.cells[header])) for header in differing}
    header = min(counts, key=lambda each: counts[each], default=None)
    return (
        f"such as {{{header}: {table.cells[header][first]}}}" if header and counts[header] <= len(table) / 2 else None
    )


def merge_observations(files: list[pd.DataFrame]) -> pd.DataFrame:
    """The rows of one source's files. Where they overlap, the finer step wins, and then the file that ends later."""
    kept: list[tuple[float, float, pd.DataFrame]] = []
    for rows in sorted(files, key=lambda rows: (-rows["duration"].median(), rows["time"].iloc[-1]))[::-1]:
        starts, ends = _spans(rows)
        first, last = float(starts[0]), float(ends[-1])
        for better in [each for start, end, each in kept if start < last and first < end]:
            rows = _outside(rows, better) if len(rows) else rows
        if len(rows):
            kept.append((first, last, rows))
    return across_files(_joined([rows for _, _, rows in kept], ["time", "duration", "instant"]))


def merge_forecasts(files: list[pd.DataFrame]) -> pd.DataFrame:
    """One row for each issue and time. The last file wins, and the others fill its blanks."""
    return _joined(files[::-1], ["issued_at", "time"])


def _outside(rows: pd.DataFrame, better: pd.DataFrame) -> pd.DataFrame:
    """`rows` without the values whose middle `better` covers. Daily rows are kept beside finer ones."""
    if rows["duration"].iloc[0] > 0.9 * DAY > better["duration"].iloc[0]:
        return rows
    (starts, ends), middles = _spans(better), np.mean(_spans(rows), axis=0)
    names = [name for name in rows if name not in KEYS]
    rows, was_blank = rows.copy(), rows[names].isna().all(axis=1)
    for name in (name for name in names if name in better and better[name].notna().any()):
        known = better[name].notna().to_numpy()
        before = np.searchsorted(starts[known], middles, side="right") - 1
        rows.loc[(before >= 0) & (middles < ends[known][before]), name] = np.nan
    return rows[rows[names].notna().any(axis=1) | was_blank]


def _spans(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    duration = rows["duration"].to_numpy()
    starts = as_seconds(rows["time"]) - duration / 2 * rows["instant"].to_numpy()
    return starts, starts + duration


def _joined(files: list[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    rows = pd.concat(files, ignore_index=True)
    if len(files) > 1 and rows.duplicated(keys[:2]).any():
        return rows.groupby(keys, as_index=False).first()[list(rows)]
    return rows.sort_values(keys[:2], kind="stable", ignore_index=True)
