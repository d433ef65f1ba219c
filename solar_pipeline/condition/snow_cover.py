"""The snow that lay on a plant in each hour, from the weather and from what the plant made of its light.

This is the forward pass of a hidden Markov model. The weather moves the odds (`snow_physics`), and each measured hour
weighs them by how well each depth explains the output. Being down is a rival explanation, so no output without
snowfall is still an outage. No hour's odds rest on a later hour, but on a day that has only a day's figures.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from solar_pipeline.condition.plant_days import PlantDays
from solar_pipeline.condition.snow_physics import DEPTHS, KINDS, LIGHT_LEFT, PRIOR, Forcing, after, bare, transitions
from solar_pipeline.condition.snow_weather import USUAL_INDEX, forcing_of
from solar_pipeline.core.arrays import ratio, weighted_mean
from solar_pipeline.core.plant import PERFORMANCE_RATIO, orientation
from solar_pipeline.core.sun import HOUR

COLUMNS = [f"under_{depth:g}_cm" for depth in DEPTHS]
# By what tells of an hour's light: the scale of the error in the log of the output that it suggests.
DOUBT = {"poa_global": 0.15, "ghi": 0.25, "forecast": 0.45, "sun": 0.7}
TAILS = 4  # degrees of freedom of that error's t distribution
TRIALS_A_DAY = 2.5  # a day's hours share their errors, and together count as so many
FAINT = 0.004, 0.04  # of the plant's size, and of the hour's expected output: less is as good as nothing
FAILS, MENDED = 0.01 / 24, 0.1 / 24  # an hour's chance that a plant goes down, and that it comes back
GAIN_MEMORY = 0.9  # a snow-free day's weight in the output expected of the light, against the next one's
FORGETTING = 0.01  # the share of the odds of the KINDS that returns to the prior after each day with snow
TRACE = 0.005  # a smaller chance of snow is none
BORNE_OUT = 0.85  # of the expected output. A day that made more had no snow to speak of
SOME_LOSS = 0.15  # the expected loss to snow from which no output is no outage
SNOWY = 0.25  # that from which an hour teaches nothing, and a day is named


class Snow(NamedTuple):
    """`loss` (days, 24) is the share of each hour's output that snow is expected to have taken, as known at
    `known_at`. `states` (days, 24, KINDS, DEPTHS) are as each hour ended, and `is_followed` marks the days on which
    they changed.
    """

    loss: np.ndarray
    known_at: np.ndarray
    is_snowy: np.ndarray  # (days)
    is_followed: np.ndarray
    states: np.ndarray


def find_snow(days: PlantDays, at_limit: np.ndarray) -> Snow:
    """`at_limit` (days, 24) marks the hours that are only a lower bound."""
    ends = (days.hours + HOUR).tz_localize(None).to_numpy().reshape(-1, 24)
    loss, is_followed = np.zeros(days.power.shape), np.zeros(len(days), bool)
    if days.snow is None:
        return Snow(loss, ends, is_followed, is_followed, np.zeros((0, 24, len(KINDS), len(DEPTHS))))
    known_at = np.maximum(ends, np.where(days.snow.waits, days.judged_at.tz_localize(None), ends[:, 0])[:, None])
    power = np.where((days.arrived_at <= known_at) & ~days.is_declared_out & ~at_limit, days.first_power, np.nan)
    witness, index = _light(days)
    tilt = orientation(days.site, days.sky)[0]
    clear_poa = 1000 * days.on_plane.ravel() / PERFORMANCE_RATIO
    forcing = forcing_of(days.snow.measured, days.snow.forecast, clear_poa, index.ravel(), tilt)
    light = days.clear * np.nan_to_num(index, nan=USUAL_INDEX)

    belief, gain = _Belief(bare(), np.zeros_like(bare())), _Gain(days.site.plant.capacity_kw or np.nan)
    states = np.zeros((len(days), 24, len(KINDS), len(DEPTHS)), np.float32)
    is_low = np.zeros(len(days), bool)
    for day, snows in enumerate(np.fmax.reduce(forcing.snowfall.reshape(-1, 24), axis=1) > 0):
        is_followed[day] = snows or belief.has_snow
        if is_followed[day]:
            doubt = np.array(list(DOUBT.values()))[witness[day]]
            fit = _likelihoods(power[day], gain.kw * light[day], gain.kw * days.running[day], doubt, days.shape[day])
            states[day], loss[day] = belief.follow(forcing.at(slice(24 * day, 24 * day + 24)), fit)
            is_low[day] = not np.nansum(power[day] - BORNE_OUT * gain.kw * light[day]) > 0
        else:
            states[day] = belief.up
        if weighted_mean(loss[day], days.shape[day]) < SOME_LOSS:
            gain.learn(power[day], light[day])
    is_snowy = is_low & (weighted_mean(loss, days.shape * ~np.isnan(days.power)) > SNOWY)
    return Snow(loss, known_at, is_snowy, is_followed, states)


def snow_table(days: PlantDays, snow: Snow) -> pd.DataFrame:
    """The table `snow_cover`: for each of KINDS, a row for each hour of a day with snow, and one for any other day.

    A site that has never had snow has no rows.
    """
    if not snow.is_followed.any() or days.snow is None:
        return pd.DataFrame()
    told = np.any([~np.isnan(values) for values in (*days.snow.measured.values(), *days.snow.forecast.values())], 0)
    is_kept = snow.is_followed[:, None] | ((np.arange(24) == 23) & told.reshape(-1, 24).any(axis=1, keepdims=True))
    is_kept &= snow.known_at <= np.nanmax(days.arrived_at[~np.isnan(days.around_the_clock) | days.is_spread[:, None]])
    hours = np.flatnonzero(is_kept).repeat(len(KINDS))
    rows = {
        "time": days.hours[hours],
        "known_at": pd.to_datetime(snow.known_at.ravel()[hours], utc=True),
        "kind": np.resize(list(KINDS), len(hours)),
    }
    return pd.DataFrame(rows).join(pd.DataFrame(snow.states[is_kept].reshape(-1, len(DEPTHS)), columns=COLUMNS))


@dataclass
class _Belief:
    """The probability (KINDS, DEPTHS) of each state with the plant `up`, and with it `down`. All add up to 1."""

    up: np.ndarray
    down: np.ndarray

    @property
    def has_snow(self) -> bool:
        return bool((self.up + self.down)[:, 1:].any())

    def follow(self, forcing: Forcing, likelihoods: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Go through a day. Gives the state after each hour, and the share of the output that snow took in it."""
        states, loss = np.zeros((24, *self.up.shape)), np.zeros(24)
        up, down = self.up, self.down
        for hour, (transition, fit) in enumerate(zip(transitions(forcing), likelihoods, strict=True)):
            failing = FAILS * up - MENDED * down
            up, down = after(up - failing, transition) * fit[:-1], after(down + failing, transition) * fit[-1]
            whole = up.sum() + down.sum()
            up, down = up / whole, down / whole
            states[hour], loss[hour] = up + down, up.sum(axis=0) @ (1 - LIGHT_LEFT)
        kinds = states[-1].sum(axis=1)
        wanted = (1 - FORGETTING) * kinds + FORGETTING * PRIOR
        self.up, self.down = (each * (wanted / kinds)[:, None] for each in (up, down))
        if states[-1, :, 1:].sum() < TRACE:
            self.up, self.down = bare(wanted), 0 * down
        return states, loss


@dataclass
class _Gain:
    """The kW that the plant has made for each unit of light on its last days without snow. At first as `stated`."""

    stated: float
    made: float = 0
    light: float = 0

    @property
    def kw(self) -> float:
        return self.made / self.light if self.light else self.stated

    def learn(self, power: np.ndarray, light: np.ndarray) -> None:
        """A day without output is an outage, and teaches nothing."""
        made, had = np.nansum(power), light[~np.isnan(power)].sum()
        if made > 0 and had > 0 and not (self.light and made < FAINT[1] * self.kw * had):
            self.made, self.light = GAIN_MEMORY * self.made + made, GAIN_MEMORY * self.light + had


def _light(days: PlantDays) -> tuple[np.ndarray, np.ndarray]:
    """For each hour (days, 24): the position in DOUBT of its best witness, and that one's clear-sky index or NaN.

    Snow covers pyranometers too. One that reads far less than the forecast gives way to it.
    """
    forecast = days.light["forecast"]
    sensors = [np.where(days.is_spread[:, None], days.light[name], days.first_light[name]) for name in days.first_light]
    indices = np.stack([*(np.where(each < 0.2 * forecast, np.nan, each) for each in sensors), forecast])
    witness = np.where(np.isnan(indices).all(axis=0), len(indices), np.isnan(indices).argmin(axis=0))
    return witness, np.take_along_axis(indices, witness.clip(max=len(indices) - 1)[None], axis=0)[0].clip(0, 1.3)


def _likelihoods(
    made: np.ndarray, expected: np.ndarray, size: np.ndarray, doubt: np.ndarray, shape: np.ndarray
) -> np.ndarray:
    """(24, DEPTHS and then being down): how well each explains each hour. 1 throughout where nothing was measured.

    `made`, `expected` without snow, and the plant's `size` are in kW. `shape` is that of a clear day.
    """
    faint = (FAINT[0] * size + FAINT[1] * expected)[:, None]
    possible = np.outer(expected, np.r_[LIGHT_LEFT, 0])
    error = np.log(ratio(made.clip(min=0)[:, None] + faint, possible + faint)) / doubt[:, None]
    trials = TRIALS_A_DAY * ratio(shape, shape.sum())[:, None]
    return np.exp(np.nan_to_num(-trials * (TAILS + 1) / 2 * np.log1p(error**2 / TAILS)))
