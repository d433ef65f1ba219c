"""A plant's whole record, assessed: its condition from day to day, and what it could have made in each hour."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.condition.export_limits import SAME_LIMIT, Limits, at_limit, find_limits
from solar_pipeline.condition.levels import Levels, find_levels
from solar_pipeline.condition.outages import Outages, find_outages
from solar_pipeline.condition.plant_days import PlantDays
from solar_pipeline.core.grid import ratio

LIMIT_LASTING_DAYS = 7
NEW_FOR_DAYS = 30  # a lower level or a limit counts against the plant for this long
MOSTLY_CLEAR = 0.92  # of a clear hour: what an hour that lay wholly at a limit is taken to have had
RECOVERED = 1.6, 0.02  # an hour above this many times a spell's share, and this share of the size, contradicts it
SUSPECT_SUN = 0.35  # cosine of the zenith, above which the weather hardly ever stops a plant
NEVER = np.datetime64("NaT", "us")


@dataclass(frozen=True)
class Assessment:
    days: PlantDays
    outages: Outages
    limits: Limits
    at_limit: np.ndarray
    levels: Levels

    @classmethod
    def of(cls, days: PlantDays) -> Self:
        outages, limits = find_outages(days), find_limits(days)
        capped = at_limit(days, limits)
        return cls(days, outages, limits, capped, find_levels(days, (outages.hours | limits.flat | capped).any(axis=1)))

    def condition(self) -> pd.DataFrame:
        """The table `plant_condition`: a row as each measured day ended, and one where an hour overtook it.

        What has lasted is in `level`, a share of the plant's first, and `limit_kw`. What may pass is in `passing_share`
        of that level (0 when down) and `passing_limit_kw`, with the noons of the first and the latest day that showed
        it, `passing_since` and `passing_seen`. `output_share` is what all that is new leaves of the earlier output,
        since `reduced_since`.
        """
        by_day = self._by_day()
        at_sunset, at_dawn = by_day[~np.isnan(self.days.peak)], by_day.shift().assign(day=by_day.day)
        recovered = at_dawn.assign(known_at=pd.to_datetime(self._recovered_at(), utc=True), passing_share=1.0)
        lifted = at_dawn.assign(known_at=pd.to_datetime(self._lifted_at(), utc=True), passing_share=1.0)
        overtaken = [recovered, lifted.assign(limit_kw=np.inf, passing_limit_kw=np.inf)]
        rows = pd.concat([*(each[each.known_at < by_day.known_at] for each in overtaken), at_sunset])
        rows = rows.assign(output_share=rows.output_share * rows.passing_share)
        return rows.sort_values("known_at", kind="stable", ignore_index=True)

    def potential(self) -> pd.DataFrame:
        """The table `potential_output`, for each measured hour of daylight: `ac_power` as first measured, the
        `potential` at the plant's first level and without a limit (kW), and when the hour was `set_aside_at`, if it
        turned out to say nothing of that.
        """
        days = self.days
        rows = {
            "time": days.hours,
            "ac_power": days.first_power.ravel(),
            "potential": (self._unlimited() / self._at_dawn("level", 1.0)).ravel(),
            "set_aside_at": pd.to_datetime(self._set_aside_at().ravel(), utc=True),
        }
        return pd.DataFrame(rows).dropna(subset="ac_power", ignore_index=True)

    def _by_day(self) -> pd.DataFrame:
        levels, limits, today = self.levels.by_day, self.limits, np.arange(len(self.days))
        down_since, down_seen = self._down()
        is_down, in_spell = ~np.isnan(down_since), levels.share != 1
        limit_lasts = limits.seen - limits.since + 1 >= LIMIT_LASTING_DAYS
        cases = [is_down, in_spell, ~limit_lasts]
        share = np.where(is_down, 0, levels.share)
        since = np.select(cases, [down_since, levels.since, limits.since], np.nan)

        new_level = np.where(today - levels.level_since < NEW_FOR_DAYS, levels.level / levels.earlier_level, 1).clip(
            max=1
        )
        new_limit = np.where(today - limits.since < NEW_FOR_DAYS, self._share_exported(), 1)
        reduced = [share < 1, new_level < 1, new_limit < 1]
        return pd.DataFrame(
            {
                "day": self.days.noon(today),
                "known_at": self.days.judged_at,
                "level": levels.level,
                "limit_kw": np.where(limit_lasts, limits.kw, np.inf),
                "passing_share": share,
                "passing_limit_kw": np.where(limit_lasts, np.inf, limits.kw),
                "passing_since": self.days.noon(since),
                "passing_seen": self.days.noon(np.select(cases, [down_seen, levels.seen, limits.seen], np.nan)),
                "output_share": new_level * new_limit,
                "reduced_since": self.days.noon(np.select(reduced, [since, levels.level_since, limits.since], np.nan)),
            }
        )

    def _down(self) -> tuple[np.ndarray, np.ndarray]:
        """For each day that ended with the plant down: the first and the latest day that showed it. Else NaN."""
        is_down = pd.Series(self.outages.is_down)
        shown_on = pd.Series(is_down.index, dtype=float).where(is_down == 1)
        stays = is_down.ffill() == 1
        since = shown_on.groupby((~stays).cumsum()).transform("min")
        return since.where(stays).to_numpy(), shown_on.ffill().where(stays).to_numpy()

    def _share_exported(self) -> np.ndarray:
        """Of what the last week could have given without the limit."""
        made, possible = (pd.Series(np.nansum(kw, axis=1)) for kw in (self.days.first_power, self._unlimited()))
        limited = np.isfinite(np.r_[np.inf, self.limits.kw[:-1]])
        sums = ((energy * limited).rolling(7, min_periods=1).sum().to_numpy() for energy in (made, possible))
        return np.nan_to_num(ratio(*sums), nan=1)

    def _at_dawn(self, column: str, at_first: float) -> np.ndarray:
        """A column of the levels as each day began, as an array of (days, 1)."""
        return self.levels.by_day[[column]].shift(fill_value=at_first).to_numpy()

    def _clear_kw(self) -> np.ndarray:
        return self._at_dawn("level", 1.0) * self._at_dawn("clear_output", np.nan) * self.days.clear

    def _unlimited(self) -> np.ndarray:
        power = self.days.first_power
        return np.where(self.at_limit, np.fmax(power, MOSTLY_CLEAR * self._clear_kw()), power)

    def _share_at_dawn(self) -> np.ndarray:
        was_down = np.r_[False, ~np.isnan(self._down()[0][:-1])]
        return np.where(was_down[:, None], 0, self._at_dawn("share", 1.0))

    def _recovered_at(self) -> np.ndarray:
        """For each day that began down or in a low spell, when an hour first showed that to be over."""
        share, size = self._share_at_dawn(), np.r_[0, self.days.size[:-1]][:, None]
        clear_noon = np.nan_to_num(self._clear_kw()).max(axis=1, keepdims=True)
        return self._first_above(np.where(share < 1, RECOVERED[0] * share * clear_noon + RECOVERED[1] * size, np.inf))

    def _lifted_at(self) -> np.ndarray:
        """For each day that began under a limit, when an hour first exceeded it."""
        return self._first_above((1 + SAME_LIMIT) * np.r_[np.inf, self.limits.kw[:-1]][:, None])

    def _first_above(self, kw: np.ndarray) -> np.ndarray:
        return np.fmin.reduce(np.where(self.days.first_power > kw, self.days.arrived_at, NEVER), axis=1)

    def _set_aside_at(self) -> np.ndarray:
        days, share = self.days, self._share_at_dawn()
        judged_at = days.judged_at.tz_localize(None).to_numpy()
        held = self.outages.hours | (self.limits.flat & ~self.at_limit)
        held = held | np.roll(held, 1, axis=1) | np.roll(held, -1, axis=1)  # these were held for a part
        held |= (self.outages.is_down == 1)[:, None] & ~(days.power > RECOVERED[1] * days.size[:, None])
        times = np.where(held, judged_at[:, None], NEVER)
        for change in self.levels.changes:
            until_proven = slice(change.first, change.proven_on + 1)
            times[until_proven] = np.fmin(times[until_proven], judged_at[change.proven_on])
        is_back = (share == 0) & (days.arrived_at > self._recovered_at()[:, None])
        is_suspect = (days.first_power <= 0) & (days.sun > SUSPECT_SUN)  # an issue at noon cannot wait for sunset
        return np.where(((share != 1) & ~is_back) | is_suspect, days.arrived_at, times)
