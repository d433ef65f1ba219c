"""Small mistakes and odd surroundings get a clear word, and no traceback unless it is asked for."""

import json
import multiprocessing
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import solar_pipeline.papers.dropout_lstm
from solar_pipeline.core.errors import DataError, SiteError
from solar_pipeline.lake import Lake
from solar_pipeline.orchestration.home import dagster_home, instance_at
from solar_pipeline_tests.synthetic_site import SITE_FILE, add_plant, cli, command_line

NOBODY = 65534


@pytest.mark.parametrize(("file", "proper"), [("barn.yml", "barn"), ("my roof.yaml", "my-roof"), ("a.YAML", "a")])
def test_a_misnamed_site_file_is_told(lake, file, proper):
    lake.store.put(f"sites/{file}", SITE_FILE.encode())
    result = command_line("status")
    assert result.exit_code == 1 and f"Rename it to sites/{proper}.yaml" in result.stdout
    assert f"sites/{file} is not read" in cli("run").stderr


def test_asking_for_a_misnamed_site_says_how_to_name_it(lake):
    lake.store.put("sites/barn.yml", SITE_FILE.encode())
    with pytest.raises(SiteError, match=r"Rename it to sites/barn\.yaml"):
        command_line("quality", "barn")


def test_header_only_files_may_land_one_after_another(lake):
    lake.store.put("sites/roof.yaml", SITE_FILE.encode())
    for name in ("monday.csv", "tuesday.csv"):
        lake.store.put(f"landing/roof/{name}", b"time,ac_power\n")
        assert name in command_line("quality", "roof").stdout


def test_verbose_shows_the_traceback_of_a_failure_after_a_step(lake):
    add_plant(lake, first="2023-02-12", more="outlook: {model: nothing}")
    result = cli("--verbose", "run", "--horizon", "7d")
    assert result.returncode == 1 and result.stderr.index("plant: update") < result.stderr.index("Traceback")


def test_a_backtest_of_a_model_that_cannot_run_fails_and_writes_nothing(lake, tmp_path, monkeypatch):
    add_plant(lake, first="2023-01-15")
    monkeypatch.setitem(sys.modules, "jax", None)
    monkeypatch.delitem(sys.modules, "solar_pipeline.papers.dropout_lstm.lstm", raising=False)
    monkeypatch.delattr(solar_pipeline.papers.dropout_lstm, "lstm", raising=False)
    days, output = ("--start", "2023-02-10", "--end", "2023-02-11"), tmp_path / "rows.parquet"
    with pytest.raises(DataError, match=r"needs JAX.*pip install '\.\[lstm\]'"):
        command_line("backtest", "plant", "--task", "day_ahead", "--model", "dropout-lstm", *days, "--output", output)
    assert not output.exists()


def test_quality_reads_a_lake_that_it_cannot_write(lake, monkeypatch):
    with TemporaryDirectory() as folder:  # pytest's own folders are closed to other users
        monkeypatch.setenv("SOLAR_LAKE", folder)
        add_plant(Lake(), first="2023-02-10")
        Lake().store.put("landing/plant/empty.csv", b"")
        findings = json.loads(command_line("quality", "plant", "--json").stdout)
        paths, user = [Path(folder), *Path(folder).rglob("*")], os.geteuid()
        for path in paths:
            path.chmod(0o555)
        os.seteuid(user or NOBODY)  # no permission binds root
        try:
            result = command_line("quality", "plant", "--json")
        finally:
            os.seteuid(user)
    assert findings and json.loads(result.stdout) == findings and "read-only" in result.stderr


def _load_with_the_others(home, start):
    start.wait()
    with instance_at(home) as instance:
        instance.get_runs()


def test_processes_that_start_together_share_one_new_history(lake):
    processes, home = multiprocessing.get_context("fork"), dagster_home(lake)
    start = processes.Barrier(4)
    runs = [processes.Process(target=_load_with_the_others, args=(home, start)) for _ in range(4)]
    for run in runs:
        run.start()
    for run in runs:
        run.join()
    assert [run.exitcode for run in runs] == [0] * 4
    for database in home.rglob("*.db"):
        with closing(sqlite3.connect(database)) as connection:
            assert connection.execute("SELECT count(*) FROM alembic_version").fetchone() == (1,)


def test_a_history_with_two_heads_says_how_to_recover(lake):
    add_plant(lake, first="2023-02-12")
    instance_at(dagster_home(lake)).dispose()
    with closing(sqlite3.connect(dagster_home(lake) / "history" / "runs.db")) as connection, connection:
        connection.execute("INSERT INTO alembic_version VALUES ('another')")
    assert "delete the folders history and schedules" in cli("run").stderr
