"""`solar-pipeline ui` for real: the daemon, the web server on loopback, and a browser."""

import shutil
import signal
import subprocess
from contextlib import contextmanager

import dagster as dg
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from solar_pipeline.operations import archive, timing
from solar_pipeline.orchestration.home import dagster_home, site_lock
from solar_pipeline_tests.servers import free_ports, listening, program, wait_for
from solar_pipeline_tests.synthetic_site import SITE_FILE, add_plant, cli, command, land, weather

pytestmark = pytest.mark.servers
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
YEARLY = ["raw_observations", "validated_observations", "hourly_observations", "daily_observations"]


@contextmanager
def ui(lake):
    (port,) = free_ports(1)
    instance = dg.DagsterInstance.from_config(str(dagster_home(lake)))
    with subprocess.Popen(command("ui", "--port", port)) as process:
        try:
            wait_for(lambda: listening(port))
            yield f"http://127.0.0.1:{port}", instance
        finally:
            process.send_signal(signal.SIGINT)


def succeeded(instance, **tags):
    tags = {f"dagster/{name}": value for name, value in tags.items()}
    return instance.get_runs(dg.RunsFilter(tags=tags, statuses=[dg.DagsterRunStatus.SUCCESS]))


def test_the_daemon_fires_a_schedule_and_the_sensor(lake):
    today = timing.now().tz_localize(None).normalize()
    add_plant(lake, first=today - pd.Timedelta(days=9), last=today - pd.Timedelta(days=5))
    with ui(lake) as (_, instance):
        # The sensor leaves a site alone while its files keep changing, so the first forecast is the schedule's.
        def scheduled():
            lake.store.put("sites/plant.yaml", SITE_FILE.encode())
            return succeeded(instance, schedule_name="nightly_day_ahead")

        wait_for(scheduled)
        assert lake.site("plant").local(archive.latest(lake, "plant", "day_ahead").issued_at)[0].hour == 12

        later, _ = weather(today - pd.Timedelta(days=5), today - pd.Timedelta(days=3))
        land(lake, "plant", "later.csv", later)
        wait_for(lambda: succeeded(instance, sensor_name="new_files"))
        assert lake.read_all("hourly_observations", "plant").time.max() == later.time.max()


def test_the_ui_shows_the_command_line_s_work_and_a_backfill_there_equals_it(lake):
    lake.store.put("sites/plant.yaml", SITE_FILE.encode())
    land(lake, "plant", "meter.csv", weather("2019-01-01", "2024-01-01")[0])
    assert cli("run", "plant").returncode == 0
    by_command_line = {table: lake.read_all(table, "plant") for table in YEARLY}

    with ui(lake) as (address, instance), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET).new_page()
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.set_default_timeout(90_000)
        wait_for(lambda: succeeded(instance, sensor_name="new_files"))
        for path, texts in {
            "automation": ["nightly_day_ahead", "nightly_28d", "new_files"],
            "assets/validated_observations?view=checks": ["dead_wind"],
            "assets/daily_observations?view=partitions": ["Materialized (5)"],
            "locations/solar_pipeline.definitions:defs/asset-groups/observations": ["raw_observations"],
        }.items():
            page.goto(f"{address}/{path}")
            for text in texts:
                page.get_by_text(text).first.wait_for()

        with site_lock(lake, "plant"):
            for table in YEARLY:
                shutil.rmtree(lake.store.location(table))
        page.get_by_role("button", name="Materialize all").click()
        dialog = page.get_by_role("dialog")

        def choose_five_years():  # the dialog forgets what is chosen while it is still loading
            dialog.get_by_role("button", name="All", exact=True).first.click()
            dialog.get_by_placeholder("ex: 1940").fill("[2019...2023]")
            page.keyboard.press("Enter")
            page.wait_for_timeout(2000)
            return dialog.get_by_text("5 partitions", exact=True).count()

        wait_for(choose_five_years, 60)
        dialog.get_by_role("button", name="Launch backfill").click()
        (backfill,) = wait_for(instance.get_backfills)
        wait_for(lambda: instance.get_backfill(backfill.backfill_id).status.value != "REQUESTED")
        assert instance.get_backfill(backfill.backfill_id).status.value == "COMPLETED_SUCCESS"
        built = {
            event.dagster_event.partition
            for run in succeeded(instance, backfill=backfill.backfill_id)
            for event in instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
        }
        assert built == {f"plant|{year}" for year in range(2019, 2024)}
        for table, expected in by_command_line.items():
            pd.testing.assert_frame_equal(lake.read_all(table, "plant"), expected)
