"""How the errors of several plants go together: what their past errors say, pulled toward what their distance does.

The errors are out of sample, from the backtests and the track record, as far as they were known at the issue time. The
correlation is learned at the total's own step, and apart for each day ahead and for intraday leads of under 1, under 3
and more hours. A horizon's total uses that of the days. It starts from `0.9 * exp(-distance / reach)`, where the reach
is that of cloud fields for the hours until tomorrow's end, and of weather systems for later hours and for days.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from solar_pipeline.core.distributions import probability_below
from solar_pipeline.core.schema import GRID, LEVELS, quantile_column
from solar_pipeline.core.sites import Site

EARTH_RADIUS_KM = 6371
# Round figures, not fitted. An hour of tomorrow misses cloud fields; a day, or a later hour, weather systems.
REACH_KM = {"cloud fields": 150, "weather systems": 600}
SIDE_BY_SIDE = 0.9
PRIOR_DAYS = 15  # the usual correlation counts as this many days of shared errors
OUTERMOST = 2.5  # the score of a measurement far outside its forecast, so that one outage decides nothing


def on_grid(forecast: pd.DataFrame) -> np.ndarray:
    """A forecast table's quantiles at GRID. The tails go on as a normal distribution's would, but not below zero."""
    known, wanted = ndtri(LEVELS), ndtri(GRID)
    values = forecast[list(map(quantile_column, LEVELS))].to_numpy(float)
    below = (np.searchsorted(known, wanted) - 1).clip(0, len(known) - 2)
    share = (wanted - known[below]) / np.diff(known)[below]
    return (values[:, below] + share * np.diff(values)[:, below]).clip(0)


def normal_scores(verified: pd.DataFrame) -> np.ndarray:
    """Where each `observed` fell in its forecast distribution, in standard deviations of a normal one."""
    return ndtri(probability_below(on_grid(verified), verified.observed.to_numpy(float))).clip(-OUTERMOST, OUTERMOST)


def correlation(sites: Sequence[Site], scores: pd.DataFrame, reach_km: float) -> np.ndarray:
    """Between the normal `scores` of `sites`, which have a column a site and a row an interval, null where unknown."""
    return learned_correlation(scores, SIDE_BY_SIDE * np.exp(-distances_km(sites) / reach_km))


def learned_correlation(scores: pd.DataFrame, usual: np.ndarray | float) -> np.ndarray:
    """Between the columns of normal `scores`, which are indexed by time. Without any, it is the `usual` one.

    Two columns correlate by how much more their sum spreads than their difference. Spread is taken as the mean
    absolute value, so that the few days on which a plant was down count for little.
    """
    values = scores.to_numpy(float)
    of_sums, of_differences = (
        np.array([np.nansum(np.abs(own[:, None] + sign * values), axis=0) for own in values.T]) ** 2 for sign in (1, -1)
    )
    seen = (of_sums - of_differences) / (of_sums + of_differences).clip(1e-9)
    by_day = scores.notna().groupby(pd.DatetimeIndex(scores.index).floor("D")).any().to_numpy(float)
    days = by_day.T @ by_day
    return np.where(np.eye(scores.shape[1]), 1, (days * seen + PRIOR_DAYS * usual) / (days + PRIOR_DAYS))


def distances_km(sites: Sequence[Site]) -> np.ndarray:
    """Along the Earth's surface, by the haversine formula."""
    north, east = np.radians([(site.latitude, site.longitude) for site in sites]).T
    up, across = (np.sin(np.subtract.outer(angle, angle) / 2) ** 2 for angle in (north, east))
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(up + np.outer(np.cos(north), np.cos(north)) * across).clip(0, 1))
