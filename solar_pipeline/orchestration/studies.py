"""The published methods' experiments, from Dagster's launchpad."""

from enum import StrEnum

import dagster as dg
from pydantic import Field

from solar_pipeline.operations.landing.listing import unreadable_files
from solar_pipeline.orchestration.assets import as_failure
from solar_pipeline.orchestration.scope import Scope
from solar_pipeline.papers.studies import STUDIES
from solar_pipeline.stages.years import ingest
from solar_pipeline.studying import run_study
from solar_pipeline.threads import limit_threads

Study = StrEnum("Study", list(STUDIES))  # type: ignore[misc]


class StudyConfig(dg.Config):
    site: str = Field(description="The site whose data to use: the name of its site file, without .yaml.")
    study: Study = Field(description=f"The experiment to repeat: one of {', '.join(STUDIES)}.")


def study_job(scope: Scope) -> dg.JobDefinition:
    @dg.op(name=scope.name("repeat_experiment"))
    def repeat_experiment(context: dg.OpExecutionContext, config: StudyConfig) -> dg.Output[str]:
        """Reads any new files, then writes the study's tables and page. Its output is the page's location."""
        limit_threads()
        lake = scope.lake()
        with as_failure():
            ingest(lake, config.site)
            for problem in unreadable_files(lake, config.site):
                context.log.warning(problem)
            page = run_study(lake, lake.site(config.site), config.study.value)
        return dg.Output(page, metadata={"report": dg.MetadataValue.path(page)})

    @dg.job(
        name=scope.name("study_job"),
        run_tags=scope.run_tags,
        description="A published method's experiment on one site, as `solar-pipeline study`.",
    )
    def job() -> None:
        repeat_experiment()

    return job
