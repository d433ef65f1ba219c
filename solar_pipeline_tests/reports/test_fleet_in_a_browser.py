"""The fleet's, a portfolio's and a study's page in Chromium, as files and as served."""

import json

import pandas as pd
import pytest

from solar_pipeline.lake import Lake, Part
from solar_pipeline.operations import archive, timing
from solar_pipeline.operations.occasion import Asked
from solar_pipeline.orchestration.runs import run_sites
from solar_pipeline.papers.bagged_boosted_stack import study
from solar_pipeline.publishing import fleet_page
from solar_pipeline.reports.paths import FLEET_PAGE
from solar_pipeline.studying import run_study
from solar_pipeline_tests import servers
from solar_pipeline_tests.reports.browser import (
    DESKTOP,
    OPENING,
    PHONE,
    address,
    cells,
    draw_all,
    figure,
    opened,
    series,
)
from solar_pipeline_tests.reports.test_fleet import add
from solar_pipeline_tests.synthetic_site import SITE_FILE, command_line, land, weather

pytestmark = pytest.mark.servers
NOW, DAY = pd.Timestamp("2023-06-15T10:00Z"), pd.Timedelta(days=1)
MEASURED, FORECAST = weather("2023-04-15", "2023-06-17")
MEASURED = MEASURED[MEASURED.time < NOW]
FILES = {  # in the order of their names, which is not that of their urgency
    "a-mended": MEASURED.assign(
        temp_air=MEASURED.temp_air.mask(MEASURED.time.between("2023-05-22", "2023-05-25"), 500)
    ),
    "b-half": MEASURED.assign(ac_power=MEASURED.ac_power.mask(MEASURED.time > NOW - 12 * DAY, MEASURED.ac_power / 2)),
    "c-dead": MEASURED.assign(ac_power=MEASURED.ac_power.mask(MEASURED.time >= "2023-06-10", 0)),
}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Three plants after a run, of which two are a portfolio, and a study of one."""
    root = tmp_path_factory.mktemp("fleet")
    lake = Lake(root / "lake")
    for name, measured in FILES.items():
        lake.store.put(f"sites/{name}.yaml", (SITE_FILE + "portfolios: [süd]" * (name != "c-dead")).encode())
        land(lake, name, "meter.csv", measured)
        land(lake, name, "forecast.csv", FORECAST)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(root / "cache"))
        patch.setenv("SOLAR_LAKE", lake.store.location())
        patch.delenv("DAGSTER_HOME", raising=False)
        patch.setattr(timing, "now", lambda: NOW)
        patch.setattr(study, "SHARES", (0.5, 1))
        for name in FILES:  # one at a time, and so in this process
            assert [outcome.problems for outcome in run_sites(lake, [name], Asked(("day_ahead",)))] == [[]]
        run_study(lake, lake.site("a-mended"), "bagged-boosted-stack")
        yield lake


def names(page):
    return page.locator("#sites tbody tr:visible td.name").all_inner_texts()


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_sites_rank_by_what_is_wrong_now_and_the_energy_at_stake(fleet, browser, width):
    with opened(browser, address(fleet, FLEET_PAGE), width) as page:
        dead, half, mended = rows = cells(page, "#sites")
        assert [row[:2] for row in rows] == [["Act now", "c-dead"], ["Act now", "b-half"], ["Ended", "a-mended"]]
        assert "down for 6 days" in dead[2] and "still going on" in dead[2]
        usual = MEASURED.ac_power[MEASURED.time.between(NOW - 26 * DAY, NOW - 6 * DAY)].sum() / 20
        assert [figure(dead[3]), figure(half[3])] == pytest.approx([usual, usual / 2], rel=0.15) and not mended[3]
        for row, record in zip(rows, json.loads(command_line("status", "--json").stdout), strict=True):
            assert row[1] == record["site"] and all(each["message"] in row[2] for each in record["problems"])

        page.get_by_role("button", name="Site").click()
        assert names(page) == list(FILES)
        page.get_by_text("Act now 2").click()
        assert names(page) == ["b-half", "c-dead"]
        page.select_option("[name=portfolio]", "süd")
        assert names(page) == ["b-half"]


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_a_portfolio_shows_the_sum_of_its_plants(fleet, browser, width):
    rows = pd.concat(archive.latest(fleet, name, "day_ahead") for name in ("a-mended", "b-half"))
    hours = rows[rows.target == "ac_power"].groupby("valid_at")["mean"].sum()
    with opened(browser, address(fleet, "reports/portfolio=süd/report.html"), width) as page:
        assert series(page, OPENING, "Forecast").to_list() == pytest.approx(hours.to_list(), abs=0.01)
        assert figure(page.inner_text("#totals .value")) == round(rows["mean"][rows.target == "energy"].sum())
        assert names(page) == ["b-half", "a-mended"]


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_a_study_concludes_beside_climatology_and_our_default(fleet, browser, width):
    stored = fleet.read(Part("studies", "a-mended", "bagged-boosted-stack/comparison"))
    with opened(browser, address(fleet, "studies/site=a-mended/bagged-boosted-stack/report.html"), width) as page:
        assert "Gyeongnam" in page.inner_text("#paper")
        assert "worse than our default" in page.inner_text("#conclusion b")  # power follows irradiance almost exactly
        rows = cells(page, "#beside-estimate")
        assert [row[0].split()[0] for row in rows] == ["bagged-boosted-stack", "climatology", "same-day-blend"]
        assert [figure(row[1]) for row in rows] == pytest.approx(stored.mae.to_list(), rel=0.005)
        assert draw_all(page) == 6


def follow_the_links(page):
    for link, heading in [
        ("süd", "süd"),
        ("a-mended", "a-mended"),
        ("bagged-boosted-stack", "The bagged-boosted-stack study at a-mended"),
        ("a-mended", "a-mended"),
        ("süd", "süd"),
        ("Fleet", "Solar fleet"),
        ("bagged-boosted-stack", "The bagged-boosted-stack study at a-mended"),
        ("Fleet", "Solar fleet"),
        ("c-dead", "c-dead"),
    ]:
        with page.expect_navigation():
            page.get_by_role("link", name=link).first.click()
        assert page.inner_text("h1") == heading
    assert "down for 6 days" in page.inner_text("#attention")
    assert set(series(page, OPENING, "Measured")) == {0}


def test_the_pages_lead_to_each_other_as_files(fleet, browser):
    with opened(browser, address(fleet, FLEET_PAGE), PHONE) as page:
        follow_the_links(page)


def test_the_pages_lead_to_each_other_when_served(fleet, browser, tmp_path):
    with servers.serve(fleet, tmp_path / "server") as url, opened(browser, url) as page:
        follow_the_links(page)


def test_a_thousand_sites_stay_usable(lake, browser, monkeypatch):
    monkeypatch.setattr(timing, "now", lambda: pd.Timestamp("2023-02-13T12:00Z"))
    for number in range(1000):
        add(lake, f"roof-{number}", error="<img src=x> is full." if number % 400 == 7 else None, usual_kwh=number)
    fleet_page(lake)
    assert len(lake.store.get(FLEET_PAGE)) < 1e6
    with opened(browser, address(lake, FLEET_PAGE), PHONE) as page:
        assert names(page)[:4] == ["roof-807", "roof-407", "roof-7", "roof-0"]
        page.fill("[name=search]", "<img")
        page.get_by_role("button", name="Site").click()
        assert names(page) == ["roof-7", "roof-407", "roof-807"]
        assert page.inner_text("#shown") == "Showing 3 of 1000 sites."
