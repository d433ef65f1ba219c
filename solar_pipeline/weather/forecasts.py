"""Weather forecasts as they stood at an issue time, from named sources.

Two invariants hold here. Nothing issued after the time asked is read. And each source keeps its own variables: where
one forecast is wanted, a row takes all from its leader, so one model's radiation never meets another's cloud.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import SECONDS_A_DAY, seconds
from solar_pipeline.core.open_meteo_settings import LONG_RANGE
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import HOUR
from solar_pipeline.weather.issues import Issues, combined_by

# The columns of `weather_forecasts` that are no weather.
LAYOUT = ["issued_at", "time", "duration", "instant", "source"]
LEADING = ("ghi", "cloud_cover")  # a source that has the first leads one that has not, and so on
NEW_FOR = 2 * SECONDS_A_DAY  # until a model has surely been fitted that knows the source
USUAL_ISSUES = 9  # the gaps between this many issues tell when the next is due
LONG_GAP = 0.75  # the quantile of those gaps after which it is overdue


@dataclass(frozen=True)
class Forecasts:
    """A row for each pair of an issue time and an interval. NaN where no forecast reaches it."""

    values: pd.DataFrame  # a column for each variable
    age: np.ndarray  # days from the forecast's issue to the start of the interval
    is_older: np.ndarray  # marks where the source's next issue is overdue, or its radiation was set aside
    is_new: np.ndarray  # marks where the source's first issue is less than NEW_FOR old

    def take(self, rows: np.ndarray) -> "Forecasts":
        values = self.values.iloc[rows].reset_index(drop=True)
        return Forecasts(values, self.age[rows], self.is_older[rows], self.is_new[rows])


def forecasts_by_source(
    site: Site, weather: pd.DataFrame, issued_at: Any, valid_at: Any, step: pd.Timedelta = HOUR
) -> dict[str, Forecasts]:
    """For each pair of `issued_at` and the interval from `valid_at`, each source's latest forecast that reaches it.

    `weather` is laid out as the lake's `weather_forecasts`. Sources come as listed, and only those that have rows.
    The long range, which says nothing of hours, is left out.
    """
    if weather.empty:
        return {}
    asked, starts, listed = seconds(issued_at), seconds(valid_at), np.array(site.source_names)
    source = weather.source.to_numpy()
    order = np.lexsort([seconds(weather.time), -source, seconds(weather.issued_at)])
    names = (name for name in dict.fromkeys(site.source_names) if name != LONG_RANGE)
    given = {name: order[(listed == name).take(source[order], mode="clip")] for name in names}
    return {name: _of_source(weather.take(rows), asked, starts, step) for name, rows in given.items() if len(rows)}


def latest_forecasts(
    site: Site, weather: pd.DataFrame, issued_at: Any, valid_at: Any, step: pd.Timedelta = HOUR
) -> Forecasts:
    """As `forecasts_by_source`, with each row's leader alone."""
    return of_leaders(list(forecasts_by_source(site, weather, issued_at, valid_at, step).values()), len(valid_at))


def rivals_rows(weather: pd.DataFrame) -> pd.DataFrame:
    """What `weather` holds of the *rivals*, the sources that forecast `ac_power`."""
    return weather.loc[weather.ac_power.notna(), [*LAYOUT, "ac_power"]] if "ac_power" in weather else weather[:0]


def rivals_power(site: Site, weather: pd.DataFrame, issued_at: Any, valid_at: Any, step: pd.Timedelta) -> pd.DataFrame:
    """As `forecasts_by_source`, with a column of kW for each rival."""
    sources = forecasts_by_source(site, rivals_rows(weather), issued_at, valid_at, step)
    return pd.DataFrame({name: each.values.ac_power.clip(0) for name, each in sources.items()}, range(len(valid_at)))


def leaders(sources: list[Forecasts]) -> np.ndarray:
    """Each row's leader among `sources`, by its position. Of those alike in LEADING the newest, and then the first.

    A source that has only just begun leads none that is up to date.
    """
    lacks = [[each.values.filter([name]).isna().all(axis=1) for each in sources] for name in LEADING]
    is_doubtful = [each.is_new | each.is_older | np.isnan(each.age) for each in sources]
    return np.lexsort(([each.age for each in sources], is_doubtful, *reversed(lacks)), axis=0)[0]  # NaN sorts last


def of_leaders(sources: list[Forecasts], rows: int) -> Forecasts:
    """So many `rows`, each with the variables of its leader among `sources`, and of no other."""
    if len(sources) < 2:
        unreached = Forecasts(pd.DataFrame(index=range(rows)), np.full(rows, np.nan), *np.zeros((2, rows), bool))
        return sources[0] if sources else unreached
    leader = leaders(sources)
    columns: dict[str, np.ndarray] = {}
    for position, source in enumerate(sources):
        for variable, values in source.values.items():
            columns[variable] = np.where(leader == position, values, columns.get(variable, np.nan))
    notes = zip(*((each.age, each.is_older, each.is_new) for each in sources), strict=True)
    return Forecasts(pd.DataFrame(columns, range(rows)), *(np.array(note)[leader, np.arange(rows)] for note in notes))


def _of_source(rows: pd.DataFrame, asked: np.ndarray, starts: np.ndarray, step: pd.Timedelta) -> Forecasts:
    """One source's forecasts, from its `rows` in the order that `Issues` takes.

    Each variable steps back to an older issue on its own, and the age is that of `ghi`.
    """
    values: dict[str, np.ndarray] = {}
    issued: dict[str, np.ndarray] = {}
    variables = rows.select_dtypes("number").columns.difference(LAYOUT, sort=False)
    for names in _given_together(rows, variables):
        found, times = Issues(rows[[*LAYOUT, *names]][rows[names[0]].notna()], names).latest(asked, starts, step)
        values, issued = values | found, issued | dict.fromkeys(names, times)
    values = {name: values[name] for name in variables if name in values}

    unreached = np.full(len(asked), np.nan)
    of_radiation, newest = issued.get("ghi", unreached), np.fmax.reduce([unreached, *issued.values()])
    age = (starts - np.where(np.isnan(of_radiation), newest, of_radiation)) / SECONDS_A_DAY
    is_older = _is_overdue(rows, asked)
    if "ghi_flag" in rows and len(set_aside := rows.loc[rows.ghi_flag.notna(), LAYOUT]):
        is_older |= Issues(set_aside.assign(ghi=0.0), ["ghi"]).latest(asked, starts, step)[1] > of_radiation
    is_new = asked < seconds(rows.issued_at)[0] + NEW_FOR
    return Forecasts(pd.DataFrame(values, range(len(asked))), age, is_older, is_new)


def _given_together(rows: pd.DataFrame, variables: pd.Index) -> list[list[str]]:
    """The `variables` that any row has, in groups that one search serves: in the same rows, and amounts or not."""
    groups: dict[tuple[bytes, bool], list[str]] = {}
    for name in variables:
        if (is_given := rows[name].notna().to_numpy()).any():
            groups.setdefault((is_given.tobytes(), combined_by(name) == "sum"), []).append(name)
    return list(groups.values())


def _is_overdue(rows: pd.DataFrame, asked: np.ndarray) -> np.ndarray:
    """Marks the times (seconds) by which a newer issue should have come, going by the gaps between earlier ones.

    Gaps are often uneven: issues at 07:00 and 23:00 are 16 and 8 hours apart by turns. Their median would call the
    source overdue in every long gap, and their maximum would let one outage hide the next.
    """
    issues = pd.Series(np.unique(seconds(rows.issued_at)))
    gaps = issues.diff().rolling(USUAL_ISSUES, min_periods=1)
    gap = gaps.quantile(LONG_GAP, interpolation="higher").fillna(SECONDS_A_DAY).clip(lower=HOUR.seconds)
    last = issues.searchsorted(asked, side="right") - 1
    return (last >= 0) & (asked >= (issues + gap).to_numpy()[last])
