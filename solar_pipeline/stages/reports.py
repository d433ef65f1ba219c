"""A site's report."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.lake import Lake, Part, fingerprint, stack
from solar_pipeline.lake.cache import cached
from solar_pipeline.lake.fingerprints import PAGE_MAKERS, source_digest
from solar_pipeline.lake.stage import stage
from solar_pipeline.operations import champions, timing
from solar_pipeline.operations.problems import stored_findings, summarise
from solar_pipeline.operations.status import read_summary, status_of, studies_of
from solar_pipeline.queries import issues
from solar_pipeline.queries.subjects import Subject
from solar_pipeline.reports import accuracy, answer, data, findings, model, past_days, readings, record, words
from solar_pipeline.reports.answer import Forecasts
from solar_pipeline.reports.key_numbers import horizon_leaderboard
from solar_pipeline.reports.notices import notices
from solar_pipeline.reports.page import number, render
from solar_pipeline.reports.paths import report_path, summary_path
from solar_pipeline.reports.trust import Trust, bases_of, trust

T = TypeVar("T")
TABLE = "reports"
FIGURED = (*readings.TABLES, "seasonal_differences")  # the tables behind the explorer and the figures of the data


@stage(
    by="site",
    version=4,
    inputs=(
        *FIGURED,
        *("landed_files", "weather_forecasts", "findings", "chosen_models", "plant_condition"),
        *("selected_features", "trained_models", "forecasts", "track_record", "backtests", "champions"),
        *("estimates", "health", "quarter_hour_observations", "hindcasts", "hindcast_scores", "last_run"),
    ),
    settings=tuple(Site.model_fields),
    libraries=PAGE_MAKERS,
    writes_itself=True,
    describes_today=True,
)
def reports(lake: Lake, site: Site, as_of: pd.Timestamp) -> str:
    """The site's HTML report, and the leaderboard of every horizon.

    Returns the report's location.
    """
    boards = (horizon_leaderboard(lake, site, horizon) for horizon in HORIZONS)
    tested = reports.fingerprint_of(site, lake.digests("backtests", site.name))
    lake.refresh([Part(TABLE, site.name, "leaderboard")], tested, lambda: stack(boards))

    path, inputs = report_path(site.name), reports.fingerprint(lake, site, as_of, source_digest("reports"))
    stored = read_summary(lake, site.name)
    if stored is None or stored.inputs != inputs or not lake.store.exists(path):
        content, now = _content(lake, site, as_of), timing.now()
        summary = replace(summarise(lake, site, as_of), inputs=inputs, **_headline(content))
        top = notices(status_of(lake, site, summary, now), studies_of(lake, site.name).get(site.name, []), now)
        lake.store.put(path, render("report.html", site=site, summary=summary, notices=top, **content).encode())
        lake.store.put(summary_path(site.name), replace(summary, shown=fingerprint(top)).to_json())
    return lake.store.location(path)


def _content(lake: Lake, site: Site, as_of: pd.Timestamp) -> dict[str, Any]:
    """What the report's template shows."""
    subject = Subject.of_site(site)
    latest = {horizon: issues.latest(lake, subject, (horizon,), issues.AsOf(as_of)) for horizon in subject.horizons}
    forecasts = answer.shown_together(latest)
    reigning = {horizon: champions.champion(lake, site, horizon) for horizon in HORIZONS}
    issuers = {name: champions.champion(lake, site, name, latest[name].issued_at.iloc[0]).model for name in forecasts}
    measured = [lake.digests(table, site.name) for table in FIGURED]
    quantities = answer.forecast_quantities(forecasts)
    return {
        "tiles": answer.tiles(site, forecasts, as_of),
        "ahead": {name: answer.site_chart(lake, site, forecasts, name, as_of) for name in quantities},
        **_verified(lake, site, forecasts, {horizon: champion.model for horizon, champion in reigning.items()}),
        "years": accuracy.by_year(lake.read_all("hindcast_scores", site.name)),
        "record": record.issued(lake, site),
        "health": lake.read(Part("health", site.name)).to_dict("records"),
        "champions": {horizon: reigning[horizon] for horizon in forecasts},
        "issuers": issuers,
        "decisions": lake.read_all("champions", site.name).to_dict("records"),
        "features": list(filter(None, (model.features(lake, site, name) for name in words.main_horizons(forecasts)))),
        **_reused(lake, site, "data", measured, partial(data.sections, lake, site)),
        "estimates": record.estimated(lake, site),
        "findings": findings.listed(site, stored_findings(lake, site)),
        "files": lake.read_all("landed_files", site.name).to_dict("records"),
        "skill_span": accuracy.skill_span,
    }


def _verified(lake: Lake, site: Site, forecasts: Forecasts, models: dict[str, str]) -> dict[str, Any]:
    """What rests on the standing backtests. They change once a week, and are read as seldom."""
    horizons, tested = words.main_horizons(forecasts), lake.digests("backtests", site.name)

    @cache
    def backtest(horizon: str) -> pd.DataFrame:
        return lake.read_all("backtests", site.name, under=horizon)

    def judge(rows: pd.DataFrame) -> Trust:
        horizon, target, issuer = rows[["horizon", "target", "model"]].iloc[0]
        inputs = (tested, issuer, bases_of(rows))
        return _reused(lake, site, f"{horizon} {target}", inputs, lambda: trust(site, rows, backtest(horizon)))

    def scores() -> dict[str, Any]:
        board = lake.read(Part(TABLE, site.name, "leaderboard"))
        return accuracy.backtested(site, {horizon: backtest(horizon) for horizon in horizons}, board, models)

    whole_days = [horizon for horizon in horizons if not HORIZONS[horizon].is_rolling]
    past = (past_days.section(lake, site, name, words.targets(forecasts[name])[0], models[name]) for name in whole_days)
    return {
        "panels": [panel for horizon in horizons for panel in answer.panels(forecasts[horizon], judge)],
        "accuracy": _reused(lake, site, "accuracy", (tested, models, horizons), scores),
        "past": next(filter(None, past), None),
    }


def _reused(lake: Lake, site: Site, name: str, inputs: Any, build: Callable[[], T]) -> T:
    return cached((lake.store.location(), site.name, TABLE, name), reports.fingerprint_of(site, inputs), build)


def _headline(content: dict[str, Any]) -> dict[str, Any]:
    """The report's first total over whole days, and its `verdict` on that forecast, for the fleet page."""
    panels = (panel for panel in content["panels"] if not HORIZONS[panel["issue"].horizon].is_rolling)
    headline = {"verdict": next((panel["trust"].verdict for panel in panels), "")}
    for tile in [tile for tile in content["tiles"] if not tile["is_rolling"]][:1]:
        headline["total"] = f"{number(tile['mean'])} {tile['unit']}, {tile['period']}"
        headline["expected_kwh"] = float(tile["mean"]) if tile["unit"] == words.unit("energy") else None
    return headline
