"""Checks that any command's report must pass in a real browser.

from tests.report.browser import check_report

check_report(folder / "report.html")
"""

import shutil
from contextlib import contextmanager

import pytest

LAPTOP = {"width": 1366, "height": 850}
PHONE = {"width": 390, "height": 844}
LARGEST_REPORT = 25_000_000


@contextmanager
def opened(report, viewport=LAPTOP):
    """The report in headless Chromium, offline. It must log no error and ask for no other file."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    address, faults = report.resolve().as_uri(), []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(viewport=viewport, offline=True)
        page.set_default_timeout(90_000)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on(
            "request",
            lambda request: request.url.startswith(("data:", address)) or faults.append(request.url),
        )
        page.goto(address)
        try:
            yield page
        finally:
            assert not faults


def check_report(report):
    """Use every picture, table and viewer of a report, at laptop and phone width. Returns its text."""
    assert report.stat().st_size < LARGEST_REPORT
    with opened(report) as page:
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert page.locator(".lead").inner_text().strip()
        page.evaluate(
            "Promise.all([...document.querySelectorAll('figure img')].map(image => image.decode()))"
        )
        assert page.evaluate(_TABLES_THAT_DO_NOT_SORT) == []
        for viewer in page.locator(".viewer").all():
            _check_viewer(viewer)
        for viewport in (LAPTOP, PHONE):
            page.set_viewport_size(viewport)
            assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        return page.locator("main").inner_text()


def wait_for_view(viewer, name):
    viewer.evaluate(
        """async (root, name) => {
            for (let tries = 0; root.dataset.showing !== name; tries++) {
                if (tries > 3000) throw new Error(`the view ${name} never opened`);
                await new Promise((resolve) => setTimeout(resolve, 20));
            }
        }""",
        name,
    )
    next_frame(viewer)


def next_frame(viewer):
    viewer.evaluate(
        "() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))"
    )


def pixels_per_unit(viewer):
    """As the scale bar gives it."""
    bar = viewer.locator(".scale")
    return bar.bounding_box()["width"] / float(bar.inner_text().split()[0].replace(",", ""))


def _check_viewer(viewer):
    menu = viewer.locator("[name=view]")
    wait_for_view(viewer, menu.input_value())
    (last,) = menu.select_option(index=menu.locator("option").count() - 1)
    wait_for_view(viewer, last)
    before = pixels_per_unit(viewer)
    viewer.locator("[name=in]").click()
    next_frame(viewer)
    assert pixels_per_unit(viewer) == pytest.approx(2 * before, rel=0.02)


_TABLES_THAT_DO_NOT_SORT = """() => [...document.querySelectorAll("table")].flatMap((table, place) => {
    const heading = table.querySelector("th.number");
    if (!heading) return [];
    const keys = () => [...table.tBodies[0].rows].flatMap((row) => row.cells[heading.cellIndex].dataset.key ?? []);
    const sorted = keys().sort((a, b) => a - b).map(Number);
    heading.firstElementChild.click();
    const rising = keys().map(Number);
    heading.firstElementChild.click();
    return String(rising) === String(sorted) && String(keys().map(Number)) === String(sorted.reverse()) ? [] : place;
})"""
