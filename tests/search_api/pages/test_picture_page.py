import re

from playwright.sync_api import expect

from tests.indexer import tiny
from tests.search_api.pages.acting import button, heading, message, tiles
from tests.search_api.serving import (
    hits,
    idle,
    named,
    serving,
    words,
)


def test_tags_show_their_evidence_and_are_corrected_with_undo(client, visit):
    page = visit(client, f"/pictures/{named(client, 'beach10')['id']}")
    beach = page.get_by_role("group", name="Tags").get_by_role("button", name=re.compile(r"^beach \d+%"))
    beach.click()
    witness = page.get_by_role("region", name="Why “beach”").locator(".tile img").first
    expect(witness).to_have_attribute("alt", re.compile(r"beach\d\.jpg"))

    button(page, "Remove “beach”").click()
    expect(beach).to_be_hidden()
    button(page, "Undo").click()
    expect(beach).to_be_visible()

    page.keyboard.press("t")
    page.keyboard.type("Skagen\n")
    expect(page.get_by_title("Set by a person")).to_have_text("Skagen")
    expect(page.get_by_text("Added “Skagen”")).to_be_visible()
    page.keyboard.press("Control+z")
    expect(page.get_by_title("Set by a person")).to_have_count(0)
    assert named(client, "beach10")["removed"] == []


def test_suggestion_is_added_with_one_click(client, visit):
    client.patch(f"/api/images/{named(client, 'snow0')['id']}/tags", json={"add": ["Finse"]})
    idle(client)
    doubtful = client.get("/api/unsure?word=Finse").json()["hits"]
    picture = next(each for each in doubtful if 0 < each["score"] < 0.5)
    page = visit(client, f"/pictures/{picture['id']}")
    button(page, "Add “Finse”").click()
    expect(page.get_by_title("Set by a person").filter(has_text="Finse")).to_be_visible()
    expect(button(page, "Add “Finse”")).to_be_hidden()


def test_double_click_removes_one_tag_and_a_list_adds_several(client, visit):
    page = visit(client, f"/pictures/{named(client, 'beach0')['id']}")
    field, yours = page.get_by_label("Add a tag"), page.get_by_title("Set by a person")
    field.fill("x" * 300)
    field.press("Enter")
    expect(message(page)).to_contain_text("cannot be a tag")
    expect(field).to_have_value("x" * 300)
    field.fill('aa, bb; "Washington, D.C."')
    field.press("Enter")
    expect(yours).to_have_text(["aa", "bb", "Washington, D.C.", "beach", "beach trip"])

    button(page, "Remove “aa”").click()
    expect(yours).to_have_count(4)
    # The second click comes when the next tag has moved under the pointer.
    button(page, "Remove “bb”").dispatch_event("click", {"detail": 2})
    button(page, "Remove “beach trip”").click()
    expect(yours).to_have_text(["bb", "Washington, D.C.", "beach"])


def test_accepting_a_pictures_tags_goes_on_to_the_next_of_the_list_that_it_came_from(client, visit):
    listed = hits(client, "folder:snow")
    assert words(listed[0], "model")
    page = visit(client, "/search?q=folder:snow")
    tiles(page).first.click()
    page.locator(".strip .tile").last.click()
    expect(page).not_to_have_url(re.compile(listed[0]["id"]))
    page.go_back()
    page.reload()
    expect(button(page, "Accept all")).to_be_visible()
    page.keyboard.press("a")
    expect(page).to_have_url(re.compile(listed[1]["id"]))
    assert words(hits(client, "folder:snow")[0], "person") == words(listed[0], "model")


def test_open_picture_follows_its_name_caption_and_deletion(library, photos, visit, kept):
    library.add(path := tiny.save(photos / "a.jpg", "beach"))
    client = kept(serving(library))
    id = hits(client)[0]["id"]
    page = visit(client, f"/pictures/{id}")
    with page.expect_download() as download:
        page.get_by_label("Download the original").click()
    assert download.value.path().read_bytes() == path.read_bytes()

    path.rename(photos / "b.jpg")
    (photos / "b.jpg.xmp").write_bytes(tiny.xmp([], "Low tide"))
    library.add(photos)
    expect(heading(page)).to_have_text("b.jpg")
    expect(page.get_by_text("Low tide", exact=True)).to_be_visible()
    client.delete(f"/api/images/{id}")
    expect(page.get_by_text("This picture is no longer in the library.")).to_be_visible()
