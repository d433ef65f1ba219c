"""The demo site: NREL's SERF East array in Golden, Colorado, whose real measurements ship with pvanalytics."""

from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from solar_pipeline.lake import Lake
from solar_pipeline.operations.landing.adding import add_site

NAME = "serf-east"
UNTIL = pd.Timestamp("2013-11-15 10:00", tz="America/Denver")  # the exports end on a mid-morning, as live ones may
SETTINGS = {
    "latitude": 39.7406,
    "longitude": -105.1775,
    "timezone": "America/Denver",
    "altitude": 1800,
    "plant": {"tilt": 45, "azimuth": 158},
    "intraday": {"every_minutes": 60},
    "sources": [{"files": "satellite-*.csv", "time": {"marks": "instant"}}],
}
# The inverter's 15-minute means, and NSRDB's satellite readings, under headers that need no description.
EXPORTS = {
    "power": ("system_50_ac_power_2_full_DST", {"measured_on": "Interval start", "ac_power_2": "AC Power (W)"}),
    "satellite": (
        "system_50_ac_power_2_full_DST_psm3",
        {"index": "Time", "ghi": "GHI (W/m2)", "temp_air": "Air Temperature (degC)"},
    ),
}


def add_demo_site(lake: Lake) -> str:
    """Export the data as monthly CSV files and add them, as a user would. Returns the site's name."""
    if NAME not in lake.site_names():
        with TemporaryDirectory() as folder:
            _export(Path(folder))
            add_site(lake, NAME, sorted(Path(folder).iterdir()), SETTINGS)
    return NAME


def _export(folder: Path) -> None:
    for prefix, (name, headers) in EXPORTS.items():
        source = distribution("pvanalytics").locate_file(f"pvanalytics/data/{name}.parquet")
        table = pd.read_parquet(str(source), columns=list(headers)).rename(columns=headers)
        time = table.columns[0]
        table = table[table[time] < UNTIL]
        # Both keep standard time all year. Pandas would format times with a zone one by one.
        table[time] = table[time].dt.tz_localize(None).astype(str) + "-07:00"
        for month, rows in table.groupby(table[time].str[:7]):
            rows.to_csv(folder / f"{prefix}-{month}.csv", index=False, float_format="%.1f")
