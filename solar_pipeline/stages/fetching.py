"""Fetching weather forecasts, for the sites that opted in."""

from solar_pipeline.core.errors import ReadError
from solar_pipeline.core.sites import Site
from solar_pipeline.lake import Lake
from solar_pipeline.lake.locks import lock
from solar_pipeline.operations.landing import fetching
from solar_pipeline.stages.ingestion import landed_files


def fetch_weather(lake: Lake, site: Site) -> list[str]:
    """Fetch the current forecast, and past ones for the measured months. Returns what failed; the night goes on."""
    try:
        fetching.fetch_forecast(lake, site)
        with lock(lake, site.name):
            files = landed_files(lake, site)
        fetching.fetch_history(lake, site, files)
    except ReadError as error:
        return [str(error)]
    return []
