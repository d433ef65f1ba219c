"""The stages as Dagster's assets, checks, jobs, schedules and sensors, and the runs that commands execute."""

from solar_pipeline.threads import collect_seldom

collect_seldom()  # before the imports, which the daemon repeats for every run
