"""What a plant should have made on a day, going by like days before it, and how often the weather alone misleads.

Like days are chosen by the best *witness* of the weather that the site has: measured irradiance, else forecast
irradiance, else the sun alone. A loss has lasted, and becomes the plant's level, after 7, 10 or 14 days of them.
"""

from bisect import insort
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from solar_pipeline.condition.plant_days import DIMMEST_DAY, PlantDays
from solar_pipeline.core.arrays import ratio, weighted_mean


class Witness(NamedTuple):
    """How much one origin of a day's weather can tell. The values were chosen so that real plants raise few alarms."""

    telling: float  # the least light, as a share of the clear sky's, in which a day can be judged
    prior_days: int  # days on which the witness is taken to have been right, beside the site's own
    independence: float  # what a day counts for beside its neighbour, since weather and its errors persist
    clear_loss: float  # a smaller loss of output counts for less, in proportion
    lasting_days: int  # after which a spell is the plant's new level


SUN_ALONE = "sun"
WITNESSES = {
    "poa_global": Witness(telling=0.2, prior_days=60, independence=1.0, clear_loss=0.2, lasting_days=7),
    "ghi": Witness(telling=0.2, prior_days=60, independence=1.0, clear_loss=0.2, lasting_days=7),
    "forecast": Witness(telling=0.5, prior_days=30, independence=0.85, clear_loss=0.75, lasting_days=10),
    SUN_ALONE: Witness(telling=0.0, prior_days=0, independence=0.4, clear_loss=0.4, lasting_days=14),
}
MEASURED = ("poa_global", "ghi")
WITNESSED = 0.8  # share of a day's light that a witness must have seen
BRIGHTEST = 1.15  # times the clear sky. More is the sensor's or the forecast's error
LOW_SUN, HIGH_SUN = 0.17, 0.45  # cosines of the zenith at noon. Under 10° shade decides a day, and under 27° cloud may
LIKE_DAYS, MONTH, SEASON, YEAR = 7, 30, 90, 365
UNLIKE_AFTER_DAYS = 300  # an age that makes a past day as unlike as the whole range of light does
TOO_BRIGHT = 1.25  # times the clear sky, and times a sensor's own clear days: its calibration has changed
DISTRUSTED_DAYS = 2 * MONTH  # after such a day. By then no like day has the old calibration
TOO_NEAR_NIGHT = 0.12  # of a clear noon: a dimmer hour says nothing of the noon
USUAL_OUTPUT = 0.95  # of a clear day, as a share of the capacity
CAPPED_DOUBT = 1.2  # the factor by which the low sun beside a plateau may mislead about the noon
LEAST_OF_LATEST = 0.6  # of the latest days' output for their light. Like days that gave less lay under snow


class Day(NamedTuple):
    """`output` is the day's energy over `PlantDays.clear`'s, in kW, and `light` the `witness`'s clear-sky index.

    `tilt_gain` is what a tilted array gains over a level one in that season. `forecast_light` is the forecast's
    clear-sky index, whichever the witness, or NaN. A day that `is_capped` reached a limit, and its `output` is only
    what the hours beside the plateau suggest.
    """

    number: int
    output: float
    witness: str
    light: float
    tilt_gain: float
    has_high_sun: bool
    forecast_light: float
    is_capped: bool = False

    @property
    def is_telling(self) -> bool:
        return self.light >= WITNESSES[self.witness].telling


def comparable_days(days: PlantDays, is_held: np.ndarray, at_limit: np.ndarray) -> list[Day]:
    """The whole days with output, each with the best witness that saw it.

    `is_held` marks days to leave out, and `at_limit` (days, 24) the hours that are only a lower bound.
    """
    weights = days.clear * ~np.isnan(days.power)
    output = ratio(np.nansum(days.power, axis=1), weights.sum(axis=1))
    witness, light = np.full(len(days), SUN_ALONE, object), np.ones(len(days))
    indices, noon_sun = {}, days.sun.max(axis=1)
    for name, shares in reversed(days.light.items()):
        saw = ratio((weights * ~np.isnan(shares)).sum(axis=1), weights.sum(axis=1)) > WITNESSED
        index = indices[name] = np.where(saw, weighted_mean(shares, weights), np.nan)
        if name in MEASURED and saw.any():
            saw &= _is_credible(index, days.is_whole & (noon_sun > LOW_SUN))
        witness[saw], light[saw] = name, index[saw].clip(max=BRIGHTEST)
    is_capped = at_limit.any(axis=1)
    suggested = beside_plateau(days, at_limit)
    is_guess = is_capped & np.isnan(suggested)  # the stated capacity stands in, until there are better days
    is_held = is_held | (is_guess & (np.cumsum(~is_capped & (output > 0)) >= LIKE_DAYS))
    suggested[is_guess] = USUAL_OUTPUT * (days.site.plant.capacity_kw or np.nan)
    output = np.where(is_capped, np.fmax(output, suggested), output)
    witness[is_capped], light[is_capped], indices["forecast"][is_capped] = SUN_ALONE, 1.0, np.nan
    tilt_gain = ratio(days.on_plane.sum(axis=1), days.on_level.sum(axis=1))
    chosen = days.is_whole & ~is_held & (output > 0) & (noon_sun > LOW_SUN)
    columns = (np.arange(len(days)), output, witness, light, tilt_gain, noon_sun > HIGH_SUN, indices["forecast"])
    return list(map(Day, *(np.asarray(column)[chosen].tolist() for column in (*columns, is_capped))))


def beside_plateau(days: PlantDays, at_limit: np.ndarray) -> np.ndarray:
    """A day's `output`, going by the free hours next to its first and its last hour `at_limit`.

    Morning and evening together cancel an array's turn to the east or the west. NaN where both lie too near the night.
    """
    begun, to_come = at_limit.cumsum(axis=1) > 0, at_limit[:, ::-1].cumsum(axis=1)[:, ::-1] > 0
    beside = (~begun & np.roll(at_limit, -1, axis=1)) | (~to_come & np.roll(at_limit, 1, axis=1))
    beside &= days.shape > TOO_NEAR_NIGHT * days.shape.max(axis=1, keepdims=True)
    return weighted_mean(ratio(days.power, days.clear), days.clear * beside)


def _is_credible(index: np.ndarray, is_judged: np.ndarray) -> np.ndarray:
    """Marks the days on which a sensor can be believed, from its clear-sky `index` (days) where `is_judged`."""
    judged = pd.Series(index).where(is_judged)
    clear_days = judged.rolling(YEAR, min_periods=LIKE_DAYS).quantile(0.95).shift().clip(lower=1)
    read_high = (judged > TOO_BRIGHT * clear_days).rolling(DISTRUSTED_DAYS, min_periods=1).max()
    return (index >= DIMMEST_DAY) & (read_high == 0).to_numpy()


@dataclass
class Past:
    """The plant's ordinary `days`, at its first level. `shares` are those that they made of the expected, by witness.

    `clear_output` is the `output` of the last month's clear days, and `best_output` that of the last year's:
    infinity until a month of high sun has shown it.
    """

    days: list[Day] = field(default_factory=list)
    shares: dict[str, list[float]] = field(default_factory=lambda: {name: [] for name in WITNESSES})
    clear_output: float = np.nan
    best_output: float = np.inf
    sunny_outputs: list[float] = field(default_factory=list)  # of the last year's days of high sun, kept sorted

    def add(self, day: Day, level: float) -> None:
        day = day._replace(output=day.output / level)
        for seen in {day, self.unwitnessed(day)}:
            if seen.is_telling and (expected := self.expected(seen)):
                self.shares[seen.witness].append(day.output / expected)
        self.days.append(day)
        self.clear_output = _upper([each.output for each in self.days[-MONTH:]], 0.9)
        if day.has_high_sun:
            insort(self.sunny_outputs, day.output)
        if len(self.days) > YEAR and (year_old := self.days[-YEAR - 1]).has_high_sun:
            self.sunny_outputs.remove(year_old.output)
        if len(self.sunny_outputs) >= MONTH:
            self.best_output = max(self.clear_output, _upper(self.sunny_outputs, 0.97))

    @staticmethod
    def unwitnessed(day: Day) -> Day:
        return day._replace(witness=SUN_ALONE, light=1.0)

    def expected(self, day: Day) -> float | None:
        """The output that like days gave in such light. None where too few had the day's witness."""
        if day.witness == SUN_ALONE:
            return self.clear_output if len(self.days) >= LIKE_DAYS else None
        like = [other for other in self.days[-2 * MONTH :] if other.witness == day.witness and other.light > 0]
        if len(like) < LIKE_DAYS:
            return None
        latest = [other.output / other.light for other in like[-LIKE_DAYS:]]
        like.sort(key=lambda other: abs(other.light - day.light) + (day.number - other.number) / UNLIKE_AFTER_DAYS)
        usual = _upper([other.output / other.light for other in like[:LIKE_DAYS]], 0.5)
        least = LEAST_OF_LATEST * _upper(latest, 0.5) if day.has_high_sun else 0  # in winter, snow is usual
        return day.light * max(usual, least)

    def share_of_forecast(self, days: list[Day]) -> float:
        """The output of `days` for their forecast light, as a share of the last month's. NaN without forecasts."""
        return _output_for_forecast(days) / _output_for_forecast(self.days[-MONTH:])

    def seasonal_doubt(self, day: Day) -> float:
        """The factor by which the season alone could have moved an array of unknown tilt since the last month."""
        moved = day.tilt_gain / self.days[-min(len(self.days), MONTH // 2)].tilt_gain
        return max(moved, 1 / moved) ** 0.5

    @property
    def limit_doubt(self) -> float:
        """The factor by which `clear_output` may be off, as the last month's clear days were cut off by a limit."""
        return CAPPED_DOUBT if sum(day.is_capped for day in self.days[-MONTH:]) >= LIKE_DAYS else 1.0

    def evidence(self, day: Day, share: float) -> float:
        """The log of the odds against the weather alone making a day so far off, by how often it did in a season."""
        witness, shares = WITNESSES[day.witness], np.array(self.shares[day.witness][-SEASON:])
        as_far_off = shares <= 1.1 * share if share < 1 else shares >= share / 1.1
        odds = (len(shares) + witness.prior_days + 2) / (as_far_off.sum() + 1)
        weight = witness.independence * min((1 - share) / witness.clear_loss, 1) if share < 1 else 1
        return weight * np.log(odds)


def _output_for_forecast(days: list[Day]) -> float:
    """In kW for each unit of the forecast's clear-sky index, or NaN."""
    forecast = [day for day in days if day.forecast_light > 0]
    return sum(day.output for day in forecast) / sum(day.forecast_light for day in forecast) if forecast else np.nan


def _upper(values: list[float], quantile: float) -> float:
    """The nearest of `values` to their `quantile`. On lists this short, sorting is quicker than numpy."""
    return sorted(values)[round(quantile * (len(values) - 1))]
