"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import logging
import sys

import typer

from solar_pipeline.errors import PipelineError

app = typer.Typer(
    help="Logger, plant and weather files in; a validated lake, calibrated forecasts and reports out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    progress = logging.getLogger("solar_pipeline")
    progress.addHandler(logging.StreamHandler())
    progress.setLevel(logging.INFO)
    try:
        app()
    except (PipelineError, OSError) as error:
        sys.exit(f"Error: {error}")
