import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from annotator.errors import ThemetagError
from annotator.words.matching import composed
from annotator.words.scenes import built_in_scenes
from annotator.words.vocabulary import MAX_FILE_BYTES, Vocabulary, built_in_vocabulary, read_vocabulary

BIRDS = """
# Seen from the pier
seagull = gull; sea gull < bird; scavenger
bird = fowl < animal
duck<fowl
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "words.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_vocabulary(tmp_path / "words.txt")

    return read


def test_synonyms_and_broader_words_are_read(read):
    vocabulary = read(BIRDS)
    assert vocabulary.words == ("seagull", "bird", "duck", "scavenger", "animal")
    assert vocabulary.synonyms("seagull") == ("gull", "sea gull")
    assert vocabulary.broader("seagull") == ("bird", "scavenger", "animal")
    assert vocabulary.broader("duck") == ("bird", "animal")
    assert (vocabulary.find("Sea Gulls"), vocabulary.find("dog")) == ("seagull", None)
    assert Vocabulary.parse(vocabulary.to_text(), "again") == vocabulary


@pytest.mark.parametrize(
    "content",
    [
        "båd\nSmith, John\nC#",
        "\ufeffbåd\r\nSmith, John\r\nC#\r\n",
        "båd\rSmith, John\rC#\r",
        "  ba\u030ad \t\n\nSmith,\u00a0John\nC#\nbåd\n",
        "båd;;\nSmith, John;;\n;;\nC#;;\n",
        '"båd"\n"Smith, John"\n"C#"\n',
    ],
)
def test_a_plain_list_is_read_as_people_save_it(read, content):
    assert read(content).words == ("båd", "Smith, John", "C#")


def test_repeated_lines_are_joined(read):
    vocabulary = read("dog = hound < pet\ndog = pooch < animal")
    assert (vocabulary.synonyms("dog"), vocabulary.broader("dog")) == (("hound", "pooch"), ("pet", "animal"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a < b\nb < c\nc < a", r"circle \(a < b < c < a\)"),
        ("a < a", "circle"),
        ("gull\nseagull = gull", "'gull' is both a synonym of 'seagull' and a word of its own"),
        ("car = auto\nbus = auto", "'auto' is both a synonym of 'bus' and a synonym of 'car'"),
        ("dog\ncat; mouse", "line 2: 'cat; mouse' is not of the form"),
        ("dog\tcat", "line 1: .* one word a line"),
        ("dog < pet < animal", "line 1"),
        ("= hound", "line 1"),
        ("\\ = hound", "line 1: the line starts with no word"),
        ("cat\ndog\thound", "line 2: tabs"),
        ("word " * 100, "over 200 characters"),
        ("# nothing\n\n", "has no words"),
        ("båd".encode("latin-1"), "save it as UTF-8"),
        (b"dog\ncat\0", "UTF-8"),
    ],
)
def test_a_faulty_file_is_refused_with_its_name_and_the_cause(read, content, message):
    with pytest.raises(ThemetagError, match=rf"words\.txt.*{message}"):
        read(content)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(ThemetagError, match="No such file"):
        read_vocabulary(tmp_path / "missing.txt")


@pytest.mark.parametrize(
    ("content", "limit", "named"),
    [
        (lambda n: "a\n#".ljust(n), MAX_FILE_BYTES, "10 MB"),
        (lambda n: "\n".join(f"a = {synonym}" for synonym in range(n)), 100_000, "100,000 lines"),
        (
            lambda n: (
                "\n".join(f"{w} < {w + 1}" for w in range(0, 99_998, 2)) + "\na" * (n > 100_000) + "\nb < c"
            ),
            100_000,
            "100,000 words",
        ),
        (lambda n: "a" * n, 200, "200 characters"),
        (lambda n: "\n".join(f"{word} < {word + 1}" for word in range(n)), 100, "100 words above it"),
    ],
)
def test_a_list_is_read_up_to_each_limit_and_refused_past_it(read, content, limit, named):
    assert read(content(limit)).words
    with pytest.raises(ThemetagError, match=f"over {named}"):
        read(content(limit + 1))


@given(st.text('ab <=;#\\"\n\x85\u0301', max_size=20))
@example("a\\\u0301")
def test_any_text_is_refused_or_gives_a_list_that_survives_being_stored(text):
    try:
        vocabulary = Vocabulary.parse(text, "test")
    except ThemetagError:
        return
    assert Vocabulary.parse(vocabulary.to_text(), "test") == vocabulary


@given(st.lists(st.text('ab <=;#\\"[å猫,', min_size=1).map(composed).filter(bool), unique=True))
def test_any_words_survive_being_written_and_read(words):
    assert Vocabulary.parse(Vocabulary.of(words).to_text(), "test").words == tuple(words)


def test_ten_thousand_words_are_read_and_found(read):
    vocabulary = read("\n".join(f"Part {n} = item {n} < group {n // 100}" for n in range(10_000)))
    assert vocabulary.find("ITEM-9999") == "Part 9999"
    assert vocabulary.broader("Part 9999") == ("group 99",)


def test_the_built_in_list_leads_from_the_specific_to_the_general():
    vocabulary = built_in_vocabulary()
    assert len(vocabulary.words) > 1400
    assert vocabulary.broader(vocabulary.find("gull")) == ("bird", "animal")
    assert [vocabulary.broader(word) for word in ("T-shirt", "necklace")] == [("shirt",), ("jewelry",)]
    assert [vocabulary.find(typed) for typed in ("people", "skies", "bikes")] == ["person", "sky", "bicycle"]


def test_scenes_use_only_built_in_words():
    assert {word for scene in built_in_scenes() for word in scene.words} <= set(built_in_vocabulary().words)
