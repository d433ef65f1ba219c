"""The pages that follow `status`: the fleet's, each portfolio's, and the notices at the top of each site's report.

They are written after every run and by the daemon each minute, so each is touched only when it would change.
"""

from dataclasses import replace
from functools import partial

from solar_pipeline.core.errors import PipelineError
from solar_pipeline.lake import Lake, fingerprint
from solar_pipeline.lake.cache import cached
from solar_pipeline.lake.fingerprints import installed
from solar_pipeline.lake.locks import is_locked, lock
from solar_pipeline.operations import portfolios, timing
from solar_pipeline.operations.portfolios import Portfolio
from solar_pipeline.operations.status import fleet_status, read_summary, studies_of
from solar_pipeline.queries import issues, timeline
from solar_pipeline.queries.metered import metered
from solar_pipeline.queries.subjects import Subject
from solar_pipeline.reports.notices import notices, with_notices
from solar_pipeline.reports.page import render
from solar_pipeline.reports.paths import FLEET_PAGE, PORTFOLIO, portfolio_report_path, report_path, summary_path
from solar_pipeline.reports.portfolio import total_section
from solar_pipeline.reports.summary import Status


def fleet_page(lake: Lake, statuses: list[Status] | None = None) -> str:
    """Write those pages, from the `fleet_status` if that is at hand. Returns the fleet page's location."""
    now = timing.now()
    statuses, studies, groups = statuses or fleet_status(lake, now), studies_of(lake), portfolios.portfolios(lake)
    for status in statuses:
        if status.has_report and status.summary:
            _renew_notices(lake, status, notices(status, studies.get(status.name, []), now))

    members = {}
    for name, portfolio in groups.items():
        names = set(portfolio.members)
        members[name] = [status for status in statuses if status.name in names]
        _portfolio_page(lake, portfolio, members[name])
    _remove_other_portfolios(lake, set(groups))

    page = render("fleet.html", statuses=statuses, portfolios=members, studies=studies, now=now).encode()
    if not lake.store.exists(FLEET_PAGE) or lake.store.get(FLEET_PAGE) != page:
        lake.store.put(FLEET_PAGE, page)
    return lake.store.location(FLEET_PAGE)


def _renew_notices(lake: Lake, status: Status, html: str) -> None:
    """A site that is being run is left for the next look, which then finds its new report."""
    name, shown = status.name, fingerprint(html)
    if status.summary is None or status.summary.shown == shown or is_locked(lake, name):
        return
    with lock(lake, name):
        stored = read_summary(lake, name)
        if stored and stored.inputs == status.summary.inputs:
            lake.store.put(report_path(name), with_notices(lake.store.get(report_path(name)), html))
            lake.store.put(summary_path(name), replace(stored, shown=shown).to_json())


def _portfolio_page(lake: Lake, portfolio: Portfolio, members: list[Status]) -> None:
    """The file `inputs` beside it holds the fingerprint of what it shows."""
    subject, folder = Subject.of_portfolio(portfolio), f"reports/{PORTFOLIO}{portfolio.name}"
    hour = subject.clock.local([timing.now()])[0].floor("h")  # so that expiry and late readings show within one
    summed = fingerprint(lake.digests(portfolios.CURRENT, portfolio.name), portfolio.members, subject.clock, hour)
    slot = (lake.store.location(), portfolio.name, "portfolio page")
    try:
        portfolios.require_whole(lake, portfolio.name)
        total = cached(slot, summed, partial(_total, lake, subject))
    except PipelineError as error:  # such as a member's damaged file, which must not cost the fleet its page
        total = render("no_total.html", error=str(error))
    sites = render("sites.html", statuses=members, root="../", portfolios={})

    inputs, page = fingerprint(total, sites, installed("reports")).encode(), portfolio_report_path(portfolio.name)
    if not all(map(lake.store.exists, (page, f"{folder}/inputs"))) or lake.store.get(f"{folder}/inputs") != inputs:
        content = {"name": portfolio.name, "clock": subject.clock, "statuses": members, "total": total, "sites": sites}
        lake.store.put(page, render("portfolio.html", **content).encode())
        lake.store.put(f"{folder}/inputs", inputs)


def _total(lake: Lake, subject: Subject) -> str:
    totals = issues.latest(lake, subject, subject.horizons, issues.AsOf())
    latest = dict(list(timeline.without_partial_updates(totals).groupby("horizon"))) if len(totals) else {}
    return total_section(subject.clock, latest, partial(metered, lake, subject), timing.now())


def _remove_other_portfolios(lake: Lake, names: set[str]) -> None:
    for path in lake.store.names("reports"):
        folder = path.partition("/")[0]
        if folder.startswith(PORTFOLIO) and folder.removeprefix(PORTFOLIO) not in names:
            lake.store.remove(f"reports/{path}")
