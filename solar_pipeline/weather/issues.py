"""One source's forecasts, read at any interval. Times are whole seconds since 1970."""

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import SECONDS_AN_HOUR, seconds
from solar_pipeline.core.schema import QUANTITIES

SAMPLES = np.array([1, 3, 5, 7]) / 8  # an interval's value is the mean at the middles of its quarters
ISSUE_SPAN = 2**34  # over 500 years: each issue has its own stretch of one number line, so one search serves all


def combined_by(name: str) -> str:
    """How a variable's values become those of a longer interval: their mean, their sum or their direction."""
    return QUANTITIES[name].combine if name in QUANTITIES else "mean"


class Issues:
    """`rows` are those of `weather_forecasts` that have all the variables `names`, in order of issue and then of time.

    Of two issued together, the later in `rows` wins. Instants are interpolated within an issue, never toward the next.
    An amount, such as rain, is never an instant: so either all of `names` are amounts, or none.
    """

    def __init__(self, rows: pd.DataFrame, names: list[str]) -> None:
        issued, self.time = seconds(rows.issued_at), seconds(rows.time)
        opens = np.r_[True, (np.diff(issued) != 0) | (np.diff(rows.source) != 0)]
        self.issue, self.issued = opens.cumsum() - 1, issued[opens]
        self.position = self.issue * ISSUE_SPAN + self.time
        self.values = {name: rows[name].to_numpy(float) for name in names}

        self.step = rows.duration.fillna(SECONDS_AN_HOUR).to_numpy(float)
        instant = rows.instant.to_numpy(bool) & (combined_by(names[0]) != "sum")
        self.gap = np.diff(self.position, append=self.position[-1] + ISSUE_SPAN).clip(min=1)
        # A service's step widens with the lead.
        self.joined = instant & (self.gap <= 2 * np.maximum(self.step, 3 * SECONDS_AN_HOUR))
        lasts = np.select([self.joined, instant], [self.gap, np.minimum(self.step, SECONDS_AN_HOUR)], self.step)
        self.until = self.time + lasts
        self.reach = np.maximum.accumulate(np.maximum.reduceat(self.until, np.flatnonzero(opens)))

    def latest(
        self, asked: np.ndarray, starts: np.ndarray, step: pd.Timedelta
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Each variable in the intervals from `starts`, and when each interval was issued: by the last issue up to
        `asked` that reaches it. NaN where none does.
        """
        moments = starts[:, None] + (SAMPLES * step.total_seconds()).astype(int)
        issued = np.full(len(starts), np.nan)
        row, covered = np.zeros(moments.shape, int), np.zeros(moments.shape, bool)
        pending, issue = np.arange(len(starts)), np.searchsorted(self.issued, asked, side="right") - 1
        while (hopeful := (issue >= 0) & (self.reach[issue] > starts[pending])).any():
            pending, issue = pending[hopeful], issue[hopeful]
            row[pending], covered[pending] = self._rows_at(issue[:, None], moments[pending])
            reached = covered[pending].any(axis=1)
            issued[pending[reached]] = self.issued[issue[reached]]
            pending, issue = pending[~reached], issue[~reached] - 1
        return {name: self._mean(name, row, covered, moments) for name in self.values}, issued

    def _rows_at(self, issue: np.ndarray, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row of each `issue` (intervals, 1) before its `moments` (intervals, SAMPLES), and if it covers them."""
        row = np.searchsorted(self.position, issue * ISSUE_SPAN + moments, side="right") - 1
        return row, (row >= 0) & (self.issue[row] == issue) & (moments < self.until[row])

    def _mean(self, name: str, row: np.ndarray, covered: np.ndarray, moments: np.ndarray) -> np.ndarray:
        """Of one variable, over those of each interval's `moments` that are `covered` by their `row`."""
        values, combine = self.values[name], combined_by(name)
        if combine == "sum":  # as an amount an hour
            values = values * SECONDS_AN_HOUR / self.step
        elif combine == "direction":  # as unit vectors
            values = np.exp(1j * np.radians(values))
        samples = values[row]
        if self.joined.any():
            slope = np.where(self.joined, np.diff(values, append=0) / self.gap, 0)
            samples += slope[row] * (moments - self.time[row])
        count = covered.sum(axis=1)
        mean = np.where(covered, samples, 0).sum(axis=1) / count.clip(min=1)
        return np.where(count > 0, np.angle(mean, deg=True) % 360 if combine == "direction" else mean, np.nan)
