"""Made-up rows under the headers that inverter portals and weather stations export."""

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.aggregation.hourly import to_hours
from solar_pipeline.core.errors import ReadError, Unsettled
from solar_pipeline_tests.ingest.reading import reading, rows, series, utc

SUNNY_EXPLORER = (
    "sep=;\nVersion CSV1|Tool SE|Delimiter semicolon|Decimalpoint comma\n\n;SN: 1;SN: 1;SN: 2;SN: 2\n"
    ";Gesamtertrag;Leistung;Gesamtertrag;Leistung\n;Counter;Analog;Counter;Analog\ndd.MM.yyyy HH:mm;kWh;kW;kWh;kW\n"
    "01.06.2024 10:00;10,000;0,000;20,000;0,000\n01.06.2024 11:00;11,500;1,500;22,000;2,000\n"
)
POWER_HOURLY = (
    "-BEGIN HEADER-\nNASA/POWER Hourly\nDates (month/day/year): in UTC\nALLSKY_SFC_SW_DWN   Irradiance (MJ/hr)\n"
    "-END HEADER-\nYEAR,MO,DY,HR,ALLSKY_SFC_SW_DWN\n2024,6,1,9,0\n2024,6,1,10,1.8\n"
)
DAVIS_DESKTOP = (
    "\t\tSolar\tSolar\tHi Solar\nDate\tTime\tRad.\tEnergy\tRad.\n"
    "6/21/24\t10:00 a\t1\t2\t3\n6/21/24\t11:00 a\t500\t43\t900\n"
)


@pytest.mark.parametrize(
    ("text", "last"),
    [
        (SUNNY_EXPLORER, {"ac_power": 3.5}),
        (POWER_HOURLY, {"ghi": 500}),
        (DAVIS_DESKTOP, {"ghi": 500}),
        (
            series("Solar Rad - W/m^2,Hum - %,High Wind Speed - km/h", ["500,40,36"] * 2).replace(
                "Time", "Date & Time"
            ),
            {"ghi": 500, "relative_humidity": 40, "wind_gust": 10},
        ),
    ],
)
def test_the_hour_from_ten(text, last):
    row = rows(text).iloc[-1]
    assert row["time"].hour == 10
    assert row.iloc[3:].to_dict() == pytest.approx(last)


@pytest.mark.parametrize(
    ("headers", "cells", "read"),
    [
        ("Theoretical Yield (kWh),Energy (kWh)", "9,2", {"ac_power": 4}),
        ("Energy Generated (kWh)", "2", {"ac_power": 4}),
        ("Inverter 1 Yield (kWh),Total Energy (kWh)", "1,0", {"ac_power": 0}),
        ("Inv1 Eac (Wh)", "2000", {"ac_power": 4}),
        ("Total Generation (kWh),Daily Generation (kWh)", "900,0", {"ac_power": 0}),
        ("Vpv1(V),PacR(W),Pac(W),Temperature(℃)", "300,1000,3000,55", {"ac_power": 3}),
        ("Vpv1(V),Pac(W),Ambient temp(℃)", "300,3000,20", {"ac_power": 3, "temp_air": 20}),
        ("Energy | A (Wh),Energy | B (Wh),Total system (Wh)", "5,15,0", {"ac_power": 0}),
        ("Hourly Rain(mm),Relative Pressure(hPa),Pressure(hPa)", "4,1013,900", {"precipitation": 2, "pressure": 9e4}),
        ("Solar,Temperature,Precip. Rate", "500 w/m²,68 °F,1 in", {"ghi": 500, "temp_air": 20}),
        ("SWin (W/m2),SWout (W/m2),temp_air", "500,100,20", {"ghi": 500, "temp_air": 20}),
        ("ac_power_kw__315", "4", {"ac_power": 4}),
        ("Power (W)", '="4000"', {"ac_power": 4}),
        ("Power (W)", '"=""4000"""', {"ac_power": 4}),
        ("Power (W)", '"""4000"""', {"ac_power": 4}),
        ("Energy Produced (Wh)", '"2,000"', {"ac_power": 4}),
    ],
)
def test_the_right_columns_are_read(headers, cells, read):
    found = rows(series(headers, [cells] * 2, step="30min"))
    assert found.iloc[0, 3:].to_dict() == pytest.approx(read)


def test_weather_without_a_unit_is_named():
    assert "'Wind' states no unit" in reading(series("Wind,Irradiance (W/m2)", ["4,500"] * 2)).notes[0]


def test_power_without_a_unit_is_asked_for_with_an_answer_that_keeps_the_other_columns():
    text = series('ghi,ac_power,"RH, %"', ["500,4000,50"] * 2)
    with pytest.raises(Unsettled) as raised:
        rows(text)
    assert list(raised.value.proposal) == ["ac_power"]
    assert rows(text, units={"ac_power": "W"}).iloc[0, 3:].to_dict() == {
        "ac_power": 4,
        "ghi": 500,
        "relative_humidity": 50,
    }


def test_the_time_of_a_days_peak_is_not_its_stamp():
    found = rows("Date,Yield (kWh),Peak Time\n2024-06-01,24,15:00\n2024-06-02,48,9:00\n2024-06-03,0,\n")
    assert list(found["time"]) == utc("2024-06-01", "2024-06-02", "2024-06-03")
    assert list(found["ac_power"]) == [1, 2, 0]


def test_a_header_with_winter_and_summer_time_follows_the_site():
    text = series("Power (kW)", [1, 2], "2024-01-15 10:00").replace("Time", "Time (CET/CEST)")
    assert rows(text, "Europe/Berlin")["time"][0] == utc("2024-01-15 09:00")[0]


def test_two_devices_with_their_own_stamps_are_not_one_series():
    lines = (f"{name},{value},2024-06-01T1{hour}:0{value}Z\n" for name, value in ("a1", "b7") for hour in range(4))
    text, power = "entity_id,state,last_changed\n" + "".join(lines), {"ac_power": {"from": "state", "unit": "kW"}}
    with pytest.raises(Unsettled, match="entity_id: a"):
        rows(text, columns=power)
    assert list(rows(text, columns=power, where={"entity_id": "b"})["ac_power"]) == [7] * 4


@pytest.mark.parametrize("text", ["<html><table><tr><td>2024-06-01", '[{"time": "2024-06-01", "kW": 1}]'])
def test_a_web_page_or_json_is_called_so(text):
    with pytest.raises(ReadError, match="web page, XML or JSON"):
        rows(text)


def test_inverters_are_not_passed_over_for_a_meter():
    with pytest.raises(Unsettled, match="Each of 'Inv1 Power"):
        rows(series("Inv1 Power (W),Inv2 Power (W),Meter Power (W)", ["1,2,3"] * 2))


def test_a_days_energy_comes_before_its_power():
    assert list(rows("Date,Power (kW),Energy (kWh)\n2024-06-01,5,48\n2024-06-02,4,24\n")["ac_power"]) == [2, 1]


@pytest.mark.parametrize(
    ("headers", "line", "hour"),
    [
        ("Commissioned,Time", "2020-01-01 09:00,2024-06-01 {}:00", 10),
        ("Date,Sunrise,Time", "2024-06-01,05:10,{}:00", 10),
        ("Datum,bis", "2024-06-01,{}:00", 9),
    ],
)
def test_the_stamp_is_told_from_other_times(headers, line, hour):
    text = f"{headers},Power (kW)\n" + "".join(f"{line.format(each)},{each}\n" for each in (10, 11, 12))
    assert rows(text)["time"][0] == utc(f"2024-06-01 {hour}:00")[0]


def test_a_log_of_changes_fills_its_hours_and_no_later_row_alters_them():
    seconds = np.cumsum(np.random.default_rng(0).integers(5, 200, 200))
    times = pd.Timestamp("2024-06-01 09:50") + pd.to_timedelta(seconds, "s")
    lines = ["Time,Power (kW)", *(f"{time},{time.hour}" for time in times)]
    whole = rows("\n".join(lines))
    assert list(to_hours(whole, "UTC")["ac_power"][:3]) == pytest.approx([10, 11, 12], abs=0.06)
    cut = rows("\n".join(lines[: 1 + (times.hour < 13).sum()]))
    assert list(to_hours(cut, "UTC")["ac_power"][:3]) == list(to_hours(whole, "UTC")["ac_power"][:3])
