import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.core.errors import DataError
from solar_pipeline.papers.dropout_lstm.model import DropoutLSTM, DroppingNetwork, sequences, sky_classes
from solar_pipeline.papers.split import split
from solar_pipeline_tests.made_up_sites import plant


@pytest.fixture(scope="module")
def hours():
    return split(plant(), "day_ahead", "ac_power")


@pytest.fixture(scope="module")
def model(hours):
    pytest.importorskip("jax", reason="needs the lstm extra")
    return DropoutLSTM(dropout=0, epochs=8).fit(hours.X, hours.y)


def network(hours, model, dropout, X=None):
    return DroppingNetwork(hours.X if X is None else X, hours.y, dropout, model)


def test_the_input_that_has_no_effect_ranks_last(model):
    assert model.weakest_ == "temp_air"
    assert set(model.scores_.idxmax()) == {"solar_altitude"}
    assert model.scores_.sum().tolist() == pytest.approx([1] * 4)


def test_at_zero_nothing_is_dropped(hours, model, monkeypatch):
    with_a_weakest = network(hours, model, 0).predict(hours.X)
    assert np.abs(network(hours, model, 0).predict(hours.X.assign(temp_air=40)) - with_a_weakest).max() > 0.1
    monkeypatch.setattr(model, "weakest_", None)
    assert with_a_weakest == pytest.approx(network(hours, model, 0.5).predict(hours.X), abs=1e-9)


def test_at_one_the_input_is_never_seen(hours, model):
    scrambled = hours.X.assign(temp_air=hours.X.temp_air.to_numpy()[::-1])
    expected = network(hours, model, 1).predict(hours.X)
    assert network(hours, model, 1, scrambled).predict(hours.X.assign(temp_air=40)) == pytest.approx(expected)


def test_a_prediction_weights_the_two_cases_by_the_probability(hours, model):
    fitted, X = network(hours, model, 0.3), hours.X.assign(temp_air=20)
    mixed, fitted.dropout = fitted.predict(X), 0
    intact, without = fitted.predict(X), fitted.predict(X.assign(temp_air=hours.X.temp_air.mean()))
    day = (intact > 0) & (without > 0)
    assert mixed[day] == pytest.approx((0.3 * without + 0.7 * intact)[day], abs=1e-3)


def test_an_hour_depends_on_earlier_hours_of_its_own_day_alone(hours, model):
    X, changed = hours.X, hours.X.valid_at == pd.Timestamp("2024-03-10 12:00Z")
    moved = model.predict(X.assign(cloud_cover=X.cloud_cover.mask(changed, 150))) != model.predict(X)
    assert X.valid_at[moved].min() == X.valid_at[changed].item()
    assert 1 < moved.sum() <= 7


def test_a_polar_day_is_cut_into_sequences():
    times = pd.date_range("2024-06-01", periods=30, freq="h", tz="UTC")
    sequence, step = sequences(pd.DataFrame({"issued_at": times[0], "valid_at": times}))
    assert (sequence.tolist(), step.tolist()) == ([0] * 24 + [1] * 6, [*range(24), *range(6)])


def test_days_are_classed_by_their_yield():
    days = pd.date_range("2024-06-01", periods=6, tz="UTC")
    X = pd.DataFrame({"issued_at": days, "valid_at": days, "scale": 10})
    classes = sky_classes(X, pd.Series([3, 7, 9, 10, 10, 10]))
    assert classes[:4].tolist() == ["overcast", "cloudy", "slightly cloudy", "clear"]


def test_without_jax_fitting_names_the_install_command(hours, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    monkeypatch.delitem(sys.modules, "solar_pipeline.papers.dropout_lstm.lstm", raising=False)
    monkeypatch.delattr("solar_pipeline.papers.dropout_lstm.lstm", raising=False)
    with pytest.raises(DataError, match=r"pip install .*\[lstm\]"):
        DropoutLSTM().fit(hours.X, hours.y)


def test_the_registry_imports_no_heavy_library():
    code = """import sys; from solar_pipeline.forecasting.registry import MODELS
MODELS["dropout-lstm"](), MODELS["bagged-boosted-stack"]()
print({"jax", "xgboost", "lightgbm"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
