import re

from playwright.sync_api import expect

from tests.search_api.pages.acting import ALL, choose, heading, tiles
from tests.search_api.serving import (
    SHOTS,
    jpeg,
)


def test_search_completes_narrows_and_helps_when_nothing_matches(client, visit):
    page = visit(client, "/")
    expect(tiles(page)).to_have_count(ALL)
    page.keyboard.press("/")
    page.keyboard.type("trip")
    page.get_by_role("option", name="forest trip").click()
    expect(page).to_have_url(re.compile(r"/search\?q=%22forest\+trip%22$"))
    expect(heading(page)).to_contain_text("forest trip")
    page.get_by_label("Filters").get_by_title("/photos/forest").click()
    expect(page.get_by_title("Remove this filter")).to_have_text(["forest trip", "forest"])
    expect(tiles(page)).to_have_count(SHOTS)
    expect(tiles(page).first.locator("img")).to_have_attribute("alt", "forest, forest trip")

    page.goto("/search?q=folder:city+-city+-forest")
    expect(page.locator(".no-matches a")).to_have_text(
        [re.compile("Without “city”"), f"Allow “city” ({SHOTS})"]
    )
    page.goto("/search?q=forest+folder:city")
    page.get_by_role("link", name="Without “forest”").click()
    expect(tiles(page)).to_have_count(SHOTS)

    example = {"name": "mine.jpg", "mimeType": "image/jpeg", "buffer": jpeg("snow", 50)}
    choose(page, "Search by an example picture", example)
    expect(page.get_by_text("Looks like mine.jpg")).to_be_visible()
    expect(tiles(page).first.locator("img")).to_have_attribute("alt", re.compile("snow"))
    page.get_by_label("Search your pictures").fill("snow")
    page.keyboard.press("Enter")
    expect(page.get_by_title("Remove this filter")).to_have_text(["Looks like mine.jpg", "snow"])


def test_page_says_how_it_read_a_query_and_each_facet_gives_its_count(client, visit):
    page = visit(client, "/search?q=forrest+in+2008+colour:red")
    expect(page.get_by_title("Remove this filter")).to_have_text(["forrest", "Taken 2008", "colour:red"])
    expect(page.get_by_text("colour: is neither a filter")).to_be_visible()
    expect(page.get_by_role("link", name="forest in 2008")).to_be_visible()

    for typed in ("forest t", '"forest tr'):
        page.get_by_label("Search your pictures").fill(typed)
        page.get_by_role("option", name="forest trip").click()
        expect(page.get_by_label("Search your pictures")).to_have_value('"forest trip"')

    for group in ("Words", "Dates", "Folders"):
        page.goto("/search?q=city+OR+%22forest")
        link = page.locator(".facets section", has=page.get_by_role("heading", name=group)).locator("a").first
        shown = link.locator("small").inner_text()
        link.click()
        expect(page.get_by_title("Remove this filter")).to_have_count(3)
        expect(page.get_by_role("heading", level=1)).to_have_text("city forest")
        expect(page.locator(".heading > .muted")).to_have_text(re.compile(rf"^{shown} picture"))
