"""The `status` command."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from solar_pipeline.cli.running import Sites, no_sites

if TYPE_CHECKING:
    from solar_pipeline.reports.summary import Status

TIMES = {"last_measurement": "measured", "last_issue": "issued", "next_issue": "next issue"}


def status(sites: Sites = None, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Print a line a site, the worst first, and exit 1 when one needs action now. Times are each site's own."""
    from solar_pipeline.lake import Lake
    from solar_pipeline.operations import timing
    from solar_pipeline.operations.status import fleet_status

    lake, names = Lake(), list(dict.fromkeys(sites or ()))
    for name in set(names) - set(lake.site_names()):
        lake.site(name)  # raises, with the name that was probably meant
    found = fleet_status(lake, timing.now(), names)
    if not found:
        raise no_sites(lake)
    if as_json:
        print(json.dumps(list(map(_record, found)), indent=1, ensure_ascii=False))
    else:
        width = max(len(each.name) for each in found)
        print("\n".join(_line(each, width) for each in found))
    raise typer.Exit(int(any(each.state == "error" for each in found)))


def _record(status: "Status") -> dict[str, Any]:
    times = {key: (time := getattr(status, key)) and f"{time:%Y-%m-%dT%H:%M:%SZ}" for key in TIMES}
    problems = [
        {"severity": problem.severity, "check": problem.check, "message": problem.message}
        for problem in status.problems
    ]
    return {"site": status.name, "state": status.state, **times, "problems": problems}


def _line(status: "Status", width: int) -> str:
    cells = [status.name.ljust(width), status.state.ljust(len("warning"))]
    for key, label in TIMES.items():
        time = getattr(status, key)
        clock = f"{status.site.local([time])[0]:%Y-%m-%d %H:%M}" if time and status.site else "-"
        cells.append(f"{label} {clock:16}")
    cells += [" ".join(problem.message.split()) for problem in status.problems]
    return "  ".join(cells).rstrip()
