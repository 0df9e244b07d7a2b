import lemminflect

from annotator.words.dictionary import is_english, plurals, singulars
from annotator.words.vocabulary import built_in_vocabulary


def test_answers_are_lemminflects():
    words = {word.split()[-1] for word in built_in_vocabulary().words}
    words |= {"Geese", "anybody", "abdomen", "ran", "'ll", "xqzt", "dog,noun", "dog-", "#"}
    for word in words:
        lemmas = lemminflect.getAllLemmas(word.lower())
        assert (is_english(word), tuple(singulars(word))) == (bool(lemmas), lemmas.get("NOUN", ())), word
        assert tuple(plurals(word)) == lemminflect.getInflection(word.lower(), "NNS"), word
