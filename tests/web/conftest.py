"""One server and one browser for all the tests. Each test starts with nothing kept."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.driving import CHROMIUM, PATIENCE, Bench, Server, launch_browser


@pytest.fixture(scope="session")
def server(private_kernel_cache):
    with Server() as running:
        yield running


@pytest.fixture(scope="module")
def tab():
    """One for all, since a new tab takes seconds to compile Plotly."""
    expect.set_options(timeout=1000 * PATIENCE)
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        browser = launch_browser(playwright)
        yield Bench(browser.new_page())
        browser.close()


@pytest.fixture
def blank(tab):
    """The tab, before it opens the workbench."""
    tab.faults.clear()
    tab.page.set_viewport_size({"width": 1360, "height": 820})
    yield tab
    tab.page.unroute_all()
    tab.page.evaluate("localStorage.clear(), sessionStorage.clear()")
    assert tab.faults == []


@pytest.fixture
def bench(blank, server):
    blank.page.goto(server.address)
    return blank
