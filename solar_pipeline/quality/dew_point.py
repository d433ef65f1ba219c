"""The dew point, which many stations lose for a part of the time and which temperature and humidity determine."""

from collections.abc import Iterable

import numpy as np

from solar_pipeline.quality.check import Check, Finding, about
from solar_pipeline.quality.expectations import exceeds
from solar_pipeline.quality.feed import Feed, Sensor
from solar_pipeline.quality.gaps import blank_rows

INPUTS = ("temp_air", "relative_humidity")
MARGIN = 1.0  # °C; in fog, two good sensors differ by this much


def derived(feed: Feed) -> np.ndarray:
    """The dew point (°C) by the Magnus formula, on rows that lack it and have both its inputs. Otherwise NaN."""
    from pvlib.atmosphere import tdew_from_rh

    temperature, humidity = (feed.usable(column) for column in INPUTS)
    dew_point = tdew_from_rh(temperature, np.where(humidity > 0, np.minimum(humidity, 100), np.nan))
    return np.where(np.isnan(feed.values.get("temp_dew", np.nan)), dew_point, np.nan)


def _above_air(sensor: Sensor) -> np.ndarray:
    air = sensor.feed.usable("temp_air")[sensor.rows]
    return sensor.on_sight(exceeds(temp_dew=sensor.value, temp_air=np.nan_to_num(air + MARGIN, nan=np.inf)))


def _missing(feed: Feed) -> Iterable[Finding]:
    if "temp_dew" in feed.values and (blank := blank_rows(feed, "temp_dew") & feed.in_year).any():
        filled = np.mean(~np.isnan(derived(feed)[blank]))
        message = f"The dew point is missing; temperature and humidity gave {filled:.0%} of the missing values."
        yield from about(feed, "temp_dew", blank, message)


ABOVE_AIR = Check(
    "The dew point is not above the air temperature.",
    "Check the humidity sensor, and that both columns have the same unit.",
    tolerance=0.001,
    columns=("temp_dew",),
    flag=_above_air,
    fault="lay above the air temperature",
)
MISSING = Check(
    "The dew point is present. Where it is not, it is derived from temperature and humidity.",
    "Check the humidity sensor if little could be derived.",
    action="derived",
    tolerance=0.02,
    report=_missing,
)
