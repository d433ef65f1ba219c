"""Readings that cannot be true: error codes, wrong units, and values beyond physics or beyond the sun."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from solar_pipeline.quality.believed_days import HEADROOM, TOO_LARGE, TOO_SMALL
from solar_pipeline.quality.check import EVERY, IRRADIANCE, POWER, Check, Finding, about
from solar_pipeline.quality.feed import Feed, Sensor
from solar_pipeline.quality.timeline import HOUR, NEVER, SOLAR, sun_height

# What loggers and archives write for "no reading", and what a conversion of units may have made of it.
_CODES = np.array([-99, -99.9, -99.99, -888.88, -888.9, -999, -999.9, -6999, -7999, -9999, -9999.9, -99999, -32768])
OVERFLOWS = (32767, 65535, 99999)  # a register or a field with every digit set
_CODES = np.r_[_CODES, 999, 999.9, 6999, 7999, 9999, 9999.9, OVERFLOWS]
_SCALES = (1, 1e-3, 1e3, 100, 1 / 3.6, 1 / 0.0036, 0.44704, 0.514444, 25.4, 3386.39)
CODES = np.sort(np.r_[np.outer(_SCALES, _CODES).ravel(), (_CODES - 32) / 1.8, _CODES - 273.15])

SOLAR_CONSTANT = 1361  # W/m²
PERIHELION = 1.034 * SOLAR_CONSTANT
NIGHT_OFFSET = 30  # W/m²; the zero offset allowed to the lowest class of pyranometer in ISO 9060
TWILIGHT = 0.035  # added to the cosine of the zenith, for the light of a sun up to 2° below the horizon
# QCRad's "physically possible" limits (Long and Shi 2008), as factor × sun^power + offset. An array can face the sun.
QCRAD = {"ghi": (1.5, 1.2, 100), "dhi": (0.95, 1.2, 50), "dni": (1, 0, 0), "poa_global": (1.5, 0, 100)}
DARK_DAYS = 3
SPIKES = {"temp_air": 10, "temp_dew": 15, "relative_humidity": 60, "pressure": 1500, "wind_speed": 20}


def is_error_code(values: np.ndarray) -> np.ndarray:
    """Marks the values that match one of `CODES`. A plant's draw at night, in kW, can match a small one by chance."""
    distinct = np.unique(values[abs(values) > 0.8])
    slack = 1e-5 * abs(distinct.clip(-1e12, 1e12))
    near = np.searchsorted(CODES, distinct + slack) > np.searchsorted(CODES, distinct - slack)
    return np.isin(values, distinct[near])


def _sentinel(sensor: Sensor) -> np.ndarray:
    """A code that could also be a reading, such as 999 W/m², is left alone."""
    if sensor.column == "ac_power":
        is_overflow = np.isin(sensor.value, OVERFLOWS) & ~(sensor.value < 1.5 * sensor.size)
        impossible = (sensor.value < 0) | is_overflow
    else:
        impossible = sensor.feed.impossible[sensor.column][sensor.rows]
    impossible[impossible] = is_error_code(sensor.value[impossible])
    return sensor.on_sight(impossible)


def _wrong_unit(sensor: Sensor) -> np.ndarray:
    return np.minimum(_thousandfold(sensor), _thousandth(sensor))


def _thousandfold(sensor: Sensor) -> np.ndarray:
    """Whole days, from one with three huge readings for as long as each has an impossible one.

    A day under snow or storm can look sound even in the wrong unit, so up to DARK_DAYS between two such days go too.
    """
    stated = sensor.feed.site.plant.largest_kw if sensor.column == "ac_power" else None
    huge = sensor.value > TOO_LARGE * np.fmax(sensor.size, stated or np.nan)
    if not huge.any():
        return sensor.no_fault()
    today = sensor.runs(sensor.same_day)
    opens = today.verdict(today.total(huge) >= (1 if sensor.feed.is_daily else 3))
    goes_on = today.verdict(huge | (sensor.value > sensor.ceiling))
    verdicts = pd.DataFrame({"opens": opens, "goes_on": goes_on}).groupby(sensor.day).min()

    proven_at, last_wrong = np.full(len(verdicts), NEVER), -np.inf
    for position, day in enumerate(verdicts.itertuples()):
        within_period = position - last_wrong <= DARK_DAYS + 1
        if (known_at := day.goes_on if within_period else day.opens) < NEVER:
            proven_at[int(last_wrong) + 1 if within_period else position : position + 1] = known_at
            last_wrong = position
    known_at = np.maximum(proven_at[np.searchsorted(verdicts.index, sensor.day)], sensor.end)
    return np.minimum(sensor.on_sight(huge), np.where((sensor.value > 0) | (sensor.sun > 0), known_at, NEVER))


def _thousandth(sensor: Sensor) -> np.ndarray:
    """A faint copy of a sunny day, and every reading until the first of normal size."""
    floor = sensor.feed.plant.floor[sensor.rows] if sensor.column == "ac_power" else TOO_SMALL * sensor.size
    faint = sensor.value < floor
    alive = faint & (sensor.value > 0.0001 * sensor.size) & (sensor.change != 0) & (sensor.sun > 0.2)
    if not alive.any():
        return sensor.no_fault()
    spells = sensor.spells(faint)
    proven = spells.total(alive * np.minimum(sensor.step, 6 * HOUR)) >= 12 * HOUR
    return spells.verdict(proven, (sensor.value > 0) & (sensor.sun > 0.1))


def _out_of_range(sensor: Sensor) -> np.ndarray:
    """A plant draws far less than a tenth of its size. Its upper bound is a check of its own."""
    drawn = sensor.value < -0.1 * sensor.size if sensor.column == "ac_power" else False
    return sensor.on_sight(sensor.feed.impossible[sensor.column][sensor.rows] | drawn)


def _beyond_the_sun(sensor: Sensor) -> np.ndarray:
    feed = sensor.feed
    sun = (feed.sun_at_most[sensor.rows] + TWILIGHT).clip(min=0)
    if sensor.column == "ac_power":
        return sensor.on_sight((sun == 0) & (sensor.value > 0.05 * sensor.size))
    if feed.is_daily and sensor.column in ("ghi", "dhi"):
        heights = [sun_height(feed.site, sensor.end - (hour + 0.5) * HOUR).clip(min=0) for hour in range(24)]
        return sensor.on_sight(sensor.value > PERIHELION * np.mean(heights, axis=0) + 10)
    return sensor.on_sight(above_qcrad(sensor.column, sensor.value, sun))


def above_qcrad(column: str, irradiance: np.ndarray, sun: np.ndarray) -> np.ndarray:
    """Marks the W/m² that are not physically possible at `sun`, the cosine of the zenith or 0 at night."""
    factor, power, offset = QCRAD[column]
    return irradiance > np.where(sun > 0, factor * PERIHELION * sun**power + offset, NIGHT_OFFSET)


def _spike(sensor: Sensor) -> np.ndarray:
    """One reading far from both neighbours, which agree. Clouds do that to light, so it is not judged."""
    if sensor.column == "ac_power":
        return _leap(sensor)
    rise = np.where(sensor.gap <= 3 * HOUR, sensor.change, np.nan)
    fall = -np.r_[rise[1:], np.nan]
    smaller = np.minimum(abs(rise), abs(fall))
    alone = (rise * fall > 0) & (smaller > SPIKES[sensor.column]) & (abs(rise - fall) < smaller)
    return np.where(alone, np.r_[sensor.end[1:], NEVER], NEVER)


def _leap(sensor: Sensor) -> np.ndarray:
    """Output far above the plant's best, for any length of time, that comes from and returns to an ordinary level.

    An extended plant gets there by degrees, with the sun.
    """
    best = sensor.ceiling / HEADROOM
    high, ordinary = sensor.value > 1.6 * best, sensor.value < 1.1 * best
    if not high.any():
        return sensor.no_fault()
    spells = sensor.spells(high)
    came_at_once = np.r_[False, ordinary][spells.first]
    leaves_at_once = np.r_[ordinary[1:], False]
    last_of_leap = spells.verdict(high & came_at_once & leaves_at_once)
    next_reading = np.r_[sensor.end, NEVER, NEVER]
    return next_reading[np.searchsorted(sensor.end, last_of_leap, "right")]


def _night_offset(feed: Feed) -> Iterable[Finding]:
    for column in IRRADIANCE:
        if column in feed.values:
            value = feed.usable(column)
            night = feed.in_year & (feed.sun_at_most < 0) & ~np.isnan(value)
            if night.any() and (offset := np.median(value[night])) != 0:
                yield from about(feed, column, night & (value != 0), f"The night reads about {offset:.2g} W/m².")


def _components(feed: Feed) -> Iterable[Finding]:
    """QCRad's comparisons, at its looser bounds for a low sun. They cannot tell which of the sensors is wrong."""
    if "ghi" not in feed.values or "dhi" not in feed.values or feed.is_daily:
        return
    ghi, dhi, dni = (feed.usable(column) for column in ("ghi", "dhi", "dni"))
    total = dhi + dni * sun_height(feed.site, (feed.start + feed.end) / 2)
    disagree = (ghi > 50) & (feed.sun > 0.25) & ((dhi > 1.1 * ghi) | (abs(total - ghi) > 0.15 * ghi + 20))
    yield from about(feed, "ghi", disagree, "Diffuse exceeds global irradiance, or with direct does not add up to it.")


SENTINEL = Check(
    "No reading is a logger's code for a missing value, such as -888.88 or -9999.",
    "Check the sensor's cable if this goes on.",
    columns=EVERY,
    flag=_sentinel,
    fault="held an error code",
)
WRONG_UNIT = Check(
    "Irradiance and power are not a thousand times too large or too small.",
    "Correct the column's `unit` or `plant.capacity_kw` in the site file. Files in another unit need their own source.",
    severity="error",
    columns=SOLAR,
    flag=_wrong_unit,
    fault="seemed a thousand times off",
)
RANGE = Check(
    "Values lie within what is physically possible.",
    "If most of a column is affected, correct its `unit` in the site file.",
    columns=EVERY,
    flag=_out_of_range,
    fault="lay outside what is physically possible",
)
SUN_LIMIT = Check(
    "Irradiance stays within QCRad's limit for the sun's height, and a plant produces nothing at night.",
    "If this is frequent, check the site's coordinates and the files' time zone.",
    tolerance=0.001,
    columns=SOLAR,
    flag=_beyond_the_sun,
    fault="exceeded what the sun could give",
)
SPIKE = Check(
    "No reading leaps away from its neighbours and back.",
    "Look for a loose contact if this is frequent.",
    tolerance=0.001,
    columns=(*SPIKES, *POWER),
    flag=_spike,
    fault="leapt away from both neighbours",
)
NIGHT = Check(
    "Irradiance is zero at night.",
    "Nothing: a small offset is normal for a pyranometer.",
    action="zeroed",
    tolerance=1,
    report=_night_offset,
)
COMPONENTS = Check(
    "Global, diffuse and direct irradiance agree with each other.",
    "Clean and level the sensors, and check the tracker or shadow band.",
    action="reported",
    tolerance=0.02,
    report=_components,
)
