"""A site's report, and the page that lists every site."""

import pandas as pd

from solar_pipeline.evaluation.verification import leaderboard
from solar_pipeline.lake import Lake, Part, fingerprint
from solar_pipeline.reports.page import render
from solar_pipeline.schema import HORIZONS
from solar_pipeline.sites import Site
from solar_pipeline.stages.backtests import read_backtest

TABLE = "reports"


def report(lake: Lake, site: Site, as_of: pd.Timestamp) -> str:
    """Write the site's report and leaderboard, unless their inputs are unchanged. Returns the report's location."""

    def build() -> pd.DataFrame:
        boards = [
            leaderboard(own).assign(horizon=horizon, target=target)
            for horizon in HORIZONS
            if len(rows := read_backtest(lake, site, horizon))
            for target, own in rows.groupby("target")
        ]
        return pd.concat(boards, ignore_index=True) if boards else pd.DataFrame()

    part, path = Part(TABLE, site.name, "leaderboard"), f"{TABLE}/site={site.name}/report.html"
    lake.refresh(part, fingerprint(lake.digests("backtests", site.name)), build)
    lake.store.put(path, render("report.html", site=site, board=lake.read(part)).encode())
    return lake.store.location(path)


def fleet_page(lake: Lake) -> str:
    """Write the page of all sites, and return its location."""
    lake.store.put(f"{TABLE}/index.html", render("fleet.html", names=lake.site_names()).encode())
    return lake.store.location(f"{TABLE}/index.html")
