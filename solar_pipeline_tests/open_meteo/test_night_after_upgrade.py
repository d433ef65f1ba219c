"""The first night of a lake that the released commit f552604 had been running. See released/make_operated_lake.py."""

import io
import signal
import subprocess
import sys
from importlib.resources import files

import dagster as dg
import pandas as pd
import pytest
import yaml

from solar_pipeline.operations import archive, champions
from solar_pipeline.orchestration.home import dagster_home, instance_at
from solar_pipeline_tests.mixed_lake import contents, unpack_released
from solar_pipeline_tests.synthetic_site import command_line

KEPT = ("sites", "landing", "fetched", "forecasts", "champions")
# `solar-pipeline run`, killed as it is about to do something to the file that is to become dagster.yaml.
KILLED_RUN = """
import os, signal, sys
from solar_pipeline.cli import main

def kill(event, arguments):
    if event == moment and "/.dagster/" in str(arguments[0]) and str(arguments[0]).endswith(".partial"):
        os.kill(os.getpid(), signal.SIGKILL)

moment = sys.argv.pop()
sys.addaudithook(kill)
main()
"""


@pytest.fixture
def operated(lake, tmp_path, service, clock):
    clock.now = pd.Timestamp("2024-03-13 11:05", tz="UTC")
    return unpack_released(tmp_path, "operated_lake")


@pytest.mark.servers
def test_the_next_night_keeps_fetched_weather_champions_and_dagster_s_history(operated, tmp_path):
    kept, home = contents(operated, KEPT), tmp_path / "lake" / ".dagster"
    with instance_at(home) as instance:
        events = {run.run_id: len(instance.all_logs(run.run_id)) for run in instance.get_runs()}
    assert len(events) > 5 and all(events.values())
    for name in ("east", "west"):
        assert command_line("export", name).stdout == (tmp_path / f"{name}.csv").read_text()

    assert command_line("run", "--workers", 1).exit_code == 0

    assert kept.items() < contents(operated, KEPT).items()
    fetched = pd.read_csv(tmp_path / "lake/fetched/west/open-meteo-issued-20240312T110500Z.csv")
    weather, west = operated.read_all("weather_forecasts", "west"), operated.site("west")
    weather = weather[weather.source == west.source_names.index("open_meteo")]
    assert list(weather.temp_air[weather.issued_at == fetched.issued_at[0]]) == list(fetched.temp_air)
    assert weather.time.min() < pd.Timestamp("2024-02-26", tz="UTC")  # the past forecasts too

    decisions = champions.decisions(operated, operated.site("east"), "day_ahead")
    assert list(decisions.action) == ["pinned", "unpinned", "promoted"]
    assert set(archive.latest(operated, "west", "28d").model) == {"climatology"}
    total = pd.read_csv(io.StringIO(command_line("export", "both", "--horizon", "day_ahead").stdout))
    assert set(total.plants) == {2} and total.issued_at.str.startswith("2024-03-13").all()

    with instance_at(home) as instance:
        assert {run: len(instance.all_logs(run)) for run in events} == events
        assert instance.fetch_materializations(dg.AssetKey("forecasts"), limit=1).records
        assert "east|2023" in instance.get_materialized_partitions(dg.AssetKey("hourly_observations"))
    limits = yaml.safe_load((home / "dagster.yaml").read_text())["concurrency"]["runs"]["tag_concurrency_limits"]
    assert "site" in [limit["key"] for limit in limits]


def test_dagster_s_settings_stay_as_they_are_once_edited(operated, tmp_path):
    settings = tmp_path / "lake/.dagster/dagster.yaml"
    settings.write_text(edited := settings.read_text().replace("limit: 2", "limit: 8"))
    assert (dagster_home(operated) / "dagster.yaml").read_text() == edited


def test_a_kill_leaves_dagster_s_old_settings_or_the_new_and_all_of_its_history(operated, tmp_path):
    home = tmp_path / "lake" / ".dagster"
    old, new = (
        (home / "dagster.yaml").read_bytes(),
        (files("solar_pipeline.orchestration") / "dagster.yaml").read_bytes(),
    )
    history = contents(operated, [".dagster/history"])
    assert old != new and len(history) > 5

    for moment, left in {"open": old, "os.rename": old, "os.remove": new}.items():  # each takes up after the last
        killed = subprocess.run([sys.executable, "-c", KILLED_RUN, "run", "east", moment], check=False)
        assert killed.returncode == -signal.SIGKILL
        assert (home / "dagster.yaml").read_bytes() == left

    assert contents(operated, [".dagster/history"]) == history
    with instance_at(dagster_home(operated)) as instance:
        assert "east|2023" in instance.get_materialized_partitions(dg.AssetKey("hourly_observations"))
