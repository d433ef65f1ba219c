import re
from pathlib import Path

from solar_pipeline.core import sites, sources
from solar_pipeline.core.units import UNITS
from solar_pipeline.ingest.formats import FORMATS

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "site-file.md").read_text(encoding="utf-8")


def test_every_key_and_unit_is_listed():
    blocks = [sites.Site, sites.Plant, sites.DayAheadSettings, sites.Exclusion]
    blocks += [sources.Source, sources.Time, sources.Column, sources.Forecast]
    keys = {field.alias or name for block in blocks for name, field in block.model_fields.items()} - {"name"}
    assert [key for key in [*keys, *UNITS] if not re.search(rf"[`.{{ ]{re.escape(key)}[`.:]", PAGE)] == []


def test_the_examples_are_valid_site_files():
    examples = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
    assert [len(sites.parse_site("example", text).sources) for text in examples] == [0, 2, 2, 2]


def test_every_format_is_listed():
    page = (DOCS / "your-data.md").read_text(encoding="utf-8").lower()
    assert [name for name in FORMATS if name.lower() not in page] == []
