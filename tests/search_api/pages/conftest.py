"""A person's journeys, in real Chromium. An error in a script or a breach of the policy fails the test."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-smooth-scrolling"])


@pytest.fixture
def kept():
    """Keeps a server up until its pages are closed: a request that fails is an error in a script."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def visit(browser, kept):
    contexts, errors = [], []

    def visit(client, path, **options):
        contexts.append(browser.new_context(base_url=str(client.base_url), locale="en-GB", **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", errors.append)
        page.on("console", lambda said: "Content Security" in said.text and errors.append(said.text))
        page.goto(path)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not errors
