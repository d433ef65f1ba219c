"""Dagster's home: the run history that the command line and the UI share, and the sites' locks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.resources import files
from pathlib import Path

from filelock import FileLock

from solar_pipeline.lake import Lake
from solar_pipeline.lake.store import Store


def dagster_home(lake: Lake) -> Path:
    """`DAGSTER_HOME`, else `.dagster` in a local lake, else `.dagster` here. A new home gets our settings."""
    home = Path(os.environ.get("DAGSTER_HOME") or _beside(lake) / ".dagster").expanduser().absolute()
    if not (home / "dagster.yaml").exists():
        Store(str(home)).put("dagster.yaml", files(__package__).joinpath("dagster.yaml").read_bytes())
    return home


@contextmanager
def site_lock(lake: Lake, site: str) -> Iterator[None]:
    """Makes a second run on a site wait for the first, also on another machine of a fleet. It can be nested."""
    database = os.environ.get("SOLAR_POSTGRES_URL")
    with FileLock(_beside(lake) / ".locks" / site, is_singleton=True) as lock:
        outermost = lock.lock_counter == 1
        with _postgres_lock(database, lake.store.location(site)) if database and outermost else nullcontext():
            yield


@contextmanager
def _postgres_lock(url: str, name: str) -> Iterator[None]:
    """S3 has no locks. This one ends with its connection, so a dead machine holds it for two minutes at most."""
    from sqlalchemy import NullPool, create_engine, text

    with create_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
        connection.execute(
            text("SET tcp_keepalives_idle=60; SET tcp_keepalives_interval=10; SET tcp_keepalives_count=6")
        )
        connection.execute(text("SELECT pg_advisory_lock(hashtextextended(:name, 0))"), {"name": name})
        yield


def _beside(lake: Lake) -> Path:
    return Path(lake.store.root) if lake.store.is_local else Path.cwd()
