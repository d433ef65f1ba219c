"""A published method's study of a site, on request. It changes no forecast."""

from solar_pipeline.core.sites import Site
from solar_pipeline.lake import Lake, Part
from solar_pipeline.lake.locks import lock
from solar_pipeline.operations.history import read_history
from solar_pipeline.publishing import fleet_page
from solar_pipeline.reports.paths import report_path, study_path
from solar_pipeline.stages.features import all_features


def run_study(lake: Lake, site: Site, name: str) -> str:
    """Run the study on the site's observations, in place of its last run. Returns the page's location."""
    from solar_pipeline.papers.studies import study_named
    from solar_pipeline.reports.studies import study_page

    study = study_named(name)
    all_features(lake, site)
    findings = study(read_history(lake, site))
    html = study_page(site.name, name, findings, lake.store.exists(report_path(site.name)))

    with lock(lake, site.name):
        lake.site(site.name)  # raises if it has been renamed or removed meanwhile
        for part in lake.parts("studies", site.name, name):
            lake.remove(part)
        for key, table in findings.tables().items():
            lake.write(Part("studies", site.name, f"{name}/{key}"), table)
        lake.store.put(path := study_path(site.name, name), html.encode())
    fleet_page(lake)  # this and the site's report now lead to the study
    return lake.store.location(path)
