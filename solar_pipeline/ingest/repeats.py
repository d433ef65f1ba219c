"""Each instant once within a file, which holds one series unless its source says how to add them up."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from solar_pipeline.core.errors import Unsettled
from solar_pipeline.ingest.headers import DEVICE, words
from solar_pipeline.ingest.table import Table

MOST_CONFLICTS = 0.05  # share of rows that may contradict an earlier one, as after a logger's clock is set back
_ID = r"( ?(id|name|number|no|nr|sn|key))?"
DEVICE_LABEL = rf"({DEVICE}|device|serial|sn|source(?= key)){_ID}"
LABEL = rf"{DEVICE_LABEL}|(entity|plant|station|site|system|sensor|meter){_ID}"


def require_one_series(table: Table, rows: np.ndarray, utc: np.ndarray, devices: str | None) -> None:
    """Two devices' rows need not contradict each other, but they are still two series, unless `devices` are added."""
    for header in (header for header in table.headers if re.fullmatch(LABEL, words(header))):
        if devices and (header == table.header(devices) or re.fullmatch(DEVICE_LABEL, words(header))):
            continue
        labels = table.labels(header).take(rows).to_pandas()
        periods = pd.Series(utc).groupby(labels).agg(["min", "max", "size"]).sort_values("min")
        periods = periods[periods["size"] > 2]
        if (periods["min"] < periods["max"].cummax().shift()).any():
            listed = ", ".join(periods.index[:5]) + ", …" * (len(periods) > 5)
            raise _which_series(f"It holds {len(periods)} series for one period: {listed}.", header, periods.index[0])


def _which_series(doubt: str, header: str, label: str) -> Unsettled:
    """Inverters are likelier to be added up, and plants to be told apart."""
    one = f"{{{header}: {label}}}"
    if re.fullmatch(DEVICE_LABEL, words(header)):
        return Unsettled(doubt, "sum_over", f"{header} to add them up; or `where` as {one} for one alone", header)
    return Unsettled(doubt, "where", f"such as {one}; or `sum_over` as {header} to add them up")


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
            example = "a column that names the plant and its value; or check that no AM or PM was lost"
            raise _which_series(f"{where}.", *label) if label else Unsettled(f"{where}.", "where", example)
        notes.append(f"{where}; the first of {differs.sum()} such pairs was kept.")
    for each in values:
        fills = np.isnan(each[firsts]) & ~np.isnan(each[repeats])
        each[firsts[fills][::-1]] = each[repeats[fills][::-1]]
    return order[is_first]


def _label(table: Table, first: int, second: int) -> tuple[str, str] | None:
    """The column with the fewest distinct cells that tells two rows apart, and its cell in the first."""
    differing = [h for h in table.headers if table.cells[h][first] != table.cells[h][second]]
    counts = {header: len(pc.unique(table.cells[header])) for header in differing}
    header = min(counts, key=lambda each: counts[each], default=None)
    return (header, str(table.cells[header][first])) if header and counts[header] <= len(table) / 2 else None
