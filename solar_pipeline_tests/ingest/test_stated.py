"""What a file states is believed, however it is packed."""

import io
import zipfile
from datetime import datetime

import pandas as pd
import pytest
import xlwt

from solar_pipeline.core.errors import ReadError
from solar_pipeline.ingest import files
from solar_pipeline_tests.ingest.reading import rows, series, utc

JANUARY = "2024-01-15 10:00,4\n2024-01-15 11:00,4\n"


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("Time,Power (kW)\nEurope/Lisbon (+01:00),\n" + JANUARY, "10:00"),
        ("Time zone: (UTC+03:00) Europe/Athens\nTime,Power (kW)\n" + JANUARY, "08:00"),
        ("# All times are in UTC\nTime,Power (kW)\n" + JANUARY, "10:00"),
        (
            "Local,Time (UTC),Power (kW)\n" + "".join(f"2024-01-15 1{h + 5}:00,2024-01-15 1{h}:00,4\n" for h in (0, 1)),
            "10:00",
        ),
        ("Local,Stamp,Power (kW)\n2024-01-15 15:00,2024-01-15T10:00Z,4\n2024-01-15 16:00,2024-01-15T11:00Z,4", "10:00"),
        ("Roof in Europe/Lisbon (UTC+01:00)\nTime,Power (kW)\n" + JANUARY, "10:00"),
        ("Time,UTC offset,Power (kW)\n" + JANUARY.replace(",", ",+03:00,"), "07:00"),
        ("Site,Roof\n#Time,Power (kW)\n" + JANUARY, "09:00"),
        ("Values at end of period\nTime,Power (kW)\n" + JANUARY, "08:00"),
        ("Period end: 31 January 2024\nTime,Power (kW)\n" + JANUARY, "09:00"),
        ("# Roof, east side\n# Time,Power (kW)\n" + JANUARY, "09:00"),
        ("# date time power_kW\n" + JANUARY.replace(",", " "), "09:00"),
        ("Time,Power (kW)\n# cleaned, checked\n" + JANUARY, "09:00"),
        ("Time,Power kW L1\n" + JANUARY, "09:00"),
        ("Time,Energy kWh (C)\n" + JANUARY, "09:00"),
    ],
)
def test_the_first_hour(text, start):
    first = rows(text, "Europe/Berlin").iloc[0]
    assert (first["time"], first["ac_power"]) == (*utc(f"2024-01-15 {start}"), 4)


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Start/End", "2024-06-01T10:00Z/2024-06-01T10:15Z", "2024-06-01T12:00Z/2024-06-01T12:30Z"),
        ("Interval", "2024-06-01T10:00Z/PT15M", "2024-06-01T12:00Z/PT30M"),
        ("Time,Duration (min)", "2024-06-01 10:00,15", "2024-06-01 12:00,30"),
        ("Time,Period [s]", "2024-06-01 10:00,900", "2024-06-01 12:00,1800"),
        ("Time,period", "2024-06-01 10:00,PT15M", "2024-06-01 12:00,PT30M"),
    ],
)
def test_a_row_lasts_as_long_as_it_says(header, first, second):
    found = rows(f"{header},Energy (Ws)\n{first},3600000\n{second},3600000\n")
    assert list(found["time"]) == utc("2024-06-01 10:00", "2024-06-01 12:00")
    assert list(found["ac_power"]) == pytest.approx([4, 2])


def test_stamps_from_one_o_clock_to_midnight_end_their_hours():
    assert rows(series("Energy (kWh)", [0, 1] * 12, "2024-06-01 01:00"))["time"][0] == utc("2024-06-01")[0]


@pytest.mark.parametrize("header", ["Time,Energy (kWh)", "Day,Energy (kWh)", "When,Load\n,kWh"])
def test_a_second_table_is_never_merged(header):
    with pytest.raises(ReadError, match="Line 51 starts a second table"):
        rows(series("Energy (kWh)", [0, 1] * 24) + f"\n{header}\n2024-06-04,12\n2024-06-05,12\n")


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_a_zip_of_one_file_is_that_file():
    content = zipped({"a.csv": series("Power (kW)", [1, 2]), "__MACOSX/._a.csv": "x"})
    assert list(rows(content)["ac_power"]) == [1, 2]


def test_a_zip_is_measured_before_it_is_unpacked(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10**6)
    with pytest.raises(ReadError, match="limit of 1 MB"):
        rows(zipped({"a.csv": "0" * 600_000, "b.csv": "0" * 600_000}))


def test_excel_97():
    book, content = xlwt.Workbook(), io.BytesIO()
    sheet, stamp = book.add_sheet("Roof"), xlwt.easyxf(num_format_str="DD/MM/YYYY hh:mm")
    sheet.write(0, 0, "Time"), sheet.write(0, 1, "Power (kW)")
    for row, power in ((1, 1.234), (2, 2)):
        sheet.write(row, 0, datetime(2024, 6, 1, 9 + row), stamp), sheet.write(row, 1, power)
    book.save(content)
    found = rows(content.getvalue())
    assert (list(found["time"].dt.hour), list(found["ac_power"])) == ([10, 11], [1.234, 2])
    with pytest.raises(ReadError, match="damaged"):
        rows(content.getvalue()[:700])


def test_midc_rows_may_go_on_beyond_the_header():
    text = "Year,DOY,MST,Global Horizontal [W/m^2]\n2024,153,959,400,7,8\n2024,153,1000,500,7,8\n"
    assert list(rows(text)["ghi"]) == [400, 500]


def open_meteo(offset, *tables):
    return f"latitude,longitude,utc_offset_seconds\n20,77,{offset}\n\n" + "\n".join(tables)


HOURLY = "time,shortwave_radiation (W/m²)\n{},400\n{},500\n"


@pytest.mark.parametrize(
    "stamps",
    [("2024-06-01T11:00", "2024-06-01T12:00"), ("2024-06-01T11:30", "2024-06-01T12:30"), (1717219800, 1717223400)],
)
def test_open_meteo_hours_in_india_are_whole_hours_of_utc(stamps):
    assert list(rows(open_meteo(19800, HOURLY.format(*stamps)))["time"]) == utc("2024-06-01 05:00", "2024-06-01 06:00")


def test_open_meteo_days_in_unix_time():
    midnights = [int(pd.Timestamp(day, tz="Europe/Berlin").timestamp()) for day in ("2024-06-01", "2024-06-02")]
    text = open_meteo(7200, "time,shortwave_radiation_sum (MJ/m²)\n{},8.64\n{},8.64\n".format(*midnights))
    assert list(rows(text, "Europe/Berlin")["time"]) == utc("2024-05-31 22:00", "2024-06-01 22:00")


def test_open_meteo_current_weather_does_not_hide_the_hours():
    current = "time,temperature_2m (°C)\n2024-06-01T09:15,20\n"
    text = open_meteo(0, current, HOURLY.format("2024-06-01T11:00", "2024-06-01T12:00"))
    assert list(rows(text)["ghi"]) == [400, 500]
