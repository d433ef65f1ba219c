"""The two tools of the outlook's linear models: standardised inputs, and ridge regression toward a prior."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

FARTHEST = 3  # standard deviations


@dataclass(frozen=True)
class Standardiser:
    """The mean and the standard deviation of each of `columns` in training."""

    columns: list[str]
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def of(cls, inputs: pd.DataFrame) -> Self:
        deviation = inputs.std()
        return cls(list(inputs), inputs.mean().to_numpy(float), deviation.where(deviation > 0).to_numpy(float))

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        """(rows, columns), in standard deviations. What is missing, or never varied in training, is 0."""
        return np.nan_to_num(((X[self.columns].to_numpy(float) - self.mean) / self.deviation).clip(-FARTHEST, FARTHEST))


def ridge(X: np.ndarray, y: np.ndarray, weights: np.ndarray, prior: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Weighted least squares, with each coefficient drawn to its `prior` as if by so many `days` of evidence."""
    return prior + np.linalg.solve((X.T * weights) @ X + np.diag(days), (X.T * weights) @ (y - X @ prior))
