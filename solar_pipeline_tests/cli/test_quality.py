import json

from typer.testing import CliRunner

from solar_pipeline.cli import app
from solar_pipeline_tests.quality.station import station

SITE_FILE = b"""latitude: 40
longitude: -105
timezone: America/Denver
sources:
  - files: "*.csv"
    time: {column: time, marks: start}
    columns: {ghi: {from: ghi, unit: W/m2}, wind_speed: {from: wind_speed, unit: m/s}}
"""


def test_findings_are_told_in_sentences_and_as_json(lake):
    rows = station(start="2021-06-01", days=10)[["time", "ghi"]].assign(wind_speed=0)
    lake.store.put("sites/roof.yaml", SITE_FILE)
    lake.store.put("landing/roof/june.csv", rows.to_csv(index=False).encode())
    lake.store.put("landing/roof/empty.csv", b"")

    text = " ".join(CliRunner().invoke(app, ["quality", "roof"], catch_exceptions=False).stdout.split())
    assert text.startswith("ERROR: readable - empty.csv")
    assert "wind_speed, 100.00% of 2021: 240 readings (0 m/s) came from a dead anemometer" in text
    assert "To do: Check the anemometer" in text

    unreadable, wind = json.loads(CliRunner().invoke(app, ["quality", "roof", "--json"]).stdout)
    assert unreadable["action"] == "skipped"
    told = [wind[key] for key in ("check", "column", "first", "last", "share", "action")]
    assert told == ["dead_wind", "wind_speed", "2021-06-01T06:00:00Z", "2021-06-11T05:00:00Z", 1, "excluded"]
