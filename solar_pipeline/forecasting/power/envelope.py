"""What a site gives under a clear sky, fitted to the upper edge of what it had measured by each issue time.

Two years of hours give the shape of the day: orientation, shading, clipping, a clock that is off. The last weeks then
correct it for soiling, haze and inverters out of service. Both fits shrink to the physical model.
"""

import numpy as np
import pandas as pd

from solar_pipeline.core.grid import Measured, SolarDays

LEVEL = 0.9  # the share of hours that lie under the envelope
SHAPE_DAYS, SHAPE_HALF_LIFE, SHAPE_PENALTY = 730, 365, 0.5
SHAPE_EVERY = "10D"
RECENT_DAYS, RECENT_HALF_LIFE, RECENT_PENALTY = 60, 14, 1.5
FADE_DAYS = 15  # half-life of the recent correction, for hours more than two days ahead
GAIN_PENALTY = 0.05  # a plant's size is easier to learn than its shape
FLOOR = 0.1  # of the physical model, so that a long outage leaves something to divide by


def shape_times(issues: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """As of when the day's shape is fitted for each of `issues`."""
    return issues.floor(SHAPE_EVERY)


def envelope(
    days: SolarDays, physical: np.ndarray, measured: Measured, issues: pd.DatetimeIndex, sizes: pd.Series
) -> np.ndarray:
    """A row for each of `issues` over its `days.around` hours. `physical` and the result are shares of the site's size.

    `sizes` holds that size, in the unit of `measured`, at `issues` and at their `shape_times`.
    """
    size = sizes[issues].to_numpy()
    terms = _terms(days.sky, physical)
    hours_of_day = np.exp(-((days.sky[["solar_time"]].to_numpy() - np.arange(6, 19)) ** 2) / 1.5)
    shape_terms = np.column_stack([terms, hours_of_day * np.sqrt(physical)[:, None] / 2]).astype(np.float32)
    fitted = []
    for start, group in pd.Series(np.arange(len(issues))).groupby(shape_times(issues)):
        since = pd.DatetimeIndex([start])
        end = days.ended_by(since)[0]
        hours = np.arange(max(end - 24 * SHAPE_DAYS, 0), end)
        values = measured.known(hours[None], since)[0]
        hours, values = (column[(physical[hours] > 0) & ~np.isnan(values)] for column in (hours, values))
        weights = 0.5 ** ((end - hours) / 24 / SHAPE_HALF_LIFE)
        shape = _upper_edge(values[None] / sizes[start], shape_terms[None, hours], weights, SHAPE_PENALTY)[0]

        own = issues[group]
        around = days.around(own, RECENT_DAYS)
        near = terms[around]
        near[..., 0] = np.maximum((shape_terms[around] @ shape)[..., 0], FLOOR * near[..., 0])
        age = days.age(own, around)
        weights = 0.5 ** (age.clip(0) / RECENT_HALF_LIFE)
        correction = _upper_edge(measured.known(around, own) / size[group, None], near, weights, RECENT_PENALTY)
        lasting = 0.5 ** ((-age - 2).clip(0) / FADE_DAYS)
        corrected = lasting * (near @ correction)[..., 0] + (1 - lasting) * near[..., 0]
        fitted.append(np.maximum(corrected, FLOOR * physical[around]) * (physical[around] > 0))
    return np.vstack(fitted)


def _terms(sky: pd.DataFrame, physical: np.ndarray) -> np.ndarray:
    """The physical model, then what turns it into any other plane's, a tracker's or a clipped plant's."""
    zenith, azimuth = np.radians(sky[["apparent_zenith", "azimuth"]].to_numpy().T)
    east, north = np.sin(zenith) * np.sin(azimuth), np.sin(zenith) * np.cos(azimuth)
    ghi, dni = sky[["ghi", "dni"]].to_numpy().T / 1000
    terms = [physical, ghi, dni, dni * east, dni * north, ghi * east, ghi * north, physical**2]
    return np.column_stack(terms).astype(np.float32)


def _upper_edge(values: np.ndarray, terms: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
    """A batch of ridge quantile regressions, by reweighted least squares. Without data, the first term is the fit."""
    weights = np.where(np.isnan(values), 0, weights).astype(np.float32)[..., None]
    excess = (np.nan_to_num(values) - terms[..., 0]).astype(np.float32)[..., None]
    ridge = np.diag(np.r_[GAIN_PENALTY, np.full(terms.shape[-1] - 1, penalty)]).astype(np.float32)
    coefficients = np.zeros((len(terms), terms.shape[-1], 1), np.float32)
    for _ in range(6):
        miss = excess - terms @ coefficients
        pull = weights * np.abs((miss < 0) - np.float32(LEVEL)) * 0.1 / np.maximum(np.abs(miss), 0.03)
        weighted = (terms * pull).mT
        coefficients = np.linalg.solve(weighted @ terms + ridge, weighted @ excess)
    coefficients[:, 0] += 1
    return coefficients
