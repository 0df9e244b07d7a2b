"""A person's journeys, in real Chromium. An error in a script or a breach of the policy fails the test."""

import re
import shutil
from contextlib import ExitStack
from itertools import product

import pytest
from playwright.sync_api import expect, sync_playwright

from annotator.errors import ThemetagError
from indexer.library import Library
from tests.indexer import tiny
from tests.search_api.serving import (
    SHOTS,
    SUBJECTS,
    eventually,
    hits,
    idle,
    jpeg,
    named,
    serving,
    upload,
    words,
)

ALL = len(SUBJECTS) * SHOTS
MARKUP = "<img src=x onerror=alert(1)>"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-smooth-scrolling"])


@pytest.fixture
def kept():
    """Keeps a server up until its pages are closed: a request that fails is an error in a script."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def visit(browser, kept):
    contexts, errors = [], []

    def visit(client, path, **options):
        contexts.append(browser.new_context(base_url=str(client.base_url), locale="en-GB", **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", errors.append)
        page.on("console", lambda said: "Content Security" in said.text and errors.append(said.text))
        page.goto(path)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not errors


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def heading(page):
    return page.get_by_role("heading", level=1)


def tiles(page):
    return page.locator(".grid .tile > a")


def choose(page, name, files):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files(files)


def with_person_tag(client, word):
    return [hit for hit in hits(client) if word in words(hit, "person")]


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


def test_pictures_appear_while_an_import_runs(library, photos, kept, visit):
    client = kept(serving(library, [photos]))
    page = visit(client, "/")
    expect(page.get_by_text("Drop pictures here")).to_be_visible()
    tiny.fill(photos, ["beach"], 3)
    expect(tiles(page)).to_have_count(3)
    tiny.fill(photos, ["city"], 2)
    expect(tiles(page)).to_have_count(5)


def test_search_completes_narrows_and_helps_when_nothing_matches(client, visit):
    page = visit(client, "/")
    expect(tiles(page)).to_have_count(ALL)
    page.keyboard.press("/")
    page.keyboard.type("trip")
    page.get_by_role("option", name="forest trip").click()
    expect(page).to_have_url(re.compile(r"/search\?q=%22forest\+trip%22$"))
    expect(heading(page)).to_contain_text("forest trip")
    page.get_by_label("Filters").get_by_title("/photos/forest").click()
    expect(page.get_by_title("Remove this filter")).to_have_text("forest")
    expect(tiles(page)).to_have_count(SHOTS)
    expect(tiles(page).first.locator("img")).to_have_attribute("alt", "forest, forest trip")

    page.goto("/search?q=forest+folder:city")
    page.get_by_role("link", name="Without forest").click()
    expect(tiles(page)).to_have_count(SHOTS)

    example = {"name": "mine.jpg", "mimeType": "image/jpeg", "buffer": jpeg("snow", 50)}
    choose(page, "Search by an example picture", example)
    expect(page.get_by_text("Looks like mine.jpg")).to_be_visible()
    expect(tiles(page).first.locator("img")).to_have_attribute("alt", re.compile("snow"))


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


def test_markup_stays_text_and_every_view_fits_a_phone(client, filled, photos, visit):
    filled.add(tiny.save(photos / MARKUP / f"{MARKUP}.jpg", "beach", 50))
    id = named(client, MARKUP)["id"]
    theme = client.get("/api/themes").json()["themes"][0]["id"]
    client.patch(f"/api/images/{id}/tags", json={"add": [MARKUP]})
    client.patch(f"/api/themes/{theme}", json={"name": MARKUP})
    page = visit(client, "/", viewport={"width": 360, "height": 700}, has_touch=True, color_scheme="dark")
    with_markup = [f"/pictures/{id}", f"/search?q={MARKUP}", f"/themes/{theme}", f"/teach?word={MARKUP}"]
    for path in [*with_markup, "/", "/themes", "/teach", "/upload", "/status", "/pictures/none"]:
        page.goto(path)
        expect(page.locator("main")).to_have_attribute("aria-busy", "false")
        if path in with_markup:
            expect(heading(page)).to_contain_text(MARKUP)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        assert not page.locator("img[src=x], img:not([alt])").count()


def test_read_only_visitor_signs_in_and_is_offered_no_change(folder, kept, visit):
    library = kept(Library(folder, token="full", read_token="reader"))
    client = kept(serving(library))
    page = visit(client, "/")
    page.get_by_label("Token").fill("reader")
    page.keyboard.press("Enter")
    tiles(page).first.click()
    expect(page.locator(".stage img").last).to_have_js_property("naturalWidth", 64)
    expect(page.get_by_label("Add a tag")).to_be_hidden()
    expect(page.get_by_role("link", name="Upload")).to_be_hidden()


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
