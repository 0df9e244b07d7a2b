"""Text, dates in words, facets and the reading of a query, on every back end."""

from datetime import date, datetime, timedelta

import pytest

from indexer.search.dates import dates_in_words
from indexer.search.query import Taken
from indexer.search.syntax import quote


def test_each_kind_of_text_is_found_by_loose_words_and_by_its_own_filter(add, found):
    add("caption", captions=("Anna's old black dresses",))
    add("file", names=("DSC04471.JPG", "harbour2.jpg"))
    add("folder", folder_names=("Summer_house",))
    add("face", people=("Åsa Lindström",), ref="SKU-9917")
    add("keyword", ["Golden Gate Bridge"], keywords=("Golden Gate Bridge",))
    add("place", places=("New York City", "United States"))
    add("print", printed="Total due 12.50")
    expected = {
        "caption": ["black dress", "dress anna", '"old black"', "text:dress"],
        "file": ["DSC04471", "dsc_4471.jpg", "4471", "name:DSC_4471", "name:harbour", "harbour"],
        "folder": ["summer house"],
        "face": ["asa", "Lindström", "sku-9917"],
        "keyword": ["golden gate", "bridge"],
        "place": ["new york", "York", "usa", 'place:"New York"'],
        "print": ["total due", "12.50", "text:total"],
    }
    for id, queries in expected.items():
        assert {query: found(query) for query in queries} == {query: [id] for query in queries}
    for query in ('"black old"', "text:4471", "name:dress", "place:anna", "DSC04472"):
        assert found(query) == []


@pytest.mark.parametrize(
    ("caption", "present", "absent"),
    [
        ("東京タワーの夜景", ["東京", "タワー", "夜", "東京 夜景"], "京都"),
        ("我们在北京吃烤鸭", ["北京", "烤鸭"], "南京"),
        ("서울에서 찍은 사진", ["서울"], "부산"),
        ("ทะเลที่ภูเก็ต", ["ภูเก็ต"], "กรุงเทพ"),
        ("दिल्ली की सड़क", ["दिल्ली"], "दिल"),
        ("Ёлка в МОСКВЕ", ["москве"], "моск"),
    ],
)
def test_text_is_found_in_any_script(add, found, caption, present, absent):
    add("a", captions=(caption,))
    assert [found(query) for query in (*present, absent)] == [["a"]] * len(present) + [[]]


def test_text_comes_before_guesses_unless_a_person_has_rejected_the_word(add, found):
    add("guess", {"dog": 0.99})
    add("caption", captions=("Our dog",))
    add("screenshot", printed="walk the dog")
    add("weak", {"dog": 0.4})
    add("rejected", captions=("A hot dog",), removed=("Dogs",))
    assert found("dog") == ["caption", "guess", "screenshot", "weak"]
    assert found('"dog"') == ["guess", "weak"]
    assert found("-dog") == ["rejected"]


def test_dates_in_words_are_facts(add, found):
    add("july", ["dog"], taken=datetime(2008, 7, 14))
    add("january", taken=datetime(2008, 1, 5))
    add("sydney", taken=datetime(2008, 1, 6), is_south=True)
    add("later", ["dog"], taken=datetime(2019, 7, 1), names=("IMG_2008.jpg",))
    add("scan", taken=datetime(2020, 2, 1), folder_names=("Wedding 1975",))
    assert found("2008") == found("photos from 2008") == ["july", "sydney", "january"]
    assert found("July 2008") == found("dog in 2008") == found('taken:"14 July 2008"') == ["july"]
    assert found("summer 2008") == ["july", "sydney"]
    assert found("dog 2019") == found("dog -2008") == found("IMG_2008") == ["later"]
    assert found("july") == found("dog 2008 OR 2019") == ["later", "july"]
    assert found("1975") == ["scan"]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("Sept 2024", "2024-09-01", "2024-09-30"),
        ("July 4th, 2024", "2024-07-04", "2024-07-04"),
        ("4.7.2024", "2024-07-04", "2024-07-04"),
        ("2024-02", "2024-02-01", "2024-02-29"),
        ("1990s", "1990-01-01", "1999-12-31"),
        ("the 70s", "1970-01-01", "1979-12-31"),
        ("the '00s", "2000-01-01", "2009-12-31"),
        ("12/24/2023", "2023-12-24", "2023-12-24"),
        ("24-12-2023", "2023-12-24", "2023-12-24"),
        ("2008-2010", "2008-01-01", "2010-12-31"),
        ("between 2008 and May 2010", "2008-01-01", "2010-05-31"),
        ("June to August 2024", "2024-06-01", "2024-08-31"),
        ("from November to February 2024", "2023-11-01", "2024-02-29"),
        ("14-21 July 2024", "2024-07-14", "2024-07-21"),
        ("19 July 2008 - 21 July 2008", "2008-07-19", "2008-07-21"),
        ("2024-06-30 to 2024-07-02", "2024-06-30", "2024-07-02"),
        ("July 14-15, 2024", "2024-07-14", "2024-07-15"),
        ("summer 2019 to winter 2019", "2019-06-01", "2020-02-29"),
        ("14/07/24", "2024-07-14", "2024-07-14"),
        ("14.07.98", "1998-07-14", "1998-07-14"),
        ("20240714", "2024-07-14", "2024-07-14"),
        ("07/2024", "2024-07-01", "2024-07-31"),
        ("July '08", "2008-07-01", "2008-07-31"),
        ("before 2000", "0001-01-01", "1999-12-31"),
        ("yesterday", *[str(date.today() - timedelta(1))] * 2),
        ("last year", f"{date.today().year - 1}-01-01", f"{date.today().year - 1}-12-31"),
    ],
)
def test_date_in_words_covers_whole_days(text, first, last):
    assert dates_in_words(text) == Taken(
        datetime.fromisoformat(first), datetime.fromisoformat(f"{last}T23:59:59")
    )


@pytest.mark.parametrize(
    "text",
    [
        "4471",
        "30 February 2024",
        "dog and 2010",
        "IMG-2008",
        "20241399",
        "Jan",
        "last dog",
        "70s",
        "13/13/2023",
    ],
)
def test_other_text_is_no_date(text):
    assert dates_in_words(text) is None


def test_a_date_that_may_begin_with_its_day_or_its_month_finds_both_days(add, found):
    for id, taken in {
        "march": (2023, 3, 4),
        "april": (2023, 4, 3),
        "may": (2023, 5, 3),
        "old": (1994, 1, 1),
    }.items():
        add(id, ["dog"], taken=datetime(*taken))
    assert found("3/4/2023") == found("dog taken:4/3/2023") == ["april", "march"]
    assert found("dog in the 1990's") == ["old"]


def test_a_date_may_lack_its_year_or_be_one_of_several(add, search, found):
    for id, taken in {"july": (2024, 7, 14), "august": (2024, 8, 1), "old": (2008, 7, 14)}.items():
        add(id, ["dog"], taken=datetime(*taken))
    add("scan", taken=datetime(2020, 12, 25), folder_names=("1975 Wedding",))
    assert found("July 14") == found("13-15 July") == found("dog on the 14th of July") == ["july", "old"]
    assert found("Dec 25") == found("the 70s") == found("November to January") == ["scan"]
    assert found("July and August 2024") == ["august", "july"]
    assert found("2008, 2020") == found("2008 2020") == found("2008 and 2020") == ["scan", "old"]
    assert found("summer '08") == ["old"]
    assert search.find("31 February 2024").problems == ("the calendar has no 31 February 2024",)


def test_last_season_is_the_latest_that_has_ended(add, found):
    today = date.today()
    year = today.year - (today.month < 3)
    for id, taken in {
        "december": (year - 1, 12, 5),
        "february": (year, 2, 5),
        "old": (year - 1, 2, 5),
    }.items():
        add(id, taken=datetime(*taken))
    assert found("last winter") == ["february", "december"]
    assert found("last February") == ["february"]


def test_an_ordinary_word_in_a_longer_name_is_no_name(add, search, found):
    add("bank", places=("Red Bank", "Mountain View", "Zürich (Kreis 1)"), people=("Will Brown", "Uncle Bob"))
    add("cross", ["Green Cross"], keywords=("Green Cross",))
    add("resort", places=("Long Beach", "Nice"))
    add("sand", {"beach": 0.9})

    def kinds(text):
        return [term.kind for term in search.find(text).reading]

    for text in ("Red dog", "Brown dog", "Green dog", "Day 1"):
        assert kinds(text) == ["word", "word"]
    assert [kinds(f"{name} dog")[0] for name in ("Red Bank", "Nice", "Will", "Kreis")] == [
        "place",
        "place",
        "text",
        "place",
    ]
    assert kinds("Bob dog") == ["text", "word"]
    assert (found("beach"), found("mountain"), found("nice")) == (["sand"], [], ["resort"])
    assert found("long beach") == found("place:beach") == ["resort"]


def test_the_pictures_of_a_place_come_before_those_of_a_folder_named_after_it(add, found):
    add("there", places=("Madrid",), folder_names=("Málaga & Madrid",), taken=datetime(2019, 5, 3))
    add("later", places=("Málaga",), folder_names=("Málaga & Madrid",), taken=datetime(2019, 5, 4))
    assert found("Madrid") == ["there", "later"]


def test_a_minus_in_words_works_before_a_name(add, found):
    add("rex", ["dog", "Rex"], keywords=("Rex",), places=("New York",))
    add("other", ["dog"], captions=("Do not enter",))
    for text in ("dog without Rex", "dog but not Rex", "dog except Rex", "not in New York", "do not enter"):
        assert found(text) == ["other"]


def test_a_minus_in_words_reaches_over_fillers_and_through_a_list(add, search, found):
    for town, year in {"Rome": 2019, "Venice": 2020, "Milan": 2021}.items():
        add(town, ["dog", *["beach"] * (town != "Milan")], places=(town, "Italy"), taken=datetime(year, 1, 1))
    for text in (
        "Italy except for Rome and Venice",
        "Italy (not Rome, Venice)",
        "Italy but not Rome or Venice",
        "photos not taken by the beach",
        "Without any beach",
        "everything except 2019 and 2020",
        'dog not on the "beach"',
        "dog without a beach in 2021",
    ):
        assert found(text) == ["Milan"], text
    assert found("not Rome beach") == found("beach not in place:Rome") == ["Venice"]
    assert [term.without for term in search.find("Italy except Rome and Venice").reading] == [
        "except Rome and Venice",
        "Italy except Venice",
        "Italy except Rome",
    ]
    assert [term.without for term in search.find("dog without a beach").reading] == ["without a beach", "dog"]


def test_a_minus_word_in_a_keyword_a_name_or_a_caption_is_text(add, found):
    add("keyword", ["Not for sale"], keywords=("Not for sale",))
    add("folder", folder_names=("not sorted",), names=("logo without text.jpg",))
    add("caption", captions=("Dog with no name",), taken=datetime(2020, 1, 1))
    add("dog", ["dog"])
    assert found("not for sale") == found("", filter="not for sale") == ["keyword"]
    assert found("not sorted") == found("logo without text.jpg") == ["folder"]
    assert found("dog with no name") == ["caption", "dog"]


def test_a_ref_that_looks_like_a_date_comes_before_that_day(add, found):
    add("day", taken=datetime(2019, 5, 3))
    add("ref", ref="20190503", taken=datetime(2010, 1, 1))
    assert found("20190503") == ["ref", "day"]


def test_the_words_of_a_request_do_not_narrow_it(add, search, found):
    add("a", ["dog"], places=("Japan",), taken=datetime(2008, 4, 1))
    add("b", ["holiday"], folder_names=("Road trip",), taken=datetime(2008, 5, 1))
    for text in (
        "Japan pics",
        "our trip to japan",
        "Japan holiday",
        "show me all photos of dogs",
        "find my dog",
    ):
        assert found(text) == ["a"]
    assert (found("all photos from 2008"), found("trip 2008")) == (["b", "a"], ["b"])
    assert (found("all my photos"), found("", filter="all")) == (["b", "a"], [])
    assert search.find("show me dogs").reading[0].without == ""
    assert "no word to search for" in search.find("the photos").problems[0]


def test_a_pasted_name_or_path_finds_that_file(add, found):
    add("two", names=("photo (2).jpg",), folders=("/p/Italy/Day 1",))
    add("twin", names=("photo (2).jpg",), folders=("/p/Spain/Day 1",), taken=datetime(2020, 1, 1))
    add("other", names=("IMG_0002.jpg", "SarahsWedding01.jpg"), printed="See https://example.org/setup")
    assert found("photo (2).jpg") == found('"photo (2).jpg"') == ["two", "twin"]
    assert found("/p/Italy/Day 1/photo (2).jpg") == found("Italy/Day 1") == ["two"]
    assert found("Italy/Day 1 2024") == found("2024 -Spain/Day 1 photo (2).jpg") == ["two"]
    assert found("sarah wedding") == found("https://example.org/setup") == ["other"]


def test_and_and_not_in_capitals_are_operators_except_among_capitals(add, search, found):
    add("lawn", ["dog", "grass"])
    add("sofa", ["dog"])
    add("sign", captions=("Do not enter",))
    assert found("dog NOT grass") == found("dog AND NOT grass") == ["sofa"]
    assert found("DO NOT ENTER") == ["sign"]
    reading = search.find("dog AND grass").reading
    assert [(term.kind, term.without) for term in reading] == [("word", "grass"), ("word", "dog")]


def test_a_filter_may_have_a_space_and_a_folder_that_is_none_is_named(add, search, found):
    add("a", ["dog"], places=("Madrid",), folders=("/p/Day 1",), parents=("/p",))
    assert found("place: Madrid") == found('folder: "Day 1"') == ["a"]
    assert "no folder is named Day" in search.find("folder:Day 1").problems[0]
    assert search.find('cat folder:"Day 1"').problems == ()


@pytest.mark.parametrize("text", ["", "dog", "dog OR cat", "like:a OR night"])
def test_a_facet_after_a_bar_gives_exactly_its_count(add, search, text):
    add("a", ["dog", "2019"], places=("York",), folders=("/p/a/1", "/p/a/2"), parents=("/p/a",))
    add("b", ["Dogs", "night"], places=("New York",), folders=("/p/a/1",), parents=("/p/a",))
    add("c", {"cat": 0.3}, captions=("no dog at night",), taken=datetime(2019, 1, 1), folders=("/p/b/1",))
    facets = search.find(text, facets=True).facets
    kinds = {"": facets.words, "place:": facets.places, "folder:": facets.folders, "taken:": facets.dates}
    shown = {name + quote(count.value): count.pictures for name, counts in kinds.items() for count in counts}
    assert len(shown) > 6
    assert {term: search.find(f"{text} | {term}").total for term in shown} == shown


def test_answer_says_how_the_query_was_read(add, search):
    add("a", ["dog", "Anna"], keywords=("Anna",))
    reading = search.find("Anna dog in July 2024 -night OR folder:x").reading
    assert [(term.kind, term.label, term.negated, term.without) for term in reading] == [
        ("text", "Anna", False, "dog in July 2024 -night OR folder:x"),
        ("word", "dog", False, "Anna in July 2024 -night OR folder:x"),
        ("date", "July 2024", False, "Anna dog in -night OR folder:x"),
        ("word", "night", True, "Anna dog in July 2024 folder:x"),
        ("folder", "x", False, "Anna dog in July 2024 -night"),
    ]


def test_a_loose_name_reads_as_a_place_unless_a_person_has_it_too(add, search):
    add("a", places=("New York", "Florence"))
    add("b", people=("Florence",))
    kinds = {text: [term.kind for term in search.find(text).reading] for text in ("New York", "Florence")}
    assert kinds == {"New York": ["place"], "Florence": ["text"]}


def test_near_spelling_is_offered_only_for_what_nothing_has(add, search):
    add("a", ["soccer", "dog"], places=("Madrid",), captions=("Doge",))
    assert search.find("socer, in Madird -cat").suggestion == "soccer, in Madrid -cat"
    assert [search.find(text).suggestion for text in ("soccer", "doge", "bench", "xqzt")] == [None] * 4
