"""A fleet's worker: `celery --app solar_pipeline.orchestration.worker worker`. Its settings are the launcher's."""

import dagster as dg
from dagster_celery.tasks import create_execute_job_task

from solar_pipeline.core.errors import PipelineError
from solar_pipeline.orchestration.launcher import FleetLauncher

with dg.DagsterInstance.get() as instance:
    if not isinstance(instance.run_launcher, FleetLauncher):
        raise PipelineError("A worker needs a copy of deploy/dagster.yaml in its DAGSTER_HOME.")
    app = instance.run_launcher.celery
create_execute_job_task(app)
