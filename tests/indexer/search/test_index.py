"""The contract of a search back end, with queries already parsed."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from annotator.annotation import Tag
from indexer.records import Facets
from indexer.search.documents import Deletion, Document, Field, score_points, seconds
from indexer.search.index import Profile
from indexer.search.query import (
    EVERYTHING,
    AllOf,
    AnyOf,
    AtPositions,
    Between,
    Blend,
    Flat,
    Has,
    Holds,
    Not,
    Pictures,
    Scored,
    Taken,
    Under,
    folder_key,
    in_folder,
)
from indexer.search.results import Hit, facets_of
from indexer.search.terms import Source

DAY = datetime(2024, 6, 1)
DOG = Has(Field.WORD, "dog")


def picture(id, *words, revision=1, taken=DAY):
    return Document(id, revision, taken, tuple(Tag(word, 0.9) for word in words))


def ids(index, query=EVERYTHING):
    return [hit.id for hit in index.search(query, 1000).hits]


def test_empty_index_finds_nothing(index):
    page = index.search(EVERYTHING, 10, facets=True)
    assert (page.total, page.hits, page.facets, page.next) == (0, (), Facets(), None)
    assert (index.counts(Field.WORD), index.profiles(["a"]), index.revision()) == ({}, {}, 0)


def test_a_score_range_includes_its_ends_and_keeps_the_order(index):
    index.write(Document(str(n), 1, DAY, (Tag("dog", n / 10),)) for n in (3, 5, 7, 9))
    middle = Scored(DOG, score_points(0.5), score_points(0.7))
    assert [(hit.id, hit.points) for hit in index.search(middle, 9).hits] == [
        (str(n), score_points(n / 10)) for n in (7, 5)
    ]
    assert ids(index, Scored(DOG, least=score_points(0.7))) == ["9", "7"]
    assert ids(index, Not(middle)) == ["3", "9"]
    assert index.totals([middle, DOG, AnyOf(), Scored(DOG, score_points(0.9))]) == [2, 4, 0, 1]
    assert index.totals([]) == []


def test_new_revision_replaces_all_of_the_old(index):
    index.write([picture("a", "dog", "beach")])
    index.write([picture("a", "cat", revision=2)])
    assert ids(index) == ["a"]
    assert ids(index, DOG) == []
    assert index.counts(Field.WORD) == {"cat": 1}


def test_stale_revision_is_ignored_in_a_later_write_and_in_the_same_one(index):
    index.write([picture("a", "cat", revision=5), picture("a", "dog", revision=4)])
    index.write([picture("a", "dog", revision=3), Deletion("a", 2)])
    assert index.counts(Field.WORD) == {"cat": 1}
    assert index.revision() == 5


def test_writing_a_revision_twice_doubles_nothing(index):
    index.write([picture("a", "dog")])
    index.write([picture("a", "dog")])
    assert ids(index) == ["a"]


def test_deleted_picture_comes_back_only_with_a_newer_revision(index):
    index.write([picture("a"), Deletion("never indexed", 2)])
    index.write([Deletion("a", 3)])
    index.write([picture("a", revision=2), picture("never indexed")])
    assert (ids(index), index.profiles(["a"])) == ([], {})
    index.write([picture("a", revision=4)])
    assert ids(index) == ["a"]


def test_pages_do_not_shift_when_pictures_come_and_go(index):
    index.write(picture(f"p{n}", "dog", taken=DAY - timedelta(n)) for n in range(6))
    first = index.search(DOG, 3)
    index.write([picture("new", "dog", taken=DAY + timedelta(1)), Deletion("p0", 2), Deletion("p2", 2)])
    second = index.search(DOG, 3, Hit.from_cursor(first.next))
    assert [hit.id for hit in first.hits + second.hits] == [f"p{n}" for n in range(6)]
    assert second.next is None


def test_paging_goes_past_ten_thousand_equal_hits(index):
    everything = [f"p{n:05}" for n in range(10_500)]
    index.write(picture(id, "dog") for id in reversed(everything))
    page = index.search(DOG, 1000)
    found = list(page.hits)
    while page.next:
        page = index.search(DOG, 1000, Hit.from_cursor(page.next))
        found += page.hits
    assert page.total == len(everything)
    assert [hit.id for hit in found] == everything


@pytest.mark.parametrize(
    "word", ["St. Ives", "100%", "a*b", "dog's", '12" vinyl', "東京", "a\\b", "a\0b", "x" * 900]
)
def test_any_word_is_kept_as_it_is(index, word):
    index.write([picture("a", word), picture("b", "other")])
    assert ids(index, Has(Field.WORD, word)) == ["a"]
    assert index.counts(Field.WORD) == {word: 1, "other": 1}


def test_folder_whose_name_is_not_text_is_indexed(index):
    index.write([Document("a", 1, DAY, folders=("/photos/caf\udce9",))])
    assert ids(index, in_folder("photos")) == ["a"]


def test_dates_are_read_on_their_own_clock_in_any_year(index):
    dates = {"future": datetime(9999, 1, 1), "zoned": DAY.replace(tzinfo=UTC), "old": datetime(850, 3, 1)}
    index.write(picture(id, taken=taken) for id, taken in dates.items())
    assert ids(index) == ids(index, Taken()) == list(dates)
    assert ids(index, Taken(DAY, DAY)) == ["zoned"]
    assert index.counts(Field.MONTH) == {"9999-01": 1, "2024-06": 1, "0850-03": 1}


def test_profiles_give_back_scores_and_weights(index):
    tags = (Tag("dog", 0.874), Tag("Rex", 1, "person"), Tag("cat", 0.2), Tag("cow", 0.1))
    index.write([Document("a", 1, DAY, tags, themes={"t1": 0.75, "t2": 0.25}, position=7)])
    expected = Profile({"dog": 0.87, "Rex": 1, "cat": 0.2}, {"t1": 0.75, "t2": 0.25}, 7)
    assert index.profiles(["a", "unknown"]) == {"a": expected}


def test_pictures_are_located_by_their_present_positions_in_the_order_asked(index):
    index.write(Document(str(n), 1, DAY, (Tag("dog", n / 10),) * (n < 9), position=n) for n in (3, 5, 7, 9))
    index.write([Deletion("5", 2), Document("7", 2, DAY, (Tag("cat", 0.3),), position=70)])
    found = index.located(np.array([9, 5, 70, 7, 3, 4]), ["dog", "cat", "elk"])
    assert found.positions.tolist() == [9, 70, 3]
    assert found.points.tolist() == [[0, 0, 0], [0, 30, 0], [30, 0, 0]]
    assert index.located(np.array([3]), []).positions.tolist() == [3]
    assert not index.located(np.array([], int), ["dog"])
    assert index.located(np.array([9, 5, 70, 3]), ["cat"], Not(DOG)).points.tolist() == [[0], [30]]


def test_rebuild_leaves_exactly_what_it_was_given(index):
    index.write([picture("gone", "dog"), picture("ahead", "dog", revision=9)])
    index.rebuild([picture("ahead", "cat", revision=2), picture("missed", "cat")])
    assert ids(index) == ["ahead", "missed"]
    assert (index.counts(Field.WORD), index.revision()) == ({"cat": 2}, 2)


def test_search_and_writes_go_on_during_a_rebuild(index):
    index.write([picture("a", "dog"), picture("b", "dog"), picture("c", "dog")])

    def catalog():
        yield picture("a", "dog")
        assert ids(index, DOG) == ["a", "b", "c"]
        index.write([picture("b", "cat", revision=2), Deletion("c", 2), picture("new", "cat")])
        yield from (picture("b", "dog"), picture("c", "dog"))

    index.rebuild(catalog())
    assert (ids(index, DOG), ids(index)) == (["a"], ["a", "b", "new"])


class Generator:
    """Seeded documents and queries, over so few values that ties and overlaps are common."""

    words = tuple(f"w{n}" for n in range(30))
    themes = tuple(f"t{n}" for n in range(25))
    folders = ("/p", "/p/2024", "/p/2024/Italy", "/p/2024/italy/Rome", "/q/2024", "/q/p")

    def __init__(self, seed):
        self.random = random.Random(seed)

    def id(self):
        return f"p{self.random.randrange(900)}"

    def date(self):
        return DAY + timedelta(days=10 * self.random.randrange(20))

    def number(self):
        return self.random.choice([-1e300, -2.5, -1, -0.0, 0, 1e-9, 3, 20, 100.5])

    def some(self, values, most):
        return self.random.sample(values, self.random.randint(0, most))

    def change(self, revision):
        if self.random.random() < 0.15:
            return Deletion(self.id(), revision)
        return Document(
            self.id(),
            revision,
            self.date(),
            tuple(Tag(word, self.random.choice([0.1, 0.3, 0.6, 0.9])) for word in self.some(self.words, 12)),
            themes={theme: self.random.random() for theme in self.some(self.themes, 4)},
            folders=tuple(self.some(self.folders, 2)),
            attributes={"seller": str(self.random.randrange(3)), "price": str(self.number())},
            position=revision,
            places=tuple(self.some(self.words, 2)),
            captions=(" ".join(self.some(self.words, 9)),),
        )

    def query(self, depth=2):
        choose = self.random.choice
        leaves = [
            lambda: Has(Field.WORD, choose(self.words)),
            lambda: Has(Field.THEME, choose(self.themes)),
            lambda: Has(Field.ATTRIBUTE, f"seller:{self.random.randrange(4)}"),
            lambda: Holds(choose(self.words), choose([Source.PLACE, Source.PLACE | Source.CAPTION])),
            lambda: Between("price", self.number() + 0.0, self.number() + 0.0),
            lambda: in_folder(choose(["2024", "/p", "p", "2024/ITALY", "/2024", "202"])),
            lambda: Taken(self.date(), self.date()),
            lambda: Pictures({self.id(): self.random.randint(1, 500) for _ in range(100)}),
            lambda: AtPositions({n: self.random.randint(1, 500) for n in self.some(range(1, 10_000), 1000)}),
        ]
        parts = [self.query(depth - 1) for _ in range(self.random.randint(0, 3) * bool(depth))]
        joins = [
            lambda: AllOf(tuple(parts)),
            lambda: AnyOf(tuple(parts)),
            lambda: Blend(tuple((part, self.random.randint(1, 9)) for part in parts)),
            lambda: Flat(self.query(depth - 1), self.random.randint(1, 9)),
            lambda: Scored(self.query(depth - 1), 2, choose([None, 470])),
            lambda: Not(self.query(depth - 1)),
        ]
        return choose(leaves + 3 * joins if depth else leaves)()


def points(query, document, values):
    """The meaning of a query, for one picture."""
    match query:
        case Has(field, value):
            return values[field].get(value, 0)
        case Holds(term, sources):
            return int(bool(values["terms"].get(term, 0) & sources.value))
        case Between(name, least, most):
            return int(least <= float(document.attributes[name]) <= most)
        case Flat(part, given):
            return given * bool(points(part, document, values))
        case Scored(part, least, most):
            given = points(part, document, values)
            return given * (least <= given <= (most or given))
        case Under(key):
            return int(any(key in folder_key(folder) for folder in document.folders))
        case Taken(first, last):
            return int(first <= document.taken <= last)
        case Pictures(given):
            return given.get(document.id, 0)
        case AtPositions(given):
            return given.get(document.position, 0)
        case Not(part):
            return int(not points(part, document, values))
        case AllOf(parts):
            each = [points(part, document, values) for part in parts] or [1]
            return sum(each) if all(each) else 0
        case AnyOf(parts):
            return max((points(part, document, values) for part in parts), default=0)
        case Blend(parts):
            return sum(factor * points(part, document, values) for part, factor in parts)


def reference(query, documents):
    """Every hit in order, and the facets, by looking at each picture."""
    scored = [(Hit(d.id, points(query, d, values), seconds(d.taken)), values) for d, values in documents]
    found = [(hit, values) for hit, values in scored if hit.points]

    counts = {field: Counter(value for _, values in found for value in values[field]) for field in Field}
    hits = sorted((hit for hit, _ in found), key=lambda hit: (-hit.points, -hit.taken, hit.id))
    return tuple(hits), facets_of(counts)


@pytest.mark.parametrize("seed", range(3))
def test_hits_totals_facets_and_pages_agree_with_brute_force(index, seed):
    generate, latest = Generator(seed), {}
    revisions = list(range(1, 10_000))
    generate.random.shuffle(revisions)
    for size in [1500, 200, 1, 1, 30, 700, 3, 100, 100, 1]:
        changes = [generate.change(revisions.pop()) for _ in range(size)]
        index.write(changes)
        for change in changes:
            latest[change.id] = max(change, latest.get(change.id, change), key=lambda c: c.revision)
        documents = [
            (d, d.points() | {"terms": d.terms()}) for d in latest.values() if isinstance(d, Document)
        ]
        for query in (generate.query() for _ in range(15)):
            hits, facets = reference(query, documents)
            page = index.search(query, 7, facets=True)
            assert (page.total, page.hits, page.facets) == (len(hits), hits[:7], facets)
            assert (page.next is None, index.has_any(query)) == (len(hits) <= 7, bool(hits))
            assert sorted(index.positions(query).tolist()) == sorted(latest[hit.id].revision for hit in hits)
            if hits:
                place = generate.random.randrange(len(hits))
                assert index.search(query, 20, hits[place]).hits == hits[place + 1 : place + 21]
                reverse = tuple(sorted(hits, key=lambda hit: hit.points))[::-1]
                assert index.search(query, 20, reverse[place], reverse=True).hits == reverse[place + 1 :][:20]
