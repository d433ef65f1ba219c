"""The `study` command: a published method's experiment, which changes no forecast and no champion."""

import sys
from typing import Annotated

import typer


def study(
    site: str,
    name: Annotated[str | None, typer.Argument(help="A study, such as stacked-gp. Leave it out to list them.")] = None,
) -> None:
    """Repeat a published method's experiment on a site, and write its tables and its page."""
    from solar_pipeline.lake import Lake
    from solar_pipeline.operations.landing.listing import unreadable_files
    from solar_pipeline.papers.studies import STUDIES, study_named
    from solar_pipeline.stages.years import ingest
    from solar_pipeline.studying import run_study

    lake = Lake()
    settings = lake.site(site)
    if name is None:
        print("\n".join(STUDIES))
        return
    study_named(name)  # a misspelling is told before the files are read
    ingest(lake, site)
    print(f"Report, with its tables beside it: {run_study(lake, settings, name)}")
    if problems := unreadable_files(lake, site):
        sys.exit("\n".join(f"Error: {problem}" for problem in problems))
