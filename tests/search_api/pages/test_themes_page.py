from itertools import product

from playwright.sync_api import expect

from tests.indexer import tiny
from tests.search_api.pages.acting import button, heading, tiles
from tests.search_api.serving import (
    named,
    serving,
)


def test_library_is_walked_theme_by_theme_and_a_theme_renamed(client, visit):
    picture = named(client, "city10")
    page = visit(client, f"/pictures/{picture['id']}")
    expect(page.locator(".strip")).to_have_count(len(picture["themes"]) + 1)
    page.locator(".strip .tile").first.click()
    expect(heading(page)).not_to_have_text("city10.jpg")
    page.locator(".strip h2 a").first.click()
    button(page, "Rename this theme").click()
    page.keyboard.type("Weekends\n")
    expect(heading(page)).to_have_text("Weekends")

    page.get_by_label("Pages").get_by_role("link", name="Themes").click()
    page.get_by_label("Find a theme").fill("week")
    expect(page.locator(".card strong")).to_have_text(["Weekends"])
    expect(page.locator(".card img")).to_have_count(3)


def test_tree_of_themes_is_walked_down_and_up_again(library, photos, kept, visit):
    for group, kind, shot in product(range(4), range(5), range(4)):
        subject = f"group{group} kind{kind}"
        tiny.save(photos / f"{subject} {shot}.jpg", subject, shot, [f"group{group}", subject])
    library.add(photos)
    client = kept(serving(library))
    themes = client.get("/api/themes").json()["themes"]
    branch = next(top for top in themes if not top["parent"] and top["id"] in {t["parent"] for t in themes})
    children = [theme["label"] for theme in themes if theme["parent"] == branch["id"]]
    page = visit(client, "/themes")
    expect(page.locator(".card")).to_have_count(sum(not theme["parent"] for theme in themes))
    page.locator(f".card[href$='/{branch['id']}']").click()
    expect(page.locator(".card strong")).to_have_text(children)
    expect(tiles(page)).to_have_count(branch["size"])
    page.locator(".card").first.click()
    expect(page.get_by_label("Broader themes").get_by_role("link")).to_have_text(["Themes", branch["label"]])
