import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.labels import read_labels
from annotator.labels.captions import caption_words, frequency_cut


def words_of(*captions, known=None):
    return [" ".join(words) for words in caption_words([[caption] for caption in captions], known)]


@pytest.mark.parametrize(
    ("caption", "words"),
    [
        ("Two children are playing happily with the man's dogs.", "child play man dog"),
        ("Leaves under blue skies", "leaf blue sky"),
        ("A woman in shorts jumps onto the ground near a building", "woman shorts jump ground building"),
        ("An old painting of a man painting", "old painting man paint"),
        ("A running dog can't reach the can", "run dog reach can"),
        ("Walking in Wales with Mr Banks", "walk Wales Mr Banks"),
        ("Ben swimming", "Ben swim"),
        ("Small boats in Rio de Janeiro", "small boat Rio de Janeiro"),
        ("Dogs Playing On The Beach", "dog play beach"),
        ("Fig. 3: <b>BLEU</b> scores for x = 0.5, see https://example.org/a", "BLEU score see"),
    ],
)
def test_english_captions_give_real_words_in_their_dictionary_form(caption, words):
    assert words_of(caption) == [words]


def test_a_word_outside_the_lexicon_loses_its_plural_only_if_the_singular_is_in_use():
    assert words_of("Skateboarders", "a skateboarder", "the sunglasses") == ["skateboarder"] * 2 + [
        "sunglasses"
    ]


@pytest.mark.parametrize(
    ("captions", "words"),
    [
        (["Die Kinder mit dem Hut", "Boot am Strand"], ["Kinder Hut", "Boot Strand"]),
        (["Des chats sur l'église de la ville", "chats noirs"], ["chats église ville", "chats noirs"]),
        (["En båd på vej til havnen"], ["båd vej havnen"]),
        (["एक कुत्ता समुद्र तट पर है"], ["कुत्ता समुद्र तट"]),
    ],
)
def test_other_languages_lose_their_little_words_and_are_otherwise_left_as_typed(captions, words):
    assert words_of(*captions) == words


def test_each_caption_of_a_mixed_collection_is_read_in_its_own_language():
    captions = ["The cats are on the roof of a house", "Un perro con los niños en la playa", "dog with Ben"]
    assert words_of(*captions) == ["cat roof house", "perro niños playa", "dog Ben"]


def test_of_several_captions_more_than_one_has_to_use_a_word():
    pictures = [["A dog runs after a ball, a red ball", "Dogs running", "A brown animal"], ["A cat", " "], []]
    assert caption_words(pictures) == [("dog", "run"), ("cat",), ()]


def test_a_title_and_a_text_with_no_word_in_common_both_count():
    assert caption_words([["Summer", "A dog"]]) == [("summer", "dog")]


def test_rare_words_are_cut_only_where_there_are_enough_pictures_to_tell():
    assert words_of(*["A dog"] * 9, "A dog and a cat")[-1] == "dog cat"
    assert words_of(*["A dog"] * 99, "A dog and a cat")[-1] == "dog"
    assert [frequency_cut(pictures) for pictures in (10, 1_000, 100_000)] == [1, 8, 80]


def test_known_words_are_found_however_rare_and_in_their_own_spelling():
    known = ["Dog", "running", "wine glass", "dining table", "skateboarder", "Table 2", "horse"]
    (words,) = caption_words([["Skateboarders and dogs run past wine glasses on dining tables"]], known)
    assert words == ("skateboarder", "Dog", "running", "wine glass", "dining table")


@given(st.lists(st.lists(st.text(), max_size=3), max_size=4))
def test_any_captions_give_each_picture_distinct_words(captions):
    pictures = caption_words(captions)
    assert len(pictures) == len(captions)
    assert all(len(set(words)) == len(words) and all(words) for words in pictures)


def test_flickr_captions_give_nearly_the_keywords_of_the_papers_rule(data):
    pictures = read_labels(data / "flickr8k/train_captions.csv").rows
    words = caption_words([picture.captions for picture in pictures])
    ours = {(picture.path, word) for picture, its in zip(pictures, words, strict=True) for word in its}
    theirs = {
        (row.path, word) for row in read_labels(data / "flickr8k/train.csv").rows for word in row.keywords
    }
    assert len(ours & theirs) / len(ours | theirs) > 0.9


def test_a_run_of_letters_too_long_for_a_tag_is_no_word():
    assert caption_words([["A dog " + "x" * 201]]) == [("dog",)]


def test_a_clause_in_a_script_without_spaces_is_no_word():
    assert caption_words([["我们在杭州西湖边散步"], ["京都の古い寺で撮った桜"], ["西湖"]]) == [
        (),
        (),
        ("西湖",),
    ]
