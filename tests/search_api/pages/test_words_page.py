from playwright.sync_api import expect

from tests.search_api.pages.acting import button, choose, message, press, with_person_tag
from tests.search_api.serving import KEYWORDED


def edit(page, word):
    press(page, f"Change “{word}”")
    return page.get_by_role("dialog")


def row(page, word):
    return page.get_by_role("row").filter(has=button(page, f"Change “{word}”"))


def test_words_are_merged_placed_in_the_tree_and_banned_with_undo(client, visit):
    page = visit(client, "/words")
    name = edit(page, "snow trip").get_by_label("Name")
    name.fill("")
    name.press("Enter")
    expect(page.get_by_role("alert")).to_be_visible()
    name.fill("city trip")
    name.press("Enter")
    expect(row(page, "snow trip")).to_have_count(0)
    expect(row(page, "city trip").locator(".people")).to_have_text(str(2 * KEYWORDED))
    expect(message(page)).to_have_text("“snow trip” is now “city trip”")
    client.patch("/api/words/forest", json={"spread": False})
    page.keyboard.press("Control+z")
    expect(message(page)).to_contain_text("Not undone")
    client.post("/api/vocabulary/undo")
    page.keyboard.press("Control+z")
    expect(row(page, "snow trip")).to_be_visible()

    dialog = edit(page, "snow")
    dialog.get_by_label("Spreads").select_option(index=2)
    dialog.get_by_label("Broader words").fill("AC/DC")
    dialog.get_by_label("Broader words").press("Enter")
    expect(row(page, "snow").locator(".spreads")).to_have_text("No")
    expect(row(page, "AC/DC").locator("+ tr .word")).to_have_text("snow")

    button(edit(page, "beach"), "Ban").click()
    expect(row(page, "beach").locator(".spreads")).to_have_text("Banned")
    assert not with_person_tag(client, "beach")
    expect(message(page)).to_have_text("Banned “beach”")
    button(page, "Undo the last change").click()
    expect(message(page)).to_contain_text("undone")
    assert len(with_person_tag(client, "beach")) == KEYWORDED


def test_list_is_imported_and_exported(client, visit):
    page = visit(client, "/words")
    listed = {"name": "words.txt", "mimeType": "text/plain", "buffer": "snø = snow\n".encode("utf-16")}
    choose(page, "Import a list", listed)
    button(page, "Import").click()
    expect(row(page, "snø").locator(".people")).to_have_text(str(KEYWORDED))
    with page.expect_download() as download:
        page.get_by_role("link", name="Export the list").click()
    assert "snø = snow" in download.value.path().read_text(encoding="utf-8")
