"""What the tests of the pages look for and press."""

from tests.search_api.serving import SHOTS, SUBJECTS, hits, words

ALL = len(SUBJECTS) * SHOTS
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True}


def message(page):
    return page.locator(".toast span")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    """For a button that a background job may move or replace between the steps of a real click."""
    button(page, name).dispatch_event("click")


def heading(page):
    return page.get_by_role("heading", level=1)


def tiles(page):
    return page.locator(".grid .tile > a")


def choose(page, name, files):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files(files)


def with_person_tag(client, word):
    return [hit for hit in hits(client) if word in words(hit, "person")]
