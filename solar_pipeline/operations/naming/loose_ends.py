"""What is wrong under a name that no site has, for `status` and `run`."""

from solar_pipeline.core.errors import LakeError
from solar_pipeline.lake import Lake
from solar_pipeline.operations.archive import TABLE
from solar_pipeline.operations.naming.changes import FINISHED, UNFINISHED, Change, changes_in, present_name
from solar_pipeline.reports.attention import Problem


def loose_ends(lake: Lake) -> dict[str, Problem]:
    """By name: changes that were cut short, archives without a site file, and files that land under a former name."""
    try:
        unfinished, finished = changes_in(lake, UNFINISHED), changes_in(lake, FINISHED)
    except LakeError as error:
        return {UNFINISHED: Problem("error", "unfinished_change", str(error))}
    in_use = {name.rpartition(".")[0] for name in lake.store.names("sites")}  # a misnamed file is told of apart
    in_use |= {name for change in unfinished for name in change.names}
    return (
        _stranded_archives(lake, in_use)
        | _misdelivered_files(lake, in_use, finished)
        | {change.old: Problem("error", "unfinished_change", change.unfinished) for change in unfinished}
    )


def _stranded_archives(lake: Lake, in_use: set[str]) -> dict[str, Problem]:
    found = {}
    for name in (folder.removeprefix("site=") for folder in lake.store.folders(TABLE) if folder.startswith("site=")):
        if name not in in_use and lake.store.names(f"{TABLE}/site={name}"):
            message = (
                f"The lake has forecasts of {name}, but no sites/{name}.yaml. If you renamed it by hand, run "
                f"`solar-pipeline rename {name} NEW`; if it is gone for good, `solar-pipeline remove {name}`."
            )
            found[name] = Problem("warning", "no_site_file", message)
    return found


def _misdelivered_files(lake: Lake, in_use: set[str], finished: list[Change]) -> dict[str, Problem]:
    """A logger does not know of a rename, and nothing reads the folder that it goes on writing to."""
    found = {}
    for old, change in {change.old: change for change in finished if change.kind == "site"}.items():
        if old not in in_use and (new := present_name(finished, old, change.at)) and lake.landed(old):
            message = (
                f"Files have landed in landing/{old}, but that site is now {new}, so they are not read. Move them to "
                f"landing/{new}, and have new ones delivered there."
            )
            found[old] = Problem("error", "former_name", message)
    return found
