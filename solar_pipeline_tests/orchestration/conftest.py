"""A synthetic plant in operation: its 70 days of data end last midnight, and it has been run today."""

import shutil

import pandas as pd
import pytest

from solar_pipeline.lake import Lake
from solar_pipeline.lake.cache import cache_folder
from solar_pipeline.orchestration.home import dagster_home, held_open, instance_at
from solar_pipeline_tests.orchestration.ticking import Ticks
from solar_pipeline_tests.synthetic_site import SITE_FILE, ZONE, command_line, land, weather


@pytest.fixture(scope="session")
def run_today(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    lake, today = Lake(folder / "lake"), pd.Timestamp.now(ZONE).tz_localize(None).normalize()
    measured, forecast = weather(today - pd.Timedelta(days=70), today + pd.Timedelta(days=2))
    measured = measured[measured.time < today.tz_localize(ZONE)]
    lake.store.put("sites/plant.yaml", SITE_FILE.encode())
    land(lake, "plant", "meter.csv", measured)
    land(lake, "plant", "forecast.csv", forecast)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOLAR_LAKE", lake.store.location())
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        patch.delenv("DAGSTER_HOME", raising=False)
        assert command_line("run", "--horizon", "day_ahead", "--horizon", "7d").exit_code == 0
        return lake, measured, cache_folder(lake.store.location(), "plant")


@pytest.fixture
def live(run_today, lake):
    """The plant's measurements, with a copy of its lake in `lake`, and of its cache."""
    original, measured, cache = run_today
    shutil.copytree(original.store.root, lake.store.root, ignore=shutil.ignore_patterns(".*"))
    shutil.copytree(cache, cache_folder(lake.store.location(), "plant"))
    return measured.copy()


@pytest.fixture
def ticks(lake):
    """Schedules and sensors on the history that the command line uses too."""
    with instance_at(dagster_home(lake)) as instance, held_open(instance):
        yield Ticks(instance)
