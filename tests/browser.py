"""Fixtures for tests in a real browser, which the conftest of their folder imports."""

import shutil
from contextlib import contextmanager
from functools import partial

import pytest
from playwright.sync_api import expect, sync_playwright

from support import wait_until

_PATIENCE = 60_000  # Milliseconds. Only a failing test waits this long.


_PROGRAMS = {
    "chromium": ["chromium", "chromium-browser", "google-chrome"],
    "firefox": ["firefox-esr", "firefox"],
}


@pytest.fixture(scope="module", params=list(_PROGRAMS))
def browser(request, tmp_path_factory):
    """Not for the whole session, because Playwright keeps an event loop running in this thread."""
    path = next(filter(None, map(shutil.which, _PROGRAMS[request.param])), None)
    if path is None:
        pytest.skip(f"there is no {request.param} on PATH")
    expect.set_options(timeout=_PATIENCE)
    channel = "moz-firefox" if request.param == "firefox" else None  # The stock one, over BiDi.
    folder = tmp_path_factory.mktemp("downloads")
    options = {"executable_path": path, "channel": channel, "downloads_path": folder}
    with sync_playwright() as playwright, playwright[request.param].launch(**options) as launched:
        launched.downloads = folder
        yield launched


@pytest.fixture
def visit(browser, tmp_path):
    """`with visit(url) as page` fails on a console error, a dialog, or a request outside `within`.

    Chromium logs every refused request as an error, so a test names the statuses that it provokes,
    or None for any.
    """

    def download(page, action):
        if browser.browser_type.name == "firefox":  # It saves the file, but tells nobody.
            action()
            wait_until(
                lambda: [each.stat().st_size > 0 for each in browser.downloads.iterdir()] == [True]
            )
            (saved,) = browser.downloads.iterdir()
            return saved.rename(tmp_path / saved.name)
        with page.expect_download() as started:
            action()
        path = tmp_path / "downloads" / started.value.suggested_filename
        started.value.save_as(path)
        return path

    @contextmanager
    def visiting(url, within=None, refusals=(), width=1280):
        within = within or "/".join(url.split("/")[:3]) + "/"
        faults, requested = [], []
        with browser.new_context(viewport={"width": width, "height": 900}) as context:
            context.set_default_timeout(_PATIENCE)
            context.on("request", lambda request: requested.append(request.url))
            context.on("weberror", lambda error: faults.append(str(error.error)))
            context.on(
                "console", lambda message: message.type == "error" and faults.append(message.text)
            )
            context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page = context.new_page()
            page.requested = requested
            page.download = partial(download, page)
            page.goto(url)
            yield page
        allowed = ["Failed to load"] if refusals is None else [f"of {each} " for each in refusals]
        assert [fault for fault in faults if not any(each in fault for each in allowed)] == []
        assert [each for each in requested if not each.startswith((within, "data:", "blob:"))] == []

    return visiting


@pytest.fixture
def draw_all():
    """Plots are drawn as they come into view, so this makes the window as tall as the report."""

    def draw(page):
        expect(page.locator(".report")).to_be_visible()
        page.set_viewport_size(
            page.viewport_size | {"height": page.evaluate("document.body.scrollHeight")}
        )
        expect(
            page.locator(".report .plot:not(details *, :has(.cartesianlayer .trace, .hm))")
        ).to_have_count(0)

    return draw
