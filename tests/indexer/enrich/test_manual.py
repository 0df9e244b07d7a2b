"""What docs/enrich.md gives to paste is run as it stands there."""

import json
from pathlib import Path

import pytest

from indexer.enrich.tag_object import PROPERTIES

MANUAL = (Path(__file__).parents[3] / "docs" / "enrich.md").read_text(encoding="utf-8")


def block(heading):
    return MANUAL.partition(f"# {heading}\n")[2].split("```")[1].partition("\n")[2]


def test_the_mapping_and_the_object_are_the_real_ones():
    assert json.loads(block("Mapping")) == {"properties": {"themetag": {"properties": PROPERTIES}}}
    assert json.loads(block("The object"))["themetag"].keys() == PROPERTIES.keys()


@pytest.mark.parametrize("in_place", [True, False])
def test_the_queries_find_and_rank(shop, in_place):
    def search(body):
        answer = shop.search(body, index)
        return [hit["_id"] for hit in answer["hits"]["hits"]], answer

    index = shop.name if in_place else shop.companion
    shop.create(**json.loads(block("Mapping")))
    shop.fill(6)
    shop.put("A-17", "car", 17)
    shop.put("both", image=[shop.site.photo("dog", 7), shop.site.photo("sea", 7)])
    shop.enrich(in_place=in_place)

    ids, answer = search(json.loads(block("Words and facets")))
    assert set(ids) == {"d0", "d3", "both"}
    assert answer["aggregations"]["words"]["buckets"][0] == {"key": "dog", "doc_count": 3}

    ids, answer = search(json.loads(block("Ranked search")))
    scores = shop.get("both", index)["_source"]["themetag"]["word_scores"]
    assert ids == ["both"]
    assert answer["hits"]["max_score"] == pytest.approx(scores["dog"] + scores["sea"], abs=0.01)

    exec(block("Related pictures by weight"), names := {})
    weighted = names["related"]("A-17", shop.get("A-17", index)["_source"]["themetag"])
    for body in (json.loads(block("Related pictures")), weighted):
        assert set(search(body)[0][:2]) == {"d2", "d5"}
