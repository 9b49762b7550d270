"""Fixtures for tests in a real browser, which the conftest of their folder imports."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

_PATIENCE = 60_000  # Milliseconds. Only a failing test waits this long.


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session, because Playwright keeps an event loop running in this thread."""
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if path is None:
        pytest.skip("there is no Chromium on PATH")
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """`with visit(url) as page` fails on a console error, a dialog, or a request outside `within`.

    Chromium logs every refused request as an error, so a test names the statuses that it provokes.
    """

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
            page.goto(url)
            yield page
        assert len(faults) == len(refusals), faults
        assert all(
            f"status of {status}" in fault for fault, status in zip(faults, refusals, strict=True)
        ), faults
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
