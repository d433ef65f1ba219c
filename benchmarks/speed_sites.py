"""The sites that speed.py times: synthetic plants of any size, and copies of a real one."""

import re
import shutil
from pathlib import Path

from solar_pipeline.lake import Lake  # first, as it turns Dagster's usage reporting off

# isort: split
import dagster as dg
import numpy as np
import pandas as pd
import pvlib

from solar_pipeline.lake.cache import cache_folder
from solar_pipeline.orchestration.scope import Scope, site_year
from solar_pipeline.stages.years import BY_YEAR, site_years

PLACE = ["--latitude", "40.4", "--longitude", "-3.7", "--timezone", "Europe/Madrid", "--capacity-kw", "100"]
END = pd.Timestamp("2024-01-01", tz="UTC")
STAMP = "%Y-%m-%dT%H:%M:%SZ"
DANGJIN_FILES = {"energy.csv": 0, "dangjin_obs_data.csv": 2, "dangjin_fcst.csv": 0}  # and the column of their times


def write_synthetic(folder: Path, years: int, step: str, files: int) -> list[Path]:
    """A plant's logger files and an hourly weather forecast. None of the values was measured anywhere."""
    rng = np.random.default_rng(0)
    hours = pd.date_range(END - pd.DateOffset(years=years), END + pd.Timedelta("2D"), freq="h", inclusive="left")
    clear = pvlib.location.Location(40.4, -3.7).get_clearsky(hours, "simplified_solis").ghi.to_numpy()
    sky = np.repeat(rng.beta(3, 1.3, len(hours) // 24), 24)
    guess = (sky + np.repeat(rng.normal(0, 0.1, len(hours) // 24), 24)).clip(0.05, 1)
    forecast = {"issued_at": hours.floor("D") - pd.Timedelta("21h"), "time": hours, "ghi": clear * guess}
    folder.mkdir(parents=True)
    pd.DataFrame(forecast).to_csv(folder / "forecast.csv", index=False, date_format=STAMP, float_format="%.1f")

    times = pd.date_range(hours[0], END, freq=step, inclusive="left")
    for number, rows in enumerate(np.array_split(np.arange(len(times)), files)):
        at, size = (times[rows] - hours[0]) / pd.Timedelta("1h"), len(rows)
        share = (sky[at.astype(int)] + rng.normal(0, 0.05, size)).clip(0.05, 1)
        ghi = np.interp(at + pd.Timedelta(step) / pd.Timedelta("2h"), np.arange(len(hours)), clear) * share
        table = {
            "time": np.datetime_as_string(times[rows].tz_localize(None), "s", "UTC"),
            "ghi": ghi,
            "ac_power": ghi * rng.normal(0.09, 0.002, size),
            "temp_air": 10 + ghi / 80 + rng.normal(0, 1, size),
            "relative_humidity": (85 - 40 * share + rng.normal(0, 3, size)).clip(0, 100),
            "wind_speed": rng.gamma(3, 1, size),
        }
        pd.DataFrame(table).round(2).to_csv(folder / f"logger-{number:04d}.csv", index=False)
    return sorted(folder.iterdir())


def land_dangjin(lake: Lake, site: str, data: Path, first: str, last: str) -> None:
    """Dangjin's measurements from day `first` to `last` as new files, with forecasts for two days more."""
    for name, column in DANGJIN_FILES.items():
        ahead = pd.Timedelta(days=2 if "fcst" in name else 0)
        start, end = (f"{pd.Timestamp(day) + ahead:%Y-%m-%d}" for day in (first, last))
        header, *lines = (data / "dangjin" / name).read_text().splitlines(keepends=True)
        kept = [line for line in lines if start <= line.split(",")[column][:10] <= end]
        lake.store.put(f"landing/{site}/{Path(name).stem}-{last}.csv", "".join([header, *kept]).encode())


def describe_dangjin(lake: Lake, site: str) -> None:
    text = (Path(__file__).parent / "sites" / "dangjin.yaml").read_text()
    lake.store.put(f"sites/{site}.yaml", re.sub(r"(files: \w+)\.csv", r"\1*.csv", text).encode())


def clone(lake: Lake, site: str, name: str) -> None:
    """Copy a site with all that was built from it, cache included. Its landed files still have to be read again."""
    root, location = Path(lake.store.root), lake.store.location()
    shutil.copy(root / "sites" / f"{site}.yaml", root / "sites" / f"{name}.yaml")
    shutil.copytree(root / "landing" / site, root / "landing" / name)
    for folder in root.glob(f"*/site={site}"):
        shutil.copytree(folder, folder.with_name(f"site={name}"))
    shutil.copytree(cache_folder(location, site), cache_folder(location, name))


def show_as_read(lake: Lake, instance: dg.DagsterInstance, name: str) -> None:
    """Record a copy's years in Dagster, as earlier nights would have. Or its next run would go through them all."""
    years = site_years(lake, lake.site(name))
    Scope().register(instance, "site", [name])
    Scope().register(instance, "year", years)
    shown = [("landed_files", name), *((stage.name, site_year(name, year)) for stage in BY_YEAR for year in years)]
    for asset, partition in shown:
        instance.report_runless_asset_event(dg.AssetMaterialization(asset, partition=partition))
