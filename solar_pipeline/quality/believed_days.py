"""How large a plant is as each of its readings is judged, and which whole days it cannot have produced.

Both come from the days that are *believed*: earlier days on which the plant produced, and that no verdict has ruled
out. So a fault does not become the norm by lasting.

The size is the third best of the last 365 believed days, by what each held for a quarter of its daylight, or the
greatest stated capacity if that is more. The rules:

- One reading is excluded above three times the size.
- A meter's wrong factor: a day that holds three times the season's best for three hours, and 1.25 times the size, is
  excluded whole. So are the unusually high days around it, and up to 7 dull days between two of them. The day after
  such a period is excluded if its first readings are too high for the sun.
- A false start: up to 7 first days are excluded if the week after them stays under a twentieth of them, or under a
  third while it bears out the stated capacity.
- Standby before commissioning: a day whose output does not follow the sun does not count among the first 14.
- With under 60 sunny days the bounds are wider, unless the days bear out the stated capacity. High days that come to
  outnumber such a record are believed from then on.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from solar_pipeline.quality.timeline import DAILY, HOUR, NEVER

REMEMBERED_DAYS = 365
SETTLING_DAYS = 14  # until then the stated capacity stands for the size, and only it can rule out a day
FEWEST_DAYS = 5  # with fewer, the best day stands for the third best
HEADROOM = 3.0  # a plant is seldom extended by more than this at once, and no sky comes near it
SURE_AFTER_DAYS = 60  # of high sun. A shorter record may have been all cloud or snow, so its headroom is greater
HIGH_SUN = 0.3  # cosine of the zenith at noon
CONFIRMED = 1.5  # a plant that has stayed under this many times its stated capacity bears the statement out
TOO_LARGE, TOO_SMALL = 100, 0.0025  # times the size: beyond these, a unit is a thousand times off

HELD = 3 * HOUR  # a day is judged by what it held for this long, so two hours of nonsense do not take it
PROBATION_DAYS = 20  # until a day judges others. The dull first days of a fault would otherwise raise the bound
DULL_DAYS = 7  # between two wrong days, this many that look sound are taken to be dull days of the same fault
ABOVE_BEST, ABOVE_SEASON = 1.25, 2.0  # times the best days of the year, and of the season: more than weather adds
BEST_DAY = 0.35  # the daily mean of a clear summer day, as a share of the capacity
PLATEAU = 0.98  # a day that stays this near its peak for a quarter of its daylight was held at a limit
FALSE_START = 20  # times the best of a week that follows: no weather but deep snow takes that much away


class PlantBounds(NamedTuple):
    """For each reading: three figures in kW, NaN where nothing is known yet, and a time in seconds.

    `size` is about what a clear noon gives. `ceiling` is the most that the plant could have produced, and below
    `floor` a sunny day is a thousand times too small. `day_ruled_out_at` is when the reading's whole day was known to
    be too high, or `NEVER`.
    """

    size: np.ndarray
    ceiling: np.ndarray
    floor: np.ndarray
    day_ruled_out_at: np.ndarray


@dataclass(frozen=True)
class Output:
    """A plant's readings, in order of time.

    Parameters
    ----------
    power : kW, NaN where blank.
    day : the number of each reading's solar day.
    sun : the cosine of the zenith during each reading.
    end : when each reading was complete, in seconds.
    step : the seconds that each reading stands for.
    """

    power: np.ndarray
    day: np.ndarray
    sun: np.ndarray
    end: np.ndarray
    step: np.ndarray


class _Bounds(NamedTuple):
    """In kW. A day that holds more than `impossible` opens a fault, and one above `suspect` belongs to it."""

    suspect: float
    impossible: float


def plant_bounds(output: Output, stated_kw: float | None, first_kw: float = np.nan) -> PlantBounds:
    """What the days before each reading had shown: the third best of a year, by what each held for hours.

    `first_kw` is the size in the plant's first year, where `output` begins after it. Without a stated capacity it
    tells the unit, so that years of watts do not become the norm.
    """
    record = _Record(output, stated_kw or np.nan, stated_kw or first_kw)
    by_day = []
    for today in range(len(record.level)):
        record.drop_false_start(today)
        record.yield_to_majority(today)
        size, ceiling, floor = record.size(), record.ceiling(today), record.floor()
        by_day.append((size, ceiling, floor))
        is_ruled_out = record.judge(today)
        too_high = record.level[today] > ceiling if record.is_settled else record.is_thousandfold(today)
        if not is_ruled_out and not too_high and record.has_produced(today):
            record.believed = np.append(record.believed, today)[-REMEMBERED_DAYS:]
    sizes, ceilings, floors = (figure[record.position] for figure in np.array(by_day).T)
    return PlantBounds(sizes, ceilings, floors, np.maximum(record.ruled_out_at[record.position], output.end))


class _Record:
    """A plant's days, numbered from 0, and the verdicts on them as they fall.

    `stated` is the capacity, and `expected` stands for the size until the days show it. Both are in kW, or NaN.
    """

    def __init__(self, output: Output, stated: float, expected: float) -> None:
        self.output, self.stated, self.expected = output, stated, expected
        self.position = np.unique(output.day, return_inverse=True)[1]
        self.first_row = np.searchsorted(self.position, np.arange(self.position[-1] + 2))
        self.noon_sun = pd.Series(output.sun).groupby(self.position).max().to_numpy()
        self.level = _levels(output, self.position)
        unlimited = self.level * _held_back(output, self.position, self.noon_sun)
        self.reach = np.fmin(unlimited, np.maximum(self.level, stated))  # the level, had there been no export limit
        self.follows_sun = _follows_sun(output, self.position, self.noon_sun)
        self.stated_level = stated * (BEST_DAY if output.step[0] >= DAILY else 1)

        self.believed = np.zeros(0, int)
        self.fault: list[int] = []  # the days of the latest fault
        self.is_suspect = np.zeros(len(self.level), bool)
        self.ruled_out_at = np.full(len(self.level), NEVER)

    @property
    def is_settled(self) -> bool:
        return len(self.believed) >= SETTLING_DAYS

    def size(self) -> float:
        """At first what was expected, unless the days so far put it in another unit."""
        shown = _third_best(self.level[self.believed])
        if self.is_settled:
            return shown
        return np.nan if self.expected > TOO_LARGE * shown else self.expected

    def floor(self) -> float:
        """A stated capacity alone sets none, since it may itself be in the wrong unit."""
        return TOO_SMALL * np.minimum(self.size(), _third_best(self.level[self.believed]))

    def ceiling(self, today: int) -> float:
        shown = _third_best(self.reach[self.believed])
        doubt = 1 if shown <= CONFIRMED * self.stated else self._youth(self.believed)
        return HEADROOM * doubt * self._higher_sun(today, self.believed) * np.fmax(shown, self.stated)

    def has_produced(self, today: int) -> bool:
        """An inverter on standby reads a little too, and must not set the size of a plant that has yet to start."""
        level = self.level[today]
        return level > 0 and not level < self.floor() and (self.is_settled or self.follows_sun[today])

    def is_thousandfold(self, today: int) -> bool:
        """Whether this day or one just before was a thousand times what was expected. A dull one would not show it."""
        return bool((self.level[max(today - DULL_DAYS, 0) : today + 1] > TOO_LARGE * self.expected).any())

    def judge(self, today: int) -> bool:
        """Whether the day is too high. If so it is ruled out, with the days of its fault that had looked sound."""
        bounds = self._bounds(today)
        self.is_suspect[today] = self._held_above(bounds.suspect, today) < NEVER
        goes_on = bool(self.fault) and today - self.fault[-1] <= DULL_DAYS + 1
        proven_at = self._held_above(self._still_wrong(bounds) if goes_on else bounds.impossible, today)
        if goes_on and self.fault[-1] == today - 1 and self.level[today - 1] < TOO_LARGE * self.size():
            self.ruled_out_at[today] = self._ahead_of_sun(bounds.suspect, today)
        if proven_at == NEVER:
            return False
        first = self.fault[-1] + 1 if goes_on else self._first_suspect(today)
        self.fault = [*(self.fault if goes_on else ()), *range(first, today + 1)]
        self._rule_out(first, today, proven_at)
        return True

    def drop_false_start(self, today: int) -> None:
        """Rule out a record's first few days, if they tower over the week that followed them."""
        levels = self.level[self.believed]
        if not SETTLING_DAYS / 2 < len(levels) <= SETTLING_DAYS:
            return
        best_later = levels[-(SETTLING_DAYS // 2) :].max()
        bears_out_statement = self.stated_level / HEADROOM < best_later <= CONFIRMED * self.stated_level
        factor = HEADROOM if bears_out_statement else FALSE_START
        towering = np.flatnonzero(levels > np.fmax(factor * best_later, CONFIRMED * self.stated_level))
        if len(towering):
            self._rule_out(0, self.believed[towering[-1]], self.output.end[self.first_row[today]])

    def yield_to_majority(self, today: int) -> None:
        """Believe a fault that has outlasted a short record: it was the record that was dull, or under snow."""
        if not self.fault or self.fault[-1] != today - 1 or len(self.fault) <= len(self.believed):
            return
        shown = _third_best(self.reach[self.believed])
        is_sure = self._youth(self.believed) == 1 or (self.is_settled and shown <= CONFIRMED * self.stated_level)
        produced = [day for day in self.fault if self.level[day] > 0]
        if not is_sure and _third_best(self.level[produced]) < TOO_LARGE * shown:
            self.believed, self.fault = np.append(self.believed, np.array(produced, int)), []

    def _bounds(self, today: int) -> _Bounds:
        """From the days past their probation. For the season's best, a day of higher sun counts for that much less."""
        judges = self.believed[: max(len(self.believed) - PROBATION_DAYS, SETTLING_DAYS)]
        reach = self.reach[judges] * self._higher_sun(today, judges)
        best = _third_best(reach)
        is_confirmed = best <= CONFIRMED * self.stated_level
        if len(judges) < (FEWEST_DAYS if is_confirmed else SETTLING_DAYS):
            return _Bounds(np.inf, np.inf)
        lower_sun = max(self.noon_sun[today], HIGH_SUN) / self.noon_sun[judges].clip(min=HIGH_SUN)
        of_season = _third_best(reach * lower_sun.clip(max=1))
        doubt = np.sqrt(self._youth(judges))
        beyond_year = ABOVE_BEST * np.fmax(best * (1 if is_confirmed else doubt), self.stated_level)
        impossible = max(HEADROOM * of_season * (1 if is_confirmed else doubt), beyond_year)
        return _Bounds(min(ABOVE_SEASON * of_season * doubt, beyond_year), impossible)

    def _still_wrong(self, bounds: _Bounds) -> float:
        """The kW above which a day continues the fault. In spring, a mended meter can outdo all the believed days."""
        of_fault = _third_best(np.nan_to_num(self.level[self.fault])) / HEADROOM
        return min(max(of_fault, bounds.suspect), bounds.impossible)

    def _youth(self, days: np.ndarray) -> float:
        """How many times too few of these `days` had a high sun. At least 1."""
        return max(SURE_AFTER_DAYS / max(np.sum(self.noon_sun[days] > HIGH_SUN), 1), 1)

    def _higher_sun(self, today: int, days: np.ndarray) -> float:
        """How many times higher the sun stands than on any of these `days`. At least 1."""
        return max(self.noon_sun[today] / self.noon_sun[days].max(initial=HIGH_SUN), 1)

    def _rows(self, day: int) -> slice:
        return slice(self.first_row[day], self.first_row[day + 1])

    def _held_above(self, kw: float, day: int) -> float:
        """When the day's readings had been above `kw` for `HELD`, or `NEVER`."""
        rows = self._rows(day)
        if not (is_above := self.output.power[rows] > kw).any():
            return NEVER
        is_held = np.cumsum(self.output.step[rows] * is_above) >= HELD
        return self.output.end[rows][is_held].min(initial=NEVER)

    def _ahead_of_sun(self, noon_kw: float, day: int) -> float:
        """When a reading first promised a noon above `noon_kw`. A morning's forecast cannot wait for the noon."""
        rows = self._rows(day)
        sun = self.output.sun[rows]
        is_ahead = (sun > 0) & (self.output.power[rows] > noon_kw * sun.clip(min=0.1))
        return self.output.end[rows][is_ahead].min(initial=NEVER)

    def _first_suspect(self, today: int) -> int:
        """The start of the chain of suspect days that ends today."""
        first = today
        for day in range(today - 1, max(today - PROBATION_DAYS, 0), -1):
            if self.is_suspect[day] and first - day <= DULL_DAYS + 1:
                first = day
        return first

    def _rule_out(self, first: int, last: int, known_at: float) -> None:
        self.ruled_out_at[first : last + 1] = self.ruled_out_at[first : last + 1].clip(max=known_at)
        self.believed = self.believed[(self.believed < first) | (self.believed > last)]


def _third_best(levels: np.ndarray) -> float:
    if len(levels) < FEWEST_DAYS:
        return max(levels, default=np.nan)
    return np.partition(levels, -3)[-3]


def _by_day(values: np.ndarray, chosen: np.ndarray, day: np.ndarray) -> "pd.api.typing.SeriesGroupBy":
    every_day = pd.RangeIndex(day.max() + 1)
    return pd.Series(values[chosen]).groupby(pd.Categorical.from_codes(day[chosen], every_day), observed=False)


def _levels(output: Output, day: np.ndarray) -> np.ndarray:
    """By day: the kW exceeded for a quarter of the daylight, less what the night read.

    Two hours of nonsense do not move it, and a day that reads the same by night as by day has none.
    """
    by_day = _by_day(output.power, output.sun > 0, day).quantile(0.75)
    by_night = _by_day(output.power, output.sun < 0, day).median().fillna(0).clip(lower=0)
    return (by_day - by_night).to_numpy()


def _held_back(output: Output, day: np.ndarray, noon_sun: np.ndarray) -> np.ndarray:
    """By day: how many times higher the sun rose after the output had reached a plateau. 1 without a plateau.

    A limit on export says little of the plant behind it, which would have gone on rising with the sun.
    """
    daylight = _by_day(output.power, output.sun > 0, day)
    near_peak = PLATEAU * daylight.max().to_numpy()
    reached_at = _by_day(output.sun, output.power >= near_peak[day], day).min().to_numpy()
    rise = noon_sun / reached_at.clip(min=HIGH_SUN / 2)
    return np.where(daylight.quantile(0.75) >= near_peak, np.fmax(rise, 1), 1)


def _follows_sun(output: Output, day: np.ndarray, noon_sun: np.ndarray) -> np.ndarray:
    """By day: whether a high sun gave twice what a low one did. True where the readings cannot tell."""
    height = output.sun / noon_sun[day].clip(min=0.01)
    high = _by_day(output.power, height > 2 / 3, day).mean()
    low = _by_day(output.power, (height > 0) & (height < 1 / 3) & (output.power > 0), day).mean()
    return ~(high < 2 * low).to_numpy()
