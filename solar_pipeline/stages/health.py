"""The checks on a site's operation, for Dagster's alerts and for the reports."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from solar_pipeline.evaluation import monitoring
from solar_pipeline.evaluation.monitoring import Verdict
from solar_pipeline.lake import Lake, Part
from solar_pipeline.sites import Site
from solar_pipeline.stages.clock import measured_until


@dataclass(frozen=True)
class HealthCheck:
    judge: Callable[..., Verdict]
    evidence: Callable[[Lake, Site], object]


def _main_record(lake: Lake, site: Site) -> pd.DataFrame:
    """The day-ahead track record or, at a site with daily data only, that of the week's insolation or energy."""
    for horizon in ("day_ahead", "7d"):
        if len(record := lake.read(Part("track_record", site.name, horizon))):
            return record[record.target == record.target.iloc[0]]
    return pd.DataFrame()


def _estimated_energy(lake: Lake, site: Site) -> pd.DataFrame:
    return lake.read(Part("estimates", site.name, "energy"))


HEALTH_CHECKS = {
    "fresh_data": HealthCheck(monitoring.fresh_data, measured_until),
    "skill_holds": HealthCheck(monitoring.skill_holds, _main_record),
    "coverage_holds": HealthCheck(monitoring.coverage_holds, _main_record),
    "produces_its_estimate": HealthCheck(monitoring.produces_its_estimate, _estimated_energy),
}


def health(lake: Lake, site: Site, as_of: pd.Timestamp) -> pd.DataFrame:
    """Store and return a row a check: `check`, `as_of`, `passed`, `message` and `value`."""
    verdicts = {name: check.judge(check.evidence(lake, site), as_of) for name, check in HEALTH_CHECKS.items()}
    rows = pd.DataFrame([{"check": name, "as_of": as_of, **vars(verdict)} for name, verdict in verdicts.items()])
    lake.write(Part("health", site.name), rows.astype({"value": float}))
    return rows
