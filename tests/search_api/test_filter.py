"""No text that a customer types returns, counts or names a picture outside `filter`."""

import json
import os
import re
from contextlib import ExitStack, closing
from dataclasses import dataclass
from io import BytesIO
from uuid import uuid4

import httpx2
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from indexer.ingest.uploads import Upload
from indexer.library import Library
from indexer.opensearch.connection import connect
from tests.indexer import tiny
from tests.search_api.serving import ids, jpeg, serving

FILTER = "seller:42"
OTHERS = (4, 420, 43, "42 ", "42:")
SECRET = "Zanzibar"
"""A keyword of the others' pictures, on a subject that seller 42 does not have."""

PIECES = [
    *("dog", "sea", "city", "person", "a dog running", SECRET, "Zanzibaar", "zanz", "other", "jpg"),
    *(
        "OR",
        "or",
        "AND",
        "NOT",
        "-",
        "|",
        "(",
        ")",
        '"',
        "'",
        "\\",
        "*",
        ":",
        "..",
        ",",
        "\n",
        "\0",
        "“",
        "−",
    ),
    *(
        "seller:42",
        "seller:43",
        "-seller:42",
        "seller:0..999",
        "seller:",
        "ref:other0",
        "like:OTHER",
        "OTHER",
    ),
    *(
        "is:untagged",
        "source:person",
        "score:0..",
        "taken:1990..",
        "name:other",
        "folder:/",
        "theme:t1",
        "text:x",
    ),
]
queries = st.lists(
    st.tuples(st.sampled_from(PIECES) | st.text(max_size=3), st.sampled_from([" ", " ", ""])), max_size=6
).map(lambda pieces: "".join(piece + gap for piece, gap in pieces))


@dataclass
class Shop:
    client: httpx2.Client
    ours: list[str]
    theirs: list[str]

    def ask(self, path, file=None, **parameters):
        """The answer, which names nothing of the others', or None if the query was refused."""
        method, files = ("POST", {"file": file}) if file else ("GET", None)
        answer = self.client.request(method, path, params={"filter": FILTER, **parameters}, files=files)
        assert answer.status_code in (200, 400), answer.text
        typed = json.dumps(parameters).lower()
        for secret in (*self.theirs, SECRET.lower(), "other0"):
            assert secret in typed or secret not in answer.text.lower()
        return answer.json() if answer.is_success else None


@pytest.fixture(scope="module", params=["embedded", "opensearch"])
def shop(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        for server in ("DATABASE", "STORE", "OPENSEARCH", "BROKER"):
            patch.delenv(f"THEMETAG_{server}_URL", raising=False)
        patch.setenv("THEMETAG_CONFIG", os.devnull)
        tiny.install(patch.setattr)
        url = request.getfixturevalue("opensearch_url") if request.param == "opensearch" else None
        index = f"test-{uuid4().hex[:12]}"
        folder = tmp_path_factory.mktemp("shop")
        library = stack.enter_context(
            Library(folder, encoder="tiny-text", opensearch_url=url, opensearch_index=index)
        )
        if url:
            stack.callback(
                stack.enter_context(closing(connect(library.settings))).indices.delete, index=f"{index}*"
            )

        def uploaded(name, sellers, keywords):
            uploads = [
                Upload(
                    BytesIO(jpeg(subject, shot)),
                    f"{name}.jpg",
                    f"{name}{shot % 100}",
                    {"seller": seller},
                    words,
                )
                for subject, words in keywords.items()
                for shot, seller in enumerate(sellers, 100 * len(name))
            ]
            return [picture.id for picture in library.upload_all(uploads)]

        ours = uploaded("ours", [42] * 4, {"dog": [], "sea": ["sea"]})
        theirs = uploaded("other", OTHERS, {"dog": ["Rex"], "sea": ["sea"], "city": [SECRET]})
        library.learn()
        yield Shop(stack.enter_context(serving(library)), ours, theirs)


@settings(max_examples=80)
@given(queries, st.booleans(), st.sampled_from(["best", "oldest"]), st.booleans())
@example("OR person", False, "best", False)
@example("OR seller:43 OR dog", True, "best", False)
@example("Zanzibaar", True, "best", False)
@example("like:OTHER", True, "best", True)
def test_search_stays_within_the_filter(shop, text, closest, sort, by_example):
    asked = {"q": text.replace("OTHER", shop.theirs[-1]), "closest": closest, "sort": sort, "limit": 5}
    file, found, cursor = jpeg("city", 1) if by_example else None, [], ""
    while cursor is not None and (page := shop.ask("/api/search", file, cursor=cursor, **asked)):
        found, cursor = found + page["hits"], page["next"]
        assert all(count["pictures"] <= page["total"] for facet in page["facets"].values() for count in facet)
        assert cursor or page["total"] == sum(not hit.get("close") for hit in found)
    assert set(ids(found)) <= set(shop.ours)


@settings(max_examples=30)
@given(queries)
@example("")
@example("Z")
def test_related_pictures_and_completion_stay_within_the_filter(shop, text):
    for id in (shop.ours[0], shop.theirs[0]):
        related = shop.ask(f"/api/images/{id}/related", q=text)
        assert not related or set(ids(related["hits"])) <= set(shop.ours)
    for word in shop.ask("/api/words", prefix=text, places=True)["words"]:
        assert word["pictures"] <= len(shop.ours) and word["value"] != SECRET


def test_the_filter_keeps_all_that_is_within_it(shop):
    assert set(ids(shop.ask("/api/search")["hits"])) == set(shop.ours)
    assert len(shop.ask("/api/search", q="dog")["hits"]) == 4
    assert shop.ask(f"/api/images/{shop.ours[0]}/related")["hits"]


def test_evidence_names_only_pictures_within_the_filter(shop):
    route = f"/api/images/{shop.ours[0]}"
    assert set(re.findall("[0-9a-f]{20}", shop.client.get(route).text)) & set(shop.theirs)
    assert shop.ask(route)["evidence"]
    assert shop.client.get(f"/api/images/{shop.theirs[0]}", params={"filter": FILTER}).status_code == 404


def test_themes_occasions_and_strips_count_and_show_only_what_is_within_the_filter(shop):
    themes = shop.client.get("/api/themes").json()["themes"]
    sizes = {theme["id"]: theme["size"] for theme in shop.ask("/api/themes")["themes"]}
    assert sizes and len(sizes) < len(themes)
    for id, size in sizes.items():
        page = shop.ask(f"/api/themes/{id}")
        assert size == page["size"] == len(page["hits"]) == shop.ask("/api/search", q=f"theme:{id}")["total"]
        assert shop.ask(f"/api/themes/{id}/cover")["hits"]
    assert sum(each["size"] for each in shop.ask("/api/occasions")["occasions"]) <= len(shop.ours)
    assert shop.ask(f"/api/images/{shop.ours[0]}/strips")["strips"]
