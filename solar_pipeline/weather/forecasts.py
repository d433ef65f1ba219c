"""Weather forecasts as they stood at an issue time, hour by hour."""

from typing import Any

import numpy as np
import pandas as pd

from solar_pipeline.schema import QUANTITIES

LAYOUT = ("issued_at", "time", "duration", "instant", "source")
SAMPLES = np.array([450, 1350, 2250, 3150])  # seconds into the hour: the middles of its quarters
SPAN = 2**34  # seconds, over 500 years: each issue has its own stretch of one number line
USUAL_ISSUES = 9  # the gaps between this many issues tell when the next is due


def seconds(times: Any) -> np.ndarray:
    """UTC times as whole seconds since 1970."""
    return pd.array(times, copy=False).to_numpy("datetime64[s]").view(np.int64)


def latest_forecast(weather: pd.DataFrame, issued_at: Any, valid_at: Any) -> pd.DataFrame:
    """For each pair of an issue time and an hour's start, the latest forecast issued by then that reaches the hour.

    `weather` is laid out as the lake's `weather_forecasts`. The result has a row a pair, in order, with the hour's
    value of each variable (null where no forecast reaches it) and `weather_issued_at`, when the row's `ghi`, or
    else its newest forecast, was issued. Each variable is looked up on its own, and of two sources issued together
    the first wins. Instants are interpolated within one issue, never toward the next.
    """
    asked, hours = seconds(issued_at), seconds(valid_at)
    columns, issues = {}, {}
    if len(weather):
        weather = weather.sort_values(["issued_at", "source", "time"], ascending=[True, False, True])
    for name in weather.select_dtypes("number").columns.difference(LAYOUT, sort=False):
        rows = weather.loc[weather[name].notna(), [*LAYOUT, name]]
        if len(rows):
            columns[name], issues[name] = _Issues(rows, name).latest(asked, hours)
    unreached = np.full(len(hours), np.nan)
    newest, of_radiation = np.fmax.reduce([unreached, *issues.values()]), issues.get("ghi", unreached)
    times = pd.to_datetime(np.where(np.isnan(of_radiation), newest, of_radiation), unit="s", utc=True).as_unit("us")
    return pd.DataFrame(columns | {"weather_issued_at": times})


def is_older(weather: pd.DataFrame, issued_at: Any, valid_at: Any) -> np.ndarray:
    """Marks the pairs, as in `latest_forecast`, whose forecast is not the one that they should have had.

    Either the next is overdue, or its radiation was set aside and an earlier issue's stands in.
    """
    late = overdue(weather, issued_at)
    if "ghi_flag" not in weather or weather.ghi_flag.isna().all():
        return late
    set_aside = weather.loc[weather.ghi_flag.notna(), list(LAYOUT)].assign(ghi=0.0)
    used, refused = (latest_forecast(rows, issued_at, valid_at) for rows in (weather[[*LAYOUT, "ghi"]], set_aside))
    return late | (refused.weather_issued_at > used.weather_issued_at).to_numpy()


def overdue(weather: pd.DataFrame, issued_at: Any) -> np.ndarray:
    """Marks the times by which a newer weather forecast should have come, going by the gaps between earlier ones."""
    asked = seconds(issued_at)
    if weather.empty:
        return np.zeros(len(asked), bool)
    issues = pd.Series(np.unique(seconds(weather.issued_at)))
    gap = issues.diff().rolling(USUAL_ISSUES, min_periods=1).median().fillna(86400).clip(lower=3600)
    last = issues.searchsorted(asked, side="right") - 1
    return (last >= 0) & (asked >= (issues + gap).to_numpy()[last])


class _Issues:
    """Every forecast of one variable. `rows` are ordered by issue, the preferred source last, and then by time."""

    def __init__(self, rows: pd.DataFrame, name: str) -> None:
        issued, self.time = seconds(rows.issued_at), seconds(rows.time)
        opens = np.r_[True, (np.diff(issued) != 0) | (np.diff(rows.source) != 0)]
        self.issue, self.issued = opens.cumsum() - 1, issued[opens]
        self.position = self.issue * SPAN + self.time
        self.combine = QUANTITIES[name].combine if name in QUANTITIES else "mean"

        step, self.values = rows.duration.fillna(3600).to_numpy(float), rows[name].to_numpy(float)
        instant = rows.instant.to_numpy(bool) & (self.combine != "sum")
        if self.combine == "sum":
            self.values = self.values * 3600 / step
        elif self.combine == "direction":
            self.values = np.exp(1j * np.radians(self.values))
        gap = np.diff(self.position, append=self.position[-1] + SPAN).clip(min=1)
        joined = instant & (gap <= 2 * np.maximum(step, 3 * 3600))  # services widen their step with the lead
        self.slope = np.where(joined, np.diff(self.values, append=0) / gap, 0)
        self.until = self.time + np.select([joined, instant], [gap, np.minimum(step, 3600)], step)
        self.reach = np.maximum.accumulate(np.maximum.reduceat(self.until, np.flatnonzero(opens)))

    def latest(self, asked: np.ndarray, hours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each hour's value and its issue time, stepping back through the issues until one reaches it."""
        values, issued = np.full((2, len(hours)), np.nan)
        pending, issue = np.arange(len(hours)), np.searchsorted(self.issued, asked, side="right") - 1
        while (hopeful := (issue >= 0) & (self.reach[issue] > hours[pending])).any():
            pending, issue = pending[hopeful], issue[hopeful]
            found = self._hourly(issue, hours[pending])
            reached = ~np.isnan(found)
            values[pending[reached]], issued[pending[reached]] = found[reached], self.issued[issue[reached]]
            pending, issue = pending[~reached], issue[~reached] - 1
        return values, issued

    def _hourly(self, issue: np.ndarray, hours: np.ndarray) -> np.ndarray:
        issue, moments = issue[:, None], hours[:, None] + SAMPLES
        row = np.searchsorted(self.position, issue * SPAN + moments, side="right") - 1
        covered = (row >= 0) & (self.issue[row] == issue) & (moments < self.until[row])
        samples = np.where(covered, self.values[row] + self.slope[row] * (moments - self.time[row]), 0)
        count = covered.sum(axis=1)
        mean = samples.sum(axis=1) / count.clip(min=1)
        return np.where(count > 0, np.angle(mean, deg=True) % 360 if self.combine == "direction" else mean, np.nan)
