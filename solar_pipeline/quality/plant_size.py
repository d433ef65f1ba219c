"""How large a plant is, as each of its readings is judged: from its earlier days, and never from a maximum."""

from collections import deque
from heapq import nlargest
from typing import NamedTuple

import numpy as np
import pandas as pd

REMEMBERED_DAYS = 365
SETTLING_DAYS = 14  # until then the stated capacity stands for the size, and no day is disbelieved for its height
HEADROOM = 3.0  # a plant is seldom extended by more than this at once, and no sky comes near it
SURE_AFTER_DAYS = 60  # of high sun. A shorter record may have been all cloud or snow, so its headroom is greater
HIGH_SUN = 0.3  # cosine of the zenith at noon
CONFIRMED = 1.5  # a plant that has stayed under this many times its stated capacity bears the statement out
TOO_LARGE, TOO_SMALL = 100, 0.0025  # times the size: beyond these, a unit is a thousand times off


class PlantSize(NamedTuple):
    """In kW, for each reading. NaN where nothing is known yet.

    `size` is about what a clear noon gives. `ceiling` is the most that the plant could have produced.
    """

    size: np.ndarray
    ceiling: np.ndarray


def plant_size(power: np.ndarray, day: np.ndarray, sun: np.ndarray, stated_kw: float | None) -> PlantSize:
    """The size that the days before each reading had shown: the third best of a year, by what each held for hours.

    A day above the ceiling, or a thousand times too small, never joins the estimate. So no fault becomes the norm,
    however long it lasts.

    Parameters
    ----------
    power : kW, NaN where blank.
    day : the number of each reading's solar day, ascending.
    sun : the cosine of the zenith during each reading.
    """
    days = _daily_levels(power, day, sun)
    stated = stated_kw or np.nan
    believed: deque[tuple[float, float]] = deque(maxlen=REMEMBERED_DAYS)
    shown, highest_sun, sunny_days = np.nan, HIGH_SUN, 0
    sizes, ceilings = [], []
    for level, noon_sun in days.itertuples(index=False):
        is_settled = len(believed) >= SETTLING_DAYS
        headroom = HEADROOM * max(noon_sun / highest_sun, 1)
        if not shown <= CONFIRMED * stated:
            headroom *= max(SURE_AFTER_DAYS / max(sunny_days, 1), 1)
        size = shown if is_settled else stated
        ceiling = headroom * np.fmax(shown, stated)
        sizes.append(size)
        ceilings.append(ceiling)

        too_high = level > (ceiling if is_settled else TOO_LARGE * stated)
        if level > 0 and not too_high and not level < TOO_SMALL * size:
            believed.append((level, noon_sun))
            shown = nlargest(3, believed)[-1][0] if len(believed) > 4 else max(believed)[0]
            highest_sun = max(highest_sun, noon_sun)
            sunny_days += noon_sun > HIGH_SUN
    position = np.searchsorted(days.index, day)
    return PlantSize(np.array(sizes)[position], np.array(ceilings)[position])


def _daily_levels(power: np.ndarray, day: np.ndarray, sun: np.ndarray) -> pd.DataFrame:
    """By day: the `level` (kW) exceeded for a quarter of the daylight, less what the night read, and the noon `sun`.

    Two hours of nonsense do not move it, and a day that reads the same by night as by day has none.
    """
    by_day = pd.Series(np.where(sun > 0, power, np.nan)).groupby(day).quantile(0.75)
    by_night = pd.Series(np.where(sun < 0, power, np.nan)).groupby(day).median().fillna(0).clip(lower=0)
    return pd.DataFrame({"level": by_day - by_night, "sun": pd.Series(sun).groupby(day).max()})
