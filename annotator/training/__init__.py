"""From examples to a model: words, themes, the dictionary, and then the method."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Floats, Ints
from annotator.encoders import Encoder
from annotator.evaluation import quality_of
from annotator.examples import Example
from annotator.methods.protocol import HELD_OUT, FitContext
from annotator.methods.ranking import Ranking
from annotator.methods.registry import Method, find_method
from annotator.model.model import Model
from annotator.model.pipeline import encode
from annotator.model.snapshot import Learned, Snapshot
from annotator.model.training_set import TrainingSet
from annotator.progress import Progress, silent
from annotator.report import Report
from annotator.sparse.coding import Coding
from annotator.sparse.dictionary import Dictionary, Query
from annotator.themes.succession import History, Kept
from annotator.themes.training import ThemeTraining
from annotator.training.advice import advise
from annotator.training.label_space import LabelSpace
from annotator.words.learnability import mute, non_visual_words
from annotator.words.vocabulary import Vocabulary

ENOUGH_KEYWORDED, COUNTER_EXAMPLES = 20, 8
"""In a library, the scorer gives a word only with so many keyworded pictures, and so many that lack it."""
OWN_EXAMPLES = 5
"""In a library with a closed vocabulary, a word with fewer keeps its zero-shot score as a fallback."""
SLOW_HELD_OUT = 300
"""The pictures held out for the paper's exact and single-layer forms, which are far slower."""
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
    kept_themes: Sequence[Kept] = (),
    coding: Coding | None = None,
    progress: Progress = silent,
) -> Model:
    """`vocabulary` closes the word list. `for_library` says that the examples are only the pictures that
    people happened to tag; an open word list then has the built-in words too.
    `untagged` is a sample of a library's other pictures, which serves themes only. Themes keep the IDs that
    they had in `previous`; the papers' new clusters are numbered above its own and above `themes_issued`.
    `kept_themes` are themes whatever the pictures are."""
    chosen, coding, in_library = find_method(method), coding or Coding(), for_library or bool(untagged)
    pictures = TrainingSet.of(examples, encoder.dimensions)
    words = LabelSpace.of(pictures, vocabulary, for_library, encoder)
    keys, features = _with_sample(pictures, untagged)
    said = pictures.labels(words.label_index, len(words.all))
    labels = csr_array(said[: pictures.keyworded, : len(words.own.words)])
    fallback = words.fallback(encoder, progress) if in_library or not labels.nnz else None

    progress("Finding themes", 0, 1)
    grouped = ThemeTraining.start(
        keys, features, said, words.all, words.listed or words.own, fallback, encoder, coding.theme_cut
    )
    theme_of = grouped.group_of
    dictionary = Dictionary.build(features, pictures.keyworded, theme_of, coding, chosen.whitening)
    progress("Finding themes", 1, 1)

    advice = tuple(advise(encoder, words.own.words, words.outside))
    report = Report(len(examples), len(words.all), int(theme_of.max(initial=-1)) + 1, advice=advice)
    learned, ranking = None, Ranking.plain()
    if labels.nnz:
        regions = {example.key: example.regions for example in examples if example.regions is not None}
        rows, queries = _hold_out(pictures, regions, dictionary, labels, progress)
        surrounding = pictures.context[: pictures.keyworded]
        context = FitContext(
            dictionary, labels, surrounding, words.own, bool(vocabulary), encoder, rows, queries, progress
        )
        learned, ranking, report = _learn(chosen, context, in_library, report)
        if vocabulary and fallback:
            practised = (labels.sum(axis=0) >= OWN_EXAMPLES) & ~learned.one_sided
            fallback = replace(fallback, columns=np.where(practised, -1, fallback.columns))

    non_visual = np.setdiff1d(
        learned.non_visual if learned else [], fallback.columns if fallback else []
    ).astype(int)
    history = _theme_history(previous, themes_issued, kept_themes)
    found = grouped.finish(dictionary, non_visual, history, bool(chosen.words_a_picture) and not in_library)
    themes, issued = found.themes, found.issued
    report = replace(report, themes=len(themes)) if found.membership else report

    named = method, encoder.name, words.all, vocabulary
    snapshot = Snapshot(
        *named,
        pictures,
        keys,
        dictionary,
        themes,
        issued,
        learned,
        fallback,
        ranking,
        report,
        found.membership,
    )
    model = Model(snapshot)
    if unspread := (*(words.all[word] for word in non_visual), *model.non_visual_corrections()):
        return Model(replace(snapshot, report=replace(report, unseen_words=unspread)))
    return model


def _with_sample(pictures: TrainingSet, untagged: Sequence[Example]) -> tuple[tuple[str, ...], Floats]:
    if not untagged:
        return pictures.keys, pictures.features
    sample = np.array([example.features for example in untagged], np.float16)
    return (*pictures.keys, *(each.key for each in untagged)), np.concatenate([pictures.features, sample])


def _hold_out(
    pictures: TrainingSet,
    regions: Mapping[str, Ints],
    dictionary: Dictionary,
    labels: csr_array,
    progress: Progress,
) -> tuple[Ints, list[Query]]:
    most = SLOW_HELD_OUT if dictionary.coding.exact or dictionary.coding.single_layer else HELD_OUT
    rows = np.random.default_rng(0).permutation(pictures.keyworded)
    rows = rows[np.argsort([pictures.keys[row] not in regions for row in rows], kind="stable")][:most]
    queries: list[Query] = []
    present = np.ones(len(dictionary.atoms), bool)
    for start in range(0, len(rows), CHUNK):
        features = pictures.features[rows[start : start + CHUNK]].astype(np.float32)
        parts = [regions.get(pictures.keys[row]) for row in rows[start : start + CHUNK]]
        queries += encode(dictionary, labels, features, [True] * len(features), present, parts)
        progress("Holding pictures out", len(queries), len(rows))
    return rows, queries


def _learn(
    method: Method, context: FitContext, in_library: bool, report: Report
) -> tuple[Learned, Ranking, Report]:
    trained, words = method.train(context), context.vocabulary.words
    # Outside a library, the papers' methods score every word as their papers do.
    as_published = method.words_a_picture and not in_library
    non_visual = np.empty(0, np.int64) if as_published else non_visual_words(trained.held_out, context.truth)
    keyworded = context.labels.shape[0]
    lacking = keyworded - context.labels.sum(axis=0)
    one_sided = ((keyworded < ENOUGH_KEYWORDED) | (lacking < COUNTER_EXAMPLES)) & in_library
    learned = Learned(trained.scorer, context.labels, non_visual, one_sided)
    if len(context.rows) > 1 and context.truth.any():
        quality, by_word = quality_of(
            words, mute(trained.held_out, non_visual), context.truth, trained.ranking
        )
        report = replace(report, quality=quality, by_word=by_word)
    return learned, trained.ranking, report


def _theme_history(previous: Model | None, issued: int, kept: Sequence[Kept]) -> History:
    if previous is None:
        return History(issued=issued, kept=kept)
    old = previous.snapshot
    return History(old.themes, old.keys, old.theme_members, max(issued, old.themes_issued), kept)
