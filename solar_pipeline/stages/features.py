"""The daily features, each built from the table before it."""

from solar_pipeline.features import differences, lags
from solar_pipeline.lake import Lake, Part, fingerprint
from solar_pipeline.sites import Site


def seasonal_differences(lake: Lake, site: Site) -> None:
    sources = ("daily_observations", "hourly_observations")
    lake.refresh(
        Part("seasonal_differences", site.name),
        fingerprint(site, [lake.digests(table, site.name) for table in sources]),
        lambda: differences.seasonal_differences(site, *(lake.read_all(table, site.name) for table in sources)),
    )


def lag_windows(lake: Lake, site: Site) -> None:
    source = Part("seasonal_differences", site.name)
    inputs = fingerprint(lake.digest(source))
    lake.refresh(Part("lag_windows", site.name), inputs, lambda: lags.lag_windows(lake.read(source)))
