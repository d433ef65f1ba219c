"""A site's report, and the page that lists every site."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from solar_pipeline.evaluation.monitoring import STALE_AFTER
from solar_pipeline.evaluation.verification import leaderboard
from solar_pipeline.lake import Lake, Part, fingerprint
from solar_pipeline.lake.cache import cached
from solar_pipeline.reports import attention, model, words
from solar_pipeline.reports.key_numbers import forecast_total
from solar_pipeline.reports.page import number, render, templates_version
from solar_pipeline.reports.summary import Summary
from solar_pipeline.schema import HORIZONS
from solar_pipeline.sites import Site
from solar_pipeline.stages import archive, champions, clock
from solar_pipeline.stages.backtests import read_backtest
from solar_pipeline.stages.findings import site_findings
from solar_pipeline.stages.problems import summarise
from solar_pipeline.stages.status import fleet_status, read_summary, report_path, summary_path

TABLE = "reports"
FIGURED = (  # the tables behind the figures of the data
    *("raw_observations", "validated_observations", "hourly_observations", "daily_observations"),
    "seasonal_differences",
)
READ = (
    *FIGURED,
    *(
        "landed_files",
        "quality_findings",
        "weather_findings",
        "plant_findings",
        "weather_forecasts",
        "selected_features",
        "trained_models",
    ),
    *("backtests", "champions", "track_record", "estimates", "health"),
)


def report(lake: Lake, site: Site, as_of: pd.Timestamp) -> str:
    """Write the site's report and leaderboard, unless their inputs are unchanged. Returns the report's location."""
    versions = {table: lake.digests(table, site.name) for table in READ}
    boards = (horizon_leaderboard(lake, site, horizon) for horizon in HORIZONS)
    lake.refresh(Part(TABLE, site.name, "leaderboard"), fingerprint(versions["backtests"]), lambda: _stack(boards))

    path, is_past = report_path(site.name), as_of < clock.now() - STALE_AFTER
    inputs = fingerprint(templates_version(), site, as_of, is_past, versions, lake.parts(archive.TABLE, site.name))
    stored = read_summary(lake, site.name)
    if stored is None or stored.inputs != inputs or not lake.store.exists(path):
        summary = summarise(lake, site, as_of)
        content = _content(lake, site, summary, versions)
        lake.store.put(path, render("report.html", site=site, as_of=as_of, is_past=is_past, **content).encode())
        lake.store.put(summary_path(site.name), replace(summary, inputs=inputs, **_headline(site, content)).to_json())
    return lake.store.location(path)


def fleet_page(lake: Lake) -> str:
    """Write the page of all sites, and return its location."""
    path, now = f"{TABLE}/index.html", clock.now()
    page = render("fleet.html", entries=fleet_status(lake, now), now=now).encode()
    if not lake.store.exists(path) or lake.store.get(path) != page:
        lake.store.put(path, page)
    return lake.store.location(path)


def horizon_leaderboard(lake: Lake, site: Site, horizon: str) -> pd.DataFrame:
    """The leaderboard of each target in the horizon's standing backtest, the main target first."""

    def build() -> pd.DataFrame:
        rows = read_backtest(lake, site, horizon)
        boards = (leaderboard(rows[rows.target == target]).assign(target=target) for target in words.targets(rows))
        return _stack(board.assign(horizon=horizon) for board in boards)

    inputs = fingerprint([lake.digest(part) for part in lake.parts("backtests", site.name, horizon)])
    return cached((lake.store.location(), site.name, "leaderboard", horizon), inputs, build)


def _stack(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([frame for frame in frames if len(frame)] or [pd.DataFrame()], ignore_index=True)


def _content(lake: Lake, site: Site, summary: Summary, versions: dict[str, Any]) -> dict[str, Any]:
    """What the report's template shows."""
    from solar_pipeline.reports import accuracy, answer, data, record  # these load matplotlib

    def reused(name: str, inputs: Any, build: Callable[[], str]) -> str:
        slot = (lake.store.location(), site.name, TABLE, name)
        return cached(slot, fingerprint(templates_version(), site, inputs), build)

    as_of = summary.as_of
    forecasts = {horizon: rows for horizon in HORIZONS if len(rows := archive.latest(lake, site.name, horizon, as_of))}
    issued = {horizon: rows.issued_at.iloc[0] for horizon, rows in forecasts.items()}
    reigning = {horizon: champions.champion(lake, site, horizon) for horizon in HORIZONS}
    names = {horizon: champion.model for horizon, champion in reigning.items()}
    due = {horizon: champions.champion(lake, site, horizon, time).model for horizon, time in issued.items()}
    backtests = {horizon: read_backtest(lake, site, horizon) for horizon in answer.shown(forecasts)}
    board, health = lake.read(Part(TABLE, site.name, "leaderboard")), lake.read(Part("health", site.name))
    files, findings = lake.read_all("landed_files", site.name), site_findings(lake, site).query("check != 'readable'")
    tested = (versions["backtests"], names, list(backtests))
    return {
        "issued": issued,
        "measured_until": summary.measured.until,
        "problems": summary.problems(site, as_of),
        "totals": {horizon: forecast_total(site, rows) for horizon, rows in forecasts.items()},
        "panels": [one for key, rows in backtests.items() for one in answer.panels(lake, site, forecasts[key], rows)],
        "accuracy": reused("accuracy", tested, lambda: accuracy.section(site, backtests, board, names)),
        "record": record.issued(lake, site),
        "health": health.to_dict("records"),
        "champions": {horizon: reigning[horizon] for horizon in forecasts},
        "issuers": due,
        "decisions": lake.read_all("champions", site.name).to_dict("records"),
        "features": [found for horizon in backtests if (found := model.features(lake, site, horizon))],
        "data": reused("data", [versions[table] for table in FIGURED], lambda: data.section(lake, site)),
        "estimates": record.estimated(lake, site),
        "findings": attention.ranked_findings(findings),
        "files": files.to_dict("records"),
    }


def _headline(site: Site, content: dict[str, Any]) -> dict[str, Any]:
    """The report's first `total` and its `verdict` on that forecast, for the fleet page."""
    totals = (
        f"{number(total['mean'])} {total['unit']}, {words.period(total['first'], total['last'], site)}"
        for total in content["totals"].values()
    )
    return {"total": next(totals, ""), "verdict": next((panel["trust"].verdict for panel in content["panels"]), "")}
