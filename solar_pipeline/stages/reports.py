"""A site's report, and the page that lists every site."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from solar_pipeline.errors import PipelineError
from solar_pipeline.evaluation.monitoring import STALE_AFTER
from solar_pipeline.evaluation.verification import leaderboard
from solar_pipeline.lake import Lake, Part, fingerprint
from solar_pipeline.lake.cache import cached
from solar_pipeline.reports import attention, fleet, model, words
from solar_pipeline.reports.attention import Notice
from solar_pipeline.reports.key_numbers import forecast_total
from solar_pipeline.reports.page import number, render, templates_version
from solar_pipeline.schema import HORIZONS
from solar_pipeline.sites import Site
from solar_pipeline.stages import archive, champions, clock
from solar_pipeline.stages.backtests import read_backtest
from solar_pipeline.stages.findings import site_findings

TABLE = "reports"
FIGURED = (  # the tables behind the figures of the data
    *("raw_observations", "validated_observations", "hourly_observations", "daily_observations"),
    "seasonal_differences",
)
READ = (
    *FIGURED,
    *("landed_files", "quality_findings", "weather_forecasts", "selected_features", "trained_models"),
    *("backtests", "champions", "track_record", "estimates", "health"),
)


def report(lake: Lake, site: Site, as_of: pd.Timestamp) -> str:
    """Write the site's report and leaderboard, unless their inputs are unchanged. Returns the report's location."""
    versions = {table: lake.digests(table, site.name) for table in READ}
    boards = (horizon_leaderboard(lake, site, horizon) for horizon in HORIZONS)
    lake.refresh(Part(TABLE, site.name, "leaderboard"), fingerprint(versions["backtests"]), lambda: _stack(boards))

    path, is_past = report_path(site.name), as_of < clock.now() - STALE_AFTER
    inputs = fingerprint(templates_version(), site, as_of, is_past, versions, lake.parts(archive.TABLE, site.name))
    summary = read_summary(lake, site.name)
    if summary is None or summary.inputs != inputs or not lake.store.exists(path):
        content = _content(lake, site, as_of, versions)
        lake.store.put(path, render("report.html", site=site, as_of=as_of, is_past=is_past, **content).encode())
        lake.store.put(_path(site.name, "summary.json"), _summarise(lake, site, content, inputs).to_json())
    return lake.store.location(path)


def fleet_page(lake: Lake) -> str:
    """Write the page of all sites, and return its location."""
    path, now = f"{TABLE}/index.html", clock.now()
    page = fleet.page([_entry(lake, name, now) for name in lake.site_names()], now).encode()
    if not lake.store.exists(path) or lake.store.get(path) != page:
        lake.store.put(path, page)
    return lake.store.location(path)


def report_path(site: str) -> str:
    return _path(site, "report.html")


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


def _content(lake: Lake, site: Site, as_of: pd.Timestamp, versions: dict[str, Any]) -> dict[str, Any]:
    """What the report's template shows."""
    from solar_pipeline.reports import accuracy, answer, data, record  # these load matplotlib

    def reused(name: str, inputs: Any, build: Callable[[], str]) -> str:
        slot = (lake.store.location(), site.name, TABLE, name)
        return cached(slot, fingerprint(templates_version(), site, inputs), build)

    forecasts = {horizon: rows for horizon in HORIZONS if len(rows := archive.latest(lake, site.name, horizon, as_of))}
    issued = {horizon: rows.issued_at.iloc[0] for horizon, rows in forecasts.items()}
    reigning = {horizon: champions.champion(lake, site, horizon) for horizon in HORIZONS}
    names = {horizon: champion.model for horizon, champion in reigning.items()}
    due = {horizon: champions.champion(lake, site, horizon, time).model for horizon, time in issued.items()}
    backtests = {horizon: read_backtest(lake, site, horizon) for horizon in answer.shown(forecasts)}
    board, health = lake.read(Part(TABLE, site.name, "leaderboard")), lake.read(Part("health", site.name))
    files, findings = lake.read_all("landed_files", site.name), site_findings(lake, site).query("check != 'readable'")
    measured_until = clock.measured_until(lake, site)
    standing = [
        *attention.unread_files(files),
        *attention.failed_checks(health),
        *attention.weak_forecasts(forecasts, due, bool(versions["weather_forecasts"])),
        *attention.recent_findings(site, findings, min(as_of, measured_until or as_of)),
    ]
    tested = (versions["backtests"], names, list(backtests))
    return {
        "issued": issued,
        "measured_until": measured_until,
        "standing": attention.by_urgency(standing),
        "notices": attention.by_urgency([*attention.overdue(site, measured_until, issued, as_of), *standing]),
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


def _summarise(lake: Lake, site: Site, content: dict[str, Any], inputs: str) -> fleet.Summary:
    """The last issues come from the archive, so that a report on a past day does not make a site look overdue."""
    issued = {horizon: time for horizon in HORIZONS if (time := archive.latest_issue(lake, site.name, horizon))}
    totals = (
        f"{number(total['mean'])} {total['unit']}, {words.period(total['first'], total['last'], site)}"
        for total in content["totals"].values()
    )
    verdict = next((panel["trust"].verdict for panel in content["panels"]), "")
    end, total = clock.end_of_old_data(lake, site), next(totals, "")
    ended = end is not None and all(time <= end for time in issued.values())
    return fleet.Summary(inputs, ended, content["measured_until"], issued, content["standing"], total, verdict)


def read_summary(lake: Lake, name: str) -> fleet.Summary | None:
    """None where it is absent, or damaged and so due to be rebuilt."""
    try:
        return fleet.Summary.from_json(lake.store.get(_path(name, "summary.json")))
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def _entry(lake: Lake, name: str, now: pd.Timestamp) -> fleet.Entry:
    """One site's trouble never keeps the others off the page."""
    summary = read_summary(lake, name)
    try:
        site, errors = lake.site(name), lake.read(Part("last_run", name)).get("error", pd.Series()).dropna()
    except PipelineError as error:
        return fleet.Entry(name, None, summary, [Notice("error", str(error))])
    notices = [Notice("error", f"The last run failed. {error}") for error in errors]
    if summary is None:
        notices.append(Notice("warning", f"No report yet. Run: solar-pipeline run {name}"))
    elif summary.data_ended:
        ended = f"The data end on {words.day(summary.measured_until, site)}, so there is no forecast for today."
        notices += [Notice("warning", ended), *summary.notices]
    else:
        notices += [*attention.overdue(site, summary.measured_until, summary.issued, now), *summary.notices]
    return fleet.Entry(name, site, summary, attention.by_urgency(notices))


def _path(site: str, file: str) -> str:
    return f"{TABLE}/site={site}/{file}"
