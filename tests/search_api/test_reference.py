from playwright.sync_api import expect

from tests.search_api.pages.conftest import browser  # noqa: F401
from tests.search_api.serving import jpeg


def test_a_picture_can_be_tagged_from_the_reference_with_nothing_from_another_host(browser, client):  # noqa: F811
    with browser.new_context(base_url=str(client.base_url)) as context:
        page, asked, errors = context.new_page(), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", errors.append)
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.goto("/docs")
        route = page.locator("#operations-uploads-tag")
        route.get_by_text("/api/tag").click()
        photo = {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": jpeg("snow", 50)}
        route.locator("input[type=file]").set_input_files(photo)
        route.get_by_role("button", name="Execute").click()
        expect(route.locator(".live-responses-table")).to_contain_text('"word": "snow"', timeout=60_000)
    assert errors == []
    assert all(url.startswith((str(client.base_url), "data:")) for url in asked)
