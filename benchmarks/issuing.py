"""CPU seconds to issue a forecast from a stored model, in a warm process. For the cases, see `scoreboard.py`."""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd
from scoreboard import CASES, ingested
from threadpoolctl import threadpool_limits

from solar_pipeline.core.specification import HORIZONS, LONGEST
from solar_pipeline.core.sun import HOUR
from solar_pipeline.operations import archive
from solar_pipeline.stages import features, forecasts

LATER_ISSUES = 5  # a day or an hour apart, each from the same model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real files")
    parser.add_argument("cases", nargs="+", choices=list(CASES))
    options = parser.parse_args()
    for name in options.cases:
        with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
            lake = ingested(name, options.data.glob(CASES[name].files), Path(folder))
            site, dates = lake.site(name), lake.read_all("daily_observations", name).date
            for stage in (features.plant_condition, features.seasonal_differences, features.lag_windows):
                stage(lake, site)
            for horizon in LONGEST.values():
                kind, days = HORIZONS[horizon], pd.date_range(end=dates.max(), periods=LATER_ISSUES + 2)
                issues = kind.issue_times(site, days)
                if len(issues) > len(days):  # a forecast that is issued through the day: the hours from 09:00 of one
                    issues = site.utc(pd.date_range(days[-2] + 9 * HOUR, periods=len(days), freq="h"))
                start = time.process_time()
                for stage in (forecasts.selected_features, forecasts.trained_models):
                    stage(lake, site, horizon, kind.last_fit(site, issues[0]))
                fitting, seconds = time.process_time() - start, []
                forecasts.forecasts(lake, site, horizon, issues[0])
                for issued_at in issues[1:-1]:
                    start = time.process_time()
                    forecasts.forecasts(lake, site, horizon, issued_at)
                    seconds.append(time.process_time() - start)
                if len(issued := archive.latest(lake, name, horizon)):
                    what = f"{name}, {len(dates):,} days, {horizon} of {' and '.join(issued.target.unique())}"
                    print(
                        f"{what}: median {median(seconds):.2f}, most {max(seconds):.2f} CPU s; the fit {fitting:.1f}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
