"""The intraday forecast in operation: its schedules, its archive, and how its absence shows."""

import duckdb
import pandas as pd
import pytest

from solar_pipeline.lake import Part
from solar_pipeline.operations import archive, timing
from solar_pipeline_tests.synthetic_site import SITE_FILE, command_line, land, weather

QUARTER, HOUR, DAY = pd.Timedelta(minutes=15), pd.Timedelta(hours=1), pd.Timedelta(days=1)
START = pd.Timestamp("2024-05-30", tz="UTC")


def issue(at, mean=1.0):
    starts = pd.date_range(at, periods=2, freq=QUARTER)
    times = {"issued_at": at, "valid_at": starts, "valid_until": starts + QUARTER}
    return pd.DataFrame(times | {"target": "ac_power", "horizon": "intraday", "total": False, "mean": mean})


@pytest.fixture
def archived(lake):
    """Five days of issues across a month's end, one of them revised. Returns every row as it was written."""
    for at in pd.date_range(START, START + 4 * DAY, freq="6h"):
        archive.add(lake, "plant", issue(at))
    archive.add(lake, "plant", issue(START + 6 * HOUR, mean=2.0))
    return every_row(lake)


def every_row(lake):
    files = f"{lake.store.location('forecasts')}/**/*.parquet"
    return duckdb.sql(f"SELECT * FROM '{files}' ORDER BY issued_at, revision, valid_at").df()


def test_older_issues_move_into_a_file_a_month_with_every_row_as_it_was(lake, archived):
    archive.compact(lake, "plant", "intraday")
    names = lake.store.names("forecasts/site=plant/intraday")
    assert names[:3] == ["2024-05.parquet", "2024-06.parquet", "20240602T000000Z-r0001.parquet"] and len(names) == 7
    pd.testing.assert_frame_equal(every_row(lake), archived)
    assert archive.latest(lake, "plant", "intraday", START + 7 * HOUR)["mean"].tolist() == [2, 2]
    assert set(archive.latest(lake, "plant", "intraday", START + 47 * HOUR).issued_at) == {START + 42 * HOUR}
    assert archive.latest(lake, "plant", "intraday", START - HOUR).empty
    assert len(archive.unseen(lake, "plant", "intraday", pd.DataFrame())) == len(archived)


def test_a_replay_into_a_closed_month_adds_a_revision_only_if_it_differs(lake, archived):
    archive.compact(lake, "plant", "intraday")
    archive.add(lake, "plant", issue(START))
    assert len(every_row(lake)) == len(archived)
    archive.add(lake, "plant", issue(START + 6 * HOUR, mean=3.0))
    assert set(archive.latest(lake, "plant", "intraday", START + 6 * HOUR).revision) == {3}


def test_a_kill_during_compaction_loses_and_doubles_nothing(lake, archived, monkeypatch):
    with monkeypatch.context() as killed, pytest.raises(ZeroDivisionError):
        killed.setattr(lake, "remove", lambda part: 1 / 0)
        archive.compact(lake, "plant", "intraday")
    assert len(archive.latest(lake, "plant", "intraday", START)) == 2
    archive.compact(lake, "plant", "intraday")
    pd.testing.assert_frame_equal(every_row(lake), archived)


def test_it_is_fitted_at_night_then_issued_from_new_files_and_missed_within_hours(lake, ticks, monkeypatch):
    now = timing.now().floor("D") + 10 * HOUR + pd.Timedelta(minutes=1)
    now += DAY if now < timing.now() else 0 * DAY  # Dagster's own clock is the true one, and must not be ahead
    monkeypatch.setattr(timing, "now", lambda: now)
    today = now.tz_localize(None).normalize()
    measured, forecast = weather(today - 12 * DAY, today + 2 * DAY)
    lake.store.put("sites/plant.yaml", f"{SITE_FILE}intraday: {{every_minutes: 60, hours: 2}}".encode())
    land(lake, "plant", "forecast.csv", forecast)
    land(lake, "plant", "meter.csv", measured[measured.time < now - 2 * HOUR])
    assert command_line("run", "--horizon", "intraday").exit_code == 0
    assert ticks.schedule("nightly_intraday") == ticks.schedule("intraday") == []
    assert ticks.said.startswith("Next due: plant, at")
    model = lake.footer(Part("model_arrays", "plant", "intraday"))

    now += HOUR
    land(lake, "plant", "latest.csv", measured[measured.time.between(now - 3 * HOUR, now - HOUR)])
    assert ticks.execute(ticks.schedule("intraday")) == ["issue_intraday plant"]
    rows = archive.latest(lake, "plant", "intraday")
    assert len(rows) == 8 and rows.valid_at[0] == rows.issued_at[0] == rows.measured_until[0] == now.floor("h")
    assert lake.footer(Part("model_arrays", "plant", "intraday")) == model

    land(lake, "plant", "later.csv", measured[measured.time.between(now - HOUR, now + HOUR)])
    assert command_line("run", "--horizon", "intraday").exit_code == 0
    assert set(archive.latest(lake, "plant", "intraday").revision) == {1}
    assert "intraday" not in command_line("status").stdout
    now += 4 * HOUR
    assert "No forecast has been issued since" in command_line("status").stdout
