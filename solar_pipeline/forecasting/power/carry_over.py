"""Clouds that a forecast missed stay for some hours, so its latest error carries over into the next intervals."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from sklearn.base import BaseEstimator

MIDDLE = 0.1  # a distribution's middle is its mean without this share at either end


def middle_and_spread(quantiles: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The trimmed mean of each distribution in `quantiles` (rows, probabilities), and the width that it spans."""
    inner = quantiles[:, np.abs(probabilities - 0.5) <= 0.5 - MIDDLE]
    return inner.mean(axis=1), inner[:, -1] - inner[:, 0]


@dataclass(repr=False, eq=False)
class CarryOver(BaseEstimator):
    """Conditions a forecast of the clear-sky index on its latest error, as if errors were a Gaussian process.

    With a correlation r between that error and the one to come, the forecast moves by r times the error, and its
    spread shrinks by the root of 1 - r². Nothing is fitted, so it serves from a site's first day on. The defaults
    minimised the pinball loss on plants and periods that the benchmarks do not score.

    Parameters
    ----------
    hours, exponent : the correlation is exp(-(lead / hours) ** exponent).
    live_share : at short leads, the share of the spread that comes from the latest measurements, not the forecast.
    per_roughness, per_error : that spread's standard deviation, for each unit of their roughness and of the error.
    """

    hours: float = 3.7
    exponent: float = 1.4
    live_share: float = 0.6
    per_roughness: float = 1.7
    per_error: float = 0.75

    def correlation(self, hours_on: np.ndarray) -> np.ndarray:
        """Between errors that lie so many hours apart. 0 for NaN."""
        return np.nan_to_num(np.exp(-((hours_on / self.hours) ** self.exponent)))

    def apply(
        self,
        quantiles: np.ndarray,
        probabilities: np.ndarray,
        hours_on: np.ndarray,
        error: np.ndarray,
        roughness: np.ndarray,
    ) -> np.ndarray:
        """`quantiles` (rows, probabilities) of the clear-sky index, `hours_on` (rows) from the last measurement.

        `error` is that measurement's index less the middle of its forecast, and `roughness` the mean change of the
        error from one interval to the next. A row with NaN for `hours_on` or `error` stays as it is.
        """
        correlation = np.where(np.isnan(error), 0, self.correlation(hours_on))[:, None]
        error, roughness = np.nan_to_num(error)[:, None], np.nan_to_num(roughness, nan=0.07)[:, None]
        middle = middle_and_spread(quantiles, probabilities)[0][:, None]
        live = (self.per_roughness * roughness + self.per_error * np.abs(error)) * ndtri(probabilities)
        deviations = quantiles - middle + self.live_share * correlation * (live - (quantiles - middle))
        return middle + correlation * error + np.sqrt(1 - correlation**2) * deviations
