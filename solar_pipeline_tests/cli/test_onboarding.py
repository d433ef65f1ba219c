"""From files as they come to a lake that holds all of them, with `add` alone; and then the next day's files."""

import re
import shlex
import sys

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.cli import adding
from solar_pipeline.core.sun import clear_sky
from solar_pipeline.operations import timing
from solar_pipeline.operations.findings import site_findings
from solar_pipeline.operations.landing import listing
from solar_pipeline.stages import ingestion
from solar_pipeline_tests.cli.test_add_and_inspect import PLACE, run
from solar_pipeline_tests.ingest.reading import series, utc
from solar_pipeline_tests.ingest.test_stated import zipped

CHINA = ["--latitude", "38", "--longitude", "120", "--timezone", "Asia/Shanghai"]
NOON = ["--set", 'forecast={issued: "12:00"}']
# Hours of UTC, at a site whose noon is at 04:00 UTC.
SUN = np.tile(np.cos((np.arange(24) + 0.5 - 4) * np.pi / 12).clip(0).round(2), 4)
SIDE_BY_SIDE = series(
    "nwp_irradiance,nwp_direct,irradiance,power", [f"{900 * s},5,{800 * s},{2 * s}" for s in SUN], "2024-03-20"
)


def table(lake, name="raw_observations"):
    site = lake.site("roof")
    ingestion.landed_files(lake, site)
    for year in listing.data_years(lake, site):
        getattr(ingestion, name)(lake, site, year)
    return lake.read_all(name, "roof")


def drop(lake, name, content):
    lake.store.put(f"landing/roof/{name}", content if isinstance(content, bytes) else content.encode())


def errors(lake):
    return ingestion.landed_files(lake, lake.site("roof")).set_index("file")["error"].dropna().to_dict()


def findings(lake):
    """Those on the files themselves: the made-up weather is no real sky's."""
    found = site_findings(lake, lake.site("roof")).query("action != 'set aside'")
    return dict(zip(found.check, found.message, strict=True))


def likely(result, *blanks):
    """The options that a refusal proposes, filled in."""
    options = re.search(r"Likely.*?: (.*)", result.stderr)[1]
    return shlex.split(options.replace("{", "{{").replace("}", "}}").replace("...", "{}").format(*blanks))


def assert_both_sides(lake):
    measured, forecast = table(lake), table(lake, "weather_forecasts")
    assert measured["time"][0] == utc("2024-03-20")[0]
    assert list(measured[["ghi", "ac_power"]].max()) == pytest.approx([792, 1980])
    assert list(forecast[["ghi", "nwp_direct"]].max()) == pytest.approx([891, 5])
    assert "ac_power" not in forecast
    assert lake.site("roof").day_ahead.issue_time.hour == 12


def test_one_refusal_says_all_that_a_file_with_both_sides_needs(lake, write):
    file = write("a.csv", SIDE_BY_SIDE)
    options = likely(run("add", "roof", file, *CHINA), "12:00", "MW")
    assert run("add", "roof", file, *CHINA, *options).exit_code == 0
    assert_both_sides(lake)
    assert run("add", "roof", file, *options).exit_code == 0
    assert len(lake.site("roof").sources) == 2


def test_a_terminal_needs_one_try(lake, write, monkeypatch):
    terminal = type("Terminal", (), {"stdin": type("In", (), {"isatty": lambda: True}), "stderr": sys.stderr})
    monkeypatch.setattr(adding, "sys", terminal)
    assert run("add", "roof", write("a.csv", SIDE_BY_SIDE), *CHINA, typed="noon\n12:00\n\nMW\n\n\n").exit_code == 0
    assert_both_sides(lake)


def test_the_sides_may_be_added_one_after_the_other(lake, write):
    file = write("a.csv", SIDE_BY_SIDE)
    measured = "columns={ghi: {from: irradiance, unit: W/m2}, ac_power: {from: power, unit: MW}}"
    assert run("add", "roof", file, *CHINA, "--set", measured, "--set", "time.zone=UTC").exit_code == 0
    assert run("add", "roof", file, *NOON, "--set", "units={nwp_irradiance: W/m2}").exit_code == 0
    assert_both_sides(lake)


def test_the_next_file_may_hold_one_side_only(lake, write):
    file = write("a.csv", SIDE_BY_SIDE)
    run("add", "roof", file, *CHINA, *likely(run("add", "roof", file, *CHINA), "12:00", "MW"))
    blank = series("nwp_irradiance,nwp_direct,irradiance,power", ["7,5,,"] * 2, "2024-03-25 03:00")
    assert run("add", "roof", write("b.csv", blank)).exit_code == 0
    drop(lake, "c.csv", series("nwp_irradiance,nwp_direct", ["8,5"] * 2, "2024-03-26 03:00"))
    drop(lake, "d.csv", series("irradiance,power", ["9,1"] * 2, "2024-03-25 03:00"))
    assert errors(lake) == {}
    assert list(table(lake, "weather_forecasts")["ghi"][-4:]) == [7, 7, 8, 8]
    assert list(table(lake)["ac_power"][-2:]) == [1000, 1000]


def test_options_leave_alone_the_files_that_were_added_before(lake, write):
    write("nwp.csv", series("GHI (W/m2)", [1, 2]))
    folder = write("meter.csv", series("Power (kW)", [1, 2])).parent
    assert run("add", "roof", folder, *PLACE).exit_code == 1
    assert run("add", "roof", folder, *NOON).exit_code == 0
    assert [bool(source.forecast) for source in lake.site("roof").sources] == [False, True]


def test_a_forecast_is_not_added_with_its_wind_direction_alone(lake, write):
    file = write("fcst.csv", series("Temperature,WindDirection,Cloud", ["20,90,3"] * 2))
    options = likely(run("add", "roof", file, *PLACE, *NOON))
    assert (
        "Forecast columns: temp_air, wind_direction, Cloud" in run("add", "roof", file, *PLACE, *NOON, *options).stdout
    )


def test_a_measured_column_is_no_predictor(lake, write):
    run("add", "roof", write("a.csv", series("GHI (W/m2),sky,actual", ["1,2,3"] * 2)), *PLACE, *NOON)
    assert list(table(lake, "weather_forecasts").filter(["ghi", "sky", "actual"])) == ["ghi", "sky"]


def test_rounds_are_issues_of_their_own(lake, write):
    text = "round,Time,GHI (W/m2)\n" + "".join(f"{n},2024-06-02 1{h}:00,{n}\n" for n in (1, 2) for h in range(3))
    file = write("forecast.csv", text)
    assert run("add", "roof", file, *PLACE, *likely(run("add", "roof", file, *PLACE), "10:00", "17:00")).exit_code == 0
    issues = table(lake, "weather_forecasts").groupby("issued_at")["ghi"].mean()
    assert issues.to_dict() == dict(zip(utc("2024-06-01 08:00", "2024-06-01 15:00"), [1, 2], strict=True))


def test_a_week_ahead_is_one_issue(lake, write):
    file = write("nwp_2024-06-01.csv", series("GHI (W/m2)", [1] * 168, "2024-06-02"))
    refused = run("add", "roof", file, *PLACE, *NOON)
    assert "it becomes 7 issues" in refused.stderr
    assert run("add", "roof", file, *PLACE, *likely(refused)).exit_code == 0
    drop(lake, "nwp_2024-06-02.csv", series("GHI (W/m2)", [2] * 168, "2024-06-03"))
    assert list(table(lake, "weather_forecasts")["issued_at"].unique()) == utc("2024-06-01 10:00", "2024-06-02 10:00")


def test_a_dropped_file_whose_issues_lie_ahead_is_a_finding(lake, write):
    run("add", "roof", write("nwp_hist.csv", series("GHI (W/m2)", [1, 2])), *PLACE, *NOON, "--set", "time.zone=UTC")
    drop(lake, "nwp_new.csv", series("GHI (W/m2)", [1] * 168, f"{timing.now():%Y-%m-%d}"))
    assert errors(lake) == {}
    assert "`forecast`" in findings(lake)["issue_times"]


def test_late_weather_names_the_issue_time_that_would_use_it(lake, write):
    file = write("nwp.csv", series("GHI (W/m2)", [1] * 48))
    assert "--issue-time 12:00" in run("add", "roof", file, *PLACE, *NOON, "--issue-time", "9:00").stdout
    table(lake, "weather_forecasts")
    assert "An `issue_time` of 12:00 would use it" in findings(lake)["late_weather"]
    assert run("add", "roof", "--issue-time", "12:00").exit_code == 0
    assert findings(lake) == {}


def test_the_next_file_joins_the_source_that_knows_its_header(lake, write):
    run("add", "roof", write("nwp_hist.csv", series("g", [1, 2])), *PLACE, *NOON, "--set", "units={g: W/m2}")
    assert run("add", "roof", write("nwp_2024-06-02.csv", series("g", [3, 4], "2024-06-02"))).exit_code == 0
    drop(lake, "2024-06-03.csv", series("G", [5, 6], "2024-06-03"))
    assert list(table(lake, "weather_forecasts")["ghi"]) == [1, 2, 3, 4, 5, 6]
    lake.store.remove("landing/roof/nwp_hist.csv")
    assert list(table(lake, "weather_forecasts")["ghi"]) == [3, 4, 5, 6]


def test_one_header_does_not_mix_forecasts_with_measurements(lake, write):
    run("add", "roof", write("weather.csv", series("GHI (W/m2)", [1, 2])), *PLACE, *NOON)
    for name, value in {"weather 2.csv": 3, "measured.csv": 7, "mast.csv": 9}.items():
        drop(lake, name, series("GHI (W/m2)", [value] * 2, "2024-06-02"))
    assert list(table(lake, "weather_forecasts")["ghi"]) == [1, 2, 3, 3]
    assert list(table(lake)["ghi"]) == [7, 7]
    assert "whether it holds a forecast or measurements" in errors(lake)["mast.csv"]


def test_a_file_for_each_inverter(lake, write):
    files = [write(f"inv{n}_2024-12-31.csv", series("Power (kW)", [n, n], "2024-12-31 10:00")) for n in (1, 2)]
    assert run("add", "roof", *files, *PLACE, *likely(run("add", "roof", *files, *PLACE))).exit_code == 0
    drop(lake, "inv1_2024-12-31 (1).csv", files[0].read_text())
    drop(lake, "inv1_2025-01-01.csv", series("Power (kW)", [4, 4], "2025-01-01 10:00"))
    assert list(table(lake)["ac_power"].fillna(-1)) == [3, 3, -1, -1]
    drop(lake, "inv2_2025-01-01.csv", series("Power (kW)", [5, 5], "2025-01-01 10:00"))
    assert list(table(lake)["ac_power"]) == [3, 3, 9, 9]


def test_an_inverter_that_comes_later_is_asked_about_or_named(lake, write):
    run("add", "roof", write("east.csv", series("Power (kW)", [1, 2])), *PLACE)
    west = write("west.csv", series("Power (kW)", [5, 5]))
    assert "sum_over=files" in run("add", "roof", west).stderr
    drop(lake, "west.csv", west.read_text())
    table(lake)
    assert "Only one counts" in findings(lake)["devices"]
    assert run("add", "roof", west, "--set", "sum_over=files").exit_code == 0
    assert (list(table(lake)["ac_power"]), findings(lake)) == ([6, 7], {})


def test_an_inverter_missing_from_a_whole_file_is_no_cloud(lake, write):
    def day(date, names):
        return "Time,Inverter,Power (kW)\n" + "".join(f"{date} 1{h}:00,{n},2\n" for h in (0, 1) for n in names)

    run("add", "roof", write("a.csv", day("2024-06-01", "abc")), *PLACE, "--set", "sum_over=Inverter")
    drop(lake, "b.csv", day("2024-06-02", "ab"))
    assert list(table(lake)["ac_power"].fillna(-1)) == [6, 6, -1, -1]


def test_a_zip_of_many_files_is_added_or_dropped(lake, tmp_path):
    days = {f"day{n}.csv": series("Power (kW)", [n, n], f"2024-06-0{n}") for n in range(1, 5)}
    first, second = (dict(list(days.items())[part]) for part in (slice(2), slice(2, 4)))
    (tmp_path / "june.zip").write_bytes(zipped(first | {"../outside.csv": days["day1.csv"]}))
    assert run("add", "roof", tmp_path / "june.zip", *PLACE).exit_code == 0
    assert [file.name for file in lake.landed("roof")] == ["june/day1.csv", "june/day2.csv"]
    drop(lake, "more.zip", zipped(second | {"empty.csv": ""}))
    assert list(table(lake)["ac_power"]) == [1, 1, 2, 2, 3, 3, 4, 4]
    assert errors(lake) == {"more.zip/empty.csv": "It is empty."}


def test_a_site_without_an_altitude_has_the_clear_sky_of_its_height(lake):
    """NOAA gives 2,317 m for its station at Alamosa, where a clear sky at sea level would be a sixth too dim."""
    place = ["--latitude", "37.7", "--longitude", "-105.92", "--timezone", "America/Denver"]
    assert run("add", "roof", *place, "--capacity-kw", "8").exit_code == 0
    site, noon = lake.site("roof"), pd.DatetimeIndex(["2024-06-21 19:00"], tz="UTC")

    stated, at_sea = (clear_sky(site.model_copy(update={"altitude": metres}), noon).ghi.item() for metres in (2317, 0))
    assert clear_sky(site, noon).ghi.item() == pytest.approx(stated, rel=0.01)
    assert stated > 1.1 * at_sea
