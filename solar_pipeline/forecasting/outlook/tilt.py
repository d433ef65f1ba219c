"""How flat an array lies, judged in its first year from how its best days follow the seasons.

The physical model assumes a tilt where the site file states none. A flatter array falls ever further below it toward
winter, and a steeper one rises above it. From the second year on, the same season's analogs show that.
"""

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import ratio
from solar_pipeline.core.clear_days import clear_days
from solar_pipeline.core.local_days import measured_days
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY
from solar_pipeline.forecasting.outlook.differences import YEAR

SPELL_DAYS = 10  # the best day of so many stands for a clear one
FLATNESS_DEVIATION = 0.5  # among arrays, before any is measured
USUAL_SCATTER, PRIOR_SPELLS = 0.06, 3  # of the log of those best days' indices, and the spells that this counts for
STEEPEST, FLATTEST = -0.5, 1.2
MOST_CONTRAST = 1.5  # near the polar night the ratio of two faint clear days means little


def flat_contrast(site: Site, dates: pd.DatetimeIndex) -> np.ndarray:
    """The log of a flat array's clear day over the physical model's, on each of `dates`."""
    flat, assumed = (clear_days(site, dates, target) for target in ("insolation", "energy"))
    return np.log(np.nan_to_num(ratio(flat, assumed), nan=1)).clip(-MOST_CONTRAST, MOST_CONTRAST)


def flatness(site: Site, daily: pd.DataFrame, first_day: pd.Timestamp, issues: pd.Series) -> np.ndarray:
    """As known at each of `issues`: 0 for the tilt assumed, and 1 for a flat array. It is 0 after the first year.

    A Bayesian regression of the log of each spell's best clear-sky index on `flat_contrast`. `first_day` is the first
    date with energy in `daily`.
    """
    dates = pd.date_range(first_day, periods=YEAR // SPELL_DAYS * SPELL_DAYS)
    ends = site.utc(dates[::SPELL_DAYS] + SPELL_DAYS * DAY)
    energy = measured_days(site, daily, "energy", dates).known(ends.repeat(SPELL_DAYS))
    index = ratio(energy, clear_days(site, dates, "energy")).reshape(-1, SPELL_DAYS)
    best, contrast = np.fmax.reduce(index, axis=1), flat_contrast(site, dates).reshape(-1, SPELL_DAYS).mean(axis=1)
    counts = (best > 0) & (np.isfinite(index).sum(axis=1) > SPELL_DAYS / 2)
    by_spell = [_slope(contrast[:end][counts[:end]], np.log(best[:end][counts[:end]])) for end in range(len(ends) + 1)]
    is_young = site.dates(issues) < first_day + YEAR * DAY
    return np.where(is_young, np.take(by_spell, ends.searchsorted(issues, side="right")), 0)


def _slope(contrast: np.ndarray, best: np.ndarray) -> float:
    """Shrunk toward 0 by how much the `best` days scatter, as they do where a whole spell can be dull."""
    if len(best) < PRIOR_SPELLS:
        return 0.0
    contrast, best = contrast - contrast.mean(), best - best.mean()
    residuals = best - contrast * (contrast @ best) / max(contrast @ contrast, 1e-9)
    variance = (residuals @ residuals + PRIOR_SPELLS * USUAL_SCATTER**2) / (len(best) - 2 + PRIOR_SPELLS)
    slope = contrast @ best / (contrast @ contrast + variance / FLATNESS_DEVIATION**2)
    return float(np.clip(slope, STEEPEST, FLATTEST))
