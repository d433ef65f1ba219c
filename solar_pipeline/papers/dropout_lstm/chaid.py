"""CHAID (Kass 1980) for a numeric target: a tree whose splits have as many branches as F-tests can tell apart."""

from dataclasses import dataclass, field
from math import comb
from typing import Self

import numpy as np
from scipy.stats import f
from sklearn.base import BaseEstimator, RegressorMixin


@dataclass
class Node:
    """A row goes to the child after as many of `edges` as its `feature` exceeds. A leaf has no children."""

    mean: float
    feature: int = 0
    edges: np.ndarray = field(default_factory=lambda: np.empty(0))
    children: list["Node"] = field(default_factory=list)

    def predict(self, X: np.ndarray) -> np.ndarray:
        values, branch = np.full(len(X), self.mean), self.edges.searchsorted(X[:, self.feature])
        for number, child in enumerate(self.children):
            values[branch == number] = child.predict(X[branch == number])
        return values


class ChaidRegressor(RegressorMixin, BaseEstimator):
    """Each input is cut at its deciles. `alpha` is the significance that keeps two branches apart."""

    def __init__(self, max_depth: int = 3, min_samples_leaf: int = 50, alpha: float = 0.05) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.alpha = alpha

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X = np.asarray(X)
        self.deciles_ = [np.unique(column) for column in np.quantile(X, np.arange(1, 10) / 10, axis=0).T]
        self.root_ = self._grow(X, np.asarray(y), self.max_depth)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.root_.predict(np.asarray(X))

    def _grow(self, X: np.ndarray, y: np.ndarray, depth: int) -> Node:
        if depth == 0 or len(y) < 2 * self.min_samples_leaf or y.min() == y.max():
            return Node(y.mean())
        splits = [self._split(column, y - y.mean(), edges) for column, edges in zip(X.T, self.deciles_, strict=True)]
        feature = min(range(len(splits)), key=lambda number: splits[number][:2])
        p_value, _, edges = splits[feature]
        if p_value > self.alpha:
            return Node(y.mean())
        branch = edges.searchsorted(X[:, feature])
        children = [self._grow(X[branch == each], y[branch == each], depth - 1) for each in range(len(edges) + 1)]
        return Node(y.mean(), feature, edges, children)

    def _split(self, x: np.ndarray, y: np.ndarray, edges: np.ndarray) -> tuple[float, float, np.ndarray]:
        """Merge like neighbours. Gives the Bonferroni-adjusted p-value, minus F (for ties at 0), and the edges left."""
        bins = edges.searchsorted(x)
        groups = np.column_stack([np.bincount(bins, y**power) for power in range(3)])  # counts, sums, squares
        filled = np.flatnonzero(groups[:, 0])
        groups, edges = groups[filled], edges[filled[:-1]]
        while len(edges):
            p_values = _f_test(np.stack([groups[:-1], groups[1:]], axis=1))[0]
            small = np.minimum(groups[:-1, 0], groups[1:, 0]) < self.min_samples_leaf
            pair = np.argmax(p_values + small)
            if p_values[pair] <= self.alpha and not small[pair]:
                p_value, statistic = _f_test(groups)
                return float(p_value * comb(len(filled) - 1, len(edges))), -float(statistic), edges
            groups[pair + 1] += groups[pair]
            groups, edges = np.delete(groups, pair, axis=0), np.delete(edges, pair)
        return np.inf, 0, edges


def _f_test(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One-way analysis of variance from each group's count, sum and sum of squares: the p-value and F."""
    counts, sums, squares = np.moveaxis(groups, -1, 0)
    explained, rows = (sums**2 / counts).sum(-1), counts.sum(-1)
    between, within = explained - sums.sum(-1) ** 2 / rows, squares.sum(-1) - explained
    freedom = counts.shape[-1] - 1, np.maximum(rows - counts.shape[-1], 1)
    statistic = between / freedom[0] / np.maximum(within / freedom[1], 1e-12)
    return f.sf(statistic, *freedom), statistic
