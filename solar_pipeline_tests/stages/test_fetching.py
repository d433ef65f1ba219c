"""Open-Meteo, against a stand-in on loopback that answers as its documentation says."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlparse

import pandas as pd
import pytest

from solar_pipeline.core import sun
from solar_pipeline.core.errors import ReadError
from solar_pipeline.core.sites import parse_site
from solar_pipeline.ingest import open_meteo_api
from solar_pipeline.operations import archive, timing
from solar_pipeline.operations.landing import fetching
from solar_pipeline.operations.occasion import Asked
from solar_pipeline.orchestration.runs import run_sites
from solar_pipeline.quality.weather import passed, validate_forecasts
from solar_pipeline_tests.synthetic_site import SITE_FILE, add_plant

KEY = "s3cret+key"
SITE = parse_site("plant", SITE_FILE)


class StandIn(BaseHTTPRequestHandler):
    """Temperature is the hour of its stamp, radiation is 300 by day, and everything else is 1."""

    def do_GET(self):
        query = dict(parse_qsl(urlparse(self.path).query))
        self.server.queries.append(query)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "silence":
            threading.Event().wait(0.5)
            return
        body = json.dumps(
            {"error": True, "reason": f"Bad key {KEY}"} if isinstance(fault, int) else self.hours(query, fault)
        )
        self.send_response(fault if isinstance(fault, int) else 200)
        self.end_headers()
        self.wfile.write(body[: 50 if fault == "cut off" else None].encode())

    def hours(self, query, fault):
        first = pd.Timestamp(query.get("start_date", timing.now().date()), tz="UTC")
        last = pd.Timestamp(query["end_date"], tz="UTC") if "end_date" in query else first + pd.Timedelta(days=15)
        stamps = pd.date_range(first, last + pd.Timedelta(hours=23), freq="h")
        lit = sun.position(SITE, stamps - pd.Timedelta("30min")).zenith < 85
        values = {"temperature": stamps.hour.tolist(), "shortwave": (lit * (0 if fault == "zeros" else 300)).tolist()}
        block = {name: values.get(name.split("_")[0], [1] * len(stamps)) for name in query["hourly"].split(",")}
        return {"hourly": {"time": stamps.strftime("%Y-%m-%dT%H:%M").tolist(), **block}}

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    server.queries, server.faults = [], []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("OPEN_METEO_HOST", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.delenv("OPEN_METEO_HISTORY_HOST", raising=False)
    monkeypatch.setenv("OPEN_METEO_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(open_meteo_api, "PAUSES_SECONDS", (0, 0, 0))
    yield server
    server.shutdown()
    server.server_close()


def test_hours_are_labelled_by_their_start_in_the_lake_s_units(service):
    hours = open_meteo_api.current_forecast(SITE).set_index("time")
    assert service.queries[0].items() >= {"timezone": "GMT", "wind_speed_unit": "ms", "apikey": KEY}.items()
    assert hours.temp_air.iloc[10] == 10.5
    lit = sun.position(SITE, hours.index + pd.Timedelta("30min")).zenith < 85
    assert list(hours.ghi == 300) == list(lit)


@pytest.mark.parametrize(("issue_time", "age"), [("12:00", 2), ("06:00", 2), ("03:00", 3)])
def test_history_comes_from_runs_old_enough_to_have_been_published(service, issue_time, age):
    site, day = parse_site("plant", SITE_FILE.replace("12:00", issue_time)), pd.Timestamp("2024-06-10")
    hours = open_meteo_api.past_forecasts(site, day, day)
    assert all(name.endswith(f"_previous_day{age}") for name in service.queries[0]["hourly"].split(","))
    assert (len(hours), set(hours.issued_at)) == (24, {pd.Timestamp(f"2024-06-09 {issue_time}+02:00")})


def test_zeros_from_an_outage_are_missing_values(service):
    service.faults = ["zeros"]
    hours = open_meteo_api.past_forecasts(SITE, pd.Timestamp("2024-06-10"), pd.Timestamp("2024-06-10"))
    hours = passed(validate_forecasts(SITE, hours.assign(duration=3600.0, instant=False, source=0))[0])
    assert (hours.ghi[3:].count(), hours.temp_air.count()) == (0, 24)


def test_passing_faults_are_retried(service, monkeypatch):
    monkeypatch.setattr(open_meteo_api, "TIMEOUT_SECONDS", 0.3)
    monkeypatch.setattr(open_meteo_api, "PAUSES_SECONDS", (0,) * 20)
    service.faults = [429, "cut off", "silence", 503]
    assert len(open_meteo_api.current_forecast(SITE)) == 16 * 24 - 1


@pytest.mark.parametrize(("fault", "requests"), [(400, 1), (503, 4)])
def test_retries_are_bounded_and_the_key_is_never_shown(service, fault, requests):
    service.faults = [fault] * 10
    with pytest.raises(ReadError, match=f"status {fault}") as raised:
        open_meteo_api.current_forecast(SITE)
    assert len(service.queries) == requests
    assert "s3cret" not in str(raised.getrepr(style="native"))


def test_a_fetch_is_archived_once_with_only_the_hours_to_come(service, lake):
    before = timing.now()
    for _ in range(2):
        fetching.fetch_forecast(lake, SITE)
    (file,) = lake.landed("plant", "fetched")
    rows = pd.read_csv(io.BytesIO(lake.store.get(file.path)), parse_dates=["issued_at", "time"])
    assert len(service.queries) == 1
    assert rows.issued_at.min() >= before and rows.time.min() > before - pd.Timedelta("1h")


def test_only_a_site_that_opted_in_fetches_and_a_failure_costs_no_forecast(service, lake):
    today = timing.now().tz_localize(None).normalize()
    for name, more in {"private": "", "unlucky": "open_meteo: true", "served": "open_meteo: true"}.items():
        add_plant(lake, name, today - pd.Timedelta(days=5), today - pd.Timedelta(days=1), more)
        lake.store.remove(f"landing/{name}/forecast.csv")
    service.faults = [400]
    plan = Asked(("day_ahead",))
    private, unlucky, served = run_sites(lake, ["private", "unlucky", "served"], plan)
    assert (private.problems, len(unlucky.problems), served.problems) == ([], 1, [])
    assert lake.landed("private", "fetched") == []
    assert archive.latest(lake, "unlucky", "day_ahead").basis.iloc[-1] != "weather forecast"
    assert set(archive.latest(lake, "served", "day_ahead").basis) == {"weather forecast"}
    assert any("history" in file.name for file in lake.landed("served", "fetched"))
