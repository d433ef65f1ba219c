"""CPU time, wall time and peak memory of every command and every asset.

    python benchmarks/speed.py small large files sites
    python benchmarks/speed.py night --plants 100 --data ../shared/data

small   a synthetic plant: two years of 15-minute data in 24 files
large   a synthetic plant: ten years of one-minute data in 120 files
files   the small plant in 240 files
sites   ten small plants in one portfolio
night   an ordinary night for copies of Dangjin's real plant, which has 35 months of history. Each is up to date as of
        Wednesday, one more day's files have landed, and Thursday's forecasts and reports are due. The archive of
        forecasts and Dagster's history are one night old.
"""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from measure import PIPELINE, Cost, measure, measure_assets
from speed_sites import PLACE, clone, describe_dangjin, land_dangjin, show_as_read, write_synthetic

from solar_pipeline.lake import Lake
from solar_pipeline.orchestration.home import dagster_home, instance_at
from solar_pipeline.stages.years import ingest
from solar_pipeline.threads import limit_threads

SIZES = {"small": (2, "15min", 24), "large": (10, "1min", 120), "files": (2, "15min", 240)}
AUTUMN = ["--start", "2023-10-01", "--end", "2023-11-30"]


def show(label: str, cost: Cost) -> None:
    print(f"| {label:<44} | {cost['cpu_s']:8.2f} | {cost['wall_s']:8.2f} | {cost['peak_mb']:8.0f} |", flush=True)


def command(label: str, *arguments: object) -> Cost:
    cost, _ = measure(PIPELINE, *arguments)
    show(label, cost)
    return cost


def with_assets(label: str, *arguments: object) -> None:
    cost, assets = measure_assets(*arguments, "--workers", 1)
    show(label, cost)
    for name, own in assets.items():
        show(f"  {name}", own)
    rest = {key: cost[key] - sum(own[key] for own in assets.values()) for key in ("cpu_s", "wall_s")}
    show("  the rest: start-up and Dagster", cost | rest)


def one_site(folder: Path, size: str) -> None:
    files = write_synthetic(folder / "files", *SIZES[size])
    command("inspect", "inspect", files[-1])
    command("add", "add", "plant", *files, *PLACE)
    with_assets("run, first", "run")
    command("run, nothing new", "run")
    command("quality", "quality", "plant")
    command("export", "export", "plant")
    for task in ("day_ahead", "outlook", "estimate"):
        command(f"backtest {task}, two months", "backtest", "plant", "--task", task, *AUTUMN)
    if size == "small":
        command("compare", "compare")
        command("champion", "champion", "plant")
        command("study rfe-lags", "study", "plant", "rfe-lags")
        command("demo", "demo")
        command("--help", "--help")


def ten_sites(folder: Path, workers: int) -> None:
    files, lake = write_synthetic(folder / "files", *SIZES["small"]), Lake()
    for name in (f"plant{number}" for number in range(10)):
        measure(PIPELINE, "add", name, *files, *PLACE)
        lake.store.put(f"sites/{name}.yaml", lake.store.get(f"sites/{name}.yaml") + b"\nportfolios: [all]\n")
    command("run, first", "run", "--workers", workers)
    command("run, nothing new", "run", "--workers", workers)
    command("export, portfolio", "export", "all")


def night(data: Path, plants: int, workers: int) -> None:
    """The first copy's night is timed alone, asset by asset. The others' is one command."""
    lake, names = Lake(), [f"copy{number}" for number in range(1, plants + 1)]
    describe_dangjin(lake, "copy0")
    land_dangjin(lake, "copy0", data, "2018-01-01", "2021-01-26")
    command("set-up: one plant's first run", "run", "--as-of", "2021-01-27T15:00")
    for name in names:
        clone(lake, "copy0", name)
    with ProcessPoolExecutor(workers) as pool:
        list(pool.map(partial(ingest, lake), names))
    with instance_at(dagster_home(lake)) as instance:
        for name in names:
            show_as_read(lake, instance, name)
    for name in ("copy0", *names):
        land_dangjin(lake, name, data, "2021-01-27", "2021-01-27")
    tonight = ["--as-of", "2021-01-28T15:00"]
    with_assets("night, one plant with start-up", "run", "copy0", *tonight)
    cost = command(f"night, {plants} plants on {workers} workers", "run", *names, *tonight, "--workers", workers)
    show("  a plant", cost | {key: cost[key] / plants for key in ("cpu_s", "wall_s")})
    command(f"nothing new, {plants} plants", "run", *names, *tonight, "--workers", workers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=[*SIZES, "sites", "night"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the real files, for `night`")
    parser.add_argument("--plants", type=int, default=10)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a new folder for the lakes, which are otherwise deleted")
    options = parser.parse_args()
    os.environ.pop("DAGSTER_HOME", None)
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts:
            folder = (options.keep or Path(scratch)).absolute() / part
            folder.mkdir(parents=True)
            os.environ.update(SOLAR_LAKE=str(folder / "lake"), XDG_CACHE_HOME=str(folder / "cache"))
            print(f"\n| {part:<44} |    CPU s |   wall s |  peak MB |\n|---|--:|--:|--:|", flush=True)
            if part == "night":
                night(options.data, options.plants, options.workers)
            elif part == "sites":
                ten_sites(folder, options.workers)
            else:
                one_site(folder, part)


if __name__ == "__main__":
    limit_threads()
    main()
