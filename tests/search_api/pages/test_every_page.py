"""What holds on every page: access, text that stays text, and a phone's width."""

from playwright.sync_api import expect

from indexer.library import Library
from tests.indexer import tiny
from tests.search_api.pages.acting import PHONE, button, heading, tiles
from tests.search_api.serving import (
    named,
    serving,
)

MARKUP = "<img src=x onerror=alert(1)>"


def test_markup_stays_text_and_every_view_fits_a_phone(client, filled, photos, visit):
    filled.add(tiny.save(photos / MARKUP / f"{MARKUP}.jpg", "beach", 50))
    id = named(client, MARKUP)["id"]
    theme = client.get("/api/themes").json()["themes"][0]["id"]
    client.patch(f"/api/images/{id}/tags", json={"add": [MARKUP]})
    client.patch(f"/api/themes/{theme}", json={"name": MARKUP})
    page = visit(client, "/", color_scheme="dark", **PHONE)
    with_markup = [f"/pictures/{id}", f"/search?q={MARKUP}", f"/themes/{theme}", f"/teach?word={MARKUP}"]
    with_markup.append(f"/review?word={MARKUP}")
    plain = ["/", "/themes", "/review", "/teach", "/words", "/upload", "/in-and-out", "/status"]
    for path in [*with_markup, *plain, "/pictures/none", "/no/such/page"]:
        page.goto(path)
        expect(page.locator("main")).to_have_attribute("aria-busy", "false")
        if path in with_markup:
            expect(heading(page)).to_contain_text(MARKUP.strip("<>)"))
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        assert not page.locator("img[src=x], img:not([alt])").count()
    expect(page.get_by_text("There is no page at this address.")).to_be_visible()


def test_read_only_visitor_signs_in_keeps_the_address_is_offered_no_change_and_signs_out(folder, kept, visit):
    library = kept(Library(folder, token="full", read_token="läsare"))
    client = kept(serving(library))
    page = visit(client, "/search?q=beach")
    page.get_by_label("Token").fill("пароль")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not this library's")
    page.get_by_label("Token").fill("läsare")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("beach")
    expect(page.get_by_text("Read-only")).to_be_visible()
    expect(page.get_by_label("Pages").get_by_role("link")).to_have_text(["Pictures", "Themes", "Status"])

    tiles(page).first.click()
    expect(page.locator(".stage img").last).to_have_js_property("naturalWidth", 64)
    page.keyboard.press("Delete")
    expect(page.locator("dialog, .side input:visible, .side .round:visible")).to_have_count(0)
    page.get_by_role("link", name="Status").click()
    expect(page.get_by_label("Model")).to_be_visible()
    page.goto("/teach?word=beach")
    expect(page.get_by_text("Your token is read-only")).to_be_visible()
    button(page, "Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
