"""The Dagster instance that steps run in. It writes the same history as any other, with less work."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Self

import dagster as dg
import yaml
from alembic.util import CommandError
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.event_log import SqliteEventLogStorage
from filelock import FileLock
from sqlalchemy import Connection, Engine, create_engine

from solar_pipeline.core.errors import LakeError

BUSY_SECONDS = 30
# Capturing a step's stdout would start two more processes, and its messages are in the event log anyway.
NO_CAPTURE = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}


class OpenEventLog(SqliteEventLogStorage):
    """Stays connected until `dispose`. Dagster's own opens the file and compiles its SQL anew for every event."""

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engines: dict[str, Engine] = {}
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[Connection]:
        with self._db_lock:
            if shard not in self._initialized_dbs:
                self._initdb(self._engine(shard))
                self._initialized_dbs.add(shard)
            with self._engine(shard).begin() as connection:
                yield connection

    def _engine(self, shard: str) -> Engine:
        if shard not in self._engines:
            self._engines[shard] = create_engine(
                self.conn_string_for_shard(shard), connect_args={"timeout": BUSY_SECONDS}
            )
        return self._engines[shard]

    def has_table(self, table_name: str) -> bool:
        with self._engine("index").connect() as connection:  # without the lock, which Dagster may hold as it asks
            return connection.dialect.has_table(connection, table_name)

    def dispose(self) -> None:
        while self._engines:
            self._engines.popitem()[1].dispose()
        super().dispose()


@contextmanager
def instance_at(home: Path) -> Iterator[dg.DagsterInstance]:
    """No SQLite connection outlives the block, because one must not cross a fork."""
    instance = _load(home)
    try:
        yield instance
    finally:
        if isinstance(instance.event_log_storage, OpenEventLog):
            instance.event_log_storage.dispose()


@cache
def _load(home: Path) -> dg.DagsterInstance:
    """Dagster creates its databases as it loads, and two processes that do so at once leave them unusable."""
    settings = yaml.safe_load((home / "dagster.yaml").read_bytes()) or {}
    overrides: dict[str, Any] = {"compute_logs": NO_CAPTURE}
    if {"storage", "event_log_storage"}.isdisjoint(settings):
        folder = {"base_dir": str(home / "history" / "runs")}  # where Dagster's default keeps it
        overrides["event_log_storage"] = {"module": __name__, "class": OpenEventLog.__name__, "config": folder}
    if logging.getLogger("solar_pipeline").level == logging.DEBUG:  # or the first step would undo `--verbose`
        overrides["python_logs"] = (settings.get("python_logs") or {}) | {"python_log_level": "DEBUG"}
    try:
        with FileLock(home / ".loading"):
            return dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(home), overrides=overrides))
    except CommandError as error:
        raise LakeError(
            f"Dagster's run history is damaged ({error}). Stop the daemon, delete the folders history and schedules "
            f"in {home}, and run again. No table or forecast is lost."
        ) from None
