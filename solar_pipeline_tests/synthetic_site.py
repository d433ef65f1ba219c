"""A synthetic plant for tests of the whole pipeline. None of its values was measured anywhere."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pvlib
from typer.testing import CliRunner

from solar_pipeline.cli import app
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.lake import stack
from solar_pipeline.operations import archive

ZONE = "Europe/Madrid"
SITE_FILE = f"""
latitude: 40.4
longitude: -3.7
timezone: {ZONE}
plant: {{capacity_kw: 100}}
day_ahead: {{issue_time: 12:00}}
"""
STAMP = "%Y-%m-%dT%H:%M:%SZ"


def weather(first, last, seed=0):
    """Hourly measurements, and a noisy forecast of them issued at 11:00 on the day before."""
    rng = np.random.default_rng(seed)
    hours = pd.date_range(first, last, freq="h", tz=ZONE, inclusive="left")
    clear = pvlib.location.Location(40.4, -3.7).get_clearsky(hours + pd.Timedelta("30min"), "simplified_solis").ghi
    day, days = pd.factorize(hours.tz_localize(None).normalize())
    sky = (rng.beta(3, 1.3, len(days))[day] + rng.normal(0, 0.05, len(hours))).clip(0.1, 1)
    ghi = clear.to_numpy() * sky
    measured = pd.DataFrame(
        {
            "time": hours.tz_convert("UTC"),
            "ghi": ghi,
            "ac_power": ghi * rng.normal(0.09, 0.002, len(hours)),
            "temp_air": 10 + ghi / 80 + rng.normal(0, 1, len(hours)),
            "relative_humidity": 85 - 40 * sky + rng.normal(0, 3, len(hours)),
        }
    )
    forecast = pd.DataFrame(
        {
            "issued_at": (days[day] - pd.Timedelta("13h")).tz_localize(ZONE).tz_convert("UTC"),
            "time": measured.time,
            "ghi": clear.to_numpy() * (sky + rng.normal(0, 0.08, len(days))[day]).clip(0.05, 1),
            "temp_air": measured.temp_air + rng.normal(0, 1, len(hours)),
        }
    )
    return measured, forecast


def land(lake, site, name, table):
    text = table.to_csv(index=False, date_format=STAMP, float_format="%.2f")
    lake.store.put(f"landing/{site}/{name}", text.encode())


def add_plant(lake, name="plant", first="2022-12-01", last="2023-02-15", more=""):
    measured, forecast = weather(first, last)
    lake.store.put(f"sites/{name}.yaml", (SITE_FILE + more).encode())
    land(lake, name, "meter.csv", measured)
    land(lake, name, "forecast.csv", forecast)
    return measured, forecast


def issued(lake, site, horizons=None):
    """The latest forecasts as `export` has them, without what depends on when and how often they were written."""
    rows = stack(archive.latest(lake, site, horizon) for horizon in horizons or HORIZONS)
    rows = rows[~rows.total | (rows.horizon != "day_ahead")]
    return rows.drop(columns=["revision", "written_at"]).reset_index(drop=True)


def lake_files(lake):
    """When each of the lake's files was last written, Dagster's own aside."""
    root = Path(lake.store.root)
    files = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return {str(path): (root / path).stat().st_mtime_ns for path in files if not str(path).startswith(".")}


def command(*arguments):
    return [str(Path(sys.executable).with_name("solar-pipeline")), *map(str, arguments)]


def command_line(*arguments):
    """Run a command in this process, which is quicker than `cli`. An error for the user is raised, not printed."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def cli(*arguments, lake=None):
    """Run the installed command in a process of its own."""
    environment = os.environ | ({"SOLAR_LAKE": lake.store.location()} if lake else {})
    return subprocess.run(command(*arguments), env=environment, capture_output=True, text=True, check=False)
