"""Whenever a run dies, every table stays readable and the next run ends where an undisturbed one would."""

import multiprocessing
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest

from solar_pipeline.lake import Lake
from solar_pipeline.operations.occasion import Asked
from solar_pipeline.orchestration.runs import run_sites
from solar_pipeline_tests.synthetic_site import add_plant, cli, command

pytestmark = pytest.mark.servers
NOON = "2023-02-10T12:00"
VOLATILE = ["written_at", "inputs"]  # the time of writing, and fingerprints of the landed files' timestamps

# Runs start from a process that has the libraries loaded, so that the kills fall in the work and not in the imports.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["solar_pipeline.definitions", "great_expectations", __name__])


def run(url):
    os.environ["XDG_CACHE_HOME"] = f"{url}-cache"
    (outcome,) = run_sites(Lake(url), ["plant"], Asked(as_of=NOON))
    assert outcome.problems == []


def run_for(lake, seconds=None):
    """Whether the run had to be killed."""
    process = PROCESSES.Process(target=run, args=(lake.store.root,))
    process.start()
    process.join(seconds)
    process.kill()
    process.join()
    assert process.exitcode in (0, -9)
    return process.exitcode == -9


def new_lake(folder):
    lake = Lake(folder)
    add_plant(lake)
    return lake


def tables(lake):
    root = Path(lake.store.root)
    files = sorted(root.glob("*/site=*/**/*.parquet"))
    return {
        str(file.relative_to(root)): pd.read_parquet(file).drop(columns=VOLATILE, errors="ignore") for file in files
    }


def assert_same(lake, expected):
    found = tables(lake)
    assert list(found) == list(expected)
    for name, table in found.items():
        pd.testing.assert_frame_equal(table, expected[name], obj=name)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """The tables of a run that nothing stopped, and how long it took."""
    lake = new_lake(tmp_path_factory.mktemp("undisturbed") / "lake")
    run_for(new_lake(tmp_path_factory.mktemp("warm-up") / "lake"), 0)
    started = time.monotonic()
    run_for(lake)
    return tables(lake), time.monotonic() - started


def test_runs_killed_at_twenty_seeded_moments(lake, undisturbed, tmp_path):
    (expected, seconds), moments, kills = undisturbed, random.Random(0), 0
    while kills < 20:
        lake = new_lake(tmp_path / f"after-{kills}-kills-{moments.random()}")
        while kills < 20 and run_for(lake, moments.uniform(0, seconds / 2)):
            kills += 1
            assert set(tables(lake)) <= set(expected)
        run_for(lake)
        assert_same(lake, expected)


def test_two_runs_on_one_site_at_once(lake, undisturbed):
    add_plant(lake)
    runs = [subprocess.Popen(command("run", "plant", "--as-of", NOON), stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in runs] == [0, 0]
    assert_same(lake, undisturbed[0])


@pytest.mark.parametrize("history_on_the_same_disk", [True, False])
def test_a_full_disk(lake, undisturbed, tmp_path, monkeypatch, history_on_the_same_disk):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", disk], check=False).returncode:
        pytest.skip("needs the right to mount a small file system")
    if not history_on_the_same_disk:
        monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "home"))
    try:
        lake = new_lake(disk / "lake")
        for spare in (100_000, 700_000):
            (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - spare))
            result = cli("run", "plant", "--as-of", NOON, lake=lake)
            (disk / "filler").unlink()
            assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
            assert "No space left" in result.stderr or "disk is full" in result.stderr, result.stderr
            tables(lake)
        assert cli("run", "plant", "--as-of", NOON, lake=lake).returncode == 0
        assert_same(lake, undisturbed[0])
    finally:
        subprocess.run(["umount", disk], check=True)
