"""How snow settles on an array, melts and slides off, as a Markov chain with a step of one hour.

A *state* is an array (..., KINDS, depths) of probabilities. Sliding is that of Marion and others (2013), as in
`pvlib.snow.coverage_nrel`, but as a chance in place of a steady loss: an array is often still white, or already bare,
where that model gives a half. Beside it, snow melts by degree-hours, and a thin layer lets light through.

The constants of settling and melting are physical estimates, checked at two sites only.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from solar_pipeline.core.table_schemas.features import SNOW_DEPTHS

DEPTHS = np.array(SNOW_DEPTHS)  # cm on the modules. The thin ones also stand for a partial cover
LIGHT_LEFT = np.exp(-DEPTHS / 1.8)  # 2 cm let through about a third
PARTLY_SLID = np.array([0.5, 0.25, 0.15, 0.1, 0, 0, 0, 0])  # the depths that a slide leaves, and how often


class Kind(NamedTuple):
    """How an array sheds snow. Nobody states that, so each site learns the odds from its output."""

    prior: float
    sliding: float  # of the modules' height in an hour, if they stood upright
    melting: float  # cm an hour for each °C
    catch: float  # the share of the reported snowfall that settles on it


KINDS = {
    "slides": Kind(prior=0.3, sliding=0.197, melting=0.08, catch=1),  # pvlib's default, for open racks
    "clings": Kind(prior=0.25, sliding=0.06, melting=0.06, catch=1),  # pvlib's value for roofs
    "stays": Kind(prior=0.15, sliding=0, melting=0.04, catch=1),  # low modules, against which it piles up
    "gathers": Kind(prior=0.1, sliding=0, melting=0.1, catch=3),  # drifts, or higher ground than is reported for
    "escapes": Kind(prior=0.2, sliding=0.197, melting=0.08, catch=0.15),  # swept, windblown or milder than reported
}
PRIOR, SLIDING, MELTING, CATCH = np.array(list(KINDS.values())).T
SWEPT = 0.003  # the chance in any hour that wind, or somebody, does what a slide does
SUN_WARMTH = 80  # W/m² on the plane that count as 1 °C: Marion's threshold for sliding
TEMPERATURE_DOUBT = 0.8  # °C: the scale of the logistic error in the modules' temperature
BARE_GROUND = 1  # cm. With less on the ground, pvlib takes an array for clear; here snow melts twice as fast
SETTLING = {"measured": 0.6, "forecast": 0.25}  # the most chance that an hour's reported snowfall did fall on the array
SNOW_BELOW, RAIN_ABOVE = -0.5, 1.5  # °C, between which precipitation turns from snow that settles to slush and rain
CM_PER_MM = 1.0  # fresh snow is about a tenth as dense as water
THAW, FROST = 3.0, -3.0  # °C that stand in for a missing temperature, where the ground is bare and where it is white
VARIABLES = ["snowfall", "snow_depth", "precipitation", "temp_air"]


class Forcing(NamedTuple):
    """What acts on the snow in each hour. All arrays have one shape."""

    snowfall: np.ndarray  # cm; NaN where nothing tells of it
    settling: np.ndarray  # see SETTLING
    warmth: np.ndarray  # °C above the point at which snow on the modules melts; NaN where nothing tells of it
    steepness: np.ndarray  # the sine of the modules' tilt
    is_ground_bare: np.ndarray

    def at(self, where: Any) -> "Forcing":
        return Forcing(*(values[where] for values in self))


def snowfall_of(weather: dict[str, np.ndarray]) -> np.ndarray:
    """The cm in each hour, from VARIABLES (..., hours): as given, else the rise in depth, else cold precipitation."""
    depth = weather["snow_depth"]
    known = pd.DataFrame(np.atleast_2d(depth).T).ffill(limit=48).rolling(6, min_periods=1).max().shift()
    rise = (depth - known.to_numpy().T.reshape(depth.shape)).clip(min=0)  # over the last hours' most: gauges jitter
    frozen = ((RAIN_ABOVE - weather["temp_air"]) / (RAIN_ABOVE - SNOW_BELOW)).clip(0, 1)
    given, inferred = weather["snowfall"], CM_PER_MM * weather["precipitation"] * frozen
    return np.where(np.isnan(given), np.where(np.isnan(rise), inferred, rise), given).clip(min=0)


def warmth_of(temp_air: np.ndarray, snow_depth: np.ndarray, poa_global: np.ndarray) -> np.ndarray:
    """`Forcing.warmth`, from °C, cm and W/m²."""
    by_ground = np.select([snow_depth < BARE_GROUND, snow_depth >= BARE_GROUND], [THAW, FROST], np.nan)
    return np.where(np.isnan(temp_air), by_ground, temp_air) + poa_global / SUN_WARMTH


def bare(kinds: np.ndarray = PRIOR) -> np.ndarray:
    """The state of an array without snow, which is of each kind with the probability in `kinds`."""
    return kinds[..., None] * (DEPTHS == 0)


def transitions(forcing: Forcing) -> np.ndarray:
    """For each hour, the chance of going from each depth to each: (*hours' shape, KINDS, from, to)."""
    snowfall, settling, warmth, steepness, is_ground_bare = (
        np.nan_to_num(values)[..., None, None] for values in forcing
    )
    stay = np.eye(len(DEPTHS))

    caught = snowfall * CATCH[:, None]
    settles = np.minimum(caught / DEPTHS[1], settling)[..., None]
    falling = (1 - settles) * stay + settles * _nearest(DEPTHS + caught / settles[..., 0].clip(min=1e-9))

    degrees = TEMPERATURE_DOUBT * np.logaddexp(0, warmth / TEMPERATURE_DOUBT)
    melting = _nearest(DEPTHS - MELTING[:, None] * degrees * (1 + is_ground_bare))

    # A slide leaves part of the cover, so twice Marion's rate clears an array about as soon as his model does.
    slides = (SWEPT + 2 * SLIDING[:, None] * steepness * expit(warmth / TEMPERATURE_DOUBT))[..., None]
    return falling @ melting @ ((1 - slides) * stay + slides * _AFTER_A_SLIDE)


def after(state: np.ndarray, transition: np.ndarray) -> np.ndarray:
    """The `state` an hour later."""
    return (state[..., None, :] @ transition)[..., 0, :]


def _nearest(depths: np.ndarray) -> np.ndarray:
    """Each of `depths` (...) as probabilities (..., DEPTHS) of the two classes around it, which keep its mean."""
    position = np.interp(depths, DEPTHS, np.arange(len(DEPTHS)))
    return (1 - np.abs(position[..., None] - np.arange(len(DEPTHS)))).clip(min=0)


_THINNER = np.tril(np.tile(PARTLY_SLID, (len(DEPTHS), 1)), -1)
_AFTER_A_SLIDE = _THINNER + np.outer(1 - _THINNER.sum(axis=1), DEPTHS == 0)
