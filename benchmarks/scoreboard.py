"""Run the pipeline with its defaults on the scoreboard's cases, from the raw files, and write CASE.parquet for each.

    python benchmarks/scoreboard.py --data ../shared/data --out scores [CASE ...]
    python ../shared/bench/score.py dangjin scores/dangjin.parquet

Each case gets a lake of its own, which is then deleted. Its site file is in benchmarks/sites.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Collection, Iterable
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from solar_pipeline.core.errors import PipelineError
from solar_pipeline.evaluation.backtest import backtest, folds
from solar_pipeline.experiments import Experiment, replay
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.power.table import MONTH_AHEAD
from solar_pipeline.lake import Lake
from solar_pipeline.operations.history import read_history
from solar_pipeline.stages.features import all_features
from solar_pipeline.stages.years import ingest
from solar_pipeline.threads import limit_threads

SITES = Path(__file__).parent / "sites"
PERCENTILES = tuple(level / 100 for level in range(1, 100))


class Case(NamedTuple):
    files: str  # a pattern under --data
    task: str  # or "month": day-ahead forecasts a month at a time, as GEFCom2014 asked
    first: str
    last: str


CASES = {
    **{f"gefcom{zone}": Case("gefcom2014/*", "month", "2013-07-01", "2014-06-30") for zone in (1, 2, 3)},
    "dangjin": Case("dangjin/*", "day_ahead", "2020-02-01", "2021-01-31"),
    "busan": Case("busan/*", "day_ahead", "2019-07-01", "2020-06-30"),
    **{f"pvod{n}": Case(f"pvod/station0{n}.csv", "day_ahead", "2019-03-01", "2019-05-31") for n in (0, 1, 2)},
    **{
        name: Case(f"surfrad_ecmwf/{name}_*", "day_ahead", "2020-01-01", "2020-12-30") for name in ("bon", "dra", "psu")
    },
    "oibc": Case("oibc/[gw]*", "day_ahead", "2023-04-16", "2023-10-15"),  # without the rivals in pred.csv
    "oibc-rivals": Case("oibc/*", "day_ahead", "2023-04-16", "2023-10-15"),
    "elia": Case("elia/*", "day_ahead", "2024-01-01", "2024-12-30"),
    "trondheim": Case("trondheim/*", "day_ahead", "2023-02-01", "2023-04-29"),
    "salvador": Case("salvador/*", "outlook", "2023-01-01", "2024-12-31"),
    "yeonggwang": Case("yeonggwang/*", "outlook", "2021-01-01", "2022-12-31"),
    "rajasthan": Case("rajasthan/*", "outlook", "2013-01-01", "2014-12-31"),
    "medellin": Case("cfsr/weatherdata-64-750.csv", "outlook", "2012-01-01", "2013-12-31"),
    "missouri": Case("cfsr/waterline_weatherdata.csv", "outlook", "2004-01-01", "2005-12-31"),
}
CASES |= {f"pvod{n}-intraday": CASES[f"pvod{n}"]._replace(task="intraday") for n in (0, 1, 2)}
CASES["elia-intraday"] = CASES["elia"]._replace(task="intraday", first="2024-03-01", last="2024-05-31")
INTRADAY_ISSUES = tuple(timedelta(hours=hours) for hours in (8, 11, 14))


def land(name: str, files: Iterable[Path], lake: Path) -> None:
    """Put a case's site file and its `files` into a new lake."""
    landing = lake / "landing" / name
    landing.mkdir(parents=True)
    (lake / "sites").mkdir(exist_ok=True)
    shutil.copyfile(SITES / f"{name.removesuffix('-intraday')}.yaml", lake / "sites" / f"{name}.yaml")
    for path in files:
        if path.is_dir():
            shutil.copytree(path, landing / path.name)
        else:
            shutil.copy(path, landing)


def ingested(name: str, files: Iterable[Path], folder: Path) -> Lake:
    os.environ.update(SOLAR_LAKE=str(folder / "lake"), XDG_CACHE_HOME=str(folder / "cache"))
    land(name, files, folder / "lake")
    ingest(lake := Lake(), name)
    return lake


def history_of(name: str, files: Iterable[Path]) -> History:
    """All that a lake holds on a case once its `files` are read, and its features are built."""
    with tempfile.TemporaryDirectory() as folder:
        lake = ingested(name, files, Path(folder))
        all_features(lake, site := lake.site(name))
        return read_history(lake, site)


def add_cases(parser: argparse.ArgumentParser, names: Collection[str]) -> None:
    """The argument `cases`: any of `names`, and by default all. Before Python 3.12, `choices` allows no default."""

    def case(name: str) -> str:
        if name not in names:
            raise argparse.ArgumentTypeError(f"there is no case {name!r}; choose from {', '.join(names)}")
        return name

    every = f"by default all: {', '.join(names)}"
    parser.add_argument("cases", nargs="*", type=case, default=list(names), metavar="CASE", help=every)


def forecasts(lake: Lake, name: str, case: Case) -> pd.DataFrame:
    """The default model's rows, as `solar-pipeline backtest --output` writes them."""
    site, first, last = lake.site(name), pd.Timestamp(case.first), pd.Timestamp(case.last)
    if case.task == "month":
        task = MONTH_AHEAD
        issues, model = task.specification.backtest_issues(site, first, last), task.default_model
        table = task.table(read_history(lake, site), "ac_power", issues)
        rows = backtest(task, table, folds(task, table, issues, 1), {model: {}}, list(PERCENTILES))
    elif case.task == "intraday":
        rows, model = replay(lake, site, Experiment(case.task, first, last, issue_times=INTRADAY_ISSUES))
    else:
        rows, model = replay(lake, site, Experiment(case.task, first, last, quantiles=PERCENTILES))
    return rows[(rows.model == model) & ~rows.total].drop(columns="total")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real files")
    parser.add_argument("--out", type=Path, required=True, help="where to write CASE.parquet")
    add_cases(parser, CASES)
    options = parser.parse_args()
    for name in options.cases:
        if not any(options.data.glob(CASES[name].files)):
            parser.error(f"{name} needs {options.data / CASES[name].files}, which is not part of the project")
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.cases:
        started = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            lake = ingested(name, options.data.glob(CASES[name].files), Path(folder))
            rows = forecasts(lake, name, CASES[name])
        rows.to_parquet(options.out / f"{name}.parquet", index=False)
        print(f"{name}: {len(rows)} rows in {time.process_time() - started:.0f} CPU s, ingest included", flush=True)


if __name__ == "__main__":
    limit_threads()
    try:
        main()
    except PipelineError as error:
        sys.exit(f"Error: {error}")
