"""Two months of nights at a real plant, with the mishaps of real operation."""

import pandas as pd
import pytest

from solar_pipeline.operations import archive
from solar_pipeline.operations.occasion import Asked
from solar_pipeline.orchestration.runs import run_sites
from solar_pipeline_tests.synthetic_site import cli

pytestmark = pytest.mark.servers
DAY = pd.Timedelta(days=1)
NIGHTS = pd.date_range("2020-03-01 15:00", periods=60)
HISTORY_STARTS = pd.Timestamp("2020-01-15")
LATE, CORRUPT, NO_WEATHER, OUTAGE = 10, 20, 30, range(40, 47)
SITE_FILE = """
latitude: 37.0508
longitude: 126.5103
timezone: Asia/Seoul
plant: {capacity_kw: 1000, tilt: 30}
day_ahead: {issue_time: 15:00}
sources:
  - files: energy-*
    time: {column: time, marks: end}
    columns:
      ac_power: {from: dangjin, unit: kWh}
  - files: forecast-*
    time: {column: Forecast_time, marks: instant}
    forecast: {issued: 15:00, days_before: 1}
    columns:
      temp_air: {from: Temperature, unit: degC}
      relative_humidity: {from: Humidity, unit: "%"}
    extra: [Cloud]
"""


def deliveries(folder):
    """For each night, the meter's hours since the night before and tomorrow's weather forecast."""
    energy, forecast = pd.read_csv(folder / "energy.csv"), pd.read_csv(folder / "dangjin_fcst.csv")
    day, clock = energy.time.str.split(expand=True).T.to_numpy()
    ends, valid_day = (
        pd.to_datetime(day) + pd.to_timedelta(clock),
        pd.to_datetime(forecast.Forecast_time).dt.normalize(),
    )
    for since, night in zip([HISTORY_STARTS, *NIGHTS[:-1]], NIGHTS, strict=True):
        hours = energy[(ends > since) & (ends <= night)]
        weather = forecast[(valid_day > since + DAY) & (valid_day <= night + DAY)]
        yield hours.to_csv(index=False).encode(), weather.to_csv(index=False).encode()


def test_every_night_has_a_rightly_labelled_forecast(lake, shared_data, tmp_path):
    lake.store.put("sites/dangjin.yaml", SITE_FILE.encode())
    held_back, troubled = {}, []
    for night, (energy, weather) in enumerate(deliveries(shared_data / "dangjin")):
        files, held_back = held_back, {}
        name = f"energy-{night:02d}.csv"
        if night in (LATE, CORRUPT):
            held_back[name] = energy
        if night != LATE and night not in OUTAGE:
            files[name] = bytes(range(256)) if night == CORRUPT else energy
        if night != NO_WEATHER:
            files[f"forecast-{night:02d}.csv"] = weather
        for name, content in files.items():
            lake.store.put(f"landing/dangjin/{name}", content)
        (outcome,) = run_sites(lake, ["dangjin"], Asked(("day_ahead",), NIGHTS[night].isoformat()))
        troubled += [(night, "energy-20.csv" in problem) for problem in outcome.problems]
    assert troubled == [(CORRUPT, True)]

    site, forecasts = lake.site("dangjin"), [lake.read(part) for part in lake.parts(archive.TABLE, "dangjin")]
    assert [site.local(rows.issued_at)[0] for rows in forecasts] == list(NIGHTS)
    for night, rows in enumerate(forecasts):
        tomorrow = rows[(site.dates(rows.valid_at) == NIGHTS[night].normalize() + DAY) & ~rows.total]
        assert len(tomorrow) == 24 and tomorrow.q50.notna().all() and tomorrow.q50.max() > 0
        assert set(tomorrow.basis[tomorrow.q50 > 0]) == {"climatology" if night == NO_WEATHER else "sky forecast"}

    days = ("--start", f"{NIGHTS[0] + DAY:%F}", "--end", f"{NIGHTS[-1] + DAY:%F}", "--refit-every", 1)
    assert (
        cli("backtest", "dangjin", "--task", "day_ahead", *days, "--output", tmp_path / "replay.parquet").returncode
        == 0
    )
    replayed = pd.read_parquet(tmp_path / "replay.parquet")
    for night in set(range(60)) - {LATE, CORRUPT}:
        rows = forecasts[night].query("not total").drop(columns=["total", "revision", "written_at"])
        same_issue = replayed[replayed.issued_at == rows.issued_at[0]].reset_index(drop=True)
        pd.testing.assert_frame_equal(rows, same_issue[rows.columns], atol=0.01, obj=f"night {night}")
