"""Hours in which a plant made nothing although the sun was up."""

from typing import NamedTuple

import numpy as np

from solar_pipeline.condition.plant_days import PlantDays

NOTHING = 0.001  # of the plant's size
LOW_SUN, HIGH_SUN = 0.12, 0.26  # cosines of the zenith, with the sun 7° and 15° up
BRIGHT = 0.15  # of the plant's size. A day that never reaches it may have had a storm that stopped the inverter
DARK = 0.03  # kW/m² of measured light, below which an inverter may not wake
PROOF_HOURS = 3


class Outages(NamedTuple):
    """`hours` (days, 24) marks the hours lost. `is_down` (days) is 1 where the day ended so, 0 where the plant was
    producing, and NaN where nothing shows which.
    """

    hours: np.ndarray
    is_down: np.ndarray


def find_outages(days: PlantDays) -> Outages:
    """A whole day without output is an outage. So are three hours of a bright day, and any between bright ones."""
    nothing = NOTHING * days.size[:, None]
    measured_light = np.fmax(days.light["poa_global"] * days.on_plane, days.light["ghi"] * days.on_level)
    could_produce = (days.sun > LOW_SUN) & ~(measured_light < DARK)
    silent = could_produce & (days.power <= nothing)
    has_produced = (days.power > nothing).any(axis=1)

    all_day = ~has_produced & (silent.sum(axis=1) >= PROOF_HOURS)

    is_bright = days.power > BRIGHT * days.size[:, None]
    in_high_sun = silent & (days.sun > HIGH_SUN)
    is_long = is_bright.any(axis=1) & (in_high_sun.sum(axis=1) >= PROOF_HOURS)
    is_between = (is_bright.cumsum(axis=1) > 0) & _later(is_bright)
    lost = (silent & all_day[:, None]) | (in_high_sun & (is_long[:, None] | is_between))

    stayed_down = (lost & ~_later(days.power > nothing)).sum(axis=1) >= PROOF_HOURS
    return Outages(lost, np.select([stayed_down, has_produced], [1, 0], np.nan))


def _later(marked: np.ndarray) -> np.ndarray:
    """Marks the hours that are `marked`, or have a marked one later in their day."""
    return marked[:, ::-1].cumsum(axis=1)[:, ::-1] > 0
