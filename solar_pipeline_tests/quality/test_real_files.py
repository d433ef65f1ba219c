"""Faults that real files are known to have, found without being looked for."""

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.sources import Source
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.reader import read
from solar_pipeline.quality.validation import validate


def validated(paths, place, year, capacity_kw=None, **settings):
    latitude, longitude, zone = place
    site = Site(name="real", latitude=latitude, longitude=longitude, timezone=zone, plant={"capacity_kw": capacity_kw})
    source = Source.model_validate({"files": "*", **settings})
    rows = pd.concat(read(File(path.name, path.read_bytes()), source, zone).rows for path in paths)
    return validate(site, rows.drop_duplicates("time").assign(source=0), year)


def said(result, check):
    return " ".join(result.findings["message"][result.findings["check"] == check])


def test_the_months_missing_at_cavendish(shared_data):
    months = ("Nov2022", "Dec2022", "Jan2023", "Aug2023", "Sep2023", "Oct2023")
    paths = [shared_data / f"cavendish/PEINP_Cav_WeatherStn_{month}.csv" for month in months]
    gaps = said(validated(paths, (46.491, -63.379, "America/Halifax"), 2023), "gap")
    assert "2022-12-01 to 2022-12-31" in gaps
    assert "2023-09-01 to 2023-09-30" in gaps


def test_the_error_code_in_a_hoboware_export(shared_data):
    paths = [shared_data / "formats/hoboware/DL3_Olin_Library.csv"]
    assert "-888.88" in said(validated(paths, (42.45, -76.48, "America/New_York"), 2020), "sentinel")


def test_the_clock_shift_at_busan(shared_data):
    columns = {"ac_power": {"from": "value", "unit": "kWh"}}
    result = validated(shared_data.glob("busan/solar_*"), (35.09, 129.0, "Asia/Seoul"), 2019, columns=columns)
    assert said(result, "clock_shift").startswith("From 2019-12-")


def test_output_above_capacity_at_a_pvod_station(shared_data):
    time = {"column": "date_time", "zone": "UTC", "marks": "start"}
    settings = {"time": time, "columns": {"ac_power": {"from": "power", "unit": "MW"}}}
    paths, place = [shared_data / "pvod/station04.csv"], (39.5155, 114.8677, "Asia/Shanghai")
    findings = validated(paths, place, 2019, 20000, **settings).findings
    assert findings[["check", "action"]].values.tolist() == [["above_capacity", "reported"]]
