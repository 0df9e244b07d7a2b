"""Status, and In and out."""

from playwright.sync_api import expect

from annotator.errors import ThemetagError
from tests.indexer import tiny
from tests.search_api.pages.acting import button, choose, heading, press, with_person_tag
from tests.search_api.serving import (
    SHOTS,
    eventually,
    jpeg,
    serving,
    upload,
)


def test_status_tells_of_failures_and_of_quality_by_word(client, filled, photos, visit):
    (photos / "bad.jpg").write_text("no picture")
    filled.add(tiny.settled(photos / "bad.jpg"))
    page = visit(client, "/status")
    expect(page.get_by_label("Failures").get_by_role("listitem")).to_contain_text("Not a picture")
    button(page, "Word").click()
    expect(page.locator("tbody td:first-child").first).to_have_text("beach")
    page.get_by_role("link", name="Teach “snow”").click()
    expect(heading(page)).to_have_text("Is this “snow”?")

    # Last, since its job makes the page shift.
    page.go_back()
    button(page, "Retry all").click()
    expect(page.get_by_text("Trying 1 again")).to_be_visible()


def test_pages_tell_why_work_is_held_up_until_it_goes_on(library, visit, kept, monkeypatch):
    def offline(name, progress=None):
        raise ThemetagError("could not download the encoder")

    monkeypatch.setattr("indexer.jobs.local.OUTAGE_SECONDS", 0.2)
    monkeypatch.setattr("annotator.encoders.load_encoder", offline)
    client = kept(serving(library))
    upload(client, jpeg("city", 0), wait=False)
    page = visit(client, "/")
    expect(page.locator("#badge")).to_have_text("held up")
    page.get_by_role("link", name="See why").click()
    expect(page.get_by_role("alert")).to_contain_text("Could not download the encoder")

    tiny.install(monkeypatch.setattr)
    expect(page.get_by_text("Nothing is waiting.")).to_be_visible()


def test_correction_from_elsewhere_is_listed_and_undone(client, visit):
    client.post("/api/corrections", json={"query": "folder:snow", "add": ["Finse"]})
    page = visit(client, "/status")
    latest = page.get_by_label("Latest corrections")
    expect(latest).to_contain_text(f"Added “Finse” to {SHOTS} pictures")
    press(latest, "Undo")
    expect(latest).to_contain_text("Undone")
    assert not with_person_tag(client, "Finse")


def test_label_file_goes_in_and_out_and_its_training_is_undone(client, visit):
    page = visit(client, "/in-and-out")
    labels = {
        "name": "mine.csv",
        "mimeType": "text/csv",
        "buffer": b"path,keywords\nsnow9.jpg,Finse\nno.jpg,x",
    }
    choose(page, "Choose a label file", labels)
    expect(page.get_by_label("Import")).to_contain_text("Took in the tags of 1 picture.")
    expect(page.get_by_label("Import")).to_contain_text("no.jpg")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert "Finse" in download.value.path().read_text(encoding="utf-8-sig")
    button(page, "Undo the last training").click()
    expect(page.get_by_label("Training").get_by_role("status")).to_be_visible()
    assert not with_person_tag(client, "Finse")


def test_forgotten_picture_and_tags_that_were_kept_aside_come_back(library, photos, kept, visit):
    first, second = tiny.fill(photos, ["beach", "city"], 1)
    library.add(photos)
    library.correct(first, add=["Skagen"])
    library.correct(second, add=["Oslo"])
    library.forget(first)
    tiny.save(second, "snow", 9)
    client = kept(serving(library))
    page = visit(client, "/in-and-out")
    expect(page.get_by_label("Folders")).to_contain_text("Not followed")
    for name in ("Bring back", "Scan now", "Put back"):
        press(page, name)
    eventually(lambda: with_person_tag(client, "Skagen") and with_person_tag(client, "Oslo"))
    expect(page.get_by_label("Tags that were kept aside")).to_be_hidden()
