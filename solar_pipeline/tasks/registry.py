"""The three tasks by name."""

from solar_pipeline.tasks.task import Task

TASKS: dict[str, Task] = {}
