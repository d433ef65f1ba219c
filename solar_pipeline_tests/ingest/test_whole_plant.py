"""The plant's output is read whole, or asked about."""

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.core.errors import Unsettled
from solar_pipeline_tests.ingest.reading import reading, rows, series

NAN = np.nan


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        ("inv3_ac_power_w__8,ac_power_kw_7", "2000,7"),
        ("Leistung Pro Wechselrichter | Ost (kW),Leistung Pro Wechselrichter | West (kW),Gesamtanlage (kW)", "3,4,7"),
        ("Inverter 1 (kW),Inverter 2 (kW),Total (kW)", "3,4,7"),
        ("East Power (kW),West Power (kW),Total Power (kW)", "3,4,7"),
        ("Inverter A Power (kW),Plant Power (kW)", "3,7"),
    ],
)
def test_the_total_wins_over_its_parts(headers, cells):
    assert list(rows(series(headers, [cells] * 2))["ac_power"]) == [7, 7]


def test_a_total_without_a_unit_is_asked_about_and_not_passed_over():
    with pytest.raises(Unsettled, match=r"'Plant power'.*states no unit"):
        rows(series("Inv1 power (kW),Plant power", ["3,7"] * 2))


def test_one_inverter_is_not_preferred_to_a_meter():
    with pytest.raises(Unsettled, match=r"Both 'inv2_ac_power_w' and 'meter_power_kw'"):
        rows(series("inv2_ac_power_w,meter_power_kw", ["1000,3"] * 2))


def test_a_header_that_stands_twice_is_never_read_as_one():
    text = series("Pac,Pac", ["1000,2000"] * 2)
    for source in ({}, {"units": {"Pac": "W"}}, {"columns": {"ac_power": {"from": "Pac", "unit": "W"}}}):
        with pytest.raises(Unsettled, match="Pac #2"):
            rows(text, **source)
    for headers, power in ((["Pac", "Pac #2"], 3), ("Pac #1", 1), ("Pac #2", 2)):
        assert rows(text, columns={"ac_power": {"from": headers, "unit": "W"}})["ac_power"][0] == power


def by_inverter(readings, header="Power (kW)", start="2024-06-01 10:00"):
    """`readings` has each inverter's value for each hour. None is a missing row."""
    lines = [
        f"{pd.Timestamp(start) + pd.Timedelta(hours=hour)},{name},{values[hour]}"
        for hour in range(len(readings["a"]))
        for name, values in readings.items()
        if values[hour] is not None
    ]
    return "\n".join([f"Time,Inverter,{header}", *lines])


def test_inverters_in_a_column_are_offered_as_a_sum_even_when_they_agree():
    with pytest.raises(Unsettled, match="sum_over") as raised:
        rows(by_inverter({"a": [1, 2, 3], "b": [1, 2, 3]}))
    assert raised.value.proposal == "Inverter"


def test_a_missing_inverter_is_no_cloud_but_may_sleep_in_the_dark():
    found = reading(by_inverter({"a": [0, 1, 2, 3, 4], "b": [None, 10, None, "", 40]}), sum_over="Inverter")
    assert list(found.rows["ac_power"]) == pytest.approx([0, 11, NAN, NAN, 44], nan_ok=True)
    assert "2 devices were added up; 2 intervals lack one" in found.notes[-1]


def test_each_inverter_has_its_own_counter():
    text = by_inverter({"a": [100, 101, 103, 106], "b": [9000, 9010, 9030, 9060]}, "E")
    found = rows(text, sum_over="Inverter", columns={"ac_power": {"from": "E", "unit": "kWh", "counter": "lifetime"}})
    assert list(found["ac_power"]) == pytest.approx([NAN, 11, 22, 33], nan_ok=True)


def test_inverters_with_their_own_stamps_are_added_on_one_grid():
    times = {"a": pd.date_range("2024-06-01 10:00", periods=12, freq="5min")}
    times["b"] = times["a"] + pd.Timedelta(seconds=20)
    lines = [f"{time},{name},{power}" for name, power in (("a", 1), ("b", 2)) for time in times[name]]
    found = rows("\n".join(["Time,Inverter,Power (kW)", *lines]), sum_over="Inverter").dropna()
    assert list(found["time"]) == list(times["a"].tz_localize("UTC"))
    assert list(found["ac_power"]) == pytest.approx([3] * 12)


def test_inverters_pass_through_the_hour_that_comes_twice():
    lines = [f"2024-10-27 0{hour}:00,{name},1" for hour in (1, 2, 2, 3) for name in "ab"]
    found = rows("\n".join(["Time,Inverter,Power (kW)", *lines]), "Europe/Berlin", sum_over="Inverter")
    assert list(found["ac_power"]) == [2] * 4


def test_a_total_among_the_inverters_is_not_added_to_them():
    with pytest.raises(Unsettled, match="already a sum"):
        rows(by_inverter({"a": [1, 2], "b": [1, 2], "Total": [2, 4]}), sum_over="Inverter")


@pytest.mark.parametrize(
    ("counter", "totals", "added"),
    [
        ("lifetime", [50, 51, 52, 52, 52, 55, 56], [NAN, 1, 1, 1, 1, 1, 1]),
        ("lifetime", [50, 51, 52, *[52] * 5, 58, 59], [NAN, 1, 1, *[NAN] * 6, 1]),
        ("lifetime", [50, 51, 52, 52, 52, 53, 54], [NAN, 1, 1, 0, 0, 1, 1]),  # an outage
        ("lifetime", [50, 51, 52, 65535, 54, 55], [NAN, 1, 1, 1, 1, 1]),
        ("lifetime", [50, 51, 52, 70, 70, 55, 56], [NAN, 1, 1, 1, 1, 1, 1]),
        ("lifetime", [50, 51, 52, 53, 65535], [NAN, 1, 1, 1, NAN]),
        ("lifetime", [50, 51, 52, 9000, 9001], [NAN, 1, 1, NAN, 1]),  # another meter
        ("lifetime", [900, 901, 902, 700, 701], [NAN, 1, 1, NAN, 1]),
        ("daily", [1, 2, 3, 999, 5, 6], [1] * 6),
        ("daily", [1, 2, 2, 2, 5, 6], [1] * 6),
    ],
)
def test_a_counter_that_freezes_or_leaps(counter, totals, added):
    columns = {"ac_power": {"from": "E", "unit": "kWh", "counter": counter}}
    found = rows(series("E", totals, step="15min"), columns=columns)
    assert list(found["ac_power"] / 4) == pytest.approx(added, nan_ok=True)


def test_a_daily_counter_is_known_after_a_dull_day():
    days = np.outer([1, 5, 2], np.clip(np.arange(24) - 8, 0, 8))
    found = rows(series("Yield (kWh)", days.ravel(), "2024-06-01 00:00"))
    assert list(found.groupby(found["time"].dt.day)["ac_power"].sum()[[1, 2, 3]]) == [8, 40, 16]


@pytest.mark.parametrize(
    ("headers", "offered", "never"),
    [
        ("ProductionRevenue,SolarUsageKwh", "SolarUsageKwh", "Revenue"),
        ("Yield (€),Roof", "Roof", "€"),
        ("PANEL_MODULE_TEMP,RADIATION", "RADIATION", "TEMP"),
    ],
)
def test_advice_offers_neither_money_nor_heat(headers, offered, never):
    with pytest.raises(Unsettled) as raised:
        rows(series(headers, ["0.4,0.7"] * 2))
    assert offered in raised.value.proposal
    assert never not in f"{raised.value} {raised.value.proposal}"
