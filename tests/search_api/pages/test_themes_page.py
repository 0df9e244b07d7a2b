from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.indexer.dated import save_dated
from tests.indexer.test_themes import themed  # noqa: F401
from tests.search_api.pages.acting import button, heading, message, tiles
from tests.search_api.serving import named, serving


@pytest.fixture
def client(themed, kept):  # noqa: F811
    return kept(serving(themed))


def titles(page):
    return page.locator(".card strong")


def card(page, title):
    return page.locator(".card").filter(has=page.get_by_text(title, exact=True))


def test_the_tree_is_walked_and_a_name_shows_at_once_also_after_back(client, visit):
    page = visit(client, "/themes")
    expect(titles(page)).to_have_count(4)
    expect(card(page, "Dogs").locator("img")).to_have_count(3)
    card(page, "Dogs").click()
    expect(tiles(page)).to_have_count(8)
    card(page, "in the snow").click()
    expect(heading(page)).to_have_text("Dogs in the snow")
    page.get_by_label("Broader themes").get_by_role("link", name="Dogs").click()
    expect(heading(page)).to_have_text("Dogs")
    button(page, "Rename this theme").click()
    page.keyboard.insert_text("Rex 🐕‍🦺")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("Rex 🐕‍🦺")

    for title in ("Rex 🐕‍🦺 in the snow", "Rex 🐕‍🦺", "Themes"):
        page.go_back()
        expect(heading(page)).to_have_text(title)
    expect(card(page, "Rex 🐕‍🦺")).to_be_visible()
    page.get_by_label("Find a theme").fill("Kitties")
    expect(titles(page)).to_have_text(["Cats"])


def test_a_theme_is_merged_hidden_and_turned_into_a_tag(client, visit):
    ids = {theme["title"]: theme["id"] for theme in client.get("/api/themes").json()["themes"]}
    page = visit(client, f"/themes/{ids['Cakes']}")
    button(page, "Merge").click()
    page.get_by_role("dialog").get_by_role("button", name="Cats").click()
    expect(tiles(page)).to_have_count(16)
    page.goto(f"/themes/{ids['Cakes']}")
    expect(page).to_have_url(f"/themes/{ids['Cats']}")
    button(page, "Take Cakes out again").click()
    expect(page.locator(".heading")).to_contain_text("8 pictures")

    button(page, "Turn into a tag").click()
    page.keyboard.type("Mis\n")
    expect(message(page)).to_have_text("Added “Mis” to 8 pictures")
    button(page, "Hide").click()
    expect(button(page, "Show again")).to_be_visible()
    page.get_by_label("Pages").get_by_role("link", name="Themes").click()
    expect(titles(page)).to_have_count(3)
    expect(page.locator(".left-over .chip")).to_have_text(["Cats"])


def test_strips_lead_from_a_picture_to_its_occasion_and_its_theme(themed, client, photos, visit):  # noqa: F811
    for shot in range(20, 25):
        save_dated(
            photos / f"sail{shot}.jpg", "boat", shot, datetime(2024, 7, 3, 10) + timedelta(minutes=shot)
        )
    themed.add(photos)
    page = visit(client, f"/pictures/{named(client, 'sail20')['id']}")
    expect(page.locator(".strip h2")).to_have_text(["3 July 2024 · Boats", "Boats", "Further afield"])
    page.locator(".strip h2 a").first.click()
    expect(heading(page)).to_have_text("3 July 2024 · Boats")
    expect(tiles(page)).to_have_count(5)
    page.get_by_role("link", name="Occasions").click()
    expect(titles(page)).to_have_text(["3 July 2024"])
