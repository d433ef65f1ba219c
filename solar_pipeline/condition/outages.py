"""Hours in which a plant made nothing although the sun was up.

Standby noise, up to twice the night's readings and 2% of the capacity, counts as no output. An hour without output is
no outage while a pyranometer reads under 30 W/m², unless the day had under 2% of the clear sky's light, or three days
in a row had under 10%: no sky is that dark.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from solar_pipeline.condition.plant_days import DIMMEST_DAY, PlantDays
from solar_pipeline.core.arrays import weighted_mean

NOTHING = 0.001  # of the plant's size
LOW_SUN, HIGH_SUN = 0.12, 0.26  # cosines of the zenith, with the sun 7° and 15° up
BRIGHT = 0.15  # of the plant's size. A day that never reaches it may have had a storm that stopped the inverter
DARK = 0.03  # kW/m² of measured light, below which an inverter may not wake
PROOF_HOURS = 3
DARK_SPELL_DAYS, DIMMEST_SPELL = 3, 0.1  # no sky stays under this share of the clear sky's light for so many days


class Outages(NamedTuple):
    """`hours` (days, 24) marks the hours lost. `is_down` (days) is 1 where the day ended so, 0 where the plant was
    producing or had a reason not to, and NaN where nothing shows which. `silent` (days, 24) marks every hour with light
    and no output, also on days too dull to call that an outage, and `producing` (days, 24) those with more than the
    meter's noise.
    """

    hours: np.ndarray
    is_down: np.ndarray
    silent: np.ndarray
    producing: np.ndarray


def find_outages(days: PlantDays, under_snow: np.ndarray) -> Outages:
    """A whole day without output is an outage. So are three hours of a bright day, and any between bright ones.

    The hours marked `under_snow` (days, 24) are not.
    """
    nothing = np.maximum(NOTHING * days.size, days.standby)[:, None]
    silent = (days.sun > LOW_SUN) & ~_dark_hours(days) & ~under_snow & (days.power <= nothing)
    producing = days.power > nothing
    has_produced = producing.any(axis=1)

    all_day = ~has_produced & (silent.sum(axis=1) >= PROOF_HOURS)

    is_bright = producing & (days.power > BRIGHT * days.size[:, None])
    in_high_sun = silent & (days.sun > HIGH_SUN)
    is_long = is_bright.any(axis=1) & (in_high_sun.sum(axis=1) >= PROOF_HOURS)
    is_between = (is_bright.cumsum(axis=1) > 0) & _later(is_bright)
    lost = (silent & all_day[:, None]) | (in_high_sun & (is_long[:, None] | is_between))

    stayed_down = (lost & ~_later(producing)).sum(axis=1) >= PROOF_HOURS
    # An outage that goes on as a declared one ends when that says.
    is_declared = days.is_declared_out & (days.sun > LOW_SUN)
    is_explained = (is_declared & ~_later(lost)).any(axis=1) | under_snow.all(axis=1)
    return Outages(lost, np.select([is_explained, stayed_down, has_produced], [0, 1, 0], np.nan), silent, producing)


def _dark_hours(days: PlantDays) -> np.ndarray:
    """Marks the hours (days, 24) measured as too dark for an inverter, unless no sky is as dark as the sensor says."""
    light = np.fmax(days.light["poa_global"] * days.on_plane, days.light["ghi"] * days.on_level)  # kW/m²
    share = np.fmax(days.light["poa_global"], days.light["ghi"])
    index = pd.Series(weighted_mean(share, days.on_level))  # each day's clear-sky index
    index_of_spell = index.dropna().rolling(DARK_SPELL_DAYS).max().reindex(index.index)
    is_faulty = (index < DIMMEST_DAY) | (index_of_spell < DIMMEST_SPELL)
    return (light < DARK) & ~is_faulty.to_numpy()[:, None]


def _later(marked: np.ndarray) -> np.ndarray:
    """Marks the hours that are `marked`, or have a marked one later in their day."""
    return marked[:, ::-1].cumsum(axis=1)[:, ::-1] > 0
