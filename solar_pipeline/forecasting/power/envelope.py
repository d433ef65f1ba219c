"""What a site gives under a clear sky, fitted to the upper edge of what it had measured by each issue time.

Two years give the `shape` of the day: orientation, shading, clipping, a clock that is off. The last weeks then correct
it for soiling and haze. Both fits shrink to the physical model. All values are shares of the site's size.
"""

import numpy as np
import pandas as pd

from solar_pipeline.core.as_of import Measurements
from solar_pipeline.core.grid import TimeGrid
from solar_pipeline.core.plant import clear_yield
from solar_pipeline.core.sites import Site

STATION_SIZE = 1000.0  # W/m²
QUANTILE = 0.9  # the share of intervals that lie under the envelope
SHAPE_DAYS, SHAPE_HALF_LIFE, SHAPE_PENALTY = 730, 365, 0.5
SHAPE_EVERY = "10D"  # the shape moves slowly, so issues share a fit
SHAPE_HOURS = np.arange(6, 19)  # of solar time: each has a bump of its own, for shade
RECENT_DAYS, RECENT_HALF_LIFE, RECENT_PENALTY = 60, 14, 1.5
FADE_DAYS = 15  # half-life of the recent correction, for intervals more than two days ahead
GAIN_PENALTY = 0.05  # a plant's size is easier to learn than its shape
FLOOR = 0.1  # of the physical model, so that a dark month leaves something to divide by


def physical_model(site: Site, sky: pd.DataFrame, target: str) -> np.ndarray:
    """The `target` under a clear sky at each time of `sky`, as a share of the plant's size or of STATION_SIZE."""
    return clear_yield(site, sky) if target == "ac_power" else sky.ghi.to_numpy() / STATION_SIZE


class Envelope:
    """`physical` is the `physical_model` in each interval of `grid`. `measured` is in the unit of the sizes given."""

    def __init__(self, grid: TimeGrid, physical: np.ndarray, measured: Measurements) -> None:
        self.grid, self.physical, self.measured = grid, physical, measured
        self.terms = _terms(grid.sky, physical)
        bumps = np.exp(-((grid.sky.solar_time.to_numpy() - SHAPE_HOURS[:, None]) ** 2) / 1.5)
        bumps[bumps < 1e-9] = 0  # smaller numbers say nothing, and are slow to multiply
        self.shape_terms = np.vstack([self.terms, bumps * np.sqrt(physical) / 2]).astype(np.float32)

    def shape(self, at: pd.Timestamp, size: float) -> np.ndarray:
        """The coefficient of each of `shape_terms`, from the two years that were known `at` that time."""
        end = self.grid.ended_by(pd.DatetimeIndex([at]))[0]
        positions = np.arange(max(end - self.grid.per_day * SHAPE_DAYS, 0), end)
        values = self.measured.known(at, positions)
        usable = (self.physical[positions] > 0) & ~np.isnan(values)
        positions, shares = positions[usable], values[usable] / size
        weights = 0.5 ** ((end - positions) / self.grid.per_day / SHAPE_HALF_LIFE)
        return _upper_edge(shares[None], self.shape_terms.take(positions, axis=1)[None], weights, SHAPE_PENALTY)[0]

    def around(self, issues: pd.DatetimeIndex, sizes: np.ndarray, shapes: np.ndarray, days_ahead: int) -> np.ndarray:
        """The envelope (issues, intervals) at `grid.around(issues, RECENT_DAYS, days_ahead)`.

        `sizes` (issues,) and `shapes` (issues, shape_terms) are as known at each issue.
        """
        envelopes = []
        for batch in np.array_split(np.arange(len(issues)), len(issues) // 16 + 1):  # few enough to stay in the cache
            positions = self.grid.around(issues[batch], RECENT_DAYS, days_ahead)
            spans = [slice(own[0], own[-1] + 1) for own in positions]
            terms = np.stack([self.terms[:, span] for span in spans])
            shaped = [shape @ self.shape_terms[:, span] for shape, span in zip(shapes[batch], spans, strict=True)]
            terms[:, 0] = usual = np.maximum(shaped, FLOOR * terms[:, 0])
            age = self.grid.age(issues[batch], positions)
            shares = self.measured.known(issues[batch], positions) / sizes[batch, None]
            correction = _upper_edge(shares, terms, 0.5 ** (age.clip(0) / RECENT_HALF_LIFE), RECENT_PENALTY)
            lasting = 0.5 ** ((-age - 2).clip(0) / FADE_DAYS)
            corrected = lasting * _combined(correction, terms) + (1 - lasting) * usual
            physical = self.physical[positions]
            envelopes.append(np.maximum(corrected, FLOOR * physical) * (physical > 0))
        return np.vstack(envelopes)


def _terms(sky: pd.DataFrame, physical: np.ndarray) -> np.ndarray:
    """(8, intervals): the physical model, then what turns it into another plane's, a tracker's or a clipped plant's."""
    zenith, azimuth = np.radians(sky[["apparent_zenith", "azimuth"]].to_numpy().T)
    east, north = np.sin(zenith) * np.sin(azimuth), np.sin(zenith) * np.cos(azimuth)
    ghi, dni = sky[["ghi", "dni"]].to_numpy().T / 1000
    terms = [physical, ghi, dni, dni * east, dni * north, ghi * east, ghi * north, physical**2]
    return np.stack(terms).astype(np.float32)


def _upper_edge(values: np.ndarray, terms: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
    """Ridge regressions of the QUANTILE of `values` (fits, intervals) on `terms` (fits, terms, intervals).

    Solved by iteratively reweighted least squares. The coefficients (fits, terms) shrink to the first term alone.
    """
    weights = np.where(np.isnan(values), 0, weights).astype(np.float32)
    excess = (np.nan_to_num(values) - terms[:, 0]).astype(np.float32)
    ridge = np.diag(np.r_[GAIN_PENALTY, np.full(terms.shape[1] - 1, penalty)]).astype(np.float32)
    coefficients = np.zeros(terms.shape[:2], np.float32)
    for _ in range(6):
        residual = excess - _combined(coefficients, terms)
        pinball_weights = (
            weights * np.abs((residual < 0) - np.float32(QUANTILE)) * 0.1 / np.maximum(np.abs(residual), 0.03)
        )
        weighted = terms * pinball_weights[:, None]
        coefficients = np.linalg.solve(weighted @ terms.mT + ridge, weighted @ excess[..., None])[..., 0]
    coefficients[:, 0] += 1
    return coefficients


def _combined(coefficients: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Each fit's `terms` (fits, terms, intervals), summed with its `coefficients` (fits, terms)."""
    return (coefficients[:, None] @ terms)[:, 0]
