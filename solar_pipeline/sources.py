"""The `sources` block of the site file: how to read a group of files."""

from solar_pipeline.settings import Settings


class Source(Settings):
    files: str
