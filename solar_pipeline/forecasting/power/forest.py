"""A quantile regression forest (Meinshausen 2006) of extremely randomised trees, in groups that saw different days."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.tree import ExtraTreeRegressor

from solar_pipeline.forecasting.sampling import systematic_sample


@dataclass(repr=False, eq=False)
class QuantileForest(BaseEstimator):
    """Each leaf keeps a histogram of its targets, and a row's distribution is the mean of its leaves'.

    scikit-learn grows the trees. Their nodes are then laid end to end in plain arrays, which can be stored.

    Parameters
    ----------
    trees_per_group : trees grown for each row of the weights.
    min_samples_leaf, max_features : as for `ExtraTreeRegressor`.
    max_samples : the most rows drawn to grow a tree. Its leaves are then filled from all rows.
    bins : of each histogram, with edges at the targets' quantiles.
    """

    trees_per_group: int = 8
    min_samples_leaf: int = 5
    max_features: float = 0.4
    max_samples: int = 3000
    bins: int = 64

    def fit(self, inputs: np.ndarray, target: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> Self:
        """`inputs` is (rows, features) in float32, `target` (rows,), and `weights` (groups, rows)."""
        self.edges_ = np.quantile(target, np.linspace(0, 1, self.bins + 1))
        target_bin = np.searchsorted(self.edges_[1:-1], target)
        trees, histograms = [], []
        with config_context(skip_parameter_validation=True):
            for weight in weights:
                for _ in range(self.trees_per_group):
                    rows = systematic_sample(weight, min(self.max_samples, len(target) // 2 + 1), rng)
                    shape = {"min_samples_leaf": self.min_samples_leaf, "max_features": self.max_features}
                    grower = ExtraTreeRegressor(**shape, random_state=rng.integers(2**31))
                    tree = grower.fit(inputs[rows], target[rows], check_input=False).tree_
                    cells = tree.apply(inputs) * self.bins + target_bin
                    counts = np.bincount(cells, weight, tree.node_count * self.bins).reshape(-1, self.bins)
                    counts = counts[tree.children_left < 0]
                    histograms.append((counts / counts.sum(axis=1, keepdims=True).clip(1e-30)).astype(np.float32))
                    trees.append(tree)

        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.concatenate([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        self.roots_, self.children_ = roots.reshape(len(weights), -1), children + roots.repeat(sizes)[:, None]
        self.feature_ = np.concatenate([tree.feature for tree in trees])  # negative at a leaf
        self.threshold_ = np.concatenate([tree.threshold for tree in trees])
        self.histograms_ = np.concatenate(histograms)  # a row a leaf, in the order of the nodes
        self.feature_importances_ = np.mean([tree.compute_feature_importances() for tree in trees], axis=0)
        return self

    def predict(self, inputs: np.ndarray, voting: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """Quantiles (rows, probabilities), each row's from the groups that `voting` (groups, rows) marks for it."""
        mass = np.zeros((len(inputs), self.bins), np.float32)
        leaf_number = np.cumsum(self.feature_ < 0) - 1
        for roots, rows in zip(self.roots_, voting, strict=True):
            mass[rows] += self.histograms_[leaf_number[self._leaves(inputs[rows], roots)]].sum(axis=0)
        mass /= mass.sum(axis=1, keepdims=True)
        below = mass.cumsum(axis=1)
        cell = (below[:, None] < probabilities[:, None]).sum(axis=2).clip(max=self.bins - 1)
        beyond = (np.take_along_axis(below, cell, 1) - probabilities) / np.take_along_axis(mass, cell, 1)
        return self.edges_[cell + 1] - beyond * np.diff(self.edges_)[cell]

    def _leaves(self, inputs: np.ndarray, roots: np.ndarray) -> np.ndarray:
        """The node (trees, rows) in which each row ends, in each of the trees that begin at `roots`."""
        nodes, row = roots.repeat(len(inputs)), np.tile(np.arange(len(inputs)), len(roots))
        moving = np.arange(len(nodes))
        while len(moving := moving[self.feature_[nodes[moving]] >= 0]):
            at = nodes[moving]
            goes_right = inputs[row[moving], self.feature_[at]] > self.threshold_[at]
            nodes[moving] = self.children_[at, goes_right.astype(int)]
        return nodes.reshape(len(roots), -1)
