"""Findings and health as asset checks. Each keeps a result for every site, and a failure says what to do."""

import warnings
from collections.abc import Iterator, Mapping

import dagster as dg
import pandas as pd

from solar_pipeline.condition import findings as plant_checks
from solar_pipeline.core.sites import Site
from solar_pipeline.lake import Lake, Part
from solar_pipeline.operations.health_checks import HEALTH_CHECKS
from solar_pipeline.quality import checks, weather_checks
from solar_pipeline.reports.attention import finding_text

warnings.filterwarnings("ignore", "Specifying a partitions_def on an AssetCheckSpec", dg.PreviewWarning)

OTHERS = "other_findings"
STOPPING = {
    "readable": "Every file in the landing folder could be read.",
    "expectations": "Every year passes its suite of expectations, without which it is not stored.",
}
FINDINGS = {
    **STOPPING,
    **{
        name: check.description for name, check in (checks.CHECKS | weather_checks.CHECKS | plant_checks.CHECKS).items()
    },
    OTHERS: "No line is skipped, no row is dated in the future, and no file's issue time or device is in doubt.",
}
DESCRIPTIONS: dict[str, Mapping[str, str | None]] = {
    "findings": FINDINGS,
    "health": {name: check.judge.__doc__ for name, check in HEALTH_CHECKS.items()},
}
TOLD = 3  # findings in a result's description; its table lists more
LISTED = 50


def check_specs(asset: str, key: dg.AssetKey, sites: dg.PartitionsDefinition) -> list[dg.AssetCheckSpec]:
    descriptions = DESCRIPTIONS.get(asset, {}).items()
    return [dg.AssetCheckSpec(name, asset=key, description=text, partitions_def=sites) for name, text in descriptions]


def check_results(asset: str, lake: Lake, site: Site) -> Iterator[dg.AssetCheckResult]:
    """The result of each of the asset's checks at the site, from the table that the asset has stored."""
    if asset not in DESCRIPTIONS:
        return
    rows = lake.read(Part(asset, site.name))
    if asset == "findings":
        rows = rows[rows.severity != "info"].sort_values("last", ascending=False)
        names = rows.check.where(rows.check.isin(FINDINGS), OTHERS)
        yield from (_of_findings(name, rows[names == name]) for name in FINDINGS)
        return
    verdicts = {row["check"]: row for row in rows.to_dict("records")}
    for name, check in HEALTH_CHECKS.items():
        verdict = verdicts.get(name, {"passed": True, "message": "It does not apply to this site."})
        said = {"finding": verdict["message"]} | ({} if verdict["passed"] else {"advice": check.advice})
        yield _result(name, verdict["passed"], dg.AssetCheckSeverity.ERROR, said)


def _of_findings(name: str, rows: pd.DataFrame) -> dg.AssetCheckResult:
    severity = dg.AssetCheckSeverity.ERROR if name in STOPPING else dg.AssetCheckSeverity.WARN
    if rows.empty:
        return _result(name, True, severity, {})
    texts = [finding_text(row.column, row.message) for row in rows.head(LISTED).itertuples()]
    said = {"finding": " ".join(texts[:TOLD]), "advice": " ".join(rows.advice.head(TOLD).dropna().unique())}
    listed = {"all findings": dg.MetadataValue.table([dg.TableRecord({"finding": text}) for text in texts])}
    return _result(name, False, severity, said, count=int(rows["count"].sum()), **(listed if texts[TOLD:] else {}))


def _result(
    name: str, passed: bool, severity: dg.AssetCheckSeverity, said: dict[str, str], **more: object
) -> dg.AssetCheckResult:
    """Dagster renders a description as Markdown, so what may quote a user's text goes into metadata, which is plain."""
    return dg.AssetCheckResult(check_name=name, passed=bool(passed), severity=severity, metadata=said | more)  # type: ignore[arg-type]
