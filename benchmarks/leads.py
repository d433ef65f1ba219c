"""How often the day-ahead's 80% band holds: by day ahead, for whole days, and for quarter-hours.

    python benchmarks/leads.py --data ../shared/data [CASE ...]

The cases are the scoreboard's, with another step or reach. `bon-week` pairs a real station's irradiance with a
MADE-UP weather source, whose error grows with its lead: no archive that we have reaches seven days.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scoreboard import CASES, add_cases, ingested

from solar_pipeline.core.sun import DAY, clear_intervals
from solar_pipeline.evaluation.backtest import backtest, folds
from solar_pipeline.evaluation.verification import by_day_ahead
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.power.table import DAY_AHEAD
from solar_pipeline.operations.history import read_history
from solar_pipeline.stages.features import all_features
from solar_pipeline.threads import limit_threads

# By name: the scoreboard's case, and its `day_ahead` settings.
VARIANTS = {
    **{name: (name, {}) for name in ("pvod0", "pvod1", "pvod2", "dangjin")},
    **{f"pvod{n}-15min": (f"pvod{n}", {"step_minutes": 15}) for n in (0, 1, 2)},
    "busan-4d": ("busan", {"days": 4}),
    "bon-week": ("bon", {"days": 7}),
}
ERRORS = 0.08 + 0.06 * np.arange(8)  # of the made-up source's clear-sky index, from today to the seventh day
SHOWN = ["days_ahead", "n", "pinball", "coverage_80_pct", "total_n", "total_pinball", "total_coverage_80_pct"]


def with_made_up_source(history: History) -> History:
    """Each day's measured clear-sky index plus noise, issued daily at 09:00 for today and seven more days."""
    site, measured = history.site, history.hourly.ghi.dropna()
    clear, (day, dates) = clear_intervals(site, measured.index).ghi.to_numpy(), pd.factorize(site.dates(measured.index))
    index, rng, issues = np.bincount(day, measured) / np.bincount(day, clear).clip(1), np.random.default_rng(0), []
    for lead, error in enumerate(ERRORS):
        said, issued_at = (index + rng.normal(0, error, len(index))).clip(0.05, 1.1), dates - (lead - 9 / 24) * DAY
        issues.append(
            pd.DataFrame({"issued_at": site.utc(issued_at)[day], "time": measured.index, "ghi": clear * said[day]})
        )
    weather = pd.concat(issues, ignore_index=True).query("time >= issued_at")
    return replace(history, weather=weather.assign(duration=3600.0, instant=False, source=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    add_cases(parser, VARIANTS)
    options = parser.parse_args()
    for variant in options.cases:
        name, settings = VARIANTS[variant]
        with tempfile.TemporaryDirectory() as folder:
            lake = ingested(name, sorted(options.data.glob(CASES[name].files)), Path(folder))
            site = lake.site(name)
            site = site.model_copy(update={"day_ahead": site.day_ahead.model_copy(update=settings)})
            all_features(lake, site)
            history = read_history(lake, site)
        history = with_made_up_source(history) if variant == "bon-week" else history
        started = time.process_time()
        issues = DAY_AHEAD.specification.backtest_issues(
            site, *map(pd.Timestamp, (CASES[name].first, CASES[name].last))
        )
        table = DAY_AHEAD.table(history, DAY_AHEAD.targets(history)[0], issues)
        rows = backtest(DAY_AHEAD, table, folds(DAY_AHEAD, table, issues, None), {"blend": {}}, site.levels)
        print(f"\n{variant}, {time.process_time() - started:.0f} CPU s")
        print(by_day_ahead(site, rows)[SHOWN].to_string(index=False, float_format="{:.1f}".format), flush=True)


if __name__ == "__main__":
    limit_threads()
    main()
