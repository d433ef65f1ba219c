"""A plant's readings against its size and its site file. What really happened to it is the matter of `condition`."""

import numpy as np
import pandas as pd

from solar_pipeline.ingest.clock import utc_times
from solar_pipeline.quality.check import POWER, Check
from solar_pipeline.quality.feed import Sensor
from solar_pipeline.quality.timeline import HOUR, NEVER, to_seconds


def _declared(sensor: Sensor) -> np.ndarray:
    feed = sensor.feed
    inside = np.zeros(len(sensor.rows), bool)
    for period in feed.site.exclude:
        dates = feed.site.dates(utc_times((feed.start + feed.end)[sensor.rows] / 2))
        inside |= (dates >= pd.Timestamp(period.first)) & (dates <= pd.Timestamp(period.last))
    return sensor.on_sight(inside & (sensor.sun > 0))


def _beyond_plant(sensor: Sensor) -> np.ndarray:
    """Readings above the ceiling, and whole days that were too high: a meter's wrong factor spares no dawn."""
    whole_day = np.where((sensor.value > 0) | (sensor.sun > 0), sensor.feed.plant.day_ruled_out_at[sensor.rows], NEVER)
    return np.minimum(sensor.on_sight(sensor.value > sensor.ceiling), whole_day)


def _clipping(sensor: Sensor) -> np.ndarray:
    """Two hours within 0.5% of the month's peak. An unclipped clear day stays that close for under one."""
    at_limit = abs(sensor.value / sensor.earlier_peak(30, 0.9) - 1) < 0.005
    if sensor.longest_spell(at_limit) < 2 * HOUR:
        return sensor.no_fault()
    spells = sensor.spells(at_limit, sensor.same_day)
    return spells.verdict((spells.total(sensor.step) >= 2 * HOUR) & (spells.count >= 3))


def _above_capacity(sensor: Sensor) -> np.ndarray:
    site = sensor.feed.site
    changes, designs = site.designs()
    stated = np.array([design.capacity_kw or np.inf for design in designs])
    return sensor.on_sight(sensor.value > 1.01 * stated[np.searchsorted(to_seconds(changes), sensor.end)])


DECLARED = Check(
    "Periods under `exclude` in the site file stay out of training.",
    "Nothing.",
    tolerance=1,
    columns=POWER,
    flag=_declared,
    fault="fell in a period of curtailment or maintenance that the site file declares",
)
BEYOND_PLANT = Check(
    "Output stays under three times the most that the plant has shown or is stated to give.",
    "Check the meter and the column's `unit`. If the plant has grown that much, say so under `plant.changes`.",
    severity="error",
    columns=POWER,
    flag=_beyond_plant,
    fault="were more than the plant can produce, or lay in a period that was",
)
CLIPPING = Check(
    "Output does not flatten at the inverter's limit.",
    "Nothing, where the array is larger than its inverter by design.",
    action="reported",
    tolerance=1,
    columns=POWER,
    flag=_clipping,
    fault="lay on a plateau at the plant's limit",
)
ABOVE_CAPACITY = Check(
    "Output stays within the stated capacity.",
    "Correct `plant.capacity_kw` in the site file. For an extension, give its date under `plant.changes`.",
    action="reported",
    columns=POWER,
    flag=_above_capacity,
    fault="exceeded the stated capacity",
)
