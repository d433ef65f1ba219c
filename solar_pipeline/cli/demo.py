"""The `demo` command: a run on a real plant, and then what its forecasts have been worth on held-out days."""

import textwrap
from typing import TYPE_CHECKING

import typer

from solar_pipeline.cli.running import run

if TYPE_CHECKING:
    from solar_pipeline.core.sites import Site
    from solar_pipeline.lake import Lake

SHOWN = {"intraday": "ac_power", "day_ahead": "ac_power", "28d": "energy"}  # by horizon, the target
CAVEAT = (
    "This plant has no weather forecasts, and without them little can be said beyond today. Its irradiance is a "
    "satellite's, and counts here as if it had arrived at once, like a pyranometer's."
)


def demo() -> None:
    """Run the whole pipeline on a real plant, NREL's SERF East array."""
    from solar_pipeline.lake import Lake
    from solar_pipeline.operations.landing.demo import add_demo_site

    lake = Lake()
    name = add_demo_site(lake)
    try:
        run([name])
    except typer.Exit as ended:
        if ended.exit_code:
            raise
    _show_skill(lake, lake.site(name))


def _show_skill(lake: "Lake", site: "Site") -> None:
    """The intraday leaderboard, and the report's sentence on each forecast."""
    from solar_pipeline.cli.printing import show_leaderboard
    from solar_pipeline.core.specification import HORIZONS
    from solar_pipeline.evaluation.verification import leaderboard
    from solar_pipeline.operations import archive
    from solar_pipeline.reports.trust import trust

    sentences = []
    for horizon, target in SHOWN.items():
        forecast, backtest = (
            archive.latest(lake, site.name, horizon),
            lake.read_all("backtests", site.name, under=horizon),
        )
        if forecast.empty or backtest.empty:  # the demo's site file has been edited
            continue
        if HORIZONS[horizon].is_rolling:
            show_leaderboard("The next hours on held-out days", target, leaderboard(backtest))
        sentence = trust(site, forecast[forecast.target == target], backtest).sentence
        sentences.append(f"The {HORIZONS[horizon].title}: {sentence}")
    print("\n\n".join(textwrap.fill(text, 110) for text in (*sentences, CAVEAT)))
