"""Review and Teach."""

import re

from playwright.sync_api import expect

from tests.search_api.pages.acting import PHONE, button, with_person_tag
from tests.search_api.serving import (
    eventually,
    hits,
    idle,
    jpeg,
    upload,
    words,
)


def test_made_up_word_is_taught_by_keyboard_and_the_model_finds_more(client, visit):
    page = visit(client, "/teach")
    page.get_by_label("A word, old or new").fill("Finse")
    page.keyboard.press("Enter")
    page.get_by_label("Ask only about…").fill("folder:snow")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    page.keyboard.type("yysnuy")
    expect(page.get_by_text("3 yes · 0 no")).to_be_visible()
    expect(page.get_by_label("Matches").get_by_text(re.compile(r"^\d+%$")).first).to_be_visible()
    eventually(lambda: len(with_person_tag(client, "Finse")) == 3)
    assert not any(hit["removed"] for hit in hits(client))


def test_suggestions_are_reviewed_by_keyboard_a_screenful_at_a_time_and_undone(client, visit):
    upload(client, *(jpeg("snow", shot) for shot in range(50, 62)))
    idle(client)
    page = visit(client, "/review?word=snow", viewport={"width": 700, "height": 560})
    cells = page.locator(".cell")
    expect(cells).to_have_count(6)
    first = [cell.get_attribute("data-id") for cell in cells.all()]
    for key in ("ArrowRight", "Space", "ArrowDown", "s"):
        page.keyboard.press(key)
    expect(button(page, "Accept 4, reject 1")).to_be_visible()
    page.keyboard.press("Enter")
    expect(button(page, "Accept 6")).to_be_visible()
    assert not {cell.get_attribute("data-id") for cell in cells.all()} & set(first)
    judged = client.get("/api/images", params={"id": first}).json()["images"]
    assert ["snow" in words(each, "person") for each in judged] == [True, False, True, True, False, True]
    assert [each["id"] for each in judged if each["removed"]] == [first[1]]

    page.keyboard.press("u")
    expect(button(page, "Accept 4, reject 1")).to_be_visible()
    assert [cell.get_attribute("data-id") for cell in cells.all()] == first
    assert not any(hit["removed"] for hit in hits(client))


def test_double_click_on_teach_answers_once_and_yes_stays_whole_in_large_text(client, visit):
    page = visit(client, "/teach?word=Finse", **PHONE)
    expect(page.get_by_text("The model needs a first example")).to_be_visible()
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    lines = """(button) => {
        const range = new Range();
        range.selectNode([...button.childNodes].find((node) => node.data));
        return range.getClientRects().length;
    }"""
    assert button(page, "Yes").evaluate(lines) == 1
    button(page, "Yes").dblclick()
    expect(page.get_by_text("The model needs a first example")).to_be_hidden()
    expect(page.get_by_text("1 yes · 0 no")).to_be_visible()
