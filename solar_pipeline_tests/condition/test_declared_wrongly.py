"""A site file that is out of date, or that declares late what had been found already."""

import re

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.condition.assessment import Assessment
from solar_pipeline.condition.delivery import as_declared, delivery_terms
from solar_pipeline.condition.findings import findings
from solar_pipeline.condition.plant_days import plant_days
from solar_pipeline.core.sites import parse_site
from solar_pipeline_tests.bad_nights import DAY, HOUR, MEASURED, NOW, with_power
from solar_pipeline_tests.condition.test_declared import DAWN, NOTHING, assessed, pasted, site_file


def delivered(plant, days_on=1):
    """Of 80 kW at the plant's first level, at noon so many days after NOW, should nothing be mended."""
    site, start = plant.days.site, NOW + days_on * DAY
    rows = pd.DataFrame({"issued_at": [NOW], "valid_at": start, "valid_until": start + HOUR, "scale": 100})
    terms = delivery_terms(site, plant.condition(), rows).iloc[0]
    potential = np.array([[80 * terms.level * terms.passing_share]])
    return as_declared(site, rows, potential, min(terms.export_limit, terms.passing_limit)).item()


def test_an_outage_whose_end_was_forgotten_is_named_with_its_end():
    measured, entry = with_power(lambda power: 0, DAWN - 14 * DAY, DAWN - 10 * DAY), "from: 2023-06-01, share: 0"
    (found,) = findings(assessed(measured, site_file(availability=f"{{{entry}}}"))).itertuples()
    assert (found.check, found.severity) == ("above_declared", "warning") and "from 2023-06-01" in found.message
    until = re.search(r'`(until: "2023-06-05 0.*?)`', found.advice)[1]
    assert findings(assessed(measured, site_file(availability=f"{{{entry}, {until}}}"))).empty


def test_daily_totals_contradict_an_outage_too():
    site = parse_site("plant", site_file(availability="{from: 2023-06-01, share: 0}"))
    hours = with_power(lambda power: 0, DAWN - 14 * DAY, DAWN - 10 * DAY).set_index("time").ac_power[:DAWN]
    daily = hours.groupby(site.utc(site.dates(hours.index))).sum().to_frame("energy")[:-1]
    (found,) = findings(Assessment.of(plant_days(site, NOTHING, daily, NOTHING))).itertuples()
    assert found.check == "above_declared" and found.message.endswith("2023-06-05 to 2023-06-14.")


def test_a_declared_limit_that_is_exceeded_is_named_and_its_line_ends_it():
    measured = with_power(lambda power: power.clip(upper=35), MEASURED.time.min(), DAWN - 20 * DAY)
    text = site_file("export_limit_kw: 35")
    (found,) = findings(assessed(measured, text)).itertuples()
    assert "35 kW in `plant.export_limit_kw`" in found.message and abs(found.first - (DAWN - 20 * DAY)) < 2 * DAY
    mended = assessed(measured, pasted(text, found.advice))
    assert findings(mended).empty and delivered(mended) == 80


@pytest.mark.parametrize("declared_from", ["2023-06-12", "2023-06-15", "2023-06-16"])
@pytest.mark.parametrize(("factor", "days_ago"), [(0.5, 27), (1.5, 27), (0.5, 6)])
def test_a_found_step_that_is_declared_late_counts_once(factor, days_ago, declared_from):
    loss, gain = f"{{from: {declared_from}, share: 0.5}}", f"changes: [{{from: {declared_from}, capacity_kw: 150}}]"
    text = site_file(availability=loss) if factor < 1 else site_file(gain)
    plant = assessed(with_power(lambda power: factor * power, DAWN - days_ago * DAY), text)
    assert delivered(plant) == pytest.approx(80 * factor)
    hours = plant.potential().set_index("time")[DAWN - 3 * DAY :].query("set_aside_at.isna()")
    assert hours.potential.sum() == pytest.approx(hours.ac_power.sum() / factor, rel=0.05)
    (found,) = findings(plant).itertuples()
    assert f"move it to {DAWN - days_ago * DAY:%F}" in found.advice


@pytest.mark.parametrize(
    ("entry", "share"),
    [("from: 2023-06-16, share: 0.8", 0.8), ("from: 2023-06-16, until: 2023-06-16, share: 0.5", 0.5)],
)
def test_another_step_or_a_day_s_work_comes_on_top_of_a_found_loss(entry, share):
    plant = assessed(with_power(lambda power: power / 2, DAWN - 27 * DAY), site_file(availability=f"{{{entry}}}"))
    assert (delivered(plant), delivered(plant, 0)) == pytest.approx((40 * share, 40), rel=0.05)


@pytest.mark.parametrize(("declared_from", "today"), [("2023-06-15", 70), ("2023-06-16", 35)])
def test_a_declared_limit_ends_a_found_one(declared_from, today):
    measured = with_power(lambda power: power.clip(upper=35), DAWN - 30 * DAY, DAWN)
    plant = assessed(
        measured[measured.time < DAWN], site_file(f"changes: [{{from: {declared_from}, export_limit_kw: 70}}]")
    )
    assert (delivered(plant, 0), delivered(plant)) == pytest.approx((today, 70))
    (found,) = findings(plant).itertuples()
    assert found.advice.count("from:") == 1
