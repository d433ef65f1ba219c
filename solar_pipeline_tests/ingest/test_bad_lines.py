"""One bad line costs that line, and is named. Many mean that the file is misread."""

import random

import pytest

from solar_pipeline.core.errors import ReadError
from solar_pipeline_tests.ingest.reading import reading, series
from solar_pipeline_tests.ingest.test_formats import SURFRAD_ROW

CLEAN = series("Power (kW),Temp (°C)", [f"{hour}.5,20" for hour in range(12)]).encode().splitlines()
BAD = {
    "zero stamp": b"0000-00-00 00:00:00,1,2",
    "no such day": b"2024-06-31 10:00:00,1,2",
    "no stamp": b",1,2",
    "a word": b"ERROR,1,2",
    "cut off": b"2024-06-0",
    "number": b"2024-06-03 10:00:00,2x5,2",
    "other decimal mark": b'2024-06-03 10:00:00,"2,5",2',
    "too many cells": b"2024-06-03 10:00:00,2,5,2",
    "two lines in one": b"2024-06-03 10:00:00,2,22024-06-03 11:00:00,2,2",
    "open quote": b'2024-06-03 10:00:00,"2,2',
    "open quote at the end": b'2024-06-03 10:00:00,2,"2',
    "binary": b"\0" * 50 + b'\xff\x81"\r\x02\x90,' * 20,
}


@pytest.mark.parametrize("kind", BAD)
@pytest.mark.parametrize("line", [2, 7, 13])
def test_a_bad_line_is_skipped_and_named(kind, line):
    found = reading(b"\n".join([*CLEAN[: line - 1], BAD[kind], *CLEAN[line - 1 :]]))
    assert list(found.rows["ac_power"]) == [hour + 0.5 for hour in range(12)]
    assert set(found.rows["temp_air"]) == {20}
    assert list(found.skipped) == [line]


def test_erased_memory_does_not_change_the_encoding():
    found = reading(b"\n".join([*CLEAN[:6], b"\xff" * 40, *CLEAN[6:]]))
    assert (list(found.rows["temp_air"]), list(found.skipped)) == ([20] * 12, [7])


@pytest.mark.parametrize("seed", range(20))
def test_a_block_of_noise_costs_no_other_line(seed):
    found = reading(b"\n".join([*CLEAN[:6], random.Random(seed).randbytes(4096), *CLEAN[6:]]))
    assert list(found.rows["temp_air"]) == [20] * 12
    assert min(found.skipped) == 7


def test_two_open_quotes_do_not_swallow_what_lies_between_but_a_cell_may_hold_a_line_break():
    found = reading(series("Power (kW),Remark", ['1,"a', "2,", '3,"b', "4,", '5,"washed\nand dried"', "6,"]))
    assert list(found.rows["ac_power"]) == [2, 4, 5, 6]
    assert list(found.skipped) == [2, 4]


@pytest.mark.parametrize(
    ("header", "line", "bad"),
    [
        ("Date,Time", "2024-06-01,1{}:00", "2024-06-01,25:61"),
        ("epoch", "171723{}000", "0"),
        ("issue_time,valid", "2024-06-01 00:00,2024-06-01 1{}:00", "2024-06-99 00:00,2024-06-01 09:00"),
    ],
)
def test_the_first_line_may_be_the_bad_one(header, line, bad):
    found = reading("\n".join([f"{header},Temp (°C)", f"{bad},9", *(f"{line.format(n)},{n}" for n in range(5))]))
    assert (list(found.rows["temp_air"]), list(found.skipped)) == ([0, 1, 2, 3, 4], [2])


@pytest.mark.parametrize("lead", ["", "3x", "1e30"])
def test_a_bad_lead(lead):
    found = reading(series("lead,Temp (°C)", ["1,1", "2,2", f"{lead},3", "4,4"]), forecast={"lead_column": "lead"})
    assert (list(found.rows["temp_air"]), list(found.skipped)) == ([1, 2, 4], [4])


def test_formats_that_are_no_csv_skip_lines_too():
    rows = [SURFRAD_ROW.format(minute) for minute in range(4)]
    surfrad = reading(" Here\n 40.0 105.0 1600 m version 1\n" + "".join([*rows[:2], " 2024 153 6\n", *rows[2:]]))
    assert (len(surfrad.rows), list(surfrad.skipped)) == (4, [5])
    text = " format: day,hour,forecast,value Start : 20240601\n 1,0200,+4,1\n 1,02\n 1,0200,+7,2\n"
    archive = reading(text, name="기온.csv")
    assert (len(archive.rows), list(archive.skipped)) == (2, [3])


def test_totals_and_repeated_headers_are_no_bad_lines():
    assert (
        reading(b"\n".join([*CLEAN[:5], b"Subtotal,8,", b"", CLEAN[0], *CLEAN[5:], b"Exported by Acme"])).skipped == {}
    )


@pytest.mark.parametrize(
    ("text", "source", "cause"),
    [
        (series("Power (kW)", [0] * 8 + ["2,5"] * 4), {}, "Line 10: it has more cells.*3 more.*split at a comma"),
        (series("Power (kW)", [0] * 8 + ["2.5"] * 4), {"decimal": ","}, "Line 10: '2.5'.*decimal mark ','"),
        (series("Power (kW)", range(9), "2024-06-01 05:00").replace("06-01 1", "06-31 1"), {}, "Line 7: '2024-06-31"),
        (
            "Date,Yield (kWh)\n" + "".join(f"{day}/06/2024,5\n" for day in range(1, 14)),
            {"time": {"order": "mdy"}},
            "13/06/2024 is not a date in the order mdy",
        ),
    ],
)
def test_a_file_that_is_being_misread_is_refused_with_the_cause(text, source, cause):
    with pytest.raises(ReadError, match=cause):
        reading(text, **source)
