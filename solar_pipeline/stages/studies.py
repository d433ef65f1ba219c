"""A published method's experiment on one site: its tables and its page, in `studies/site=<site>/<study>/`."""

from solar_pipeline.lake import Lake, Part
from solar_pipeline.papers.studies import study_named
from solar_pipeline.sites import Site
from solar_pipeline.stages import features
from solar_pipeline.stages.history import read_history

TABLE = "studies"


def run_study(lake: Lake, site: Site, name: str) -> str:
    """Run the study on the site's observations, in place of its last run. Returns the page's location."""
    from solar_pipeline.reports.studies import study_page

    study = study_named(name)
    features.all_features(lake, site)
    findings = study(read_history(lake, site))
    html = study_page(site.name, name, findings)

    tables = {Part(TABLE, site.name, f"{name}/{exhibit.key}"): exhibit.table for exhibit in findings.exhibits}
    for part, table in tables.items():
        lake.write(part, table)
    for part in lake.parts(TABLE, site.name):
        if str(part.key).startswith(f"{name}/") and part not in tables:
            lake.remove(part)
    path = f"{TABLE}/site={site.name}/{name}/report.html"
    lake.store.put(path, html.encode())
    return lake.store.location(path)
