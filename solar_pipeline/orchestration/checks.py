"""Findings as asset checks, which Dagster's alerting can act on."""

from collections.abc import Iterable, Iterator, Mapping

import dagster as dg
import pandas as pd

from solar_pipeline.lake import Lake, Part
from solar_pipeline.orchestration.partitions import site_and_key
from solar_pipeline.quality.check import Check
from solar_pipeline.quality.checks import CHECKS
from solar_pipeline.quality.weather import WeatherCheck
from solar_pipeline.stages.health import HEALTH_CHECKS

READABLE = "Every file in the landing folder could be read."
HEALTH_SPECS = [
    dg.AssetCheckSpec(name, asset="health", description=check.judge.__doc__) for name, check in HEALTH_CHECKS.items()
]


def readable_result(context: dg.AssetExecutionContext, lake: Lake) -> dg.AssetCheckResult:
    files = _rows(lake, "landed_files", {(site_and_key(key)[0], "data") for key in context.partition_keys})
    return _result("readable", files[files.error.notna()][["site", "file", "error"]] if len(files) else files)


def quality_results(context: dg.AssetExecutionContext, lake: Lake) -> Iterator[dg.AssetCheckResult]:
    """One result a check for the whole run, listing each site, year and column that failed it."""
    rows = _rows(lake, "quality_checks", set(map(site_and_key, context.partition_keys)))
    for name in CHECKS:
        failed = rows[(rows.check == name) & ~rows.passed].drop(columns=["check", "passed"]) if len(rows) else rows
        yield _result(name, failed, dg.AssetCheckSeverity.WARN, count=int(failed["count"].sum()) if len(failed) else 0)


def finding_results(
    context: dg.AssetExecutionContext, lake: Lake, table: str, names: Iterable[str]
) -> Iterator[dg.AssetCheckResult]:
    """One result for each of `names`, listing what `table` found of it in the run's partitions."""
    parts = {(site, key or "data") for site, key in map(site_and_key, context.partition_keys)}
    rows = _rows(lake, table, parts).reindex(columns=["site", "check", "severity", "column", "message", "advice"])
    for name in names:
        failed = rows[(rows.check == name) & (rows.severity != "info")].drop(columns=["check", "severity"])
        yield _result(name, failed, dg.AssetCheckSeverity.WARN)


def specs(asset: str, checks: Mapping[str, Check | WeatherCheck]) -> list[dg.AssetCheckSpec]:
    return [dg.AssetCheckSpec(name, asset=asset, description=check.description) for name, check in checks.items()]


def health_results(context: dg.AssetExecutionContext, lake: Lake) -> Iterator[dg.AssetCheckResult]:
    rows = _rows(lake, "health", {(site, "data") for site in context.partition_keys})
    for name in HEALTH_CHECKS:
        failed = rows[(rows.check == name) & ~rows.passed][["site", "message"]] if len(rows) else rows
        yield _result(name, failed)


def _rows(lake: Lake, table: str, parts: set[tuple[str, str]]) -> pd.DataFrame:
    frames = [lake.read(Part(table, site, key)).assign(site=site) for site, key in sorted(parts)]
    return pd.concat([frame for frame in frames if len(frame)] or [pd.DataFrame()], ignore_index=True)


def _result(
    name: str, failures: pd.DataFrame, severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.ERROR, **numbers: int
) -> dg.AssetCheckResult:
    records = [dg.TableRecord({key: str(value) for key, value in row.items()}) for row in failures.to_dict("records")]
    listed = {"failures": dg.MetadataValue.table(records)} if records else {}
    return dg.AssetCheckResult(check_name=name, passed=not records, severity=severity, metadata=numbers | listed)
