"""What needs action now, as `status`, `run`, `export` and the pages tell it."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from solar_pipeline.core.errors import SiteError
from solar_pipeline.evaluation.monitoring import Verdict
from solar_pipeline.lake import Part
from solar_pipeline.operations import archive, health_checks, timing
from solar_pipeline_tests.reports.pages import text
from solar_pipeline_tests.synthetic_site import SITE_FILE, ZONE, command_line, land

pytestmark = pytest.mark.servers
DAY = pd.Timedelta(days=1)
RUN = ("run", "--horizon", "day_ahead")
QUICK = ("run", "--horizon", "7d")  # where no forecast is looked at


def status(*sites):
    result = command_line("status", *sites, "--json")
    return result.exit_code, json.loads(result.stdout)


def errors(record):
    return {each["check"]: each["message"] for each in record["problems"] if each["severity"] == "error"}


def last_days(measured, days):
    return measured.time > measured.time.max() - days * DAY


def test_a_sound_plant_needs_no_action(live):
    code, (record,) = status()
    assert code == 0 and errors(record) == {}
    assert pd.Timestamp(record["last_measurement"]) == live.time.max() + pd.Timedelta(hours=1)
    assert pd.Timestamp(record["last_issue"]) <= timing.now() < pd.Timestamp(record["next_issue"])
    assert f"{pd.Timestamp(record['next_issue']).tz_convert(ZONE):%H:%M}" in ("00:00", "12:00")
    assert command_line("export", "plant").stderr == ""


def test_status_loads_neither_dagster_nor_a_model(live):
    script = (
        "import sys; from solar_pipeline.cli import app; app(['status'], standalone_mode=False); print(*sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert printed[0] == "plant" and {"dagster", "sklearn", "plotly"}.isdisjoint(printed)


def test_a_dead_meter_needs_action_while_the_pyranometer_reads_and_all_say_so_alike(lake, live):
    live.loc[last_days(live, 5), "ac_power"] = None
    land(lake, "plant", "meter.csv", live)
    run = command_line(*RUN)
    code, (record,) = status("plant")
    assert (run.exit_code, code) == (0, 1)
    assert pd.Timestamp(record["last_measurement"]) == live.dropna().time.max() + pd.Timedelta(hours=1)
    message = errors(record)["fresh_data"]
    pages = [text(lake.store.get(f"reports/{page}.html").decode()) for page in ("site=plant/report", "index")]
    assert all(message in shown for shown in (run.stderr, command_line("status").stdout, *pages))


@pytest.mark.parametrize("rows_absent", [False, True])
def test_a_dead_meter_needs_action_though_it_writes_zeros_at_night(lake, live, rows_absent):
    silent = last_days(live, 8) & (live.ac_power > 0)
    land(lake, "plant", "meter.csv", live[~silent] if rows_absent else live.assign(ac_power=live.ac_power.mask(silent)))
    command_line(*QUICK)
    code, (record,) = status("plant")
    assert code == 1 and "fresh_data" in errors(record)
    assert abs(pd.Timestamp(record["last_measurement"]) - live.time[silent].min()) < DAY


def test_rows_dated_in_the_future_are_named_and_hide_no_silence(lake, live):
    kept = live[~last_days(live, 10)]
    land(lake, "plant", "meter.csv", kept)
    land(lake, "plant", "reset.csv", live[-48:].assign(time=live.time + 200 * DAY))
    assert "reset.csv has 48 rows dated in the future" in command_line(*RUN).stdout
    code, (record,) = status()
    assert code == 1 and "fresh_data" in errors(record)
    assert "WARNING: future_rows" in command_line("quality", "plant").stdout
    assert lake.read(Part("backtests", "plant", "day_ahead/blend")).valid_at.max() <= kept.time.max()
    assert lake.read(Part("estimates", "plant", "energy")).valid_at.max() <= kept.time.max()


def test_future_rows_do_not_bring_old_data_to_life(lake, live):
    land(lake, "old", "meter.csv", pd.concat([live[:96], live[-48:].assign(time=live.time + 200 * DAY)]))
    lake.store.put("sites/old.yaml", SITE_FILE.encode())
    assert "the end of its data" in command_line(*RUN, "old").stdout
    assert abs(archive.latest_issue(lake, "old", "day_ahead") - live.time[96]) <= pd.Timedelta(hours=1)  # summer time
    assert status("old")[0] == 0


@pytest.mark.parametrize(("mended_for_days", "code"), [(0, 1), (3, 0)])
def test_a_wrong_unit_needs_action_only_while_it_goes_on(lake, live, mended_for_days, code):
    live.loc[last_days(live, 9) & ~last_days(live, mended_for_days), "ghi"] *= 1000
    land(lake, "plant", "meter.csv", live)
    command_line(*QUICK)
    told, (record,) = status()
    assert told == code and "wrong_unit" in [each["check"] for each in record["problems"]]


@pytest.mark.parametrize(("severity", "code"), [("error", 1), ("warning", 0)])
def test_a_health_check_says_whether_its_failure_needs_action(live, monkeypatch, severity, code):
    check = health_checks.HealthCheck(lambda *_: Verdict(False, "The plant is down."), lambda *_: None, "", severity)
    monkeypatch.setitem(health_checks.HEALTH_CHECKS, "skill_holds", check)
    command_line(*QUICK)
    result = command_line("status")
    assert result.exit_code == code and "The plant is down." in result.stdout


def test_forecasts_fall_overdue_and_expire_without_another_run(live, monkeypatch):
    later = timing.now() + 2.5 * DAY
    monkeypatch.setattr(timing, "now", lambda: later)
    code, (record,) = status()
    assert code == 1 and errors(record)["overdue"].startswith("No forecast has been issued since")
    exported = command_line("export", "plant")
    assert exported.exit_code == 0 and exported.stdout.startswith("issued_at,")
    assert "day-ahead forecast of" in exported.stderr and "has expired: it ended on" in exported.stderr


def test_sites_come_a_line_each_with_the_worst_first(lake, live):
    lake.store.put("sites/waiting.yaml", SITE_FILE.encode())
    lake.store.put("sites/zero.yaml", b"latitude: [")
    lake.store.remove("reports/site=plant/summary.json")
    lines = [line.split() for line in command_line("status").stdout.splitlines()]
    assert lines[0][:2] == ["zero", "error"] and sorted(line[0] for line in lines[1:]) == ["plant", "waiting"]
    assert status("plant", "waiting")[0] == 0
    with pytest.raises(SiteError, match="did you mean 'plant'"):
        status("plnt")
