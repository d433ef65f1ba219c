"""Each instant once among the files of a source."""

import numpy as np
import pandas as pd

from solar_pipeline.ingest.clock import DAY, as_seconds
from solar_pipeline.ingest.counters import across_files
from solar_pipeline.ingest.providers import steps

KEYS = ["issued_at", "time", "duration", "instant", "source", "file"]


def merge_observations(files: list[pd.DataFrame]) -> pd.DataFrame:
    """The rows of one source's files. Where they overlap, the finer step wins, and then the file that ends later."""
    kept: list[tuple[float, float, pd.DataFrame]] = []
    for rows in sorted(files, key=lambda rows: (-np.median(rows["duration"].to_numpy()), rows["time"].array[-1]))[::-1]:
        starts, ends = covered(rows)
        first, last = float(starts[0]), float(ends[-1])
        for better in [each for start, end, each in kept if start < last and first < end]:
            rows = _outside(rows, better) if len(rows) else rows
        if len(rows):
            kept.append((first, last, rows))
    return across_files(_joined([rows for _, _, rows in kept], ["time", "duration", "instant"]))


def merge_forecasts(files: list[pd.DataFrame]) -> pd.DataFrame:
    """One row for each issue and time. The last file wins, and the others fill its blanks.

    The steps of a model's runs follow as they are, for `with_runs`.
    """
    tables, runs = [rows for rows in files if steps.NAME not in rows], [rows for rows in files if steps.NAME in rows]
    joined = [_joined(tables[::-1], ["issued_at", "time"])] if tables else []
    return pd.concat(joined + runs, ignore_index=True)


def with_runs(rows: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    """Merged forecasts, with their steps made into rows. Totals may have begun among the `earlier` ones."""
    runs = [each.dropna(subset=steps.NAME) for each in (earlier, rows) if steps.NAME in each]
    if not runs:
        return rows
    if steps.NAME in rows:
        rows = rows[rows[steps.NAME].isna()].drop(columns=[steps.NAME, steps.VALUE, steps.MODEL])
    made = steps.as_rows(pd.concat(runs, ignore_index=True))
    return pd.concat([rows, made] if len(rows) else [made]).sort_values(["issued_at", "time", "source"])


def _outside(rows: pd.DataFrame, better: pd.DataFrame) -> pd.DataFrame:
    """`rows` without the values whose middle `better` covers. Daily rows are kept beside finer ones."""
    if rows["duration"].iloc[0] > 0.9 * DAY > better["duration"].iloc[0]:
        return rows
    (starts, ends), middles = covered(better), np.mean(covered(rows), axis=0)
    names = [name for name in rows if name not in KEYS]
    rows, was_blank = rows.copy(), rows[names].isna().all(axis=1)
    for name in (name for name in names if name in better and better[name].notna().any()):
        known = better[name].notna().to_numpy()
        before = np.searchsorted(starts[known], middles, side="right") - 1
        rows.loc[(before >= 0) & (middles < ends[known][before]), name] = np.nan
    return rows[rows[names].notna().any(axis=1) | was_blank]


def covered(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The time that each row stands for: its start and end, in seconds. An instant stands for the step around it."""
    duration = rows["duration"].to_numpy()
    starts = as_seconds(rows["time"]) - duration / 2 * rows["instant"].to_numpy()
    return starts, starts + duration


def _joined(files: list[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    """In order of `keys`. Where their first two repeat, the first of `files` wins and the others fill its blanks."""
    rows = in_order(pd.concat(files, ignore_index=True), keys[:2])
    if len(files) > 1 and (rows[keys[:2]] == rows[keys[:2]].shift()).all(axis=1).any():
        return rows.groupby(keys, as_index=False).first()[list(rows)]
    return rows


def in_order(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """`rows` sorted by `keys`, and numbered anew. Mostly the first key settles it, which is far quicker."""
    if not rows[keys[0]].is_monotonic_increasing:
        rows = rows.sort_values(keys[0], kind="stable")
    if not pd.Index(rows[keys[0]]).is_unique:
        rows = rows.sort_values(keys, kind="stable")
    return rows.reset_index(drop=True)
