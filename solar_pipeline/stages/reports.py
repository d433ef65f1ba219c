"""A site's report."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS, site_horizons
from solar_pipeline.evaluation.monitoring import STALE_AFTER
from solar_pipeline.forecasting.day_figures import agreed
from solar_pipeline.lake import Lake, Part, stack
from solar_pipeline.lake.cache import cached
from solar_pipeline.lake.fingerprints import PAGE_MAKERS, source_digest
from solar_pipeline.lake.stage import stage
from solar_pipeline.operations import archive, champions, timing
from solar_pipeline.operations.problems import stored_findings, summarise
from solar_pipeline.operations.status import read_summary, report_path, summary_path
from solar_pipeline.reports import attention, model, words
from solar_pipeline.reports.key_numbers import forecast_total, horizon_leaderboard
from solar_pipeline.reports.page import number, render
from solar_pipeline.reports.summary import Summary

TABLE = "reports"
FIGURED = (  # the tables behind the figures of the data
    *("raw_observations", "validated_observations", "hourly_observations", "daily_observations"),
    "seasonal_differences",
)


@stage(
    by="site",
    version=3,
    inputs=(
        *FIGURED,
        *("landed_files", "weather_forecasts", "findings", "chosen_models"),
        *("selected_features", "trained_models", "forecasts", "track_record", "backtests", "champions"),
        *("estimates", "health", "quarter_hour_observations"),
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

    path, is_past = report_path(site.name), as_of < timing.now() - STALE_AFTER
    inputs = reports.fingerprint(lake, site, as_of, is_past, source_digest("reports/templates"))
    stored = read_summary(lake, site.name)
    if stored is None or stored.inputs != inputs or not lake.store.exists(path):
        summary = summarise(lake, site, as_of)
        content = _content(lake, site, summary)
        lake.store.put(path, render("report.html", site=site, as_of=as_of, is_past=is_past, **content).encode())
        lake.store.put(summary_path(site.name), replace(summary, inputs=inputs, **_headline(site, content)).to_json())
    return lake.store.location(path)


def _content(lake: Lake, site: Site, summary: Summary) -> dict[str, Any]:
    """What the report's template shows."""
    from solar_pipeline.reports import accuracy, answer, data, record  # these load matplotlib

    def reused(name: str, inputs: Any, build: Callable[[], str]) -> str:
        slot = (lake.store.location(), site.name, TABLE, name)
        return cached(slot, reports.fingerprint_of(site, inputs), build)

    as_of = summary.as_of
    nearest_first = sorted(site_horizons(site), key=lambda horizon: HORIZONS[horizon].days)
    forecasts = {name: rows for name in nearest_first if len(rows := archive.latest(lake, site.name, name, as_of))}
    issued = {horizon: rows.issued_at.iloc[0] for horizon, rows in forecasts.items()}
    forecasts = agreed(forecasts)
    reigning = {horizon: champions.champion(lake, site, horizon) for horizon in HORIZONS}
    names = {horizon: champion.model for horizon, champion in reigning.items()}
    due = {horizon: champions.champion(lake, site, horizon, time).model for horizon, time in issued.items()}
    backtests = {
        horizon: lake.read_all("backtests", site.name, under=horizon) for horizon in words.main_horizons(forecasts)
    }
    board, health = lake.read(Part(TABLE, site.name, "leaderboard")), lake.read(Part("health", site.name))
    files, findings = lake.read_all("landed_files", site.name), stored_findings(lake, site)
    tested = (lake.digests("backtests", site.name), names, list(backtests))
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
        "data": reused("data", [lake.digests(table, site.name) for table in FIGURED], lambda: data.section(lake, site)),
        "estimates": record.estimated(lake, site),
        "findings": attention.ranked_findings(findings),
        "files": files.to_dict("records"),
    }


def _headline(site: Site, content: dict[str, Any]) -> dict[str, Any]:
    """The report's first `total` over whole days and its `verdict` on that forecast, for the fleet page."""
    totals = (
        f"{number(total['mean'])} {total['unit']}, {words.period(total['first'], total['last'], site)}"
        for horizon, total in content["totals"].items()
        if not HORIZONS[horizon].is_rolling
    )
    panels = (panel for panel in content["panels"] if not HORIZONS[panel["issue"].horizon].is_rolling)
    return {"total": next(totals, ""), "verdict": next((panel["trust"].verdict for panel in panels), "")}
