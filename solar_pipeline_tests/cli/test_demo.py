"""The demo, on the real plant's measurements."""

import re

import pytest

from solar_pipeline.lake import Lake
from solar_pipeline_tests.synthetic_site import cli


@pytest.mark.servers
def test_the_demo_shows_skill_in_the_next_hours_and_claims_none_beyond(tmp_path):
    done = cli("demo", lake=Lake(tmp_path / "lake"))
    said = " ".join(done.stdout.split())
    assert done.returncode == 0, done.stderr
    assert "issued as of 2013-11-15 10:00" in said and "nowcast, from latest measurements" in said
    assert re.search(r"The intraday forecast: On \d+ past days this forecast was \d\d% better than climatology:", said)
    assert re.search(r"The 28-day outlook: On \d+ past days this forecast was no better than climatology", said)
