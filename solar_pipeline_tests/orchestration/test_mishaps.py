"""Replays, vanished files and corrected settings, at a plant in operation."""

import io
import shutil

import dagster as dg
import pandas as pd
import pytest

from solar_pipeline.core.errors import DataError
from solar_pipeline.definitions import defs
from solar_pipeline.lake import Part
from solar_pipeline.operations import archive, champions, timing
from solar_pipeline.reports import ahead
from solar_pipeline.stages import health
from solar_pipeline_tests.synthetic_site import SITE_FILE, ZONE, add_plant, command_line, lake_files, land

pytestmark = pytest.mark.servers
DAY = pd.Timedelta(days=1)
RUN = ("run", "--horizon", "day_ahead")
DESCRIBE_TODAY = ("reports", "health", "champions", "backtests", "last_run", "estimates", "trained_", "selected_")


def days_ago(days):
    return (timing.now() - days * DAY).isoformat()


def today_s_state(lake):
    return {path: written for path, written in lake_files(lake).items() if path.startswith(DESCRIBE_TODAY)}


def test_a_replay_is_archived_and_changes_nothing_that_describes_today(lake, live):
    before, exported = today_s_state(lake), command_line("export", "plant", "--horizon", "day_ahead").stdout
    result = command_line(*RUN, "--horizon", "14d", "--as-of", days_ago(20))
    assert result.exit_code == 0 and "This is a replay" in result.stdout
    assert today_s_state(lake) == before
    assert command_line("export", "plant", "--horizon", "day_ahead").stdout == exported
    assert lake.read(Part("track_record", "plant", "day_ahead")).groupby("issued_at").in_time.all().tolist() == [0, 1]
    command_line(*RUN)
    assert command_line("status").exit_code == 0, "the 14-day outlook was only replayed, so it is not overdue"


def test_a_replay_from_the_launchpad_changes_nothing_either(lake, live):
    before, config = today_s_state(lake), {"resources": {"request": {"config": {"as_of": days_ago(20)}}}}
    with dg.instance_for_test() as instance:
        instance.add_dynamic_partitions("site", ["plant"])
        defs.resolve_job_def("forecast_28d").execute_in_process(config, instance, "plant")
    assert today_s_state(lake) == before and len(lake.parts("forecasts", "plant", "28d")) == 1


def test_a_past_time_promotes_no_champion_at_a_site_with_newer_data(lake):
    today = timing.now().tz_localize(None).normalize()
    add_plant(lake, first=today - 85 * DAY, last=today)
    site = lake.site("plant")
    champions.pin(lake, site, "day_ahead", "persistence")
    champions.unpin(lake, site, "day_ahead")
    command_line(*RUN, "--as-of", days_ago(8))
    assert champions.champion(lake, site, "day_ahead").model == "persistence"
    command_line(*RUN)
    assert champions.champion(lake, site, "day_ahead").model == "blend"


@pytest.mark.parametrize(("in_time", "passed"), [(True, False), (False, True)])
def test_replays_do_not_count_in_the_alerts(lake, live, in_time, passed):
    part = Part("track_record", "plant", "day_ahead")
    rows = lake.read(part).query("scored")
    times = ["issued_at", "valid_at", "valid_until"]
    past = pd.concat(rows.assign(**{name: rows[name] - days * DAY for name in times}) for days in range(3, 25))
    lake.write(part, past.assign(observed=500.0, in_time=in_time))
    assert health.health(lake, lake.site("plant"), timing.now()).set_index("check").passed.coverage_holds == passed


def test_an_impossible_time_is_refused_and_is_no_failure_of_the_site(lake, live):
    archived, before = lake.parts("forecasts", "plant"), today_s_state(lake)
    for as_of in ("yesterday", "1999-06-01", "0203-06-01", "2199-01-01"):
        result = command_line("run", "--as-of", as_of)
        assert result.exit_code == 1 and as_of in result.stderr
        assert lake.parts("forecasts", "plant") == archived and today_s_state(lake) == before


@pytest.mark.parametrize("mishap", ["no folder", "empty folder", "forecasts remain", "mast remains", "emptied file"])
def test_vanished_files_fail_the_run_and_change_nothing(lake, live, mishap):
    lake.store.remove("landing/plant/meter.csv")
    if mishap == "no folder":
        shutil.rmtree(lake.store.location("landing"))
    elif mishap == "empty folder":
        lake.store.remove("landing/plant/forecast.csv")
    elif mishap == "mast remains":
        land(lake, "plant", "mast.csv", live[["time", "ghi", "temp_air"]])
    elif mishap == "emptied file":
        lake.store.put("landing/plant/meter.csv", b"")
    before = lake_files(lake)
    result = command_line("run")
    assert result.exit_code == 1 and "Every file with power has vanished" in result.stderr
    with pytest.raises(DataError, match="vanished"):
        command_line("quality", "plant")
    changed = {path for path, _ in before.items() ^ lake_files(lake).items() if not path.startswith("parsed_")}
    assert {path for path in changed if not path.startswith("reports/")} == {"last_run/site=plant/data.parquet"}
    assert b"Every file with power has vanished" in lake.store.get("reports/site=plant/report.html")
    status = command_line("status")
    assert status.exit_code == 1 and "vanished" in status.stdout


def test_files_may_be_replaced_by_others_and_a_site_may_start_afresh(lake, live):
    lake.store.remove("landing/plant/meter.csv")
    land(lake, "plant", "renamed.csv", live[-240:])
    assert command_line(*RUN).exit_code == 0
    shutil.rmtree(lake.store.location("landing"))
    listing = "landed_files/site=plant/data.parquet"
    assert f"delete {lake.store.location(listing)}" in command_line(*RUN).stderr
    lake.store.remove(listing)
    assert command_line(*RUN).exit_code == 0
    assert set(archive.latest(lake, "plant", "day_ahead").basis) == {"physics"}


@pytest.mark.parametrize("wrong_zone", ["UTC", "Asia/Shanghai"])
def test_after_the_zone_is_corrected_export_serves_the_site_s_own_days(lake, wrong_zone):
    add_plant(lake, first="2023-02-04", last="2023-02-12")
    for zone in (wrong_zone, ZONE):
        lake.store.put("sites/plant.yaml", SITE_FILE.replace(ZONE, zone).encode())
        assert command_line(*RUN, "--horizon", "7d", "--as-of", "2023-02-10T18:00").exit_code == 0
    rows = pd.read_csv(io.StringIO(command_line("export", "plant").stdout))
    ends = rows.groupby("horizon").valid_until.max().to_dict()
    assert ends == {"day_ahead": "2023-02-11T23:00:00Z", "7d": "2023-02-16T23:00:00Z"}


def test_no_picture_stops_a_forecast_or_the_report(lake, live, monkeypatch, caplog):
    monkeypatch.setattr(ahead, "_named_once", lambda *_: 1 / 0)
    lake.store.remove("reports/site=plant/report.html")
    assert command_line(*RUN, "--horizon", "28d").exit_code == 0
    assert len(archive.latest(lake, "plant", "28d")) and lake.store.exists("reports/site=plant/report.html")
    assert "could not be drawn" in caplog.text
