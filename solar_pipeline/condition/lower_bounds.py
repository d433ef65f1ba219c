"""An hour at a limit is a lower bound on what the plant could have made. This puts a figure on the rest."""

import numpy as np
import pandas as pd

from solar_pipeline.condition.like_days import LIKE_DAYS, MONTH, beside_plateau
from solar_pipeline.condition.plant_days import PlantDays
from solar_pipeline.core.arrays import ratio, weighted_mean

MOSTLY_CLEAR = 0.92  # of a clear hour: what an hour that lay wholly at a limit is taken to have had, if no sensor says
BRIGHTEST = 1.05  # of a clear hour: the most that a sensor is believed


def unlimited(days: PlantDays, capped: np.ndarray, clear_kw: np.ndarray) -> np.ndarray:
    """The output (days, 24) in kW, had the `capped` hours not been. No hour's figure rests on a later hour.

    `clear_kw` (days, 24) is the output under a clear sky, as the days before had shown it.
    """
    if not capped.any():
        return days.first_power
    clearness = np.full(capped.shape, MOSTLY_CLEAR)
    for sensor in reversed(days.first_light):
        of_days = pd.Series(weighted_mean(days.light[sensor], days.shape))
        of_clear_days = of_days.rolling(MONTH, min_periods=LIKE_DAYS).quantile(0.9).shift().to_numpy()
        measured = ratio(days.first_light[sensor], of_clear_days[:, None]).clip(max=BRIGHTEST)
        clearness = np.where(measured * clear_kw > days.first_power / 2, measured, clearness)  # else it is at fault
    of_totals = beside_plateau(days, capped)[:, None] * days.clear
    possible = np.where(days.is_spread[:, None], of_totals, clearness * clear_kw)
    return np.where(capped, np.fmax(days.first_power, possible), days.first_power)
