"""The one reader of measurements as they were known at a given time.

The lake's hours and days hold final values. A forecast must not know better than its issue time did, so:

- a value counts only from `available_at`: its interval's end, or later where a longer reading covers it;
- a value that a check later ruled out counts until `withdrawn_at`, with what it read at first.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

NEVER = np.datetime64("NaT", "us")


@dataclass(frozen=True)
class Measurements:
    """One value for each interval, NaN where none was measured. Times are datetime64 in UTC, NaT for "never"."""

    observed: np.ndarray
    available_at: np.ndarray
    withdrawn_at: np.ndarray

    @classmethod
    def read(cls, table: pd.DataFrame, column: str, starts: pd.DatetimeIndex, ends: pd.DatetimeIndex) -> Self:
        """`column` of the lake's hours or days, indexed by time, for the intervals from `starts` to `ends`."""
        rows = table.index.get_indexer(starts)  # -1 where it has none, which picks the blank that `field` appends

        def field(suffix: str, blank: Any, convert: Callable[[pd.Series], np.ndarray]) -> np.ndarray:
            if column + suffix not in table:
                return np.full(len(rows), blank)
            return np.append(convert(table[column + suffix]), blank)[rows]

        final, provisional = (field(suffix, np.nan, _numbers) for suffix in ("", "_provisional"))
        available_at, withdrawn_at = (field(suffix, NEVER, _instants) for suffix in ("_available_at", "_withdrawn_at"))
        return cls(np.where(np.isnan(final), provisional, final), np.fmax(available_at, _instants(ends)), withdrawn_at)

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        """From rows with the columns of `to_frame`."""
        return cls(rows.observed.to_numpy(), _instants(rows.available_at), _instants(rows.withdrawn_at))

    def to_frame(self) -> pd.DataFrame:
        """`observed`, `available_at` and `withdrawn_at`, in order."""
        times = {name: pd.to_datetime(getattr(self, name), utc=True) for name in ("available_at", "withdrawn_at")}
        return pd.DataFrame({"observed": self.observed, **times})

    def known(self, at: pd.Timestamp | pd.DatetimeIndex, positions: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The values at `positions` as they stood `at` a time: NaN where not yet measured, or withdrawn.

        `at` is one time, or one for each position, or one for each row of positions.
        """
        observed = self.observed[positions]
        moments = at.asm8 if isinstance(at, pd.Timestamp) else _instants(at).reshape(-1, *[1] * (observed.ndim - 1))
        counts = (self.available_at[positions] <= moments) & ~(self.withdrawn_at[positions] <= moments)
        return np.where(counts, observed, np.nan)

    def is_known(self, at: pd.Timestamp) -> np.ndarray:
        """Marks the values that were `known` at a time."""
        return ~np.isnan(self.known(at))


def as_it_stood(table: pd.DataFrame, at: pd.Timestamp, length: pd.Timedelta) -> pd.DataFrame:
    """Any of the lake's tables without what only later times brought, so that it can be compared with itself then.

    A row counts from its `known_at` or `issued_at`, or else from `length` after its `time`. Empty columns are dropped.
    """
    if table.empty:
        return pd.DataFrame()
    rows = table.reset_index(drop=table.index.name is None)
    stamps = rows.filter(["known_at", "issued_at"])
    rows = rows[(stamps.iloc[:, 0] if len(stamps.columns) else rows.time + length) <= at]
    for name in rows.filter(regex="(withdrawn|set_aside)_at$"):
        is_later, column = rows[name] > at, name.removesuffix("_withdrawn_at")
        rows[name] = rows[name].mask(is_later)
        if (provisional := f"{column}_provisional") in rows:
            rows[column] = rows[provisional].where(is_later, rows.get(column, np.nan))
            rows[provisional] = rows[provisional].mask(is_later)
    return rows.dropna(axis=1, how="all").sort_index(axis=1)


def measured_times(table: pd.DataFrame, column: str) -> pd.DatetimeIndex:
    """The starts of the hours or days of which `column` was ever measured, withdrawn or not."""
    is_measured = table.filter([column, f"{column}_provisional"]).notna().any(axis=1)
    return pd.DatetimeIndex(table.index[is_measured], tz="UTC").as_unit("us")


def as_fine_as(quarter_hours: pd.DataFrame, column: str, step: pd.Timedelta) -> pd.DataFrame:
    """The lake's quarter-hours in which `column` was read at least every `step`, and not shared out."""
    return quarter_hours[quarter_hours.reindex(columns=[f"{column}_step"]).iloc[:, 0] <= step.total_seconds()]


def _numbers(values: pd.Series) -> np.ndarray:
    return values.to_numpy(float, na_value=np.nan)


def _instants(times: Any) -> np.ndarray:
    return pd.DatetimeIndex(times, tz="UTC").to_numpy("datetime64[us]")
