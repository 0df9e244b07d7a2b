from playwright.sync_api import expect

from tests.indexer import tiny
from tests.search_api.pages.acting import button, choose, heading, press
from tests.search_api.serving import (
    jpeg,
    serving,
)


def test_empty_library_invites_a_folder_whose_tags_then_arrive(library, photos, kept, visit):
    tiny.save(photos / "a.jpg", "beach", keywords=["Skagen"])
    tiny.save(photos / "deeper" / "b.jpg", "city")
    (photos / "broken.jpg").write_text("no picture")
    (photos / "film.mp4").write_text("no picture")
    client = kept(serving(library))
    page = visit(client, "/")
    choose(page, "Choose a folder", photos)
    expect(page.get_by_text("2 of 3 pictures tagged · 1 failed · 1 other file passed over")).to_be_visible()
    expect(page.get_by_text("Not a picture in a known format")).to_be_visible()
    page.locator(".uploads .chip", has_text="Skagen").first.click()
    expect(heading(page)).to_have_text("Skagen")


def test_folder_that_is_dropped_on_any_view_is_uploaded(client, photos, visit):
    tiny.save(photos / "a" / "b" / "new.jpg", "snow", 50)
    tiny.save(photos / ".thumbnails" / "small.jpg", "snow", 51)
    page = visit(client, "/themes")
    expect(heading(page)).to_have_text("Themes")
    mouse = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(photos)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": step, "x": 400, "y": 400, "data": dragged})
    expect(page.get_by_text("1 of 1 picture tagged")).to_be_visible()
    expect(page.get_by_role("link", name="snow", exact=True).last).to_be_visible()


def picked(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_copies_are_not_counted_twice_videos_are_named_and_a_failure_is_dismissed(client, visit):
    page = visit(client, "/upload")
    files = {"a.jpg": jpeg("snow", 50), "copy.jpg": jpeg("snow", 50), "bad.jpg": b"no", "film.mov": b"no"}
    choose(page, "Choose pictures", [picked(*file) for file in files.items()])
    expect(page.get_by_text("1 of 2 pictures tagged · 1 already in the library · 1 failed")).to_be_visible()
    expect(page.get_by_text("Videos are not tagged: film.mov")).to_be_visible()
    button(page, "Dismiss bad.jpg").click()
    expect(page.locator(".uploads li")).to_have_count(2)

    page.get_by_role("link", name="Status").click()
    expect(page.get_by_label("Failures")).to_contain_text("The upload was refused")
    press(page, "Dismiss notices")
    expect(page.get_by_text("Nothing has failed.")).to_be_visible()


def test_unsent_upload_warns_before_a_reload_and_a_changed_file_is_named_as_the_cause(client, photos, visit):
    path = tiny.save(photos / "a.jpg", "snow", 50)
    page = visit(client, "/upload")
    page.route("**/api/images", lambda route: route.abort())
    choose(page, "Choose pictures", path)
    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    assert page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")

    page.unroute("**/api/images")
    tiny.save(path, "city", 51)
    button(page, "Send the failed again").click()
    expect(page.get_by_text("The file has changed or moved since it was chosen")).to_be_visible()


def test_text_that_comes_with_a_picture_is_pasted_into_a_field_and_uploads_nothing(client, visit):
    paste = """(target, name) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", "beach");
        clipboardData.items.add(new File(["no picture"], name));
        target.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
    }"""
    page = visit(client, "/upload")
    expect(heading(page)).to_have_text("Upload")
    page.get_by_label("Search your pictures").evaluate(paste, "text.png")
    page.locator("main").evaluate(paste, "picture.png")
    expect(page.locator(".uploads li.failed strong")).to_have_text(["picture.png"])
