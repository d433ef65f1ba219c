"""Findings as asset checks, which Dagster's alerting can act on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import dagster as dg
import pandas as pd

from solar_pipeline.condition import findings
from solar_pipeline.core.table_schemas import TABLES
from solar_pipeline.lake import Lake, Part, stack
from solar_pipeline.operations.health_checks import HEALTH_CHECKS
from solar_pipeline.orchestration.partitions import site_and_key
from solar_pipeline.quality import checks, weather_checks


@dataclass(frozen=True)
class AssetChecks:
    """An asset's checks. `failures` picks, from the rows of `table`, what to list as failing the check of a name."""

    descriptions: Mapping[str, str | None]
    table: str
    failures: Callable[[pd.DataFrame, str], pd.DataFrame]
    severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.WARN


def _findings(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    return rows[(rows.check == name) & (rows.severity != "info")][["site", "column", "message", "advice"]]


ASSET_CHECKS = {
    "raw_observations": AssetChecks(
        {"readable": "Every file in the landing folder could be read."},
        "landed_files",
        lambda rows, _: rows[rows.error.notna()][["site", "file", "error"]],
        dg.AssetCheckSeverity.ERROR,
    ),
    "weather_forecasts": AssetChecks(
        {name: check.description for name, check in weather_checks.CHECKS.items()}, "weather_findings", _findings
    ),
    "validated_observations": AssetChecks(
        {name: check.description for name, check in checks.CHECKS.items()},
        "quality_checks",
        lambda rows, name: rows[(rows.check == name) & ~rows.passed].drop(columns=["check", "passed"]),
    ),
    "plant_condition": AssetChecks(
        {name: check.description for name, check in findings.CHECKS.items()}, "plant_findings", _findings
    ),
    "health": AssetChecks(
        {name: check.judge.__doc__ for name, check in HEALTH_CHECKS.items()},
        "health",
        lambda rows, name: rows[(rows.check == name) & ~rows.passed][["site", "message"]],
        dg.AssetCheckSeverity.ERROR,
    ),
}


def check_specs(asset: str) -> list[dg.AssetCheckSpec]:
    descriptions = ASSET_CHECKS[asset].descriptions if asset in ASSET_CHECKS else {}
    return [dg.AssetCheckSpec(name, asset=asset, description=text) for name, text in descriptions.items()]


def check_results(asset: str, lake: Lake, partitions: Sequence[str]) -> Iterator[dg.AssetCheckResult]:
    """One result a check for the whole run, listing what failed it in any of the run's `partitions`."""
    if (own := ASSET_CHECKS.get(asset)) is None:
        return
    keys = {(site, year if TABLES[own.table].by else "data") for site, year in map(site_and_key, partitions)}
    rows = stack(lake.read(Part(own.table, site, key)).assign(site=site) for site, key in sorted(keys))
    for name in own.descriptions:
        failed = own.failures(rows, name).to_dict("records") if len(rows) else []
        records = [dg.TableRecord({key: str(value) for key, value in row.items()}) for row in failed]
        counted = {"count": int(sum(row["count"] for row in failed))} if own.table == "quality_checks" else {}
        listed = {"failures": dg.MetadataValue.table(records)} if records else {}
        yield dg.AssetCheckResult(check_name=name, passed=not records, severity=own.severity, metadata=counted | listed)
