"""A quantile regression forest (Meinshausen 2006) of extremely randomised trees, in groups that saw different days."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

BINS = 64
LEAF = 5
FEATURE_SHARE = 0.4
SAMPLE = 3000  # rows drawn for a tree, at most


@dataclass
class QuantileForest:
    """Each leaf keeps a histogram of its targets; a row's distribution is the mean of its leaves'."""

    levels: np.ndarray
    trees_a_group: int

    def fit(self, inputs: np.ndarray, target: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> Self:
        """`weights` has a row for each group of trees."""
        self.edges_ = np.quantile(target, np.linspace(0, 1, BINS + 1))
        bins = np.searchsorted(self.edges_[1:-1], target)
        self.groups_: list[list[tuple[ExtraTreeRegressor, np.ndarray]]] = [[] for _ in weights]
        with config_context(skip_parameter_validation=True):
            for group, weight in zip(self.groups_, weights, strict=True):
                size = self.trees_a_group, min(SAMPLE, len(target) // 2 + 1)
                for rows in rng.choice(len(target), size, p=weight / weight.sum()):
                    tree = ExtraTreeRegressor(
                        min_samples_leaf=LEAF, max_features=FEATURE_SHARE, random_state=rng.integers(2**31)
                    )
                    tree.fit(inputs[rows], target[rows], check_input=False)
                    cells = tree.tree_.apply(inputs) * BINS + bins
                    counts = np.bincount(cells, weight, tree.tree_.node_count * BINS).reshape(-1, BINS)
                    group.append((tree, (counts / counts.sum(1, keepdims=True).clip(1e-30)).astype(np.float32)))
        return self

    def predict(self, inputs: np.ndarray, voting: np.ndarray) -> np.ndarray:
        """Quantiles for each row, from the groups that `voting` (groups by rows) marks for it."""
        mass = np.zeros((len(inputs), BINS), np.float32)
        for group, rows in zip(self.groups_, voting, strict=True):
            own = inputs[rows]
            mass[rows] += sum(histograms[tree.tree_.apply(own)] for tree, histograms in group)
        mass /= mass.sum(axis=1, keepdims=True)
        below = mass.cumsum(axis=1)
        cell = (below[:, None] < self.levels[:, None]).sum(axis=2).clip(max=BINS - 1)
        over = (np.take_along_axis(below, cell, 1) - self.levels) / np.take_along_axis(mass, cell, 1)
        return self.edges_[cell + 1] - over * np.diff(self.edges_)[cell]

    def importances(self) -> np.ndarray:
        return np.mean([tree.feature_importances_ for group in self.groups_ for tree, _ in group], axis=0)
