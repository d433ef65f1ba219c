"""Each of the night's three stages reads what the one before it stored, and builds none of it."""

import json
import shutil

import pandas as pd
import pytest

from solar_pipeline.core.errors import DataError
from solar_pipeline.forecasting.power.blend import Blend
from solar_pipeline.lake import Part
from solar_pipeline.operations import archive, champions
from solar_pipeline.stages.forecasts import forecasts, selected_features, trained_models
from solar_pipeline_tests.bad_nights import DAY, NOW, with_features

LAST_NIGHT = NOW - DAY


@pytest.fixture
def plant(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return with_features(tmp_path / "lake")


def train(lake, site, model=None):
    if model:
        champions.pin(lake, site, "day_ahead", model)
    for stage in (selected_features, trained_models):
        stage(lake, site, "day_ahead", LAST_NIGHT)


def test_another_machine_issues_from_last_night_s_model_without_fitting(plant, tmp_path, monkeypatch):
    lake, site = plant
    train(lake, site)
    shutil.rmtree(tmp_path / "cache")
    monkeypatch.delattr(Blend, "fit")
    forecasts(lake, site, "day_ahead", NOW)
    issued = archive.latest(lake, "plant", "day_ahead")
    assert (set(issued.issued_at), set(issued.model)) == ({NOW}, {"blend"})
    assert 30 < issued["mean"][~issued.total].max() < 100


def test_a_library_s_model_is_not_in_the_lake_and_is_the_same_without_the_cache(plant, tmp_path):
    lake, site = plant
    train(lake, site, "ridge")
    forecasts(lake, site, "day_ahead", NOW)
    shutil.rmtree(tmp_path / "cache")
    forecasts(lake, site, "day_ahead", NOW)
    issued = archive.latest(lake, "plant", "day_ahead")
    assert (set(issued.model), set(issued.revision)) == ({"ridge"}, {1})
    assert lake.read(Part("model_arrays", "plant", "day_ahead")).empty


@pytest.mark.parametrize("model", ["blend", "climatology", "ridge"])
def test_the_model_is_given_the_selected_features(plant, model):
    lake, site = plant
    train(lake, site, model)
    selection, trained = (
        lake.read(Part(table, "plant", "day_ahead")) for table in ("selected_features", "trained_models")
    )
    assert json.loads(trained.features.item()) == list(selection.feature[selection.selected])
    assert selection.selected.any() == (model != "climatology")


def test_a_stage_without_its_upstream_says_which_to_materialize(plant):
    lake, site = plant
    with pytest.raises(DataError, match="Materialize trained_models"):
        forecasts(lake, site, "day_ahead", NOW)
    champions.choose(lake, site, "day_ahead", NOW, "climatology")
    selected_features(lake, site, "day_ahead", NOW)
    champions.pin(lake, site, "day_ahead", "blend")
    with pytest.raises(DataError, match=r"for blend\. Materialize selected_features"):
        trained_models(lake, site, "day_ahead", NOW)


def test_a_model_is_never_used_before_its_cut_off(plant, tmp_path):
    lake, site = plant
    train(lake, site)
    other, _ = with_features(tmp_path / "other")
    for each, replay in ((lake, False), (other, True)):
        forecasts(each, site, "day_ahead", LAST_NIGHT - 5 * DAY, replay)
    pd.testing.assert_series_equal(*(archive.latest(each, "plant", "day_ahead").q50 for each in (lake, other)))
