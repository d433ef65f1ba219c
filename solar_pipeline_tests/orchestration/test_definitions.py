"""The definitions as Dagster loads them, alone and inside a project of the user's own; and their pruned history."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import dagster as dg
import pandas as pd

from solar_pipeline.definitions import build_definitions
from solar_pipeline.lake import Lake
from solar_pipeline.operations import archive, timing
from solar_pipeline.orchestration.home import dagster_home
from solar_pipeline_tests.orchestration.ticking import Ticks
from solar_pipeline_tests.synthetic_site import SITE_FILE, add_plant


@dg.asset(deps=[dg.AssetKey(["solar", "forecasts", "7d"])])
def bids():
    return 1


def test_dagster_validates_the_module(tmp_path):
    command = [Path(sys.executable).with_name("dagster"), "definitions", "validate", "-m", "solar_pipeline.definitions"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def test_two_lakes_join_a_project_that_keeps_its_executor_and_starts_nothing(lake, ticks, tmp_path):
    north, south = Lake(tmp_path / "north"), Lake(tmp_path / "south")
    add_plant(north, first="2023-02-12")
    own = dg.Definitions(assets=[bids], resources={"request": "theirs"}, executor=dg.multiprocess_executor)
    project = dg.Definitions.merge(
        own, build_definitions(north.store.root, "solar"), build_definitions(south.store.root, ["far", "south"])
    )
    dg.Definitions.validate_loadable(project)
    assert {each.default_status.value for each in (*project.schedules, *project.sensors)} == {"STOPPED"}

    ticks = Ticks(ticks.instance, project)
    assert ticks.settle("solar_new_files") == ["solar_read_files plant", "solar_ingest plant|2023"]
    assert ticks.settle("far_south_new_files") == []
    assert ticks.execute(ticks.schedule("solar_nightly_7d")) == ["solar_forecast_7d plant"]
    assert len(archive.latest(north, "plant", "7d")) and not lake.store.exists("forecasts")
    assert ticks.instance.get_materialized_partitions(dg.AssetKey(["solar", "forecasts", "7d"])) == {"plant"}


def test_pruning_keeps_recent_failures_every_latest_state_and_other_people_s_runs(lake, ticks, monkeypatch):
    def after(days):
        with monkeypatch.context() as later:
            later.setattr(timing, "now", lambda: pd.Timestamp.now("UTC") + pd.Timedelta(days=days))
            ticks.execute(ticks.schedule("daily_pruning"))
        runs = (run for run in instance.get_runs(ascending=True) if run.job_name != "prune_history")
        return [f"{run.job_name} {run.tags.get('site')} {run.status.value}" for run in runs]

    instance = ticks.instance
    dg.GraphDefinition("ingest", node_defs=[dg.op(name="theirs")(lambda: None)]).execute_in_process(instance=instance)
    for name in ("plant", "idle"):
        lake.store.put(f"sites/{name}.yaml", SITE_FILE.encode())
    ticks.settle()
    for name, model in [("idle", None), ("plant", None), ("plant", "no-such-model"), ("plant", None)]:
        config, checked = {"resources": {"request": {"config": {"model": model}}}}, [dg.AssetKey("findings")]
        assets = [*checked, dg.AssetKey(["selected_features", "7d"])]
        ticks.execute([dg.RunRequest(None, config, {"site": name}, "update", assets, partition_key=name)])
    everything = after(2)
    assert everything[3:] == [
        f"update {end}" for end in ("idle SUCCESS", "plant SUCCESS", "plant FAILURE", "plant SUCCESS")
    ]

    assert after(4) == everything[:4] + everything[5:]
    assert after(31) == everything[:4] + everything[6:]
    for key in ("landed_files", "findings"):
        assert instance.get_materialized_partitions(dg.AssetKey(key)) == {"plant", "idle"}

    folder, kept = dagster_home(lake) / "history" / "runs", {run.run_id for run in instance.get_runs()}
    assert {file.stem for file in folder.glob("*.db")} == {*kept, "index"}
    with closing(sqlite3.connect(folder / "index.db")) as index:
        checked = {run for (run,) in index.execute("SELECT run_id FROM asset_check_executions")}
    assert len(checked) == 2 and checked <= kept
