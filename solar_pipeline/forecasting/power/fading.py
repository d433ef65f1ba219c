"""Beyond tomorrow: a model of tomorrow reads an older weather forecast, and is believed less as that ages."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.isotonic import isotonic_regression

from solar_pipeline.core.distributions import mixture
from solar_pipeline.forecasting.baselines import Climatology
from solar_pipeline.forecasting.table import LAST_LEAD_GROUP, NO_WEATHER, lead_groups


@dataclass(repr=False, eq=False)
class Fading(BaseEstimator):
    """A linear pool of the model's distribution and climatology's, with a weight for each lead group.

    The weight is the slope of the outcome on the model's mean, both taken as departures from climatology's mean. A pool
    with that weight has the right mean, and on average the right variance. It never rises with the forecast's age, and
    is 0 where no weather forecast reaches.

    Parameters
    ----------
    reach_days : beyond tomorrow, at which the weight is assumed to have fallen to 1/e, until the site shows its own.
    prior_days : the days of evidence that this assumption counts for.
    """

    reach_days: float = 6.0
    prior_days: float = 10.0

    def fit(self, X: pd.DataFrame, y: pd.Series, later: pd.DataFrame, outcomes: np.ndarray, means: np.ndarray) -> Self:
        """`X` and `y` give the climate. The rows `later` had these `outcomes`, and out-of-sample forecast `means`."""
        self.climatology_ = Climatology().fit(X, y)
        usual = self.climatology_.climate_.means(later) * later.scale.to_numpy()
        forecast, happened, groups = means - usual, outcomes - usual, lead_groups(later)
        beyond = np.arange(1, LAST_LEAD_GROUP + 1)
        slopes, days = np.zeros((2, len(beyond)))
        for number, own in enumerate(groups == beyond[:, None]):
            if variance := forecast[own] @ forecast[own]:
                slopes[number] = forecast[own] @ happened[own] / variance
                days[number] = later.issued_at[own].nunique()
        assumed = np.exp(-((beyond / self.reach_days) ** 2))
        pooled = (days * slopes + self.prior_days * assumed) / (days + self.prior_days)
        falling = isotonic_regression(pooled, sample_weight=days + 1, y_min=0, y_max=1, increasing=False)
        self.weights_ = np.r_[1, falling]
        return self

    def apply(self, X: pd.DataFrame, quantiles: np.ndarray) -> np.ndarray:
        """The model's `quantiles` (rows, GRID), each mixed with climatology's as its row's lead group asks."""
        groups = lead_groups(X)
        weights = np.where(groups == NO_WEATHER, 0, self.weights_[groups])
        if len(faded := np.flatnonzero(weights < 1)):
            for row, usual in zip(faded, self.climatology_.predict_quantiles(X.iloc[faded]), strict=True):
                both, weight = np.stack([quantiles[row], usual]), weights[row]
                quantiles[row] = mixture(both, np.array([weight, 1 - weight])) if weight else usual
        return quantiles
