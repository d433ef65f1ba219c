import re

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.evaluation.monitoring import LastMeasurement
from solar_pipeline.lake import Part
from solar_pipeline.operations import timing
from solar_pipeline.publishing import fleet_page
from solar_pipeline.reports.attention import Problem, overdue_forecasts
from solar_pipeline.reports.paths import report_path
from solar_pipeline.reports.summary import Summary
from solar_pipeline.stages.reports import reports
from solar_pipeline_tests import made_up_archive as made_up
from solar_pipeline_tests.reports.conftest import AS_OF
from solar_pipeline_tests.reports.pages import figures, source, text
from solar_pipeline_tests.synthetic_site import SITE_FILE

NIGHT = pd.Timestamp("2023-02-13T00:00Z")
DAY = pd.Timedelta(days=1)


def add(lake, name, problems=(), error=None, usual_kwh=None):
    lake.store.put(f"sites/{name}.yaml", SITE_FILE.encode())
    last = LastMeasurement("power", NIGHT, "UTC")
    summary = Summary(NIGHT, False, last, {"7d": NIGHT}, list(problems), "900 kWh", usual_kwh=usual_kwh)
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
    for expected in (
        "2 of 5 sites need action now",
        "last run failed. Disk <full>.",
        "d-broken.yaml: latitude",
        "No report yet",
    ):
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


def test_a_report_says_that_a_later_run_failed(lake, plant):
    reports(lake, plant, AS_OF)
    lake.write(Part("last_run", plant.name), pd.DataFrame({"error": ["Disk <full>."]}))
    fleet_page(lake)
    opening = text(lake.store.get(report_path(plant.name)).decode()).partition("Tomorrow")[0]
    assert "Act now The last run failed. Disk <full>." in opening


def test_a_portfolio_s_page_shows_no_intraday_total_of_only_some_plants(lake, monkeypatch):
    monkeypatch.setattr(timing, "now", lambda: made_up.at("2024-06-10 13:05"))
    for name in ("a", "b"):
        made_up.add_site(lake, name, "portfolios: [both]\n" + "intraday: {}" * (name == "a"))
        made_up.issue(lake, name, made_up.day_ahead("2024-06-10 12:00", 100.0))
    made_up.issue(lake, "a", made_up.intraday("2024-06-10 13:00", 70.0))
    fleet_page(lake)
    page = lake.store.get("reports/portfolio=both/report.html").decode()
    [(_, chart)] = figures(page)
    assert [set(trace["y"]) for trace in chart["data"] if trace["name"] in ("Forecast", "Next hours")] == [{200}]
    assert "Tomorrow 4,800 kWh" in text(page) and "leaves out" not in text(page)

    for name in ("a", "b"):
        made_up.add_site(lake, name)
    fleet_page(lake)
    assert not lake.store.exists("reports/portfolio=both/report.html")


def test_a_portfolio_s_chart_shows_what_the_plants_in_its_total_metered(lake, monkeypatch):
    """Plant `b` lacks an hour and that day's energy. Plant `c` has readings but no forecast, so it is in no total."""
    monkeypatch.setattr(timing, "now", lambda: made_up.at("2024-06-10 15:05"))
    hours = pd.date_range(made_up.at("2024-06-01"), made_up.at("2024-06-10 14:00"), freq="h")
    days = pd.date_range(made_up.at("2024-06-01"), made_up.at("2024-06-10"), freq="D")
    for name, power in {"a": 10.0, "b": 20.0, "c": 400.0}.items():
        made_up.add_site(lake, name, "portfolios: [all]")
        hourly = pd.DataFrame({"time": hours, "ac_power": power})
        daily = pd.DataFrame({"time": days, "energy": 24 * power})
        if name == "b":
            hourly, daily = hourly[hours != made_up.at("2024-06-09 11:00")], daily[days != made_up.at("2024-06-09")]
        lake.write(Part("hourly_observations", name, "2024"), hourly)
        lake.write(Part("daily_observations", name, "2024"), daily)
        if name != "c":
            made_up.issue(lake, name, made_up.day_ahead("2024-06-10 12:00", 100.0))
            made_up.issue(lake, name, made_up.week("2024-06-10", 900.0))
    fleet_page(lake)
    [(_, chart)] = figures(lake.store.get("reports/portfolio=all/report.html").decode())
    measured = [trace for trace in chart["data"] if trace["name"] == "Measured"]
    by_hour, by_day = (dict(zip(pd.to_datetime(trace["x"]), trace["y"], strict=True)) for trace in measured)
    expected = pd.date_range("2024-06-08", "2024-06-10 11:00", freq="h").drop("2024-06-09 11:00")
    assert by_hour == dict.fromkeys(expected, 30)
    assert by_day == dict.fromkeys(pd.date_range("2024-06-03", "2024-06-08"), 720)

    lake.store.put(Part("hourly_observations", "a", "2024").path, b"damaged")
    monkeypatch.setattr(timing, "now", lambda: made_up.at("2024-06-10 16:05"))
    fleet_page(lake)
    assert "Tomorrow 4,800 kWh" in text(lake.store.get("reports/portfolio=all/report.html").decode())


def test_a_portfolio_s_page_says_on_the_same_day_that_its_total_has_expired(lake, monkeypatch):
    def page_at(time):
        monkeypatch.setattr(timing, "now", lambda: made_up.at(time))
        fleet_page(lake)
        return text(lake.store.get("reports/portfolio=one/report.html").decode())

    made_up.add_site(lake, "a", "portfolios: [one]")
    made_up.issue(lake, "a", made_up.day_ahead("2024-06-10 12:00", 100.0))
    page_at("2024-06-10 12:05")
    assert "has expired" not in page_at("2024-06-11 09:00")
    assert "has expired: a newer one is overdue" in page_at("2024-06-11 20:00")


def test_an_empty_lake(lake):
    assert "There are no sites yet" in text(source(fleet_page(lake)))
