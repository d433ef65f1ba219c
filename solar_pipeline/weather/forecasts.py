"""Weather forecasts as they stood at an issue time, from named sources.

Two invariants hold here. Nothing issued after the time asked is read. And the plain variables of a row (`ghi`,
`cloud_cover`, ...) all come from one source, the row's leader, so one model's radiation never meets another's cloud.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import SECONDS_A_DAY, seconds
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import HOUR
from solar_pipeline.weather.issues import Issues

LAYOUT = [
    "issued_at",
    "time",
    "duration",
    "instant",
    "source",
]  # the columns of `weather_forecasts` that are no weather
LEADING = ("ghi", "cloud_cover")  # a source that has the first leads one that has not, and so on
USUAL_ISSUES = 9  # the gaps between this many issues tell when the next is due


@dataclass(frozen=True)
class Forecasts:
    """A row for each pair of an issue time and an interval. NaN where no forecast reaches it.

    `values` has the leader's variables under their own names. Each other source's follow as `<source>.<variable>`,
    with its `<source>.age`. `variables` says which variable each column holds.
    """

    values: pd.DataFrame
    variables: dict[str, str]
    age: np.ndarray  # days from the leader's issue to the start of the interval
    is_older: np.ndarray  # marks where the leader's next issue is overdue, or its radiation was set aside


def latest_forecasts(
    site: Site, weather: pd.DataFrame, issued_at: Any, valid_at: Any, step: pd.Timedelta = HOUR
) -> Forecasts:
    """For each pair of `issued_at` and the interval from `valid_at`, each source's latest forecast that reaches it.

    `weather` is laid out as the lake's `weather_forecasts`. Of sources that are alike in LEADING, the newest
    leads; of two as new, the first listed.
    """
    asked, starts = seconds(issued_at), seconds(valid_at)
    if weather.empty:
        unreached = np.full(len(asked), np.nan)
        return Forecasts(pd.DataFrame(index=range(len(asked))), {}, unreached, np.zeros(len(asked), bool))
    listed = np.array(site.source_names, object)
    names = listed.take(weather.source.to_numpy(), mode="clip")
    given = {name: weather[names == name] for name in dict.fromkeys(listed)}
    sources = {name: _of_source(rows, asked, starts, step) for name, rows in given.items() if len(rows)}

    ages = np.array([source.age for source in sources.values()])
    lacks = [[each.values.filter([name]).isna().all(axis=1) for each in sources.values()] for name in LEADING]
    leader = np.lexsort((ages, *reversed(lacks)), axis=0)[0]  # an age of NaN sorts last

    columns: dict[str, np.ndarray] = {}
    variables: dict[str, str] = {}
    for position, (name, source) in enumerate(sources.items()):
        leads = leader == position
        for variable, values in source.values.items():
            columns[variable] = np.where(leads, values, columns.get(variable, np.nan))
            variables[variable] = variable
        for variable, values in source.values.assign(age=source.age).items() if len(sources) > 1 else ():
            columns[f"{name}.{variable}"] = np.where(leads, np.nan, values)
            variables[f"{name}.{variable}"] = variable
    own = leader, np.arange(len(asked))
    is_older = np.array([source.is_older for source in sources.values()])
    return Forecasts(pd.DataFrame(columns, range(len(asked))), variables, ages[own], is_older[own])


def _of_source(rows: pd.DataFrame, asked: np.ndarray, starts: np.ndarray, step: pd.Timedelta) -> Forecasts:
    """One source's forecasts. Each variable steps back to an older issue on its own, and the age is that of `ghi`."""
    rows = rows.sort_values(["issued_at", "source", "time"], ascending=[True, False, True])
    values, issued = {}, {}
    for name in rows.select_dtypes("number").columns.difference(LAYOUT, sort=False):
        if len(given := rows.loc[rows[name].notna(), [*LAYOUT, name]]):
            values[name], issued[name] = Issues(given, name).latest(asked, starts, step)

    unreached = np.full(len(asked), np.nan)
    of_radiation, newest = issued.get("ghi", unreached), np.fmax.reduce([unreached, *issued.values()])
    age = (starts - np.where(np.isnan(of_radiation), newest, of_radiation)) / SECONDS_A_DAY
    is_older = _is_overdue(rows, asked)
    if "ghi_flag" in rows and len(set_aside := rows.loc[rows.ghi_flag.notna(), LAYOUT]):
        is_older |= Issues(set_aside.assign(ghi=0.0), "ghi").latest(asked, starts, step)[1] > of_radiation
    return Forecasts(pd.DataFrame(values, range(len(asked))), {name: name for name in values}, age, is_older)


def _is_overdue(rows: pd.DataFrame, asked: np.ndarray) -> np.ndarray:
    """Marks the times (seconds) by which a newer issue should have come, going by the gaps between earlier ones."""
    issues = pd.Series(np.unique(seconds(rows.issued_at)))
    gap = issues.diff().rolling(USUAL_ISSUES, min_periods=1).median().fillna(SECONDS_A_DAY).clip(lower=HOUR.seconds)
    last = issues.searchsorted(asked, side="right") - 1
    return (last >= 0) & (asked >= (issues + gap).to_numpy()[last])
