"""Assets, checks, jobs, schedules and the sensor: the only package that knows Dagster."""
