"""What Dagster loads: `dagster dev -w workspace.yaml`, or `solar-pipeline ui`."""

import dagster as dg

from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.orchestration import automation
from solar_pipeline.orchestration.steps import ASSETS
from solar_pipeline.orchestration.studies import study_job

# The plan's own jobs stay out. Given a job with a range of site-years, Dagster's backfill runs only the first and
# reports success; a backfill of the assets themselves runs them all.
defs = dg.Definitions(
    assets=ASSETS.assets,
    resources=ASSETS.resources,
    executor=ASSETS.executor,
    jobs=[automation.update, automation.fetch_weather, study_job],
    schedules=[*map(automation.nightly, HORIZONS), automation.weekly_comparison, automation.before_each_issue],
    sensors=[automation.new_files],
)
