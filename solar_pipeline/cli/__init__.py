"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import logging
import sys
from typing import Annotated

import typer

from solar_pipeline.cli import (
    adding,
    backtesting,
    champions,
    demo,
    exporting,
    inspecting,
    naming,
    plugins,
    quality,
    running,
    serving,
    status,
    studying,
)
from solar_pipeline.core.errors import PipelineError
from solar_pipeline.threads import collect_seldom, exit_quickly, limit_threads, share_one_heap

progress = logging.getLogger("solar_pipeline")
app = typer.Typer(
    help="Logger, plant and weather files in; a validated lake, calibrated forecasts and reports out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    adding.add,
    inspecting.inspect,
    running.run,
    status.status,
    quality.quality,
    backtesting.backtest,
    running.compare,
    plugins.plugins,
    studying.study,
    champions.champion,
    exporting.export,
    naming.rename,
    naming.remove,
    serving.serve,
    serving.ui,
):
    app.command()(command)


@app.callback()
def _show_progress(verbose: Annotated[bool, typer.Option("--verbose", help="Show tracebacks too.")] = False) -> None:
    progress.setLevel(logging.DEBUG if verbose else logging.INFO)


def main() -> None:
    limit_threads()
    collect_seldom()
    exit_quickly()
    share_one_heap()
    progress.addHandler(logging.StreamHandler())
    try:
        app()
    except (PipelineError, OSError) as error:
        progress.debug("It stopped here", exc_info=True)
        sys.exit(f"Error: {error}")
