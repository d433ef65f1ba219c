"""What Dagster loads: `dagster dev -w workspace.yaml`, or `solar-pipeline ui`."""

import dagster as dg

from solar_pipeline.orchestration import automation
from solar_pipeline.orchestration.steps import ASSETS
from solar_pipeline.orchestration.studies import study_job
from solar_pipeline.schema import HORIZONS

defs = dg.Definitions.merge(
    ASSETS,
    dg.Definitions(
        jobs=[automation.update, automation.fetch_weather, study_job],
        schedules=[*map(automation.nightly, HORIZONS), automation.weekly_comparison, automation.before_each_issue],
        sensors=[automation.new_files],
    ),
)
