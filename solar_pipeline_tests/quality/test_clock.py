import pandas as pd
import pytest

from solar_pipeline.aggregation.hourly import hourly
from solar_pipeline.core.sites import Site
from solar_pipeline_tests.quality.station import SITE, checked, during, station

POWER = ["time", "duration", "instant", "source", "ac_power"]
HOUR = pd.Timedelta(hours=1)


@pytest.fixture(scope="module")
def plant():
    return station()[POWER]


@pytest.mark.parametrize(
    ("summer", "winter"),
    [(1, 0), (0, -1), (-1, 0)],
    ids=["local time labelled as winter's", "local time labelled as summer's", "winter time read as local"],
)
def test_daylight_saving_errors_are_corrected(plant, summer, winter):
    in_summer = during(plant, "2021-03-14 03:00", "2021-11-07 01:00")
    wrong = plant.assign(time=plant["time"] + HOUR * (summer * in_summer + winter * ~in_summer))
    readings, findings, _ = checked(wrong)
    assert findings["check"].tolist() == ["daylight_saving"]
    lit = readings[readings["ac_power"] > 0]
    assert lit["time"].tolist() == plant["time"][plant["ac_power"] > 0].tolist()
    assert set((lit["recorded_time"] - lit["time"]).dropna()) == {HOUR * (summer + winter)}


def test_a_wrong_zone_stops_that_source_alone_and_names_the_right_one():
    site = Site(name="roof", latitude=37, longitude=127, timezone="Asia/Seoul")
    rows = station(site, "2021-05-01", 20)
    in_utc = rows[[*POWER, "temp_air"]].assign(time=rows["time"] - 9 * HOUR, sky=1.0)
    both = pd.concat([in_utc, rows[[*POWER[:4], "ghi"]].assign(source=1)]).assign(file="a.csv")
    readings, findings, _ = checked(both, site, zones={"a.csv": "Asia/Seoul"})
    assert findings["message"].tolist() == [
        "The stamps run about 9 hours earlier than the sun. They were read as Asia/Seoul, but fit UTC."
    ]
    assert list(hourly(site, readings).dropna(axis=1, how="all")) == ["time", "ghi"]


def test_one_month_in_the_wrong_zone_stops_only_that_month(plant):
    wrong = plant["time"].mask(during(plant, "2021-07-01", "2021-08-01"), plant["time"] + 6 * HOUR)
    readings = checked(plant.assign(time=wrong).drop_duplicates("time")).readings
    stopped = SITE.dates(readings["time"][readings["ac_power_flag"] == "wrong_zone"])
    assert (f"{stopped[0]:%m-%d}", f"{stopped[-1]:%m-%d}") == ("07-01", "08-01")


def test_a_shift_is_reported_with_its_date(plant):
    later = plant["time"].mask(during(plant, "2021-08-10", "2023"), plant["time"] + 0.75 * HOUR)
    findings = checked(plant.assign(time=later)).findings
    assert findings["message"].tolist() == ["From 2021-08-10 the stamps run about 45 minutes later than before."]


@pytest.mark.parametrize("azimuth", [90, 270])
def test_an_array_facing_east_or_west_is_no_clock_fault(azimuth):
    assert checked(station(azimuth=azimuth)[POWER]).findings.empty


def test_a_zone_far_from_the_longitude_is_no_fault():
    site = Site(name="far", latitude=-35.3, longitude=149.1, timezone="UTC")
    assert checked(station(site, days=60, azimuth=0), site).findings.empty


@pytest.mark.parametrize(
    ("zones", "remedy"), [({"a.csv": "UTC"}, "read as UTC, but fit UTC-07:00"), ({}, "own offset from UTC")]
)
def test_a_wrong_zone_is_measured_from_the_clock_that_the_file_was_read_by(zones, remedy):
    rows = station(start="2021-01-05", days=20)[POWER]
    findings = checked(rows.assign(time=rows["time"] - 7 * HOUR, file="a.csv"), zones=zones).findings
    assert remedy in findings["message"][0]


@pytest.mark.parametrize(("hours", "marks"), [(1, "end"), (-1, "start")])
def test_stamps_taken_for_the_wrong_end_of_their_hour_are_named(hours, marks):
    rows = station(start="2021-05-01", days=20)[POWER]
    findings = checked(rows.assign(time=rows["time"] + hours * HOUR)).findings
    assert f"`time.marks: {marks}`" in findings.set_index("check")["message"]["clock_shift"]
