"""What the five methods and their comparators owe as members of the registry."""

import pickle

import numpy as np
import pytest

from solar_pipeline.core.errors import SiteError
from solar_pipeline.forecasting.forecaster import CONTEXT
from solar_pipeline.forecasting.registry import make_model
from solar_pipeline.papers.split import split
from solar_pipeline_tests.made_up_sites import plant, station

COMPARATORS = (
    *("linear", "lasso", "elastic-net", "cart", "chaid", "svr", "tanh-network"),
    *("adaboost", "gradient-boosting", "bagging", "boosting", "bagging-boosting"),
)
FEATURES = {"day_ahead": ["cloud_cover", "temp_air", "zenith"], "estimate": ["relative_humidity"]}
CASES = [
    *((name, "day_ahead", {}) for name in COMPARATORS),
    ("bagged-boosted-stack", "day_ahead", {"keep": 2}),
    ("two-stage-mlp", "day_ahead", {"patience": 1}),
    ("dropout-lstm", "day_ahead", {"epochs": 8}),
    ("stacked-gp", "estimate", {"share": 0.4}),
]


@pytest.fixture(scope="module")
def parts():
    return {
        "day_ahead": split(plant(), "day_ahead", "ac_power"),
        "estimate": split(station(), "estimate", "insolation", 14),
    }


@pytest.mark.parametrize(("name", "task", "settings"), CASES, ids=[case[0] for case in CASES])
def test_learns_the_weather_gives_quantiles_and_pickles(name, task, settings, parts):
    if "lstm" in name:
        pytest.importorskip("jax", reason="needs the lstm extra")
    part = parts[task]
    test = part.test[part.test.scored]
    columns = [*CONTEXT, *FEATURES[task], *["day_of_year", "hour"] * (name == "two-stage-mlp")]
    X, model = test[columns], make_model(name, task, settings).fit(part.X[columns], part.y)
    quantiles = model.predict_quantiles(X)
    blind = X.scale * part.y.sum() / part.X.scale.sum()

    assert np.abs(model.predict(X) - test.observed).mean() < 0.75 * np.abs(blind - test.observed).mean()
    assert (np.diff(quantiles) >= -1e-9).all()
    assert (quantiles[:, -1] > quantiles[:, 0]).all()
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_quantiles(X), quantiles)
    assert np.isfinite(model.predict(X.assign(**{FEATURES[task][0]: np.nan}))).all()


@pytest.mark.parametrize(
    ("name", "task", "settings"),
    [
        ("stacked-gp", "estimate", {"share": 50}),
        ("stacked-gp", "estimate", {"restarts": None}),
        ("dropout-lstm", "day_ahead", {"dropout": "30%"}),
        ("two-stage-mlp", "day_ahead", {"patience": 0}),
        ("bagged-boosted-stack", "day_ahead", {"keep": 2.5}),
    ],
)
def test_a_setting_out_of_range_is_named(name, task, settings, parts):
    with pytest.raises(SiteError, match=f"The setting {next(iter(settings))} is .* number from"):
        make_model(name, task, settings).fit(parts[task].X, parts[task].y)
