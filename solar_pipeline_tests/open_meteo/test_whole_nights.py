"""Open-Meteo from the command line and from the schedules, to the forecasts and the list of problems."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from solar_pipeline.operations import archive
from solar_pipeline.operations.open_meteo.current import fetch_current
from solar_pipeline.operations.status import site_status
from solar_pipeline.orchestration.home import dagster_home, held_open, instance_at
from solar_pipeline_tests.open_meteo.sites import add_site, weather_of
from solar_pipeline_tests.open_meteo.stand_in import STANDARD
from solar_pipeline_tests.orchestration.ticking import Ticks
from solar_pipeline_tests.synthetic_site import command_line

pytestmark = pytest.mark.servers
README = Path(__file__).parents[2] / "README.md"


def test_the_readme_s_roof_gets_forecasts_from_its_place_and_size_alone(service, lake, clock):
    had_issued = []
    service.on_request = lambda request: had_issued.append(bool(lake.parts("forecasts", "home")))
    block = next(text for text in README.read_text(encoding="utf-8").split("```")[1::2] if "--open-meteo" in text)
    lines = re.findall(r"^\$ solar-pipeline (.*)", block.replace("\\\n", ""), re.MULTILINE)
    results = [command_line(*shlex.split(line, comments=True)) for line in lines] + [command_line("status")]
    assert [(result.exit_code, result.stderr) for result in results] == [(0, "")] * (len(lines) + 1)
    assert "Warning" not in results[1].stdout and site_status(lake, "home", clock.now).problems == []
    assert had_issued == [request["service"] == "previous-runs" for request in service.requests]

    tomorrow, week = (archive.latest(lake, "home", horizon) for horizon in ("day_ahead", "7d"))
    assert set(tomorrow.basis) == set(week.basis) == {"weather forecast"}
    days = pd.concat([tomorrow[tomorrow.total], week[~week.total]])
    assert days["mean"].between(8, 60).all()  # 8 kW in June give up to about 7 kWh a kW


def test_a_failed_fetch_costs_no_forecast_and_only_sites_that_opted_in_are_sent(service, lake, clock):
    add_site(lake, "private", "false", latitude=41)
    add_site(lake, "unlucky")
    service.faults = ["Daily"]
    result = command_line("run", "--horizon", "day_ahead", "--workers", 1)
    assert result.exit_code == 1 and "Error: unlucky: No weather forecast" in result.stderr
    assert [request["latitude"] for request in service.requests] == ["40.4"]
    assert set(archive.latest(lake, "unlucky", "day_ahead").basis) == {"physics"}
    assert "Daily API request limit exceeded" in command_line("status", "unlucky").stdout


def test_snow_reaches_the_forecast_and_a_standard_key_fails_no_run(service, lake, clock, monkeypatch):
    monkeypatch.setenv("OPEN_METEO_API_KEY", STANDARD)
    clock.now = pd.Timestamp("2025-01-10 11:00Z")
    bare = add_site(lake, "bare", "{history: false}")
    fetch_current(lake, [bare])
    white, service.snowing = add_site(lake, "white"), 0.5
    result = command_line("run", "--horizon", "day_ahead", "--workers", 1)
    assert result.exit_code == 0 and result.stdout.count("not in the plan of the API key") == 1
    assert "not in the plan" in lake.store.get("reports/site=white/report.html").decode()
    assert weather_of(lake, white)[["snowfall", "snow_depth"]].max().tolist() == [0.5, 30]
    energy = {name: archive.latest(lake, name, "day_ahead").query("total")["mean"].sum() for name in ("bare", "white")}
    assert energy["white"] < 0.6 * energy["bare"]


def test_the_daemon_fetches_the_past_in_runs_of_its_own_that_no_issue_waits_for(service, lake, clock):
    add_site(lake)
    with instance_at(dagster_home(lake)) as instance, held_open(instance):
        ticks = Ticks(instance)
        assert ticks.schedule("between_issues") == []
        assert ticks.execute(ticks.schedule("before_each_issue")) == ["fetch_weather "]
        assert ticks.schedule("before_each_issue") == [] and service.asked("previous-runs") == []
        assert ticks.schedule("nightly_day_ahead") == [] and "waits for its weather" not in ticks.said
        assert ticks.execute(ticks.schedule("between_issues")) == ["fetch_past_weather "]
        assert ticks.schedule("between_issues") == [] and len(service.asked("previous-runs")) == 3
