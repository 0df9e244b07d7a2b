"""Grids of pictures: following the library, and correcting a selection."""

import re

from playwright.sync_api import expect

from indexer.corrections import history
from tests.indexer import tiny
from tests.search_api.pages.acting import ALL, PHONE, button, heading, message, tiles, with_person_tag
from tests.search_api.serving import (
    SHOTS,
    eventually,
    hits,
    idle,
    ids,
    jpeg,
    named,
    serving,
    upload,
    words,
)


def test_pictures_appear_while_an_import_runs(library, photos, kept, visit):
    client = kept(serving(library, [photos]))
    page = visit(client, "/")
    expect(page.get_by_text("Drop pictures here")).to_be_visible()
    tiny.fill(photos, ["beach"], 3)
    expect(tiles(page)).to_have_count(3)
    tiny.fill(photos, ["city"], 2)
    expect(tiles(page)).to_have_count(5)


def test_grid_scrolls_on_and_back_and_reload_return_to_the_same_place(client, visit):
    upload(client, *(jpeg("city", shot) for shot in range(50, 150)))
    idle(client)
    page = visit(client, "/", viewport={"width": 500, "height": 400})
    expect(tiles(page)).to_have_count(120)
    page.keyboard.press("End")
    expect(tiles(page)).to_have_count(ALL + 100)
    chosen = tiles(page).nth(130)
    chosen.focus()
    expect(chosen).to_be_in_viewport()
    following = tiles(page).nth(131).get_attribute("href")

    page.keyboard.press("Enter")
    button(page, "Next picture").click()
    expect(page).to_have_url(re.compile(following))
    page.go_back()
    expect(chosen).to_be_in_viewport()
    expect(chosen).to_be_focused()
    page.reload()
    expect(chosen).to_be_in_viewport()


def test_selection_is_made_by_keyboard_tagged_undone_and_deleted(client, visit):
    page = visit(client, "/search?q=folder:snow")
    tiles(page).first.focus()
    for key in ("Space", "ArrowRight", "ArrowRight", "Shift+Space"):
        page.keyboard.press(key)
    expect(page.get_by_text("3 selected")).to_be_visible()
    page.keyboard.type("tFinse\n")
    expect(page.get_by_text("Added “Finse” to 3 pictures")).to_be_visible()
    assert len(with_person_tag(client, "Finse")) == 3
    button(page, "Undo").click()
    eventually(lambda: not with_person_tag(client, "Finse"))

    # By a key, since the answer to the undoing may move the button under the mouse.
    button(page, "Delete the selection").press("Enter")
    button(page, "Delete").click()
    expect(tiles(page)).to_have_count(SHOTS - 3)
    assert len(hits(client)) == ALL - 3


def select_all(page, count):
    expect(tiles(page).first).to_be_visible()
    page.keyboard.press("a")
    expect(page.get_by_text(f"{count} selected")).to_be_visible()


def test_bulk_removal_counts_and_rejects_only_the_pictures_that_had_the_tag(client, visit):
    having = [hit for hit in hits(client) if "snow" in words(hit, "person") | words(hit, "model")]
    page = visit(client, "/")
    select_all(page, ALL)
    page.get_by_label("Tags for them all").fill("sonw")
    button(page, "Remove").click()
    expect(message(page)).to_have_text("None of them has “sonw”")
    page.get_by_label("Tags for them all").fill("snows")
    button(page, "Remove").click()
    expect(message(page)).to_have_text(f"Removed “snows” from {len(having)} pictures")
    assert {hit["id"] for hit in hits(client) if hit["removed"]} == set(ids(having))


def test_failed_undo_says_so_and_stays_on_offer_and_spares_an_earlier_tag(client, visit):
    earlier = named(client, "snow0")["id"]
    page = visit(client, "/healthz")
    # Before the page loads: one that is open may send a request past a route that has just been set.
    page.route("**/undo", lambda route: route.abort(), times=1)
    page.goto("/search?q=folder:snow")
    select_all(page, SHOTS)
    client.patch(f"/api/images/{earlier}/tags", json={"add": ["Finse"]})
    page.keyboard.type("tFinse\n")
    expect(message(page)).to_have_text(f"Added “Finse” to {SHOTS - 1} pictures")
    page.keyboard.press("Control+z")
    expect(message(page)).to_contain_text("Not undone")
    page.keyboard.press("Control+z")
    expect(message(page)).to_contain_text("Undone")
    assert ids(with_person_tag(client, "Finse")) == [earlier]


def test_every_match_but_one_is_corrected_by_a_job_though_few_are_loaded(client, visit, monkeypatch):
    def smaller(route):
        source = route.fetch().text().replace("PAGE = 120", "PAGE = 6").replace("ALL = 1000", "ALL = 10")
        route.fulfill(body=source.replace("AHEAD_PX = 2000", "AHEAD_PX = 0"), content_type="text/javascript")

    monkeypatch.setattr(history, "AT_ONCE", 10)
    page = visit(client, "/healthz", viewport={"width": 400, "height": 300})
    page.route(re.compile(r"/(feed|selection|results)\.js"), smaller)
    page.goto("/")
    select_all(page, ALL)
    assert tiles(page).count() < ALL
    tiles(page).first.press("Space")
    page.keyboard.type("tours\n")
    eventually(lambda: page.wait_for_timeout(1) or len(with_person_tag(client, "ours")) == ALL - 1)
    assert "ours" not in words(hits(client)[0], "person")


def test_open_grid_drops_what_is_deleted_elsewhere_and_keeps_ticks_through_what_is_new(client, visit):
    page = visit(client, "/")
    tiles(page).first.press("Space")
    tiles(page).nth(1).press("Space")
    client.delete(f"/api/images/{hits(client)[0]['id']}")
    expect(tiles(page)).to_have_count(ALL - 1)
    expect(page.get_by_text("1 selected")).to_be_visible()

    upload(client, jpeg("city", 50), jpeg("city", 51))
    idle(client)
    button(page, "Show what is new").click()
    expect(tiles(page)).to_have_count(ALL + 1)
    expect(page.locator(".tick[aria-pressed=true]")).to_have_count(1)


def test_pages_recover_from_a_network_cut(client, visit):
    page = visit(client, "/")
    expect(tiles(page)).to_have_count(ALL)
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_role("link", name="Status").click()
    expect(page.locator("#badge")).to_have_text("offline")
    client.delete(f"/api/images/{hits(client)[0]['id']}")
    page.unroute("**/api/**")
    expect(heading(page)).to_have_text("Status")
    page.go_back()
    expect(tiles(page)).to_have_count(ALL - 1)


def test_bulk_correction_and_its_undo_go_through_celery_and_opensearch(
    tiny_encoder, deployment, photos, kept, visit, monkeypatch
):
    monkeypatch.setattr(history, "AT_ONCE", 4)
    deployment.start_worker()
    deployment.library.add(tiny.fill(photos, ["beach", "snow"], 4), wait=False)
    deployment.settle()
    client = kept(serving(deployment.library))
    page = visit(client, "/")
    expect(tiles(page)).to_have_count(8)
    select_all(page, 8)
    page.keyboard.type("tSkagen\n")
    expect(message(page)).to_have_text("Added “Skagen” to 8 pictures")
    eventually(lambda: len(hits(client, "Skagen")) == 8)
    page.keyboard.press("Control+z")
    expect(message(page)).to_contain_text("Undone")
    eventually(lambda: not hits(client, "Skagen"))


def test_filters_stay_open_on_a_phone_after_a_choice(client, visit):
    page = visit(client, "/", **PHONE)
    button(page, "Filters").click()
    page.get_by_label("Filters").get_by_title("/photos/forest").click()
    expect(tiles(page)).to_have_count(SHOTS)
    expect(page.get_by_label("Filters")).to_be_visible()
