import shutil
from pathlib import Path

import pytest

from solar_pipeline.lake import Part
from solar_pipeline.operations import archive
from solar_pipeline.operations.status import report_path
from solar_pipeline_tests.reports.conftest import EXTRA, NAME

pytestmark = pytest.mark.servers
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PHONE, DESKTOP = 360, 1280


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_a_report_works_as_one_file_offline(finished, browser, tmp_path, width):
    lake, mailed = finished[0], tmp_path / "mailed.html"
    mailed.write_bytes(lake.store.get(report_path(NAME)))
    page, requests, errors = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(mailed.as_uri(), wait_until="networkidle")

    assert errors == [] and [url for url in requests if not url.startswith("data:")] == [mailed.as_uri()]
    sizes = page.eval_on_selector_all("img", "all => all.map(image => [image.naturalWidth, image.width])")
    assert len(sizes) >= 20 and all(natural > 0 and drawn >= 330 for natural, drawn in sizes)
    assert page.inner_text("h1") == NAME and EXTRA in page.inner_text("#cleaning")

    outlook, tomorrow = archive.latest(lake, NAME, "28d"), archive.latest(lake, NAME, "day_ahead").query("total")
    replaced = outlook[~outlook.total & (outlook.valid_at == tomorrow.valid_at.item())]  # by the newer forecast
    total = outlook.query("total")["mean"].item() - replaced["mean"].item() + tomorrow["mean"].item()
    assert f"{total:,.0f} kWh" in page.inner_text("#totals")
    best = lake.read(Part("reports", NAME, "leaderboard")).query("horizon == 'day_ahead'").iloc[0]
    cells = page.locator("#board-day_ahead-ac_power tbody tr").first.locator("td").all_text_contents()
    assert cells[0].startswith(best.model) and float(cells[3]) == pytest.approx(best.mae, rel=0.005)

    page.eval_on_selector_all("details", "all => all.forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_fleet_page_leads_to_the_report(finished, browser):
    page = browser.new_page(viewport={"width": PHONE, "height": 800})
    page.goto(Path(finished[0].store.location("reports/index.html")).as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
    page.get_by_role("link", name=NAME).click()
    assert page.inner_text("h1") == NAME
