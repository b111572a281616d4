"""Drives the dashboard in real Chromium."""

import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
MARKUP = '<img src=x onerror="alert(1)">/#&'
PHONE = {"width": 360, "height": 740}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        pytest.skip("there is no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def is_fault(line):
    """A refused request is logged too, but is the page's to handle."""
    return line.type == "error" and "Failed to load resource" not in line.text


@pytest.fixture
def page(browser):
    """It fails the test on a script error, a breach of the CSP or a request to another host."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda line: is_fault(line) and faults.append(line.text))
    page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    yield page
    page.close()
    assert faults == []


def visit(page, http, client, view, **params):
    if page.url.startswith("http"):
        page.locator("main").evaluate("main => main.replaceChildren()")
    page.goto(f"{http.base_url.join('/')}#/{view}?{urlencode({'ns': client.namespace, **params})}")
    expect(page.locator("h1")).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    return page.locator("main")


def sign_in(page, locked, secret):
    page.goto(str(locked.base_url))
    page.get_by_label("API key").fill(secret)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Overview")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"Tab never reaches {target}")
