from datetime import datetime

import dagster as dg
import pandas as pd
import pytest

from solar_pipeline.definitions import defs
from solar_pipeline.operations import archive

PLACE = "latitude: 0\nlongitude: 0\nday_ahead: {issue_time: 15:00}\ntimezone: "


@pytest.fixture
def instance():
    with dg.instance_for_test() as instance:
        yield instance


def tick(instance, name, at):
    context = dg.build_schedule_context(instance, datetime.fromisoformat(at), repository_def=defs.get_repository_def())
    return defs.resolve_schedule_def(name).evaluate_tick(context).run_requests


def asked(requests):
    return {
        site: request.run_config["resources"]["request"]["config"].get("as_of")
        for request in requests
        for site in request.run_config["ops"]["follow_plan"]["config"]["sites"]
    }


def test_each_site_is_due_by_its_own_clock(lake, instance):
    for name, zone in {"seoul": "Asia/Seoul", "delhi": "Asia/Kolkata", "broken": "Nowhere"}.items():
        lake.store.put(f"sites/{name}.yaml", (PLACE + zone).encode())
    now = "2024-06-10T07:00+00:00"
    assert asked(tick(instance, "nightly_day_ahead", now)) == {
        "seoul": "2024-06-10T06:00:00+00:00",
        "delhi": "2024-06-09T09:30:00+00:00",
    }
    assert asked(tick(instance, "nightly_14d", now)) == {
        "seoul": "2024-06-09T15:00:00+00:00",
        "delhi": "2024-06-09T18:30:00+00:00",
    }


def test_a_site_is_not_due_while_its_run_is_underway_or_once_it_has_issued(lake, instance):
    lake.store.put("sites/a.yaml", f"{PLACE}UTC".encode())
    (request,) = tick(instance, "nightly_7d", "2024-06-10T00:01+00:00")
    run = instance.create_run_for_job(defs.resolve_job_def("update"), run_config=request.run_config, tags=request.tags)
    assert tick(instance, "nightly_7d", "2024-06-10T00:16+00:00") == []
    instance.delete_run(run.run_id)
    archive.add(lake, "a", pd.DataFrame({"horizon": ["7d"], "issued_at": pd.Timestamp("2024-06-10", tz="UTC")}))
    assert tick(instance, "nightly_7d", "2024-06-10T23:46+00:00") == []
    assert asked(tick(instance, "nightly_7d", "2024-06-11T00:01+00:00")) == {"a": "2024-06-11T00:00:00+00:00"}


def test_weather_is_fetched_in_the_hour_before_an_issue_for_sites_that_opted_in(lake, instance):
    lake.store.put("sites/a.yaml", f"{PLACE}UTC".encode())
    assert tick(instance, "before_each_issue", "2024-06-10T14:20+00:00") == []
    lake.store.put("sites/a.yaml", f"{PLACE}UTC\nopen_meteo: true".encode())
    assert [len(tick(instance, "before_each_issue", f"2024-06-10T{hour}:20+00:00")) for hour in (13, 14, 15, 23)] == [
        0,
        1,
        0,
        1,
    ]


def test_the_sensor_waits_until_a_file_has_stopped_growing(lake, instance):
    cursor = None

    def look():
        nonlocal cursor
        context = dg.build_sensor_context(instance, cursor, definitions=defs)
        result = defs.resolve_sensor_def("new_files").evaluate_tick(context)
        cursor = result.cursor
        return list(asked(result.run_requests))

    lake.store.put("sites/a.yaml", f"{PLACE}UTC".encode())
    assert [look(), look(), look()] == [[], ["a"], []]
    for size in (10, 20):
        lake.store.put("landing/a/new.csv", b"x" * size)
        assert look() == []
    assert [look(), look()] == [["a"], []]
