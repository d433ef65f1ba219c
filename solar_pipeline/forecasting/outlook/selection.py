"""Recursive feature elimination (Guyon et al. 2002): rank the features, drop the weakest, and rank again."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

#: (standardised features without nulls, target): how much each feature matters.
Ranker = Callable[[np.ndarray, np.ndarray], np.ndarray]

RIDGE_SHARE = 0.1  # the penalty, as a share of a feature's variance; it keeps near-twin lags from cancelling out


def by_ridge(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.abs(np.linalg.solve(X.T @ X + RIDGE_SHARE * len(X) * np.eye(X.shape[1]), X.T @ (y - y.mean())))


def by_correlation(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The size of Pearson's correlation."""
    return np.abs(X.T @ (y - y.mean())) / (len(X) * (y.std() or 1))


def by_estimator(estimator: Any) -> Ranker:
    """Ranks by a scikit-learn estimator's `feature_importances_` or the size of its `coef_`."""
    return lambda X, y: weights_of(estimator.fit(X, y))


def weights_of(fitted: Any) -> np.ndarray:
    """A fitted estimator's `feature_importances_`, or else the size of its `coef_`. Empty where it has neither."""
    return np.abs(getattr(fitted, "feature_importances_", getattr(fitted, "coef_", []))).ravel()


def eliminate(X: pd.DataFrame, y: pd.Series, keep: int, ranker: Ranker = by_ridge, step: float = 0.3) -> pd.DataFrame:
    """`feature`, `selected`, `importance` and `rank` of each column of `X`, dropping a share `step` of them a round.

    Rank 1 is the best. `importance` is the ranker's, from the feature's last round. Features that never vary are last.
    """
    values = X.to_numpy(float)
    left = np.flatnonzero(np.fmax.reduce(values, initial=-np.inf) > np.fmin.reduce(values, initial=np.inf))
    importance, rounds = np.full(X.shape[1], np.nan), np.zeros(X.shape[1])
    standard = np.zeros(values.shape, order="F")
    if len(left):
        centred = np.nan_to_num(values[:, left] - np.nanmean(values[:, left], axis=0))
        standard[:, left] = centred / centred.std(axis=0)
    while len(left):
        importance[left] = ranker(standard[:, left], y.to_numpy(float))
        rounds[left] += 1
        if len(left) <= keep:
            break
        size = max(keep, int(len(left) * (1 - step)) if step else len(left) - 1)
        left = np.sort(left[np.argsort(-importance[left], kind="stable")[:size]])
    rank = np.argsort(np.lexsort((-importance, -rounds))) + 1
    selected = np.isin(np.arange(X.shape[1]), left)
    return pd.DataFrame({"feature": X.columns, "selected": selected, "importance": importance, "rank": rank})
