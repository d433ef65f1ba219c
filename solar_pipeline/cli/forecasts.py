"""Commands on what has been issued: `export` and `champion`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from solar_pipeline.core.errors import DataError

Horizons = Annotated[
    list[str] | None, typer.Option("--horizon", help="intraday, day_ahead, 7d, 14d, 21d or 28d. Repeatable.")
]


def export(
    site: Annotated[str, typer.Argument(help="A site, or a portfolio.")],
    horizons: Horizons = None,
    kind: Annotated[
        Literal["csv", "json"] | None, typer.Option("--format", help="By default JSON for a .json file, else CSV.")
    ] = None,
    output: Annotated[Path | None, typer.Option(dir_okay=False, help="A file, in place of the terminal.")] = None,
    step: Annotated[
        Literal["1d"] | None, typer.Option(help="One total for each day, from its newest forecast.")
    ] = None,
    portfolio: Annotated[bool, typer.Option("--portfolio", help="The portfolio, where a site has its name.")] = False,
) -> None:
    """Print the latest forecasts as CSV or JSON."""
    import pandas as pd

    from solar_pipeline.core.schema import FIELDS
    from solar_pipeline.core.specification import HORIZONS, checked_horizons, site_horizons
    from solar_pipeline.forecasting.day_figures import day_figures
    from solar_pipeline.lake import Lake
    from solar_pipeline.operations import archive, portfolios, timing
    from solar_pipeline.reports.attention import expired_forecasts
    from solar_pipeline.stages.portfolios import portfolio_forecasts

    lake, names = Lake(), checked_horizons(horizons)
    if portfolio or (site not in lake.site_names() and site in portfolios.portfolios(lake)):
        group = portfolios.named(lake, site)
        sites, issued = group.members, [portfolio_forecasts.current_rows(lake, group, name) for name in names]
    else:
        settings = lake.site(site)
        sites, issued = (
            [site],
            [archive.latest(lake, site, name) for name in names if horizons or name in site_horizons(settings)],
        )
    issued = [rows for rows in issued if len(rows)]
    if step and issued:
        issued = [day_figures(issued)]
    else:  # the days' totals of a forecast of hours are for `--step 1d`
        issued = [rows if HORIZONS[rows.horizon.iloc[0]].is_daily else rows[~rows.total] for rows in issued]
    if not any(map(len, issued)):
        raise DataError(f"{site} has no such forecast yet. Run `solar-pipeline run {' '.join(sites)}`.")
    # Every text in these rows is one of our own names or a site's, so none can become a spreadsheet formula.
    rows = pd.concat([rows for rows in issued if len(rows)]).drop(columns="written_at", errors="ignore")
    if missing := sorted({name for names in rows.get("missing", ()) for name in names.split()}):
        typer.echo(f"Warning: the total leaves out {', '.join(missing)}: no current forecast of output.", err=True)
    for warning in expired_forecasts(rows, timing.now()):
        typer.echo(f"Warning: {site}: {warning} See `solar-pipeline status`.", err=True)
    rows.insert(
        rows.columns.get_loc("target") + 1, "unit", [FIELDS[name].unit.replace("²", "2") for name in rows.target]
    )
    if kind == "json" or (kind is None and output and output.suffix.lower() == ".json"):
        text = rows.to_json(orient="records", date_format="iso", date_unit="s", double_precision=6, indent=1) + "\n"
    else:
        text = rows.round(dict.fromkeys(rows.select_dtypes("float"), 6)).to_csv(
            index=False, date_format="%Y-%m-%dT%H:%M:%SZ", lineterminator="\n"
        )
    if output:
        output.write_text(text)
    else:
        print(text, end="")


def champion(
    site: str,
    horizons: Horizons = None,
    pin: Annotated[str | None, typer.Option(metavar="MODEL", help="Issue with this model from now on.")] = None,
    unpin: Annotated[bool, typer.Option("--unpin", help="Let challengers replace the champion again.")] = False,
    roll_back: Annotated[
        bool, typer.Option("--roll-back", help="Return to the previous champion, and pin it.")
    ] = False,
) -> None:
    """Show which model issues each horizon and why, or pin or roll back one."""
    from solar_pipeline.core.specification import checked_horizons, site_horizons
    from solar_pipeline.lake import Lake
    from solar_pipeline.lake.locks import lock
    from solar_pipeline.operations import champions

    changes = bool(pin) + unpin + roll_back
    if changes > 1 or (changes and not horizons):
        raise DataError("Give --horizon with one of --pin, --unpin and --roll-back.")
    lake = Lake()
    settings = lake.site(site)
    for horizon in checked_horizons(horizons or site_horizons(settings)):
        with lock(lake, site):
            if pin:
                champions.pin(lake, settings, horizon, pin)
            elif unpin:
                champions.unpin(lake, settings, horizon)
            elif roll_back:
                champions.roll_back(lake, settings, horizon)
        current = champions.champion(lake, settings, horizon)
        print(f"{horizon}: {current.model} ({current.reason})")
        for row in champions.decisions(lake, settings, horizon).itertuples():
            print(
                f"  {row.decided_at:%Y-%m-%d %H:%M} UTC  {row.action}: {row.model} after {row.replaced}; {row.reason}"
            )
