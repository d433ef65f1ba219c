import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from solar_pipeline.forecasting.forecaster import CONTEXT
from solar_pipeline.papers.bagged_boosted_stack.model import Components, OnComponents, Stack


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(400, 2)), columns=["a", "b"]).assign(**dict.fromkeys(CONTEXT, 1))
    return X.assign(valid_at=pd.date_range("2024", periods=400, freq="h")), X.a + random.normal(0, 1, 400)


def test_each_fold_is_predicted_from_earlier_times_alone(rows):
    X, time = rows[0].sample(frac=1, random_state=0), pd.Series(np.arange(400.0))
    stack = Stack(OnComponents([DummyRegressor()]), X, time[X.index])
    means_so_far = np.repeat([np.nan, 49.5, 99.5, 149.5], 100)
    assert stack.out_of_fold[:, 0] == pytest.approx(means_so_far[X.index], nan_ok=True)


def test_a_learner_that_only_memorises_gets_little_weight(rows):
    """On its own training rows the tree is perfect, and would get all the weight."""
    memoriser, line = Stack(OnComponents([DecisionTreeRegressor(), LinearRegression()]), *rows).second.coef_
    assert abs(memoriser) < 0.15
    assert line > 0.75


def test_components_come_from_the_most_correlated_features_with_gaps_filled():
    random = np.random.default_rng(0)
    features = pd.DataFrame(random.normal(size=(300, 4)), columns=list("abcd"))
    features["b"] = random.normal(-2 * features.a, 0.01)
    reduced = Components(features, features.a + features.c, keep=3, components=2)
    scaled = reduced.steps[:-1].transform(features[["a", "b", "c"]])

    assert set(reduced.correlations.index) == {"a", "b", "c"}
    assert np.r_[scaled.min(axis=0), scaled.max(axis=0)] == pytest.approx([-1, -1, -1, 1, 1, 1])
    assert reduced.of(features).shape == (300, 2)
    assert reduced.of(features.assign(b=np.nan)) == pytest.approx(reduced.of(features), abs=0.01)
