"""How often a portfolio's 80% band holds the plants' measured total, beside the two simple ways to add forecasts.

    python benchmarks/portfolio.py --data ../shared/data

Each plant is backtested with its default model, refitted every eight weeks. At every issue, the correlation is
learned from the errors known by then, starting from none. `independent` and `quantiles added` are the same sum with
correlations of 0 and 1. Of the day ahead, `total` rows are whole days; of the outlook, its horizons.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scoreboard import SITES

from solar_pipeline.core.specification import LONGEST
from solar_pipeline.evaluation.backtest import backtest, folds
from solar_pipeline.evaluation.metrics import coverage, pinball
from solar_pipeline.forecasting.issued import with_target
from solar_pipeline.forecasting.portfolio.total import Member, errors_of, total
from solar_pipeline.forecasting.tasks import TASKS
from solar_pipeline.lake import Lake
from solar_pipeline.operations.history import read_history
from solar_pipeline.stages.features import all_features
from solar_pipeline.stages.years import ingest
from solar_pipeline.threads import limit_threads

DAYS = {
    "pvod": ("2019-03-01", "2019-05-31"),
    "dangjin": ("2020-02-01", "2021-01-31"),
    "ausgrid": ("2012-10-01", "2013-06-30"),
}
REFIT_DAYS = 56
HOME = """
latitude: -33.2
longitude: 151.4
timezone: Australia/Sydney
sources:
  - {files: "*.csv", time: {marks: end}, columns: {ac_power: {from: power generation kwh, unit: kWh}}}
"""
TARGETS = {"day_ahead": "ac_power", "outlook": "energy"}
ROW = ["issued_at", "valid_at", "valid_until", "total"]


def plants(group: str, data: Path) -> Iterator[tuple[str, str, list[Path]]]:
    """Each plant's name, site file and data files."""
    if group == "pvod":
        for number in (0, 1, 2, 4):
            yield f"pvod{number}", (SITES / f"pvod{number}.yaml").read_text(), [data / f"pvod/station0{number}.csv"]
        return
    if group == "ausgrid":  # twelve neighbouring homes, with no weather forecast and no stated capacity
        yield from ((file.stem, HOME, [file]) for file in sorted((data / "ausgrid").iterdir()))
        return
    for column in ("dangjin", "dangjin_floating", "dangjin_warehouse"):  # three plants at one power station
        settings = yaml.safe_load((SITES / "dangjin.yaml").read_text())
        if column != "dangjin":
            settings["sources"][0]["columns"]["ac_power"]["from"] = column
            del settings["plant"]
        yield column, yaml.safe_dump(settings), sorted((data / "dangjin").iterdir())


def backtested(lake: Lake, name: str, task: str, days: tuple[str, str]) -> pd.DataFrame:
    """The default model's rows. `backtest` would also run the baselines, which take longer."""
    site, kind, target = lake.site(name), TASKS[task], TARGETS[task]
    all_features(lake, site)
    issues = kind.specification.backtest_issues(site, *map(pd.Timestamp, days))
    table = kind.table(read_history(lake, site), target, issues)
    rows = backtest(kind, table, folds(kind, table, issues, REFIT_DAYS), {kind.default_model: {}}, site.levels)
    return with_target(rows, target).assign(horizon=LONGEST[task])


def sums(lake: Lake, backtests: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The three sums on scored intervals that every plant measured, at each issue or at some sixty of them."""
    count, sites = len(backtests), {name: lake.site(name) for name in backtests}
    ways = {"portfolio": None, "independent": np.eye(count), "quantiles added": np.ones((count, count))}
    stacked = pd.concat(backtests.values())
    observed = stacked[stacked.scored].groupby(ROW)["observed"].sum(min_count=count).dropna().reset_index()
    errors, results = {name: errors_of(sites[name], rows) for name, rows in backtests.items()}, []
    issues = observed.issued_at.unique()
    for at in issues[:: max(1, len(issues) // 60)]:
        members = [Member(sites[name], rows[rows.issued_at == at], errors[name]) for name, rows in backtests.items()]
        results += [total(members, correlated).assign(way=way) for way, correlated in ways.items()]
    return pd.concat(results).merge(observed, on=ROW)


def scores(rows: pd.DataFrame) -> pd.Series:
    return pd.Series({"n": len(rows), "in 80% band, %": 100 * coverage(rows), "pinball": np.mean(pinball(rows))})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--group", choices=DAYS, help="by default all")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        lake = Lake(f"{folder}/lake")
        for group in [options.group] if options.group else DAYS:
            names, days = [], DAYS[group]
            for name, settings, files in plants(group, options.data):
                lake.store.put(f"sites/{name}.yaml", settings.encode())
                for file in files:
                    lake.store.put(f"landing/{name}/{file.name}", file.read_bytes())
                ingest(lake, name)
                names.append(name)
            for task, target in TARGETS.items():
                backtests = {name: backtested(lake, name, task, days) for name in names}
                rows = sums(lake, backtests)
                own = pd.concat(backtests.values()).query("scored and observed.notna()").assign(way="(each plant)")
                table = pd.concat([rows, own]).groupby(["total", "way"], sort=False).apply(scores).sort_index()
                print(f"\n{group}, {len(names)} plants, {task} {target}\n{table.round(2).to_string()}", flush=True)


if __name__ == "__main__":
    limit_threads()
    main()
