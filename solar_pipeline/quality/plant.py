"""What happens to plants. Forecasts are of available power, so time offline or held back is kept out of training."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from solar_pipeline.quality.check import POWER, Check, Finding, about, date_of
from solar_pipeline.quality.feed import Feed, Sensor
from solar_pipeline.quality.flatlines import dark_by_day
from solar_pipeline.quality.steps import WINDOW, find_steps
from solar_pipeline.quality.timeline import DAY, HOUR, to_times

CAPACITY_STEP = 1.25  # the least change in the daily peak, up or down, that is reported


def _declared(sensor: Sensor) -> np.ndarray:
    feed = sensor.feed
    inside = np.zeros(len(sensor.rows), bool)
    for period in feed.site.exclude:
        dates = feed.site.dates(to_times((feed.start + feed.end)[sensor.rows] / 2))
        inside |= (dates >= pd.Timestamp(period.first)) & (dates <= pd.Timestamp(period.last))
    return sensor.on_sight(inside & (sensor.sun > 0))


def _clipping(sensor: Sensor) -> np.ndarray:
    """Two hours within 0.5% of the month's peak. An unclipped clear day stays that close for under one."""
    at_limit = abs(sensor.value / sensor.earlier_peak(30, 0.9) - 1) < 0.005
    spells = sensor.spells(at_limit, sensor.same_day)
    return spells.verdict((spells.total(sensor.step) >= 2 * HOUR) & (spells.count >= 3))


def _above_capacity(sensor: Sensor) -> np.ndarray:
    return sensor.on_sight(sensor.value > 1.01 * (sensor.feed.site.plant.capacity_kw or np.inf))


def _capacity_steps(feed: Feed) -> Iterable[Finding]:
    """The best peak of every five days is close to a clear day's, which changes only slowly with the seasons."""
    if "ac_power" not in feed.values:
        return
    sensor = feed.sensor("ac_power")
    days = pd.DataFrame({"power": sensor.value, "sun": sensor.sun}).groupby(sensor.day).max()
    days = days[(days["power"] > 0) & (days["sun"] > 0.2)]
    best = np.log(days["power"]).rolling(5, center=True, min_periods=1).max().to_numpy()
    for place, size in find_steps(best, np.log(CAPACITY_STEP)):
        before, after = slice(max(place - WINDOW, 0), place), slice(place, place + WINDOW)
        # Haze or snow can dim some weeks, so the lower side is taken over months. Nor may the sun's height explain it.
        low, high = (slice(max(place - 120, 0), place), after) if size > 0 else (slice(place, place + 120), before)
        lasting = np.quantile(best[high], 0.9) - np.quantile(best[low], 0.95)
        for_the_sun = best - np.log(days["sun"].to_numpy())
        unexplained = abs(np.quantile(for_the_sun[after], 0.9) - np.quantile(for_the_sun[before], 0.9))
        if len(best[low]) >= WINDOW and min(lasting, unexplained) > 0.6 * np.log(CAPACITY_STEP):
            day = days.index[min(place + (2 if size > 0 else -2), len(days) - 1)]
            change = f"{'rose' if size > 0 else 'fell'} by {abs(np.expm1(size)):.0%}"
            message = f"Peak output {change} around {date_of(feed.site, (day + 0.5) * DAY)} and stayed there."
            yield from about(feed, "ac_power", np.floor(feed.day) == day, message)


DECLARED = Check(
    "Periods under `exclude` in the site file stay out of training.",
    "Nothing.",
    tolerance=1,
    columns=POWER,
    flag=_declared,
    fault="fell in a period of curtailment or maintenance that the site file declares",
)
OUTAGE = Check(
    "The plant produces something while the sun is high.",
    "Look in the inverter's log for those days. Deep snow reads the same. If output is written as negative, "
    "give its column `scale: -1`.",
    columns=POWER,
    flag=lambda sensor: dark_by_day(sensor, nothing=0, bright=0.25 * np.nan_to_num(sensor.size)),
    fault="showed no output under a high sun",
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
    "Correct `plant.capacity_kw` in the site file.",
    action="reported",
    columns=POWER,
    flag=_above_capacity,
    fault="exceeded the stated capacity",
)
CAPACITY = Check(
    "The plant's peak output has no lasting step.",
    "Look for a failed string or inverter, or an extension. List a temporary loss under `exclude` in the site file.",
    action="reported",
    report=_capacity_steps,
)
