"""The checks on a site's operation, for Dagster's alerts and for the reports."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS, SHORTEST
from solar_pipeline.evaluation import monitoring
from solar_pipeline.evaluation.monitoring import Verdict
from solar_pipeline.evaluation.track_record import was_live
from solar_pipeline.lake import Lake, Part
from solar_pipeline.operations import timing
from solar_pipeline.operations.measured import last_measurement
from solar_pipeline.reports.attention import Severity


@dataclass(frozen=True)
class HealthCheck:
    """`judge` is given the `evidence` and the time. A failure of `severity` "error" needs action now.

    `advice` says what to do about a failure.
    """

    judge: Callable[..., Verdict]
    evidence: Callable[[Lake, Site], object]
    advice: str
    severity: Severity = "warning"
    horizon: str | None = None  # it is made only at the sites that issue this


def _last_measurement(lake: Lake, site: Site) -> monitoring.LastMeasurement:
    return last_measurement(lake, site, timing.now())


def _main_record(lake: Lake, site: Site) -> pd.DataFrame:
    """The day-ahead track record or, at a site with daily data only, that of the week's insolation or energy."""
    records = (_record(lake, site, horizon) for horizon in SHORTEST.values() if not HORIZONS[horizon].is_rolling)
    return next((record for record in records if len(record)), pd.DataFrame())


def _record(lake: Lake, site: Site, horizon: str) -> pd.DataFrame:
    """Of the main target, without replays.

    An outlook is issued as of midnight whenever the day's run is, so it counts all that day.
    """
    record = lake.read(Part("track_record", site.name, horizon))
    if len(record):
        record = record[was_live(record) if HORIZONS[horizon].at_midnight else record.in_time]
    return record[record.target == record.target.iloc[0]] if len(record) else record


def _of_intraday(check: HealthCheck) -> HealthCheck:
    def judge(record: pd.DataFrame, now: pd.Timestamp) -> Verdict:
        verdict = check.judge(record, now)
        return replace(verdict, message=f"Intraday: {verdict.message}")

    judge.__doc__ = f"For the intraday forecast: {check.judge.__doc__}"
    return replace(check, judge=judge, evidence=partial(_record, horizon="intraday"), horizon="intraday")


def _plant_condition(lake: Lake, site: Site) -> pd.DataFrame:
    return lake.read(Part("plant_condition", site.name))


def _estimated_energy(lake: Lake, site: Site) -> pd.DataFrame:
    return lake.read(Part("estimates", site.name, "energy"))


HEALTH_CHECKS = {
    "fresh_data": HealthCheck(
        monitoring.fresh_data, _last_measurement, "Check the logger, and that its files still land.", "error"
    ),
    "producing": HealthCheck(
        monitoring.producing,
        _plant_condition,
        "Check the inverters and the grid connection. If the loss is planned, declare it in the site file.",
        "error",
    ),
    "skill_holds": HealthCheck(
        monitoring.skill_holds,
        _main_record,
        "Check that weather forecasts arrive in time, then try other models with `solar-pipeline compare`.",
    ),
    "coverage_holds": HealthCheck(
        monitoring.coverage_holds,
        _main_record,
        "Look for a change in the plant or in the weather source. The band adapts to one within weeks.",
    ),
    "produces_its_estimate": HealthCheck(
        monitoring.produces_its_estimate,
        _estimated_energy,
        "Look for soiling, new shade or a string that is out, and check the pyranometer.",
    ),
}
HEALTH_CHECKS |= {f"intraday_{name}": _of_intraday(HEALTH_CHECKS[name]) for name in ("skill_holds", "coverage_holds")}
