"""A note in Dagster's home of what has been done, so that a run with nothing new need not even import Dagster."""

from collections.abc import Callable
from typing import Any, Literal

from solar_pipeline.core.sites import Site
from solar_pipeline.core.table_schemas import TABLES
from solar_pipeline.lake import Lake, Part, fingerprint
from solar_pipeline.lake.stage import installed_stages
from solar_pipeline.orchestration.home import dagster_home

OBSERVATION_TABLES = ["landed_files", *(name for name, table in TABLES.items() if "year" in table.by)]


def unless_done(
    lake: Lake, site: Site, name: Literal["ingest", "forecast"], asked: Any, work: Callable[[], None]
) -> None:
    """Skip `work` when it last succeeded on these files, settings and stages, and its tables are as it left them."""
    inputs = site, lake.landed(site.name), lake.landed(site.name, "fetched"), asked

    def state() -> str:
        tables = OBSERVATION_TABLES if name == "ingest" else set(lake.store.folders()) - {"last_run"}
        outputs = [file for table in sorted(tables) for file in lake.store.files(f"{table}/site={site.name}")]
        return fingerprint(installed_stages(), lake.store.location(), inputs, outputs)

    note = dagster_home(lake) / "done" / f"{site.name}.{name}"
    undelivered = lake.read(Part("landed_files", site.name), ["retry"]).any(axis=None)
    if undelivered or not note.exists() or note.read_text() != state():
        work()
        note.parent.mkdir(exist_ok=True)
        note.write_text(state())
