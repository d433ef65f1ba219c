"""What Dagster loads: `solar-pipeline ui`, `dagster dev -w workspace.yaml`, or a project of your own."""

from collections.abc import Sequence
from pathlib import Path

import dagster as dg

from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.orchestration import schedules
from solar_pipeline.orchestration.jobs import asset_definitions, asset_jobs
from solar_pipeline.orchestration.new_files import new_files
from solar_pipeline.orchestration.portfolio_sensor import members_issued
from solar_pipeline.orchestration.retention import retention_definitions
from solar_pipeline.orchestration.scope import Scope
from solar_pipeline.orchestration.studies import study_job
from solar_pipeline.orchestration.watch import fleet_watch
from solar_pipeline.orchestration.weather import weather_definitions


def build_definitions(
    lake: str | Path | None = None, key_prefix: str | Sequence[str] = (), start_automation: bool = False
) -> dg.Definitions:
    """The assets, jobs, schedules and sensors for one lake, to merge into a Dagster project. They name no executor.

    Parameters
    ----------
    lake : a path or URL. By default `SOLAR_LAKE`, or else `./data_lake`, as each run and tick finds them.
    key_prefix : begins every asset's key, as in `solar/forecasts/7d`, and every other name, as in `solar_nightly_7d`.
    start_automation : whether the schedules and sensors are on from the start.
    """
    prefix = (key_prefix,) if isinstance(key_prefix, str) else tuple(key_prefix)
    scope = Scope(str(lake) if lake else None, tuple(filter(None, prefix)), start_automation)
    jobs = asset_jobs(scope)
    automation = dg.Definitions(
        jobs=[study_job(scope)],
        schedules=[
            *(schedules.issuing(scope, horizon, jobs[f"forecast_{horizon}"]) for horizon in HORIZONS),
            schedules.reading_before_issue(
                scope,
                jobs["read_files"],
                "files_before_issue",
                "Finds the years in a new site's files, once it is due.",
            ),
            schedules.reading_before_issue(
                scope, jobs["ingest"], "years_before_issue", "Reads a site's new files and weather, once it is due."
            ),
            schedules.intraday(scope, jobs["issue_intraday"]),
            schedules.weekly_comparison(scope, jobs["compare"]),
        ],
        sensors=[
            new_files(scope, [jobs[name] for name in ("read_files", "ingest", "update")]),
            members_issued(scope, jobs["portfolio"]),
            fleet_watch(scope),
        ],
    )
    return dg.Definitions.merge(
        asset_definitions(scope, jobs.values()), automation, weather_definitions(scope), retention_definitions(scope)
    )


# A run's steps are many and short, and a process for each would cost more than their work.
defs = dg.Definitions.merge(build_definitions(start_automation=True), dg.Definitions(executor=dg.in_process_executor))
