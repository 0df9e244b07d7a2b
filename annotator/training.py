"""From examples to a model: words, themes, the dictionary, and then the method."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from annotator.advice import advise
from annotator.arrays import Floats, Ints
from annotator.base import Base, Learned
from annotator.encoders import Encoder
from annotator.evaluation import quality_of
from annotator.examples import Example
from annotator.method import HELD_OUT, Course
from annotator.methods import Method, find_method
from annotator.model import Model
from annotator.model_words import ModelWords
from annotator.progress import Progress, silent
from annotator.ranking import Ranking
from annotator.report import Report
from annotator.sparse.coding import Coding
from annotator.sparse.dictionary import Dictionary, Sight
from annotator.themes.clustering import find_themes
from annotator.themes.describing import describe
from annotator.themes.naming import Forerunners, Labeller, name_themes
from annotator.themes.tree import grow_branches
from annotator.training_set import TrainingSet
from annotator.visibility import mute, unseen_words
from annotator.words.vocabulary import Vocabulary

ENOUGH_KEYWORDED, COUNTER_EXAMPLES = 20, 8
"""In a library, the scorer gives a word only with so many keyworded pictures, and so many that lack it."""
OWN_EXAMPLES = 5
"""In a library with a closed vocabulary, a word with fewer keeps its zero-shot score as a floor."""
SLOW_HELD_OUT = 300
"""The pictures held out for the paper's exact and single-layer forms, which are far slower."""
GUESSED_POWER = 0.5
"""Among the text encoder's words for a picture, the rarest is the likeliest to be wrong."""
CHUNK = 256


def train(
    examples: Sequence[Example],
    encoder: Encoder,
    *,
    method: str = "fused",
    vocabulary: Vocabulary | None = None,
    for_library: bool = False,
    untagged: Sequence[Example] = (),
    previous: Model | None = None,
    themes_issued: int = 0,
    coding: Coding | None = None,
    progress: Progress = silent,
) -> Model:
    """`vocabulary` closes the word list. `for_library` says that the examples are only the pictures that
    people happened to tag; an open word list then has the built-in words too.
    `untagged` is a sample of a library's other pictures, which serves themes only. Themes keep the IDs that
    they had in `previous`; new ones are numbered above its own and above `themes_issued`."""
    chosen, coding, in_library = find_method(method), coding or Coding(), for_library or bool(untagged)
    pictures = TrainingSet.of(examples, encoder.dimensions)
    words = ModelWords.of(pictures, vocabulary, for_library, encoder)
    keys, features = _with_sample(pictures, untagged)
    said = pictures.labels(words.speller, len(words.all))
    labels = csr_array(said[: pictures.keyworded, : len(words.own.words)])
    floor = words.floor(encoder, progress) if in_library or not labels.nnz else None

    progress("Finding themes", 0, 1)
    descriptions = describe(said, features, floor)
    theme_of = find_themes(descriptions, coding.theme_cut, GUESSED_POWER if floor else 1)
    dictionary = Dictionary.build(features, pictures.keyworded, theme_of, coding, chosen.whitening)
    progress("Finding themes", 1, 1)

    advice = tuple(advise(encoder, words.own.words, words.outside))
    report = Report(len(examples), len(words.all), int(theme_of.max(initial=-1)) + 1, advice=advice)
    learned, ranking = None, Ranking.plain()
    if labels.nnz:
        rows, sights = _hold_out(pictures, dictionary, progress)
        course = Course(
            pictures, dictionary, labels, words.own, bool(vocabulary), encoder, rows, sights, progress
        )
        learned, ranking, report = _learn(chosen, course, in_library, report)
        if vocabulary and floor:
            practised = (labels.sum(axis=0) >= OWN_EXAMPLES) & ~learned.one_sided
            floor = replace(floor, columns=np.where(practised, -1, floor.columns))

    unseen = np.setdiff1d(learned.unseen if learned else [], floor.columns if floor else []).astype(int)
    descriptions.data[np.isin(descriptions.indices, unseen)] = 0
    labeller = Labeller(descriptions, words.all, (words.listed or words.own).broader)
    levels = grow_branches(theme_of, descriptions, dictionary.atoms)
    themes, issued = name_themes(
        theme_of, levels, labeller, _forerunners(previous, themes_issued, keys, theme_of)
    )

    named = method, encoder.name, words.all, vocabulary
    base = Base(*named, pictures, keys, dictionary, themes, issued, learned, floor, ranking, report)
    model = Model(base)
    if unspread := (*(words.all[word] for word in unseen), *model.unseen_lessons()):
        return Model(replace(base, report=replace(report, unseen_words=unspread)))
    return model


def _with_sample(pictures: TrainingSet, untagged: Sequence[Example]) -> tuple[tuple[str, ...], Floats]:
    if not untagged:
        return pictures.keys, pictures.features
    sample = np.array([example.features for example in untagged], np.float16)
    return (*pictures.keys, *(each.key for each in untagged)), np.concatenate([pictures.features, sample])


def _hold_out(pictures: TrainingSet, dictionary: Dictionary, progress: Progress) -> tuple[Ints, list[Sight]]:
    most = SLOW_HELD_OUT if dictionary.coding.exact or dictionary.coding.single_layer else HELD_OUT
    rows = np.random.default_rng(0).permutation(pictures.keyworded)[:most]
    sights: list[Sight] = []
    for start in range(0, len(rows), CHUNK):
        features = pictures.features[rows[start : start + CHUNK]].astype(np.float32)
        sights += dictionary.look(features, [True] * len(features))
        progress("Holding pictures out", len(sights), len(rows))
    return rows, sights


def _learn(
    method: Method, course: Course, in_library: bool, report: Report
) -> tuple[Learned, Ranking, Report]:
    trained, words = method.train(course), course.vocabulary.words
    # Outside a library, the papers' methods score every word as their papers do.
    as_published = method.words_a_picture and not in_library
    unseen = np.empty(0, np.int64) if as_published else unseen_words(trained.held_out, course.truth)
    keyworded = course.labels.shape[0]
    lacking = keyworded - course.labels.sum(axis=0)
    one_sided = ((keyworded < ENOUGH_KEYWORDED) | (lacking < COUNTER_EXAMPLES)) & in_library
    learned = Learned(trained.scorer, course.labels, unseen, one_sided)
    if len(course.rows) > 1 and course.truth.any():
        quality, by_word = quality_of(words, mute(trained.held_out, unseen), course.truth, trained.ranking)
        report = replace(report, quality=quality, by_word=by_word)
    return learned, trained.ranking, report


def _forerunners(previous: Model | None, issued: int, keys: Sequence[str], theme_of: Ints) -> Forerunners:
    if previous is None:
        return Forerunners(issued=issued)
    before = dict(zip(previous.base.keys, previous.base.dictionary.theme_of.tolist(), strict=True))
    pairs = [
        (before[key], theme) for key, theme in zip(keys, theme_of.tolist(), strict=True) if key in before
    ]
    return Forerunners(previous.themes, Counter(pairs), max(issued, previous.base.themes_issued))
