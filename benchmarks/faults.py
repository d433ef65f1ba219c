"""Plant each kind of fault in real records, and count what validation finds and what it takes from untouched data.

Run as `python benchmarks/faults.py [--trials N] [--seed N]`. It needs the real files in ../shared/data.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.sources import Source
from solar_pipeline.core.sun import DAYLIGHT_ZENITH, position
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.reader import read
from solar_pipeline.quality.checks import CHECKS, excluded_at
from solar_pipeline.quality.timeline import SOLAR
from solar_pipeline.quality.validation import validate
from solar_pipeline.threads import limit_threads

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
Random = np.random.Generator


@dataclass(frozen=True)
class Record:
    site: Site
    rows: pd.DataFrame
    year: int


@dataclass(frozen=True)
class Fault:
    """`change` rewrites a stretch of `hours` that starts at 09:00 solar time, in the first of `columns` present."""

    check: str
    columns: tuple[str, ...]
    hours: tuple[float, float]
    change: Callable[[pd.Series, Random], pd.Series | float]


def _line(values: pd.Series, _: Random) -> pd.Series:
    ends = values.dropna().iloc[[0, -1]]
    return pd.Series(np.linspace(*ends, len(values)).round(4 if values.name == "ac_power" else 2), values.index)


def _later(low: int, high: int, minutes: int) -> Callable[[pd.Series, Random], pd.Series]:
    return lambda times, rng: times + pd.Timedelta(minutes=minutes * rng.integers(low, high + 1) * rng.choice([-1, 1]))


def _summer_time(times: pd.Series, _: Random) -> pd.Series:
    return times.dt.tz_convert("Europe/London").dt.tz_localize(None).dt.tz_localize("UTC")


ALL, REST = (np.inf, np.inf), (9000, 9000)  # the whole record, and from some day to its end
DAYS, WEEKS = (24, 120), (336, 1008)
GHI, POWER, AIR, DEW, TIME = ("ghi",), ("ac_power",), ("temp_air",), ("temp_dew",), ("time",)
FAULTS = {
    "dew point 16% missing": Fault("dew_point_missing", DEW, ALL, lambda v, rng: v.mask(rng.random(len(v)) < 0.16)),
    "dew point above the air": Fault("dew_point_above_air", DEW, DAYS, lambda v, _: v * 0.1 + 36),
    "wind all zero": Fault("dead_wind", ("wind_speed",), ALL, lambda v, _: 0.0),
    "gust all zero": Fault("dead_wind", ("wind_gust",), ALL, lambda v, _: 0.0),
    "wind zero for weeks": Fault("dead_wind", ("wind_speed",), WEEKS, lambda v, _: 0.0),
    "error code": Fault("sentinel", AIR + POWER, (1, 24), lambda v, rng: rng.choice([-888.88, -999, -9999])),
    "impossible humidity": Fault("range", ("relative_humidity",), (1, 24), lambda v, _: v + 110),
    "light at night": Fault("sun_limit", GHI, DAYS, lambda v, rng: v.where(v > 5, rng.uniform(50, 300, len(v)))),
    "night offset": Fault("night_offset", GHI, ALL, lambda v, rng: v.fillna(0) + rng.choice([-4, 1, 3])),
    "irradiance × 1000": Fault("wrong_unit", GHI, WEEKS, lambda v, _: v * 1000),
    "irradiance ÷ 1000": Fault("wrong_unit", GHI, WEEKS, lambda v, _: v / 1000),
    "power × 1000": Fault("wrong_unit", POWER, WEEKS, lambda v, _: v * 1000),
    "power ÷ 1000": Fault("wrong_unit", POWER, WEEKS, lambda v, _: v / 1000),
    "impossible power": Fault("beyond_plant", POWER, (2, 6), lambda v, rng: v.max() * rng.uniform(40, 60, len(v))),
    "dead pyranometer": Fault("dead_pyranometer", GHI, DAYS, lambda v, _: 0.0),
    "stuck temperature": Fault("stuck", AIR, DAYS, lambda v, _: v.iloc[0]),
    "stuck irradiance": Fault("stuck", GHI, (5, 48), lambda v, _: v.iloc[0]),
    "power stuck into the night": Fault("stuck", POWER, (14, 48), lambda v, _: v.iloc[0]),
    "interpolated temperature": Fault("interpolated", AIR, (12, 48), _line),
    "interpolated irradiance or power": Fault("interpolated", POWER + GHI, (7, 30), _line),
    "floored temperature": Fault("pinned", AIR, ALL, lambda v, rng: v.clip(lower=v.quantile(rng.uniform(0.1, 0.3)))),
    "saturated pyranometer": Fault("saturated", GHI, ALL, lambda v, rng: v.clip(upper=v.max() * rng.uniform(0.6, 0.8))),
    "temperature spike": Fault("spike", AIR, (0.1, 0.1), lambda v, rng: v + rng.choice([-1, 1]) * rng.uniform(14, 22)),
    "clipping": Fault("clipping", POWER, ALL, lambda v, rng: v.clip(upper=v.max() * rng.uniform(0.6, 0.8))),
    "blank column": Fault("incomplete", ("pressure",), WEEKS, lambda v, _: np.nan),
    "missing rows": Fault("gap", TIME, (24, 720), lambda v, _: pd.NaT),
    "daylight-saving clock": Fault("daylight_saving", TIME, ALL, _summer_time),
    "wrong zone": Fault("wrong_zone", TIME, ALL, _later(2, 12, minutes=60)),
    "clock shift of 40 to 70 minutes": Fault("clock_shift", TIME, REST, _later(4, 7, minutes=10)),
}


def plant(record: Record, fault: Fault, rng: Random) -> tuple[Record, str, pd.Series]:
    """The record with the fault, the column that holds it, and the times of the stretch."""
    site, rows = record.site, record.rows.copy()
    column = next(name for name in fault.columns if name in rows)
    times = rows["time"]
    solar = times + pd.Timedelta(hours=site.longitude / 15)
    inner = times.between(times.iloc[0] + pd.Timedelta(days=45), times.iloc[-1] - pd.Timedelta(days=45))
    start = times[rng.choice(rows.index[inner & (solar.dt.hour == 9) & rows[column].notna()])]
    hours = (times - start) / pd.Timedelta(hours=1)
    stretch = times.notna() if fault.hours == ALL else (hours >= 0) & (hours < rng.uniform(*fault.hours))
    rows.loc[stretch, column] = fault.change(rows.loc[stretch, column], rng)
    if fault.change is _summer_time:  # none of the records comes from a zone with daylight saving
        site = site.model_copy(update={"timezone": "Europe/London"})
    return Record(site, rows.dropna(subset="time"), record.year), column, times[stretch]


def trial(record: Record, fault: Fault, rng: Random) -> tuple[bool, float]:
    """Whether the right check found the fault where it lay, and the share of the changed readings that is excluded."""
    faulty, column, stretch = plant(record, fault, rng)
    readings, findings, _ = validate(faulty.site, faulty.rows, faulty.year)
    first, last = stretch.iloc[0], stretch.iloc[0 if fault.hours == REST else -1]
    slack = pd.Timedelta(days=7 if fault.hours == REST else 0.1)
    found = findings[(findings["check"] == fault.check) & (findings["last"] >= first - slack)]
    found = found[(found["first"] <= last + slack) & ((found["column"] == column) | (column == "time"))]
    if CHECKS[fault.check].action != "excluded":
        return bool(len(found)), np.nan
    changed = faulty.rows[column].notna() & (faulty.rows[column] != record.rows[column])
    changed &= daylight(record) if column in SOLAR and fault.check != "sun_limit" else True
    excluded = np.isfinite(excluded_at(readings, column))[readings["time"].isin(record.rows["time"][changed])]
    return bool(len(found)), excluded.mean() if len(excluded) else np.nan


def daylight(record: Record) -> np.ndarray:
    middle = record.rows["time"] + pd.to_timedelta(record.rows["duration"] / 2, unit="s")
    return position(record.site, pd.DatetimeIndex(middle))["zenith"].to_numpy() < DAYLIGHT_ZENITH


def lost_daylight(record: Record) -> float:
    """The share of measured daylight hours in which any reading of any column is excluded."""
    readings = validate(record.site, record.rows, record.year).readings
    columns = [name.removesuffix("_flag") for name in readings if name.endswith("_flag")]
    lost = pd.Series(np.isfinite([excluded_at(readings, name) for name in columns]).any(axis=0))
    counted = daylight(Record(record.site, readings, record.year)) & readings[columns].notna().any(axis=1)
    return lost[counted].groupby(readings["time"].dt.floor("h")).any().mean()


def records() -> Iterator[Record]:
    """A year each of two stations and two plants."""
    hourly = {"time": {"column": "TIMESTAMP", "zone": "UTC", "marks": "end"}, "where": {"ZONEID": "1"}}
    hourly["columns"] = {"ac_power": {"from": "POWER", "unit": "kW"}}
    quarterly = {"time": {"column": "date_time", "zone": "UTC", "marks": "start"}}
    quarterly["columns"] = {
        "ac_power": {"from": "power", "unit": "MW"},
        "ghi": {"from": "lmd_totalirrad", "unit": "W/m2"},
    }
    salvador = "salvador/INMET_NE_BA_A401_SALVADOR_01-01-2022_A_31-12-2022.CSV"
    for path, place, year, settings in (
        (salvador, (-13.0055, -38.5058, "America/Bahia"), 2022, {}),
        ("yeonggwang/weather2021.csv", (35.28, 126.48, "Asia/Seoul"), 2021, {}),
        ("gefcom2014/train16.csv", (-35.3, 149.1, "UTC"), 2013, hourly),
        ("pvod/station00.csv", (38.0478, 114.9514, "Asia/Shanghai"), 2019, quarterly),
    ):
        site = Site(name=path.split("/")[0], latitude=place[0], longitude=place[1], timezone=place[2])
        source = Source.model_validate({"files": path, **settings})
        rows = read(File(path, (DATA / path).read_bytes()), source, site.timezone).rows.assign(source=0)
        rows = rows[site.local(rows["time"]).year == year].dropna(axis=1, how="all")
        yield Record(site, rows.reset_index(drop=True), year)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20, help="faults planted of each kind")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not DATA.is_dir():
        sys.exit(f"Skipped: this benchmark needs the real files in {DATA}.")
    clean, rng = list(records()), np.random.default_rng(options.seed)
    print("| Fault | Check | Found | Its readings excluded |\n|---|---|---|---|")
    for name, fault in FAULTS.items():
        able = [record for record in clean if set(fault.columns) & set(record.rows)]
        found, share = zip(*(trial(able[n % len(able)], fault, rng) for n in range(options.trials)), strict=True)
        excluded = "" if np.isnan(share).all() else f"{np.nanmean(share):.0%}"
        print(f"| {name} | `{fault.check}` | {sum(found)} of {len(found)} | {excluded} |", flush=True)
    print("\n| Untouched record | Daylight hours with an exclusion |\n|---|---|")
    for record in clean:
        print(f"| {record.site.name} {record.year} | {lost_daylight(record):.2%} |")


if __name__ == "__main__":
    limit_threads()
    main()
