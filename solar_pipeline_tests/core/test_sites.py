from datetime import time

import pandas as pd
import pytest

from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.schema import quantile_column
from solar_pipeline.core.sites import parse_site

PLACE = "latitude: -33.4\nlongitude: -70.6\ntimezone: america/santiago\n"


@pytest.mark.parametrize(("typed", "meant"), [("12:00", time(12)), ("'9:30'", time(9, 30)), ("06:15:00", time(6, 15))])
def test_a_time_of_day_is_read_as_typed(typed, meant):
    assert parse_site("a", f"{PLACE}day_ahead: {{issue_time: {typed}}}").day_ahead.issue_time == meant


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLACE + "plant: {capacity_kW: 5}", "plant: unknown key 'capacity_kW'; did you mean 'capacity_kw'"),
        (PLACE + "day_ahead: {issue_time: 12}", "HH:MM"),
        (PLACE.replace("santiago", "santiag"), "America/Santiago"),
        (PLACE.replace("-33.4", "133"), "latitude"),
        (PLACE + "exclude: [{first: 2024-02-02, last: 2024-02-01}]", "before first"),
        (PLACE + "latitude: 5", "twice"),
        ("latitude: [", "not valid YAML"),
        ("", "must hold"),
    ],
)
def test_a_wrong_site_file_names_the_cause(text, message):
    with pytest.raises(SiteError, match=f"(?s)sites/a.yaml.*{message}"):
        parse_site("a", text)


def test_a_day_whose_midnight_is_skipped_starts_at_one():
    # Chile moved its clocks from 00:00 to 01:00 on 3 September 2023, going from UTC-4 to UTC-3.
    starts = parse_site("a", PLACE).utc(["2023-09-03", "2023-09-04"])
    assert list(starts) == [pd.Timestamp("2023-09-03 04:00Z"), pd.Timestamp("2023-09-04 03:00Z")]


def test_quantile_columns():
    assert [quantile_column(level) for level in (0.05, 0.07, 0.5, 0.025, 0.999)] == [
        "q05",
        "q07",
        "q50",
        "q02.5",
        "q99.9",
    ]


@pytest.mark.parametrize(("typed", "is_on"), [("", True), ("true", True), ("{}", True), ("false", False)])
def test_intraday_is_a_switch_as_well_as_a_block(typed, is_on):
    site = parse_site("a", f"{PLACE}intraday: {typed}")
    assert (site.issues_intraday, site.intraday.hours) == (is_on, 6)


def test_an_empty_key_has_its_default_but_a_required_one_is_refused():
    empty = "plant: {changes: }\noutlook: {settings: }\navailability: [{from: 2024-06-01, share: 0, reason: }]"
    assert parse_site("a", PLACE + empty) == parse_site("a", PLACE + "availability: [{from: 2024-06-01, share: 0}]")
    with pytest.raises(SiteError, match="write a date as"):
        parse_site("a", PLACE + "availability: [{from: , share: 0}]")
