import re

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.evaluation.monitoring import LastMeasurement
from solar_pipeline.lake import Part
from solar_pipeline.operations import timing
from solar_pipeline.operations.status import fleet_page
from solar_pipeline.reports.attention import Problem, overdue_forecasts
from solar_pipeline.reports.summary import Summary
from solar_pipeline_tests.reports.pages import source, text
from solar_pipeline_tests.synthetic_site import SITE_FILE

NIGHT = pd.Timestamp("2023-02-13T00:00Z")
DAY = pd.Timedelta(days=1)


def add(lake, name, problems=(), error=None):
    lake.store.put(f"sites/{name}.yaml", SITE_FILE.encode())
    summary = Summary(NIGHT, False, LastMeasurement("power", NIGHT, "UTC"), {"7d": NIGHT}, list(problems), "900 kWh")
    lake.store.put(f"reports/site={name}/report.html", b"")
    lake.store.put(f"reports/site={name}/summary.json", summary.to_json())
    lake.write(Part("last_run", name), pd.DataFrame({"error": pd.Series([error], dtype="str")}))


def test_sites_are_sorted_by_what_needs_attention(lake, monkeypatch):
    monkeypatch.setattr(timing, "now", lambda: NIGHT + DAY / 2)
    add(lake, "a-well")
    add(lake, "b-warned", [Problem("warning", "low", "Low output.")])
    add(lake, "c-failed", [Problem("warning", "low", "Low output.")], error="Disk <full>.")
    lake.store.put("sites/d-broken.yaml", b"latitude: north")
    lake.store.put("sites/e-new.yaml", SITE_FILE.encode())
    lake.store.put("reports/site=e-new/summary.json", b"{cut o")
    page = source(fleet_page(lake))
    assert re.findall(r">([a-e]-[a-z]+)<", page) == ["c-failed", "d-broken", "b-warned", "e-new", "a-well"]
    assert re.findall(r'href="site=(.*?)/report.html"', page) == ["c-failed", "b-warned", "a-well"]
    for expected in ("4 of 5 sites need", "last run failed. Disk <full>.", "d-broken.yaml: latitude", "No report yet"):
        assert expected in text(page)


def test_a_site_goes_stale_without_a_new_report(lake, monkeypatch):
    add(lake, "roof")
    monkeypatch.setattr(timing, "now", lambda: NIGHT + DAY)
    assert "Nothing needs attention" in text(source(fleet_page(lake)))
    monkeypatch.setattr(timing, "now", lambda: NIGHT + 3 * DAY)
    shown = text(source(fleet_page(lake)))
    assert (
        "No forecast has been issued since 13 Feb 2023." in shown
        and "No usable power has been measured since 13 Feb 2023, 00:00." in shown
    )


def test_one_horizon_can_fall_behind():
    site = Site(name="roof", latitude=0, longitude=0, timezone="America/Halifax")
    problems = overdue_forecasts(site, {"day_ahead": NIGHT, "14d": NIGHT - 2 * DAY}, NIGHT)
    assert problems == [Problem("error", "overdue", "The 14-day outlook was last issued on 10 Feb 2023.", "14d")]


def test_an_empty_lake(lake):
    assert "There are no sites yet" in text(source(fleet_page(lake)))
