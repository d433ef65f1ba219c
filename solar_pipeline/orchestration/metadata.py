"""What Dagster's UI shows of each partition. Numbers and pictures are worked out again only when their rows change."""

import logging
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

import dagster as dg
import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.core.table_schemas import TABLES
from solar_pipeline.lake import Lake, Part, fingerprint, stack
from solar_pipeline.lake.cache import cached
from solar_pipeline.operations import archive, status
from solar_pipeline.operations.champions import champion
from solar_pipeline.operations.portfolios import Portfolio
from solar_pipeline.reports import words
from solar_pipeline.reports.key_numbers import KEY_NUMBERS, Numbers, headline_scores, horizon_leaderboard, key_rows
from solar_pipeline.reports.paths import portfolio_report_path
from solar_pipeline.reports.sketch import picture
from solar_pipeline.server.address import link_to

log = logging.getLogger(__name__)
Metadata = dict[str, Any]
COUNTS: dict[str, Callable[[Site, pd.DataFrame], Numbers]] = {
    "landed_files": lambda site, rows: {
        "files": rows.file.nunique() if len(rows) else 0,
        "unread": rows.file[rows.error.notna()].nunique() if len(rows) else 0,
    },
    "findings": lambda site, rows: {
        f"{kind}s": list(rows.get("severity", ())).count(kind) for kind in ("error", "warning")
    },
}


def describe(lake: Lake, site: Site, table: str, key: str) -> Metadata:
    """One partition of the asset that writes `table`. `key` is its year or horizon, or else empty."""
    if table == "forecasts":
        latest = archive.latest_part(lake, site.name, key)
        return _describe_parts(lake, site, *filter(None, [latest])) | _picture_and_report(lake, site, latest)
    if table == "backtests":
        return _describe_backtest(lake, site, key)
    if table == "champions":
        reigning = champion(lake, site, key)
        return _describe_parts(lake, site, Part(table, site.name, key)) | {
            "champion": reigning.model,
            "why": reigning.reason,
        }
    if table == "hindcasts":
        return _describe_parts(lake, site, Part(table, site.name, key)) | _hindcast_scores(lake, site, key)
    if table == "reports":
        return _describe_report(lake, site)
    return _describe_parts(lake, site, *([Part(table, site.name, key)] if key else lake.parts(table, site.name)))


def describe_portfolio(lake: Lake, portfolio: Portfolio) -> Metadata:
    """The totals of every horizon, the members that any of them leaves out, and the link to its page."""
    rows = lake.read_all("portfolio_forecasts", portfolio.name, ["missing"])
    missing = sorted({name for names in rows.get("missing", ()) for name in names.split()})
    described = _describe_parts(lake, portfolio.sites[0], *lake.parts("portfolio_forecasts", portfolio.name))
    report = dg.MetadataValue.url(link_to(portfolio_report_path(portfolio.name)))
    return described | {"members": len(portfolio.members), "missing": " ".join(missing), "report": report}


def _describe_parts(lake: Lake, site: Site, *parts: Part) -> Metadata:
    """Rows, period, schema, location and key numbers of one table's `parts`."""
    footers = [footer for part in parts if (footer := lake.footer(part))]
    if not footers:
        return {"dagster/row_count": 0}
    columns = [
        dg.TableColumn(name, kind, TABLES[parts[0].table].meaning(name)) for name, kind in footers[0].columns.items()
    ]
    times = [pd.Timestamp(time) for footer in footers for time in (footer.first, footer.last) if time]
    path = parts[0].path if len(parts) == 1 else parts[0].path.rpartition("/")[0]
    metadata: Metadata = {
        "dagster/row_count": sum(footer.rows for footer in footers),
        "dagster/column_schema": dg.TableSchema(columns),
        "path": dg.MetadataValue.path(lake.store.location(path)),
    }
    if times:
        metadata["period"] = words.period(min(times), max(times), site)
    if numbers := (KEY_NUMBERS | COUNTS).get(parts[0].table):
        metadata |= _kept(lake, site, "numbers", parts, lambda rows: _plottable(numbers(site, rows)))
    return metadata


def _describe_backtest(lake: Lake, site: Site, horizon: str) -> Metadata:
    """Every model's rows, and the champion's scores."""
    parts, model = lake.parts("backtests", site.name, horizon), champion(lake, site, horizon).model
    board = horizon_leaderboard(lake, site, horizon).to_dict("records")
    scores = next((headline_scores(row, row["target"]) for row in board if row["model"] == model), {})
    return _describe_parts(lake, site, *parts) | _plottable({"champion": model, "models": len(parts)} | scores)


def _hindcast_scores(lake: Lake, site: Site, year: str) -> Metadata:
    """For each horizon's main target: the scores of the model that would have issued, and the baselines' loss."""
    board = lake.read(Part("hindcast_scores", site.name, year))
    numbers: Numbers = {}
    for horizon, rows in board.groupby("horizon", sort=False) if len(board) else ():
        target, model = words.targets(rows)[0], champion(lake, site, str(horizon), site.year_span(int(year))[0]).model
        for row in rows[rows.target == target].to_dict("records"):
            scores = headline_scores(row, target) if row["model"] == model else {}
            scores[f"pinball loss of {row['model']}"] = row["pinball"]
            numbers |= {f"{horizon}: {name}": value for name, value in scores.items()}
    return _plottable(numbers)


def _describe_report(lake: Lake, site: Site) -> Metadata:
    """The leaderboard, what the report says first, and the forecast of the site's shortest horizon."""
    issued = (archive.latest_part(lake, site.name, horizon) for horizon in HORIZONS)
    metadata = _describe_parts(lake, site, Part("reports", site.name, "leaderboard"))
    if summary := status.read_summary(lake, site.name):
        metadata |= {"forecast": summary.total, "verdict": summary.verdict, "notices": len(summary.standing)}
    return metadata | _picture_and_report(lake, site, next(filter(None, issued), None))


def _picture_and_report(lake: Lake, site: Site, forecast: Part | None) -> Metadata:
    def draw(rows: pd.DataFrame) -> Metadata:
        return {"picture": dg.MetadataValue.md(f"![The forecast]({picture(site, rows)})")}

    path = status.report_path(site.name)
    location = {"report": dg.MetadataValue.url(link_to(path)), "file": dg.MetadataValue.path(lake.store.location(path))}
    return location | (_kept(lake, site, "picture", [forecast], draw) if forecast else {})


def _kept(
    lake: Lake, site: Site, name: str, parts: Sequence[Part], build: Callable[[pd.DataFrame], Metadata]
) -> Metadata:
    """What is only shown never stops a step, and with it the forecasts that follow."""
    slot = (lake.store.location(), site.name, parts[0].table, str(parts[0].key).split("/")[0], "metadata", name)
    inputs = fingerprint(site, [lake.digest(part) for part in parts])
    try:
        return cached(slot, inputs, lambda: build(stack(key_rows(lake, part) for part in parts)))
    except Exception as error:
        log.warning("%s: Dagster will not show the %s of %s: %s", site.name, name, parts[0].table, error)
        log.debug("It failed here", exc_info=True)
        return {}


def _plottable(numbers: Numbers) -> Metadata:
    """Dagster plots Python's own `int` and `float`."""
    return {
        name: value if isinstance(value, str) else int(value) if isinstance(value, Integral) else round(float(value), 3)
        for name, value in numbers.items()
        if pd.notna(value)
    }
