import numpy as np
import pytest
from scipy.stats import f_oneway

from solar_pipeline.papers.dropout_lstm.chaid import ChaidRegressor, _f_test


def test_the_f_test_is_scipys():
    samples = [np.random.default_rng(size).normal(size / 40, 1, size) for size in (10, 20, 30)]
    expected = f_oneway(*samples)
    sums = np.array([[len(sample), sample.sum(), (sample**2).sum()] for sample in samples])
    assert _f_test(sums) == pytest.approx((expected.pvalue, expected.statistic))


def test_one_split_has_a_branch_for_each_level_that_differs():
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=1000), np.ones(1000), random.integers(1, 5, 1000)])
    y = np.array([0, 5, 1, 1, 9])[X[:, 2].astype(int)] + random.normal(0, 0.1, 1000)
    tree = ChaidRegressor(alpha=0.001).fit(X, y)

    assert (tree.root_.feature, tree.root_.edges.tolist()) == (2, [1, 3])
    assert not any(child.children for child in tree.root_.children)
    assert tree.predict([[0, 1, code] for code in (-5, 2, 3, 50)]) == pytest.approx([5, 1, 1, 9], abs=0.02)
