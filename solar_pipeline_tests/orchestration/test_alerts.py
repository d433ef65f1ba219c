"""Alerts, through Apprise to a webhook on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import dagster as dg
import pandas as pd
import pytest

from solar_pipeline.operations import timing
from solar_pipeline_tests.synthetic_site import SITE_FILE, command_line

pytestmark = pytest.mark.servers
RUN = ("run", "--horizon", "7d")


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.received.append(message)
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.received, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("SOLAR_ALERT_URL", f"json://127.0.0.1:{server.server_port}/s3cret")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def taken(hook):
    messages, hook.received = hook.received, []
    return [(message["type"], message["title"], message["message"]) for message in messages]


def test_a_problem_and_its_end_are_each_sent_once_by_the_command_or_the_daemon(lake, live, ticks, hook):
    ticks.sensor("fleet_watch")
    taken(hook)
    lake.store.put("landing/plant/<b>photo.csv", bytes(range(256)))
    command_line(*RUN)
    ((kind, title, message),) = taken(hook)
    assert (kind, title) == ("failure", "solar-pipeline: plant needs action")
    assert message.startswith("Needs action: <b>photo.csv was not read")
    assert message.removeprefix("Needs action: ") in command_line("status").stdout
    ticks.sensor("fleet_watch")
    assert taken(hook) == [] and ticks.said == "Need action: plant."

    lake.store.remove("landing/plant/<b>photo.csv")
    command_line(*RUN)
    ticks.sensor("fleet_watch")
    assert taken(hook) == [
        ("success", "solar-pipeline: plant: a problem is over", message.replace("Needs action", "Over"))
    ]


def test_silence_is_told_without_any_run_and_not_again_as_it_lasts(lake, live, ticks, hook, monkeypatch):
    ticks.sensor("fleet_watch")
    taken(hook)
    for days in (3, 4, 40):
        monkeypatch.setattr(timing, "now", lambda days=days: pd.Timestamp.now("UTC") + pd.Timedelta(days=days))
        ticks.sensor("fleet_watch")
    ((_, _, message),) = taken(hook)
    assert "No usable power has been measured" in message and "No forecast has been issued since" in message


def test_an_alert_that_is_not_taken_is_sent_again_and_the_address_stays_secret(lake, ticks, hook):
    lake.store.put("sites/barn.yaml", b"longtitude: 5")
    hook.status = 503
    with pytest.raises(dg.Failure, match="Address 1 of SOLAR_ALERT_URL did not take") as raised:
        ticks.sensor("fleet_watch")
    hook.status = 200
    ticks.sensor("fleet_watch")
    assert "did you mean 'longitude'" in taken(hook)[0][2]
    assert "s3cret" not in str(raised.value) + lake.store.get("alerts/sent.json").decode()


def test_a_damaged_record_of_what_was_sent_stops_no_alert(lake, ticks, hook):
    lake.store.put("sites/barn.yaml", b"longtitude: 5")
    lake.store.put("alerts/sent.json", b'{"cut off')
    for _ in range(2):
        ticks.sensor("fleet_watch")
    assert [title for _, title, _ in taken(hook)] == ["solar-pipeline: barn needs action"]


def test_nothing_is_sent_without_the_variable(lake, ticks, hook, monkeypatch):
    monkeypatch.delenv("SOLAR_ALERT_URL")
    lake.store.put("sites/barn.yaml", b"longtitude: 5")
    ticks.sensor("fleet_watch")
    assert taken(hook) == [] and b"barn" in lake.store.get("reports/index.html")


def test_a_typo_in_the_site_file_ends_no_problem_and_a_removed_site_s_problems_end(lake, ticks, hook):
    messages = []
    for content in (SITE_FILE, "longtitude: 5", SITE_FILE, None):
        lake.store.put("sites/barn.yaml", content.encode()) if content else lake.store.remove("sites/barn.yaml")
        ticks.sensor("fleet_watch")
        ((_, _, message),) = taken(hook)
        messages.append([line[:20] for line in message.splitlines()])
    assert messages == [
        ["Warning: No report y"],
        ["Needs action: sites/"],
        ["Over: sites/barn.yam"],
        ["Over: No report yet."],
    ]
