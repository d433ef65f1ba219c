"""Whether a site has seen days like the one to come. What it learned from a fine summer says little of a dull day."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from solar_pipeline.core.arrays import SECONDS_A_DAY, seconds

RADIATION = "ghi:day"  # the forecast clear-sky index of a row's day, in thousandths
LEAST_DAYS = 0.1  # what a site is taken to have seen of any kind of day


@dataclass(repr=False, eq=False)
class Experience(BaseEstimator):
    """Neither networks nor trees reach far beyond their training, so there the prior should speak for them.

    The defaults were chosen on plants and periods that the benchmarks do not score.

    Parameters
    ----------
    tolerance : days whose forecast clear-sky index differs by less are alike.
    half_days : with so many days as dull as a row's, or as bright, what the site has learned counts half.
    """

    tolerance: float = 0.05
    half_days: float = 0.5

    def fit(self, X: pd.DataFrame) -> Self:
        by_day = pd.Series(_index(X)).groupby(seconds(X.valid_at) // SECONDS_A_DAY).median()
        self.seen_ = np.sort(by_day.dropna().to_numpy())
        return self

    def of(self, X: pd.DataFrame) -> np.ndarray:
        """From nearly 0 to 1 for each row. It is 1 without a forecast of radiation."""
        index = _index(X)
        as_dull = np.searchsorted(self.seen_, index + self.tolerance)
        as_bright = len(self.seen_) - np.searchsorted(self.seen_, index - self.tolerance)
        days = np.minimum(as_dull, as_bright) + LEAST_DAYS
        return np.where(np.isnan(index) | (len(self.seen_) == 0), 1, days / (days + self.half_days))


def _index(X: pd.DataFrame) -> np.ndarray:
    return X.reindex(columns=[RADIATION])[RADIATION].to_numpy(float) / 1000
