"""A vendor's forecast of a synthetic plant's quarter-hours, from its file to the leaderboard and the track record."""

import shutil

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.evaluation.promotion import successor
from solar_pipeline.evaluation.verification import leaderboard, scored
from solar_pipeline.experiments import Experiment, replay
from solar_pipeline.lake import Lake, Part
from solar_pipeline.reports.key_numbers import horizon_leaderboard
from solar_pipeline.stages.backtests import backtests
from solar_pipeline.stages.features import all_features
from solar_pipeline.stages.forecasts import forecasts, selected_features, trained_models
from solar_pipeline.stages.track_record import track_record
from solar_pipeline.stages.years import ingest
from solar_pipeline_tests.synthetic_leads import in_quarter_hours, site_file
from solar_pipeline_tests.synthetic_site import ZONE, land, weather

HOURS, FORECAST = weather("2023-01-10", "2023-04-05")
QUARTERS = in_quarter_hours(HOURS[["time", "ac_power"]])
NOON = pd.Timestamp("2023-03-21 12:00", tz=ZONE).tz_convert("UTC")
VENDOR = QUARTERS.assign(ac_power=QUARTERS.ac_power * np.random.default_rng(1).normal(1, 0.03, len(QUARTERS)))
SOURCES = """
sources:
  - {files: meter.csv}
  - {files: forecast.csv}
  - {name: vendor, files: vendor.csv, forecast: {issued: "11:00"}}
"""


@pytest.fixture(scope="module")
def ingested(tmp_path_factory):
    lake = Lake(folder := tmp_path_factory.mktemp("rivals") / "lake")
    lake.store.put("sites/plant.yaml", (site_file(step_minutes=15) + SOURCES).encode())
    for name, rows in {"meter.csv": QUARTERS, "forecast.csv": FORECAST, "vendor.csv": VENDOR}.items():
        land(lake, "plant", name, rows)
    ingest(lake, "plant")
    all_features(lake, lake.site("plant"))
    return folder


@pytest.fixture
def plant(ingested, lake):
    shutil.copytree(ingested, lake.store.root, dirs_exist_ok=True)
    return lake.site("plant")


def theirs(rows):
    return VENDOR.set_index("time").ac_power[rows.valid_at].to_numpy()


def test_a_near_perfect_rival_has_its_row_and_is_matched_quarter_by_quarter(lake, plant):
    experiment = Experiment("day_ahead", pd.Timestamp("2023-03-10"), pd.Timestamp("2023-04-03"), refit_every=99)
    rows, _ = replay(lake, plant, experiment)

    board, ours = leaderboard(rows).set_index("model"), scored(rows).query("model == 'blend'")
    rivals_error = np.abs(theirs(ours) - ours.observed).mean()
    assert board.mae["rival:vendor"] == pytest.approx(rivals_error, rel=1e-3)
    assert np.isnan(board.coverage_80_pct["rival:vendor"])
    assert board.mae["blend"] < 1.05 * rivals_error


def test_a_rival_is_on_the_standing_leaderboard_and_never_becomes_the_champion(lake, plant):
    backtests(lake, plant, "day_ahead", pd.Timestamp("2023-04-04 12:00", tz=ZONE))

    assert "rival:vendor" in set(horizon_leaderboard(lake, plant, "day_ahead").model)
    without_blend = lake.read_all("backtests", "plant", under="day_ahead").query("model != 'blend'")
    assert successor(without_blend, "climatology-persistence") is None


def test_the_track_record_holds_what_the_rival_had_forecast_by_our_issue(lake, plant):
    for stage in (selected_features, trained_models, forecasts):
        stage(lake, plant, "day_ahead", NOON)
    track_record(lake, plant, "day_ahead")

    rows = lake.read(Part("track_record", "plant", "day_ahead"))
    np.testing.assert_allclose(rows["rival:vendor"], theirs(rows), atol=0.01)
