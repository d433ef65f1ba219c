"""Every table of the lake, with the type and meaning of each column. Dagster and the data dictionary show these.

Each file of a table has all of its declared columns, null where a site lacks them, so that the table's folder reads as
one. A site's own extra columns follow them. Times are UTC and mark the start of an interval.
"""

from solar_pipeline.core.table_schemas import features, forecasts, readings, reporting
from solar_pipeline.core.table_schemas.readings import READINGS

TABLES = readings.TABLES | features.TABLES | forecasts.TABLES | reporting.TABLES
READING_COLUMNS = {name for table in READINGS.values() for name in table.schema.names}
