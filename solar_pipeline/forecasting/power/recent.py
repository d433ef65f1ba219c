"""How a site had been doing lately, as each issue knew it: its measurements against its clear-sky envelope."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.core.grid import Measured, SolarDays, ratio, weighted_mean
from solar_pipeline.forecasting.power.envelope import RECENT_DAYS, envelope

HISTORY_FEATURES = ("sun", "season", "envelope", "recent")  # how the names of the features made here begin
DAYS = 28
FRESH_DAYS, SILENT_DAYS = 3, 3
TWILIGHT = 0.2  # of a clear noon
YEAR_OF_DAYLIGHT = 4000  # hours
HALF_LIVES = {"2h": 1 / 12, "12h": 0.5, "2d": 2, "10d": 10}  # in days
DIM = 0.01  # of the site's size: added to both sides of a ratio, it keeps dawn from looking extreme
FADE = 1e-3  # evidence fainter than this, as after days of silence, gives way to the whole window's


@dataclass(frozen=True)
class Recent:
    """Arrays with a row for each issue. Those of the past cover DAYS and the issue's own day, as shares of size."""

    days: SolarDays
    issues: pd.DatetimeIndex
    positions: np.ndarray
    age: np.ndarray
    measured: np.ndarray  # null where unknown at the issue
    envelope: np.ndarray  # runs on over the days ahead
    physical: np.ndarray  # for every hour of `days`
    measured_before: np.ndarray  # how many daylight hours had been measured before each of `days.hours`

    @classmethod
    def of(
        cls, days: SolarDays, physical: np.ndarray, measured: Measured, issues: pd.DatetimeIndex, sizes: pd.Series
    ) -> Self:
        """`sizes` is as for `envelope`."""
        past = days.around(issues, DAYS)[:, : 24 * (DAYS + 1)]
        fitted = envelope(days, physical, measured, issues, sizes)[:, 24 * (RECENT_DAYS - DAYS) :]
        shares = (measured.known(past, issues) / sizes[issues].to_numpy()[:, None]).astype(np.float32)
        count = np.r_[0, np.cumsum(~np.isnan(measured.values) & (physical > 0))]
        return cls(days, issues, past, days.age(issues, past), shares, fitted, physical, count)

    @property
    def clear(self) -> np.ndarray:
        return self.envelope[:, : self.positions.shape[1]]

    def envelope_at(self, issue: np.ndarray, at: np.ndarray) -> np.ndarray:
        return self.envelope[issue, at - self.positions[issue, 0]]

    @cached_property
    def is_silent(self) -> np.ndarray:
        """Marks the issues before which nothing had been measured in daylight for SILENT_DAYS."""
        is_daylight = self.clear > TWILIGHT * self.clear.max(axis=1, keepdims=True)
        return ~(~np.isnan(self.measured) & is_daylight & (self.age <= SILENT_DAYS)).any(axis=1)

    def if_fresh(self, views: dict[str, np.ndarray], issue: np.ndarray, at: np.ndarray) -> dict[str, np.ndarray]:
        """`views` of the last days, null on the rows too far ahead for those days to matter, and after a silence."""
        fresh = (at - self.days.ended_by(self.issues)[issue] < 24 * FRESH_DAYS) & ~self.is_silent[issue]
        return {name: np.where(fresh, values, np.nan) for name, values in views.items()}

    def hours_known(self) -> np.ndarray:
        return self.measured_before[self.days.ended_by(self.issues)]

    def weights(self, half_life: float) -> np.ndarray:
        """Recency weights for the hours that had ended."""
        return np.exp2(-(self.age / np.float32(half_life)).clip(0, 60)) * (self.age > 0)

    def last_day(self) -> np.ndarray:
        """The ratio to the envelope over the last 24 hours."""
        there = ~np.isnan(self.measured) & (self.age <= 1)
        return ratio(np.where(there, self.measured, 0).sum(1), (self.clear * there).sum(1))

    def ratios(self, expected: np.ndarray) -> dict[str, np.ndarray]:
        """What was measured over what was `expected`, for each of HALF_LIVES."""
        there = ~np.isnan(self.measured + expected)
        sides = np.where(there, np.stack([self.measured, expected]), 0)
        usual = FADE * ratio(sides.sum(-1), sides[1].sum(-1))
        sums = {name: (sides * self.weights(days)).sum(-1) + usual for name, days in HALF_LIVES.items()}
        return {name: ratio(*both).clip(0, 2) for name, both in sums.items()}

    def features(self, issue: np.ndarray, at: np.ndarray) -> dict[str, np.ndarray]:
        """For the rows that pair `issue` with the hour `at`: the sun, the envelope and the recent past."""
        sky, hour, clear = self.days.sky, at % 24, self.envelope_at(issue, at)
        azimuth = np.radians(sky.azimuth.to_numpy()[at])
        season = 2 * np.pi * self.days.hours.day_of_year.to_numpy()[at] / 365.25
        # In a first year the season only picks out the latest days, and after a silence those are old.
        season = np.where((self.is_silent & (self.hours_known() < YEAR_OF_DAYLIGHT))[issue], np.nan, season)
        weights = self.weights(3)
        features = {
            "sun:height": np.cos(np.radians(sky.zenith.to_numpy()[at])),
            "sun:east": np.sin(azimuth),
            "sun:north": np.cos(azimuth),
            "sun:hour": hour,
            "sun:envelope": clear,
            "season:sine": np.sin(season),
            "season:cosine": np.cos(season),
            "envelope:hour": (clear + DIM) / (self.physical[at] + DIM),
            "envelope:day": ratio((self.clear * weights).sum(1), (self.physical[self.positions] * weights).sum(1))[
                issue
            ],
        }
        past = {f"recent:{name}": values[issue] for name, values in self.ratios(self.clear).items()}

        index, clear = by_day((self.measured + DIM) / (self.clear + DIM)), by_day(self.clear)
        for days in (3, 7, 21):
            best = np.fmax.reduce(index[:, -days - 1 :], axis=1)
            past[f"recent:best_{days}d"] = weighted_mean(best, clear[:, -1])[issue]
            past[f"recent:best_{days}d_this_hour"] = best[issue, hour]
        for days in (3, 14):
            weights = by_day(self.weights(days)) * (clear + DIM)
            shape = ratio(weighted_mean(index, weights, 1), weighted_mean(index, weights, (1, 2))[:, None])
            past[f"recent:{days}d_this_hour"] = shape[issue, hour]
        return features | self.if_fresh(past, issue, at)


def by_day(hours: np.ndarray) -> np.ndarray:
    """Rows of whole days as an array of rows by days by 24 hours."""
    return hours.reshape(len(hours), -1, 24)
