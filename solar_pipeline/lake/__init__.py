"""The lake: the user's site files and landing folders, and every table as Parquet."""

from solar_pipeline.lake.fingerprints import fingerprint
from solar_pipeline.lake.store import StoredFile
from solar_pipeline.lake.tables import Lake, Part, stack

__all__ = ["Lake", "Part", "StoredFile", "fingerprint", "stack"]
