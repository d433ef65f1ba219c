"""The `backtest` command: an experiment over any days, which changes no forecast and no champion."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from solar_pipeline.core.errors import SiteError

Day = Annotated[str, typer.Option(metavar="DAY", help="A day of the site's calendar, such as 2024-06-30.")]


def backtest(
    site: str,
    task: Annotated[Literal["day_ahead", "outlook", "estimate"], typer.Option()],
    start: Day,
    end: Day,
    model: Annotated[str | None, typer.Option(help="A model's name, or `all`. By default the task's own.")] = None,
    target: Annotated[
        str | None, typer.Option(help="ac_power, ghi, energy or insolation, where there is a choice.")
    ] = None,
    refit_every: Annotated[int | None, typer.Option(min=1, metavar="DAYS", help="1 equals the nightly run.")] = None,
    quantile: Annotated[
        list[float] | None, typer.Option(min=0.001, max=0.999, help="A further level to output.")
    ] = None,
    by: Annotated[Literal["lead", "month", "sky"] | None, typer.Option(help="Also print the errors by this.")] = None,
    output: Annotated[Path | None, typer.Option(dir_okay=False, help="A Parquet file for the model's rows.")] = None,
) -> None:
    """Replay history with a model and the baselines, and print the leaderboard."""
    from solar_pipeline.cli.printing import show_leaderboard
    from solar_pipeline.evaluation.verification import breakdown, leaderboard
    from solar_pipeline.lake import Lake
    from solar_pipeline.operations.timing import parse_time
    from solar_pipeline.orchestration.experiments import Experiment, replay
    from solar_pipeline.orchestration.runs import ingest, unreadable_files

    if output and not output.parent.is_dir():
        raise SiteError(f"Cannot write {output}: the folder {output.parent} does not exist.")
    lake = Lake()
    settings = lake.site(site)
    first, last = settings.dates([parse_time(day, settings) for day in (start, end)])
    experiment = Experiment(task, first, last, model, target, refit_every, tuple(quantile or ()))
    ingest(lake, site)
    rows, chosen = replay(lake, settings, experiment)
    target = rows.target.iloc[0]
    show_leaderboard(f"{site} {task} {target}, {first:%Y-%m-%d} to {last:%Y-%m-%d}", target, leaderboard(rows))
    own = rows[(rows.model == chosen) & ~rows.total]
    if by:
        table = breakdown(own, settings, by).filter([by, "n", "pinball", "rmse", "bias", "coverage_80_pct"])
        print(f"{chosen} by {by}\n{table.to_string(index=False, float_format='{:.3f}'.format)}")
    if output:
        own.drop(columns="total").to_parquet(output, index=False)
        print(f"Wrote {len(own)} rows of {chosen} to {output}")
    if problems := unreadable_files(lake, site):
        sys.exit("\n".join(f"Error: {problem}" for problem in problems))
