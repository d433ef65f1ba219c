"""One variable on an unbroken calendar, read as it was known at the start of each day."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import ratio


@dataclass(frozen=True)
class DailySeries:
    """`values` has one for each day, or a null. `withdrawn` is the first day that no longer counts it."""

    values: np.ndarray
    withdrawn: np.ndarray

    @classmethod
    def of(cls, values: pd.Series, withdrawn_at: pd.Series, starts: pd.Series) -> Self:
        """`starts` are the UTC times at which the days begin."""
        withdrawn = np.full(len(values), np.inf)
        withdrawn[withdrawn_at.notna()] = starts.searchsorted(withdrawn_at.dropna())
        return cls(values.to_numpy(float), withdrawn)

    def lag(self, days: int, notice: int = 0) -> np.ndarray:
        """For each day, the value of `days` earlier, as it was known `notice` days before that day began."""
        padding, today = np.full(days, np.nan), np.arange(len(self.values))
        values, withdrawn = (np.r_[padding, column][: len(today)] for column in (self.values, self.withdrawn))
        return np.where(withdrawn > today - notice, values, np.nan)

    def sums(self, weights: np.ndarray, notice: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """For each day, the weighted sum of what was known `notice` days before it began, and the sum of its weights.

        `weights[0]` is for the latest day that had ended by then, and so on back.
        """
        length, present = len(self.values), ~np.isnan(self.values)
        kernel = np.r_[np.zeros(notice + 1), weights][:length]
        final = present & np.isinf(self.withdrawn)
        total, weight = (np.convolve(terms, kernel)[:length] for terms in (np.where(final, self.values, 0), final))
        for day in np.flatnonzero(present & ~final):
            reach = kernel[: max(0, min(int(self.withdrawn[day]) + notice, length) - day)]
            total[day : day + len(reach)] += reach * self.values[day]
            weight[day : day + len(reach)] += reach
        return total, weight

    def mean(self, weights: np.ndarray, notice: int = 0) -> np.ndarray:
        """The weighted mean of the same, or null."""
        return ratio(*self.sums(weights, notice))

    def rank(self, weights: np.ndarray) -> np.ndarray:
        """For each day, the weighted share of earlier days that were lower. An even chance counts as one more day."""
        values, today = self.values.astype("float32"), np.arange(len(self.values))
        balance, total = np.zeros((2, len(values)), "float32")
        withdrawals = np.isfinite(self.withdrawn).any()
        for age in np.flatnonzero(weights[: len(values) - 1]) + 1:
            earlier = values[:-age]
            if withdrawals:
                earlier = np.where(self.withdrawn[:-age] > today[age:], earlier, np.nan)
            weight = np.float32(weights[age - 1])
            balance[age:] += weight * ((earlier < values[age:]).view("int8") - (earlier > values[age:]).view("int8"))
            total[age:] += weight * ~np.isnan(earlier)
        return np.where(np.isnan(values), np.nan, 0.5 + 0.5 * balance / (total + 1))
