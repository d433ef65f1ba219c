"""Dagster's home: the run history that the command line and the UI share, and this machine's locks."""

import os
from importlib.resources import files
from pathlib import Path

from filelock import BaseFileLock, FileLock

from solar_pipeline.lake import Lake
from solar_pipeline.lake.store import Store


def dagster_home(lake: Lake) -> Path:
    """`DAGSTER_HOME`, else `.dagster` in a local lake, else `.dagster` here. A new home gets our settings."""
    home = Path(os.environ.get("DAGSTER_HOME") or _beside(lake) / ".dagster").expanduser().absolute()
    if not (home / "dagster.yaml").exists():
        Store(str(home)).put("dagster.yaml", files(__package__).joinpath("dagster.yaml").read_bytes())
    return home


def site_lock(lake: Lake, site: str) -> BaseFileLock:
    """Makes a second run on a site wait for the first. Across machines, atomic writes alone keep the lake whole."""
    return FileLock(_beside(lake) / ".locks" / site, is_singleton=True)


def _beside(lake: Lake) -> Path:
    return Path(lake.store.root) if lake.store.is_local else Path.cwd()
