"""What the schedules and sensors ask for, and what the runs then do."""

from pathlib import Path

import dagster as dg
import pandas as pd

from solar_pipeline.definitions import defs
from solar_pipeline.lake import Part
from solar_pipeline.operations import archive, timing
from solar_pipeline.orchestration import tags
from solar_pipeline.orchestration.in_process import command_runs
from solar_pipeline.stages.years import ingest
from solar_pipeline_tests.synthetic_site import SITE_FILE, add_plant, command_line, land, weather

PLACE = "latitude: 0\nlongitude: 0\nplant: {capacity_kw: 5}\nday_ahead: {issue_time: 15:00}\ntimezone: "
JUNE = pd.Timestamp("2024-06-10", tz="UTC")
MINUTE, HOUR, DAY = (pd.Timedelta(1, unit) for unit in ("min", "h", "D"))


def add_empty_site(lake, name, more="UTC"):
    """A site without files, which has been read."""
    lake.store.put(f"sites/{name}.yaml", (PLACE + more).encode())
    if "Nowhere" not in more:
        ingest(lake, name)


def due(requests):
    return {request.partition_key: request.tags[tags.DUE] for request in requests}


def archived(lake, site, horizon, at):
    archive.add(lake, site, pd.DataFrame({"horizon": [horizon], "issued_at": at}))


def test_each_site_is_due_by_its_own_clock(lake, ticks):
    for name, zone in {"seoul": "Asia/Seoul", "delhi": "Asia/Kolkata", "broken": "Nowhere"}.items():
        add_empty_site(lake, name, zone)
    assert due(ticks.schedule("nightly_day_ahead", JUNE + 7 * HOUR)) == {
        "seoul": "2024-06-10T06:00:00+00:00",
        "delhi": "2024-06-09T09:30:00+00:00",
    }
    assert due(ticks.schedule("nightly_14d", JUNE + 7 * HOUR)) == {
        "seoul": "2024-06-09T15:00:00+00:00",
        "delhi": "2024-06-09T18:30:00+00:00",
    }


def test_a_site_is_not_due_while_its_run_is_under_way_or_once_it_has_issued_and_the_tick_says_so(lake, ticks):
    add_empty_site(lake, "a")
    run = ticks.queue(*ticks.schedule("nightly_7d", JUNE))
    assert ticks.schedule("nightly_7d", JUNE + 5 * MINUTE) == []
    assert ticks.said == "Next due: a, at 2024-06-11 00:00 UTC. a has a run under way."
    ticks.instance.delete_run(run.run_id)
    archived(lake, "a", "7d", JUNE)
    assert ticks.schedule("nightly_7d", JUNE + DAY - MINUTE) == []
    assert due(ticks.schedule("nightly_7d", JUNE + DAY)) == {"a": "2024-06-11T00:00:00+00:00"}


def test_a_failed_site_is_tried_again_after_an_hour_or_once_its_files_change(lake, ticks):
    add_empty_site(lake, "a")
    ticks.instance.report_run_failed(ticks.queue(*ticks.schedule("nightly_7d")))
    assert ticks.schedule("nightly_7d") == [] and "a failed, and is tried again" in ticks.said
    assert len(ticks.schedule("nightly_7d", timing.now() + 61 * MINUTE)) == 1
    add_empty_site(lake, "a", "UTC\naltitude: 5")
    assert len(ticks.schedule("nightly_7d")) == 1


def test_with_the_sensor_off_files_are_read_before_the_issue(lake, ticks, monkeypatch):
    today = timing.now().tz_localize(None).normalize()
    measured, _ = add_plant(lake, first=today - 4 * DAY, last=today - 2 * DAY)
    monkeypatch.setattr("solar_pipeline.orchestration.readiness.HOUR", 10 * MINUTE)  # whatever the time of day

    assert ticks.schedule("nightly_7d") == [] and "plant waits for its new files to be read" in ticks.said
    assert ticks.execute(ticks.schedule("files_before_issue")) == ["read_files plant"]
    assert ticks.schedule("nightly_7d") == ticks.schedule("files_before_issue") == []
    assert ticks.execute(ticks.schedule("years_before_issue"))[0].startswith("ingest plant|")
    assert ticks.execute(ticks.schedule("nightly_7d")) == ["forecast_7d plant"]

    assert lake.read_all("hourly_observations", "plant").time.max() == measured.time.max()
    assert lake.site("plant").local(archive.latest(lake, "plant", "7d").issued_at)[0].hour == 0
    assert archive.latest_issues(lake, "plant").keys() == {"7d"}


def test_after_ten_minutes_a_site_issues_with_what_it_has(lake, ticks):
    add_empty_site(lake, "a")
    lake.store.put("landing/a/new.csv", b"time,ac_power")
    assert ticks.schedule("nightly_7d", JUNE + 5 * MINUTE) == []
    assert len(ticks.schedule("nightly_7d", JUNE + 10 * MINUTE)) == 1

    ticks.queue(*ticks.schedule("files_before_issue"))  # and there it stays
    assert ticks.schedule("nightly_day_ahead") == []
    later = ticks.schedule("nightly_day_ahead", timing.now() + 11 * MINUTE)
    assert len(later) == 1 or "15:00" <= f"{timing.now() + 11 * MINUTE:%H:%M}" < "15:11"


def test_a_site_that_is_only_history_is_issued_once(lake, ticks):
    add_plant(lake, first="2023-02-10")
    ticks.settle()
    assert ticks.execute(ticks.schedule("nightly_7d")) == ["forecast_7d plant"]
    assert archive.latest_issue(lake, "plant", "7d") == pd.Timestamp("2023-02-15 00:00+01:00")
    assert ticks.schedule("nightly_7d") == [] and "plant has nothing new to issue" in ticks.said


def test_weather_is_fetched_in_the_hour_before_an_issue_for_sites_that_opted_in(lake, ticks):
    add_empty_site(lake, "a")
    assert ticks.schedule("before_each_issue", JUNE + 14 * HOUR) == []
    add_empty_site(lake, "a", "UTC\nopen_meteo: true")
    assert ticks.schedule("nightly_7d", JUNE) == [] and "waits for its weather" in ticks.said
    lake.store.put("fetched/a/open-meteo-issued-20240609T230000Z.csv", b"")
    assert [len(ticks.schedule("before_each_issue", JUNE + hour * HOUR)) for hour in (1, 13, 14, 15)] == [0, 0, 1, 1]


def test_the_sensor_waits_until_a_file_has_stopped_growing(lake, ticks):
    add_empty_site(lake, "a")
    for size in (10, 20, 30):
        lake.store.put("landing/a/new.csv", b"x" * size)
        assert ticks.sensor("new_files") == []
    assert [request.job_name for request in ticks.sensor("new_files")] == ["read_files"]


def test_the_sensor_reads_only_the_changed_years_also_when_one_arrives_late(lake, ticks):
    add_plant(lake, first="2022-12-28", last="2023-01-03")
    lake.store.put("sites/old.yaml", SITE_FILE.encode())
    land(lake, "old", "meter.csv", weather("2011-06-01", "2011-06-04")[0])
    lake.store.put("sites/broken.yaml", b"latitude: 4\nlongtitude: 5")
    assert sorted(ticks.settle()) == [
        "ingest old|2011",
        "ingest plant|2022..plant|2023",
        "read_files broken failed",
        "read_files old",
        "read_files plant",
    ]
    for year in (2009, 2021):
        land(lake, "plant", f"{year}.csv", weather(f"{year}-03-01", f"{year}-03-03")[0])
    # The first run finds the years. 2022 is checked against the year before it.
    assert ticks.settle() == ["ingest plant|2023", "ingest plant|2009..plant|2021", "ingest plant|2022"]
    assert ticks.instance.get_dynamic_partitions("year") == ["2011", "2022", "2023", "2009", "2021"]
    assert [part.key for part in lake.parts("daily_observations", "plant")] == ["2009", "2021", "2022", "2023"]
    assert archive.latest_issues(lake, "plant") == {}


def test_the_sensor_revises_only_what_was_issued_and_keeps_a_chosen_model(lake, live, ticks):
    config = {"resources": {"request": {"config": {"model": "persistence"}}}}
    ticks.instance.add_dynamic_partitions("site", ["plant"])
    defs.resolve_job_def("forecast_7d").execute_in_process(config, ticks.instance, "plant")
    chosen = archive.latest(lake, "plant", "7d")
    assert set(chosen.model) == {"persistence"}

    assert ticks.settle()[-1] == "update plant"
    pd.testing.assert_frame_equal(archive.latest(lake, "plant", "7d"), chosen)

    land(lake, "plant", "meter.csv", live.assign(ac_power=live.ac_power * 0.9))
    assert ticks.settle()[-1] == "update plant"
    revised = archive.latest(lake, "plant", "7d")
    assert set(revised.model) == {"persistence"} and revised.revision[0] == chosen.revision[0] + 1
    assert archive.latest_issues(lake, "plant").keys() == {"day_ahead", "7d"}
    assert "not the champion" not in command_line("status").stdout


def test_a_portfolio_is_summed_once_its_members_have_issued_or_after_half_an_hour(lake, ticks, monkeypatch):
    monkeypatch.setattr(
        archive,
        "has_issued_since",
        lambda lake, site, horizon, time: horizon != "7d" or archive.latest_issue(lake, site, horizon),
    )
    for name in "ab":
        add_empty_site(lake, name, "UTC\nportfolios: [both]")
    first, second = ticks.schedule("nightly_7d")
    waiting = ticks.queue(second)
    ticks.execute([first])
    assert ticks.sensor("members_issued") == [] and ticks.said == "Waiting for members of both."

    with monkeypatch.context() as later:
        later.setattr(timing, "now", lambda: pd.Timestamp.now("UTC") + 31 * MINUTE)
        cursor = ticks.cursors["members_issued"]
        assert len(ticks.sensor("members_issued")) == 1
        ticks.cursors["members_issued"] = cursor

    ticks.instance.delete_run(waiting.run_id)
    ticks.execute([second])
    assert ticks.execute(ticks.sensor("members_issued")) == ["portfolio both"]
    assert set(lake.read(Part("portfolio_forecasts", "both", "7d")).plants) == {2}


def test_the_weekly_comparison_asks_once_for_each_site_and_issues_nothing(lake, ticks):
    add_empty_site(lake, "a")
    assert ticks.execute(ticks.schedule("weekly_comparison")) == ["compare a"]
    assert ticks.schedule("weekly_comparison") == [] and lake.parts("forecasts", "a") == []


def test_the_run_of_a_killed_command_does_not_hold_its_site_s_place_in_the_queue(lake, ticks):
    with command_runs(lake, "a") as runs:
        run = ticks.instance.create_run_for_job(defs.resolve_job_def("update"), tags=runs.own)
        ticks.sensor("fleet_watch")
        assert not ticks.instance.get_run_by_id(run.run_id).is_finished
    ticks.sensor("fleet_watch")
    assert ticks.instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.FAILURE


def test_a_file_that_is_taken_away_again_is_forgotten_at_once(lake, ticks):
    lake.store.put("sites/a.yaml", f"{PLACE}UTC".encode())
    ticks.settle()
    lake.store.put("landing/a/photo.csv", bytes(range(256)))
    ticks.settle()
    lake.store.remove("landing/a/photo.csv")
    assert ticks.settle() == ["read_files a"] and lake.read(Part("landed_files", "a")).empty


def test_a_file_that_lands_just_before_the_run_is_asked_for_brings_a_revision(lake, ticks):
    lake.store.put("sites/a.yaml", f"{PLACE}UTC".encode())
    ticks.settle()
    lake.store.put("landing/a/late.csv", b"time,ac_power")
    assert ticks.execute(ticks.schedule("nightly_7d")) == ["forecast_7d a"]
    assert ticks.settle() == ["read_files a", "update a"]
    assert dg.AssetKey(["forecasts", "7d"]) in ticks.instance.get_runs(limit=1)[0].asset_selection


def test_a_folder_that_cannot_be_listed_costs_no_other_site_its_run(lake, ticks):
    for name in "ab":
        add_empty_site(lake, name)
    loop = Path(lake.store.location("landing/b/loop"))
    loop.parent.mkdir(parents=True)
    loop.symlink_to(loop)
    assert "a" in due(ticks.schedule("nightly_7d", JUNE))
    assert sorted(ticks.settle()) == ["read_files a", "read_files b failed"]
    assert "symbolic links" in command_line("status", "b").stdout
