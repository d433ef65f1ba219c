"""The one ordered plan (ingest, features, horizons, report) that the command line and the daemon both follow.

Dagster and the models take seconds to import, so they are imported only once there is work to do.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from solar_pipeline.core.errors import DataError, PipelineError, ReadError, TimeError
from solar_pipeline.core.schema import FIRST_YEAR
from solar_pipeline.core.sites import Site, checked_name
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.core.table_schemas import READINGS
from solar_pipeline.lake import Lake, Part
from solar_pipeline.operations import portfolios, timing
from solar_pipeline.operations.landing import fetching
from solar_pipeline.operations.landing.parsing import data_years
from solar_pipeline.operations.measured import measured_until
from solar_pipeline.operations.status import fleet_page
from solar_pipeline.orchestration.done import unless_done
from solar_pipeline.orchestration.home import site_lock
from solar_pipeline.reports import words
from solar_pipeline.stages.ingestion import landed_files
from solar_pipeline.stages.portfolios import portfolio_forecasts

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """`live` says that `as_of` is tonight's issue, and so no replay. The other settings are as in `Request`."""

    horizons: tuple[str, ...] = tuple(HORIZONS)
    as_of: str | None = None
    live: bool = False
    revise: bool = False
    model: str | None = None
    challengers: tuple[str, ...] = ()
    report: bool = True
    replay: bool | None = None


@dataclass
class Outcome:
    """`as_of` is None where the site stopped. Unreadable files and failed fetches are problems that do not stop it.

    `replay` says that the run was about the past, or was refused its time, and so says nothing of the site today.
    """

    site: str
    as_of: pd.Timestamp | None = None
    problems: list[str] = field(default_factory=list)
    replay: bool = False


def run_sites(lake: Lake, names: list[str], plan: Plan, workers: int = 1) -> Iterator[Outcome]:
    """Follow the plan for each site. One site's failure never stops another."""
    run = partial(_run_at, lake.store.location(), plan)
    replayed = set()
    for outcome in _in_parallel(run, names, workers) if min(workers, len(names)) > 1 else map(run, names):
        if outcome.replay:
            replayed.add(outcome.site)
        yield outcome
    if replayed and replayed.issuperset(names):
        return
    yield from _sum_portfolios(lake, [name for name in names if name not in replayed])
    fleet_page(lake)


def _in_parallel(run: Callable[[str], Outcome], names: list[str], workers: int) -> Iterator[Outcome]:
    """A worker that dies breaks its whole pool, so each site that was lost gets one more try in a pool of its own."""
    with ProcessPoolExecutor(workers) as pool:
        for name, result in [(name, pool.submit(run, name)) for name in names]:
            if not isinstance(result.exception(), BrokenProcessPool):
                yield result.result()
            elif len(names) > 1:
                yield from _in_parallel(run, [name], 1)
            else:
                yield Outcome(name, problems=["Its process was killed, perhaps for lack of memory."])


def _sum_portfolios(lake: Lake, names: list[str]) -> Iterator[Outcome]:
    """Bring the portfolios of these sites up to date. Only one that fails has an outcome."""
    for name, portfolio in portfolios.portfolios(lake).items():
        if set(names).isdisjoint(portfolio.members):
            continue
        try:
            with site_lock(lake, f"{name}.portfolio"):
                if any(_is_due(lake, portfolio, horizon) for horizon in HORIZONS):
                    from solar_pipeline.orchestration.steps import execute

                    log.info("%s: portfolio of %d", name, len(portfolio.members))
                    execute(lake, "portfolio", name)
        except PipelineError as error:
            yield Outcome(f"portfolio {name}", problems=[str(error)])


def _is_due(lake: Lake, portfolio: portfolios.Portfolio, horizon: str) -> bool:
    """Whether its stored total is out of date or, without one, any member has issued."""
    if lake.store.exists(Part(portfolio_forecasts.name, portfolio.name, horizon).path):
        return not portfolio_forecasts.is_current(lake, portfolio, horizon)
    return any(lake.parts("forecasts", site.name, horizon) for site in portfolio.sites)


def _run_at(url: str, plan: Plan, name: str) -> Outcome:
    lake, outcome = Lake(url), Outcome(name)
    try:
        site = lake.site(name)
        with site_lock(lake, name):
            _run_site(lake, site, plan, outcome)
    except Exception as error:
        log.debug("%s stopped", name, exc_info=True)
        outcome.as_of = None
        outcome.replay |= isinstance(error, TimeError)
        outcome.problems.append(_explain(error))
    with suppress(PipelineError):  # a wrong name or a full disk is already among the problems
        if not outcome.replay and lake.store.exists(f"sites/{checked_name(name)}.yaml"):
            stopped_by = pd.Series([outcome.problems[-1] if outcome.as_of is None else None], dtype="str")
            lake.write(Part("last_run", name), stopped_by.to_frame("error"))
    return outcome


def _explain(error: Exception) -> str:
    if isinstance(error, PipelineError):
        return str(error)
    cause = getattr(error, "orig", error)  # the database's own words, such as "disk is full", without the SQL
    return f"{type(cause).__name__}: {cause}. `solar-pipeline --verbose run` shows where."


def _run_site(lake: Lake, site: Site, plan: Plan, outcome: Outcome) -> None:
    as_of = timing.parse_time(plan.as_of, site) if plan.as_of else None
    outcome.replay = _is_replay(lake, site, plan, as_of)
    fetches = site.open_meteo and (plan.live or as_of is None) and not plan.revise
    fetched_at = _fetch(lake, site, outcome) if fetches else None
    try:
        if as_of is not None and not plan.live:
            landed_files(lake, site)  # only the files' periods are needed to refuse the time
        if as_of is not None:
            timing.check_as_of(lake, site, as_of)
        ingest(lake, site.name)
    finally:
        outcome.problems += unreadable_files(lake, site.name)
    if not site.plant.capacity_kw and measured_until(lake, site, timing.now()) is None:
        raise DataError(
            "Its files hold no usable horizontal irradiance or power to forecast. Add such files, or give "
            f"`plant.capacity_kw` in sites/{site.name}.yaml. See also `solar-pipeline quality {site.name}`."
        )
    as_of = (plan.live and timing.end_of_old_data(lake, site)) or as_of or timing.default_as_of(lake, site)
    can_wait = not all(HORIZONS[horizon].at_midnight for horizon in plan.horizons)
    outcome.as_of = as_of = max(as_of, fetched_at) if fetched_at and can_wait else as_of
    request = {
        "as_of": as_of.isoformat(),
        "revise": plan.revise,
        "model": plan.model,
        "challengers": list(plan.challengers),
        "replay": outcome.replay,
    }

    def work() -> None:
        _execute(lake, "features", site)
        for step in ("forecast",) if outcome.replay else ("forecast", "backtest"):
            for horizons in _ranges(plan.horizons):
                _execute(lake, step, site, horizons, request)
        if plan.report and not outcome.replay:
            _execute(lake, "report", site, (), request)

    unless_done(lake, site, "forecast", (plan, as_of, outcome.replay), work)


def _is_replay(lake: Lake, site: Site, plan: Plan, as_of: pd.Timestamp | None) -> bool:
    if plan.replay is not None:
        return plan.replay
    return as_of is not None and not plan.live and timing.is_replay(lake, site, as_of)


def ingest(lake: Lake, name: str) -> None:
    """Bring a site's observations and weather forecasts up to date with its files."""
    site = lake.site(name)

    def work() -> None:
        landed_files(lake, site)
        stored = (int(part.key) for table in READINGS for part in lake.parts(table, name))
        if years := sorted({*data_years(lake, site), *stored}.intersection(_lake_years())):
            _execute(lake, "ingest", site, years)

    with site_lock(lake, name):
        unless_done(lake, site, "ingest", (), work)


def unreadable_files(lake: Lake, name: str) -> list[str]:
    """A message for each file that could not be read, or not all of it."""
    files, years = lake.read(Part("landed_files", name)), _lake_years()
    if files.empty:
        return []
    stray = [any(int(year) not in years for year in listed.split()) for listed in files.years]
    left_out = f": Rows dated outside {years[0]} to {years[-1]} were left out. Check their dates."
    return [*words.unread_files(files), *(files.file[stray] + left_out).unique()]


def _lake_years() -> range:
    return range(FIRST_YEAR, timing.now().year + 2)


def _fetch(lake: Lake, site: Site, outcome: Outcome) -> pd.Timestamp | None:
    """When the newest weather forecast was fetched. A failure is a problem, but the night goes on."""
    try:
        fetching.fetch_forecast(lake, site)
        fetching.fetch_history(lake, site, landed_files(lake, site))
    except ReadError as error:
        outcome.problems.append(str(error))
    return max(fetching.fetch_times(lake, site), default=None)


def _execute(lake: Lake, step: str, site: Site, keys: Any = (), request: dict[str, Any] | None = None) -> None:
    from solar_pipeline.orchestration.steps import execute

    log.info("%s: %s", site.name, step)
    execute(lake, step, site.name, keys, request)


def _ranges(horizons: tuple[str, ...]) -> Iterable[tuple[str, ...]]:
    return [tuple(HORIZONS)] if set(horizons) == set(HORIZONS) else [(horizon,) for horizon in horizons]
