"""Sensors that stopped following the weather: dead, stuck, pinned at a limit, or replaced by a straight line."""

import numpy as np
import pandas as pd

from solar_pipeline.ingest.clock import utc_times
from solar_pipeline.quality.check import IRRADIANCE, Check
from solar_pipeline.quality.feed import MEMORY, Sensor
from solar_pipeline.quality.timeline import HOUR, NEVER, SOLAR

TEMPERATURES = ("temp_air", "temp_dew")
HIGH_SUN = 0.26  # the cosine of the zenith with the sun 15° up
# Hours for which a reading may stay the same. Calm, and saturated air, may last longer.
STEADY_HOURS = {
    "temp_air": 8,
    "temp_max": 8,
    "temp_min": 8,
    "temp_dew": 12,
    "relative_humidity": 12,
    "pressure": 12,
    "wind_speed": 12,
    "wind_gust": 12,
    "wind_direction": 24,
}


def _dead_wind(sensor: Sensor) -> np.ndarray:
    still = sensor.value == 0
    if sensor.longest_spell(still) < 48 * HOUR:
        return sensor.no_fault()
    spells = sensor.spells(still)
    return spells.verdict((spells.total(sensor.step) >= 48 * HOUR) & (spells.count >= 4))


def _dead_pyranometer(sensor: Sensor) -> np.ndarray:
    """The daylight readings of a spell of darkness that lasts through three hours of high sun.

    A storm can do that too, so the same day must either be bright at some time or stay dark from dawn to 15:00.
    """
    dark = sensor.value <= 1.5
    if not (dark & (sensor.sun > HIGH_SUN)).any():
        return sensor.no_fault()
    spells, days = sensor.spells(dark, sensor.same_day), sensor.runs(sensor.same_day)
    long = dark & (spells.total(sensor.step * (sensor.sun > HIGH_SUN)) >= 3 * HOUR)
    late = sensor.feed.is_daily | (sensor.feed.day[sensor.rows] % 1 > 15 / 24)
    no_storm = (sensor.value > 200) | (late & (days.total(~dark & (sensor.sun > HIGH_SUN)) == 0))
    return np.maximum(spells.verdict(long, sensor.sun > 0), days.verdict(no_storm))


def _stuck(sensor: Sensor) -> np.ndarray:
    """A coarse sensor often repeats itself, so a run must also be far longer than its last fifty runs were."""
    repeats = sensor.change == 0
    is_repeated = (repeats | np.r_[repeats[1:], False]) & (sensor.value > 0 if sensor.column in SOLAR else True)
    if sensor.longest_spell(is_repeated) < 3 * HOUR:
        return sensor.no_fault()
    runs = sensor.runs(repeats)
    hours = runs.total(sensor.step) / HOUR
    if sensor.column in SOLAR:
        return runs.verdict(_cannot_be_held(sensor) & (hours >= 3) & (runs.count >= 4))
    if not (is_long := hours >= STEADY_HOURS[sensor.column] * _patience(sensor)).any():
        return sensor.no_fault()
    starts = np.flatnonzero(runs.count == 1)
    lengths = pd.Series(np.diff(starts, prepend=np.nan)).rolling(50, min_periods=1).mean()
    usual = lengths.fillna(5).to_numpy()[np.searchsorted(starts, runs.first)]
    natural = sensor.value >= 95 if sensor.column == "relative_humidity" else False
    calm = sensor.value == 0 if sensor.column in ("wind_speed", "wind_gust") else False
    return runs.verdict(is_long & (runs.count >= 10 * usual**1.3), ~np.array(natural | calm))


def _cannot_be_held(sensor: Sensor) -> np.ndarray:
    """Marks the values that neither curtailment, clipping nor a sensor's range would keep flat.

    A plant can be held at any level for as long as the sun could give that much. Light is flat only at the top.
    """
    peak = sensor.earlier_peak(30)
    if sensor.column != "ac_power":
        return (sensor.value > 20) & ((sensor.value < 0.9 * peak) | (sensor.sun < 0))
    sun = 0 if sensor.feed.is_daily else sensor.sun.clip(min=0)
    return sensor.value > np.fmin(sensor.size, peak) * (0.03 + 10 * sun)


def _patience(sensor: Sensor) -> np.ndarray | int:
    """A dew point in whole degrees can rightly keep its value for days."""
    return np.where(sensor.is_coarse, 4, 1) if sensor.column == "temp_dew" else 1


def _piled_up(sensor: Sensor, sign: int, hours: np.ndarray | float) -> np.ndarray:
    """Readings at the month's highest value (or lowest, for a `sign` of -1), where that is met again and again.

    Weather thins out toward its extremes, so far more time there than at the sensor's next value means a limit.
    """
    value = sign * sensor.value
    extreme = pd.Series(value, utc_times(sensor.end)).rolling(pd.Timedelta(seconds=MEMORY)).max().to_numpy()
    reigns, at = sensor.runs(np.diff(extreme, prepend=np.nan) == 0), value == extreme
    time_at = reigns.total(sensor.step * at)
    if not (is_long := time_at >= hours * HOUR).any():
        return sensor.no_fault()
    band = 1.5 * np.minimum.accumulate(np.where(abs(sensor.change) > 0, abs(sensor.change), np.inf))
    time_near = reigns.total(sensor.step * (~at & (value >= extreme - band)))
    visits = reigns.total(at & (sensor.change != 0))
    return reigns.verdict(is_long & (time_at > 3 * time_near) & (visits >= 3), at)


def _pinned(sensor: Sensor) -> np.ndarray:
    hours = 36 if sensor.column == "temp_dew" else 12  # the dew point hardly moves in a day
    signs = (1, -1) if sensor.column in TEMPERATURES else (1,)
    return np.minimum.reduce([_piled_up(sensor, sign, hours * _patience(sensor)) for sign in signs])


def _saturated(sensor: Sensor) -> np.ndarray:
    return np.where(sensor.value > 300, _piled_up(sensor, 1, hours=6), NEVER)


def _interpolated(sensor: Sensor) -> np.ndarray:
    """The inner readings of a sloping straight line. Rounded weather makes short ones by chance, light hardly ever.

    The line may be rounded to two decimals, unless the step is so short that a smooth curve bends less than that.
    """
    gap = np.where(sensor.gap > 0, sensor.gap, np.nan)
    bend = abs(np.diff(sensor.change / gap, prepend=np.nan)) * np.minimum(gap, MEMORY)
    digit = 0.00015 * np.nan_to_num(sensor.size) if sensor.column == "ac_power" else 0.011
    rounding = digit * (gap >= (HOUR / 6 if sensor.column in SOLAR else HOUR / 2))
    straight = (bend <= 0.005 * np.minimum(gap / HOUR, 1) * abs(sensor.change) + rounding) & (sensor.change != 0)
    straight &= abs(sensor.change) > (rounding if sensor.column == "ac_power" else 0)  # not an inverter at rest
    straight &= ~(sensor.is_coarse & (abs(sensor.change) == 1))  # nor any steady rise, rounded to whole numbers
    if sensor.longest_spell(straight) < 3 * HOUR:
        return sensor.no_fault()
    lines = sensor.spells(straight)
    needed = 4 if sensor.column in SOLAR else 9
    known = lines.verdict(straight & (lines.count >= needed) & (lines.total(sensor.step) >= 3 * HOUR))
    return np.r_[known[1:], NEVER]  # a reading is straight when the one before it lies on the line


DEAD_WIND = Check(
    "Wind and gust do not read zero for two days on end.",
    "Check the anemometer for ice, a seized bearing or a loose cable.",
    columns=("wind_speed", "wind_gust"),
    flag=_dead_wind,
    fault="came from a dead anemometer",
)
DEAD_PYRANOMETER = Check(
    "Irradiance is above zero while the sun is high.",
    "Check the pyranometer for snow, a cover or a loose cable.",
    columns=("ghi", "poa_global"),
    flag=_dead_pyranometer,
    fault="showed darkness under a high sun",
)
STUCK = Check(
    "No sensor repeats one value for longer than the weather would.",
    "Check the sensor, and whether the logger repeats its last value when it gets none.",
    columns=(*SOLAR, *STEADY_HOURS),
    flag=_stuck,
    fault="repeated one value",
)
PINNED = Check(
    "Temperature and wind do not pile up at a floor or a ceiling.",
    "The sensor or the export cuts values off. Use a source that has their full range.",
    columns=(*TEMPERATURES, "wind_speed", "wind_gust"),
    flag=_pinned,
    fault="sat at a floor or ceiling",
)
SATURATED = Check(
    "Irradiance does not pile up at the top of the sensor's range.",
    "The brightest moments read too low. They are kept, since leaving them out would be worse.",
    action="reported",
    tolerance=0.005,
    columns=IRRADIANCE,
    flag=_saturated,
    fault="sat at the top of the sensor's range",
)
INTERPOLATED = Check(
    "Gaps were not filled with straight lines.",
    "Export the data without gap filling.",
    tolerance=0.002,
    columns=(*SOLAR, *TEMPERATURES, "relative_humidity", "pressure", "wind_speed"),
    flag=_interpolated,
    fault="lay on a straight line, as if filled in",
)
