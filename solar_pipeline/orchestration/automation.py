"""What runs by itself: a schedule for each horizon, a sensor on the landing folders, and a weekly comparison."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from uuid import uuid4

import dagster as dg
import pandas as pd
from pydantic import Field

from solar_pipeline.core.errors import PipelineError, ReadError
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS, LONGEST, checked_horizons
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.lake import Lake, fingerprint
from solar_pipeline.lake.stage import installed_stages
from solar_pipeline.operations import archive, timing
from solar_pipeline.operations.champions import CHALLENGERS
from solar_pipeline.operations.landing import fetching
from solar_pipeline.orchestration.partitions import SITES
from solar_pipeline.orchestration.request import Request
from solar_pipeline.orchestration.runs import Plan, run_sites

BATCH = int(os.environ.get("SOLAR_SITES_PER_RUN", "25"))  # launching a run costs seconds
RETRY_AFTER = HOUR
REPORTING = LONGEST.values()  # a task's horizons fire together, so the last one reports for all


class UpdateConfig(dg.Config):
    sites: list[str] = Field([], description="The sites to bring up to date. By default all.")
    horizons: list[str] = Field(list(HORIZONS), description=f"Any of {', '.join(HORIZONS)}.")
    live: bool = Field(False, description="Fetch weather forecasts although `as_of` is given.")
    report: bool = Field(True, description="Check each site's health and rebuild its report.")


@dg.op
def follow_plan(
    context: dg.OpExecutionContext, config: UpdateConfig, lake: dg.ResourceParam[Lake], request: Request
) -> None:
    """Each step of each site shows as a run of its own, tagged with the site."""
    os.environ.setdefault("DAGSTER_HOME", context.instance.root_directory)  # `dagster dev` may have made its own
    asked: dict[str, Any] = request.model_dump() | {"challengers": tuple(request.challengers)}
    plan = Plan(checked_horizons(config.horizons), live=config.live, report=config.report, **asked)
    outcomes = run_sites(lake, config.sites or lake.site_names(), plan)
    if problems := [f"{outcome.site}: {problem}" for outcome in outcomes for problem in outcome.problems]:
        raise dg.Failure("\n".join(problems), allow_retries=False)


@dg.job(description="Ingest, features, forecasts, backtests and the report for some sites, as `solar-pipeline run`.")
def update() -> None:
    follow_plan()


def _requests(sites: list[str], request: dict[str, Any], **config: Any) -> Iterator[dg.RunRequest]:
    for start in range(0, len(sites), BATCH):
        ops = {"follow_plan": {"config": {"sites": sites[start : start + BATCH], **config}}}
        yield dg.RunRequest(uuid4().hex, {"ops": ops, "resources": {"request": {"config": request}}})


def _valid_sites(lake: Lake) -> Iterator[Site]:
    """A broken site file fails the run that the sensor starts for it, and shows on the fleet page."""
    for name in lake.site_names():
        with suppress(PipelineError):
            yield lake.site(name)


def _underway(context: dg.ScheduleEvaluationContext, name: str, now: pd.Timestamp) -> set[tuple[str, str]]:
    """The sites and issue times that the schedule has asked for, but for failures that are due another try."""
    recent = dg.RunsFilter(tags={"dagster/schedule_name": name}, created_after=(now - 2 * DAY).to_pydatetime())
    asked = set()
    for record in context.instance.get_run_records(recent):
        run, age = record.dagster_run, now - pd.Timestamp(record.update_timestamp.timestamp(), unit="s", tz="UTC")
        if run.is_success or not run.is_finished or age < RETRY_AFTER:
            config: Any = run.run_config
            as_of = config["resources"]["request"]["config"]["as_of"]
            asked |= {(site, as_of) for site in config["ops"]["follow_plan"]["config"]["sites"]}
    return asked


def nightly(horizon: str) -> dg.ScheduleDefinition:
    """A schedule has one time zone and sites have their own, so it ticks often and asks for the sites that are due."""
    name = f"nightly_{horizon}"

    @dg.schedule(
        name=name,
        job=update,
        cron_schedule=f"{list(HORIZONS).index(horizon)}-59/15 * * * *"
        if HORIZONS[horizon].at_midnight
        else "* * * * *",
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description=f"Retrains and issues the {horizon} forecast once a day, by each site's own clock.",
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
        lake, now, due = Lake(), pd.Timestamp(context.scheduled_execution_time), defaultdict(list)
        underway = _underway(context, name, now)
        for site in _valid_sites(lake):
            at = HORIZONS[horizon].last_issue(site, now)
            if (site.name, at.isoformat()) in underway:
                continue
            if (last := archive.latest_issue(lake, site.name, horizon)) is None or last < at:
                due[at.isoformat()].append(site.name)
        for as_of, sites in due.items():
            yield from _requests(sites, {"as_of": as_of}, horizons=[horizon], live=True, report=horizon in REPORTING)

    return schedule


@dg.schedule(
    job=update,
    cron_schedule="0 14 * * 1",  # when Sunday is over in every time zone
    execution_timezone="UTC",
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
def weekly_comparison() -> Iterator[dg.RunRequest]:
    """Backtests the quick general learners beside each champion, and promotes one that is clearly better."""
    yield from _requests(Lake().site_names(), {"revise": True, "challengers": list(CHALLENGERS)})


@dg.sensor(job=update, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def new_files(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    """Updates a site once its site file or landing folder has changed and then stayed the same between two looks."""
    lake, before = Lake(), json.loads(context.cursor or '{"seen": {}, "handled": {}}')
    site_files = {file.name.removesuffix(".yaml"): file for file in lake.store.files("sites")}
    seen = {
        name: fingerprint(installed_stages(), site_files.get(name), lake.landed(name)) for name in lake.site_names()
    }
    settled = {name: state for name, state in seen.items() if state == before["seen"].get(name)}
    changed = [name for name, state in settled.items() if state != before["handled"].get(name)]
    known = context.instance.get_dynamic_partitions(str(SITES.name))
    new, gone = [name for name in seen if name not in known], [name for name in known if name not in seen]
    return dg.SensorResult(
        run_requests=list(_requests(changed, {"revise": True})),
        dynamic_partitions_requests=[SITES.build_add_request(new), SITES.build_delete_request(gone)],
        cursor=json.dumps({"seen": seen, "handled": before["handled"] | settled}),
    )


@dg.op
def fetch_forecasts(lake: dg.ResourceParam[Lake]) -> None:
    problems = []
    for site in _about_to_issue(lake, timing.now()):
        try:
            fetching.fetch_forecast(lake, site)
        except ReadError as error:
            problems.append(f"{site.name}: {error}")
    if problems:
        raise dg.Failure("\n".join(problems))


@dg.job(description="Fetches Open-Meteo's forecast for the sites that opted in and are about to issue.")
def fetch_weather() -> None:
    fetch_forecasts()


@dg.schedule(job=fetch_weather, cron_schedule="20,50 * * * *", default_status=dg.DefaultScheduleStatus.RUNNING)
def before_each_issue(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Fetches in the hour before each issue time, so that the weather forecast is known by then."""
    if _about_to_issue(Lake(), pd.Timestamp(context.scheduled_execution_time)):
        return dg.RunRequest()
    return dg.SkipReason("No site that uses Open-Meteo issues within the hour.")


def _about_to_issue(lake: Lake, now: pd.Timestamp) -> list[Site]:
    opted_in = (site for site in _valid_sites(lake) if site.open_meteo)
    return [site for site in opted_in if any(HORIZONS[h].next_issue(site, now) <= now + HOUR for h in REPORTING)]
