"""The published methods' experiments, from Dagster's launchpad."""

from enum import StrEnum

import dagster as dg
from pydantic import Field

from solar_pipeline.core.errors import PipelineError
from solar_pipeline.lake import Lake
from solar_pipeline.orchestration.experiments import run_study
from solar_pipeline.orchestration.runs import ingest, unreadable_files
from solar_pipeline.papers.studies import STUDIES

Study = StrEnum("Study", list(STUDIES))  # type: ignore[misc]


class StudyConfig(dg.Config):
    site: str = Field(description="The site whose data to use: the name of its site file, without .yaml.")
    study: Study = Field(description=f"The experiment to repeat: one of {', '.join(STUDIES)}.")


@dg.op
def repeat_experiment(
    context: dg.OpExecutionContext, config: StudyConfig, lake: dg.ResourceParam[Lake]
) -> dg.Output[str]:
    """Reads any new files, then writes the study's tables and page. Its output is the page's location."""
    try:
        ingest(lake, config.site)
        for problem in unreadable_files(lake, config.site):
            context.log.warning(problem)
        page = run_study(lake, lake.site(config.site), config.study.value)
    except PipelineError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
    return dg.Output(page, metadata={"report": dg.MetadataValue.path(page)})


@dg.job(description="A published method's experiment on one site, as `solar-pipeline study`.")
def study_job() -> None:
    repeat_experiment()
