"""From examples to a model: words, themes, the dictionary, and then the method."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from annotator.annotation import SHOWN, checked_threshold
from annotator.arrays import Floats, Ints
from annotator.encoders import Encoder
from annotator.evaluation import quality_of
from annotator.evaluation.held_out import held_out_quality
from annotator.examples import Example
from annotator.feedback.groups import origins_of
from annotator.methods.protocol import FitContext, Trained
from annotator.methods.ranking import Ranking
from annotator.methods.registry import Method, find_method
from annotator.model.model import Model
from annotator.model.snapshot import Learned, Snapshot
from annotator.model.spread import NON_VISUAL
from annotator.model.training_set import TrainingSet
from annotator.progress import Progress, silent
from annotator.report import Report
from annotator.sparse.coding import Coding
from annotator.sparse.dictionary import Dictionary
from annotator.themes.succession import History, Kept
from annotator.themes.training import ThemeTraining
from annotator.training.advice import advise
from annotator.training.held_out import HeldOut
from annotator.training.judging import Judgement, scorer_shares
from annotator.training.label_space import LabelSpace, kept_apart
from annotator.training.partial import partial_words, pictures_before
from annotator.words.identity import WordIdentity
from annotator.words.learnability import mute, non_visual_words
from annotator.words.vocabulary import Vocabulary
from annotator.words.word_list import EMPTY_WORD_LIST, WordList


def train(
    examples: Sequence[Example],
    encoder: Encoder,
    *,
    method: str = "fused",
    vocabulary: Vocabulary | None = None,
    word_list: WordList = EMPTY_WORD_LIST,
    for_library: bool = False,
    own_words: bool = False,
    threshold: float = SHOWN,
    untagged: Sequence[Example] = (),
    previous: Model | None = None,
    themes_issued: int = 0,
    kept_themes: Sequence[Kept] = (),
    coding: Coding | None = None,
    progress: Progress = silent,
) -> Model:
    """`vocabulary` closes the word list. `for_library` says that the examples are only the pictures that
    people happened to tag; an open word list then has the built-in words too, which `own_words` keeps from
    becoming tags. `untagged` is a sample of a library's other pictures. Themes keep the IDs that
    they had in `previous`; the papers' new clusters are numbered above its own and above `themes_issued`.
    It also tells which keywords are newer than the others. `kept_themes` are themes whatever the
    pictures are."""
    chosen, coding, in_library = find_method(method), coding or Coding(), for_library or bool(untagged)
    identity = WordIdentity(vocabulary, word_list if in_library or vocabulary else kept_apart(examples))
    is_untrained = not any(identity.allows(word) for example in examples for word in example.keywords)
    by_meaning = for_library or (bool(vocabulary) and (in_library or is_untrained))
    words = LabelSpace.of(examples, identity, by_meaning, encoder, progress)
    judgement = None
    if in_library:
        judgement = Judgement.of(examples, untagged, words.label_index, chosen.whitening, encoder, progress)
    describing = [e for e in examples if (judgement.describes(e) if judgement else e.keywords)]
    words = words.scoring(word for example in describing for word in example.keywords)

    pictures = TrainingSet.of(examples, describing, encoder.dimensions)
    keys, features = _with_sample(pictures, untagged)
    by_key = {example.key: example for example in (*examples, *untagged)}
    origins = origins_of(by_key[key] for key in keys)
    regions = {example.key: example.regions for example in examples if example.regions is not None}
    said = pictures.labels(words.label_index, len(words.all))
    labels = csr_array(said[: pictures.keyworded, : len(words.own.words)])
    if in_library and words.zero_shot:
        words = replace(words, zero_shot=words.zero_shot.in_library(features))
    fallback = words.fallback

    progress("Finding themes", 0, 1)
    grouped = ThemeTraining.start(
        keys, features, said, words.all, words.listed or words.own, fallback, encoder, coding.theme_cut
    )
    theme_of = grouped.group_of
    dictionary = Dictionary.build(features, pictures.keyworded, theme_of, coding, chosen.whitening)
    progress("Finding themes", 1, 1)

    advice = tuple(advise(encoder, words.own.words, words.outside))
    report = Report(len(examples), len(words.all), int(theme_of.max(initial=-1)) + 1, advice=advice)
    report = replace(report, threshold=checked_threshold(threshold))
    learned, ranking = None, Ranking.plain()
    if labels.nnz:
        held = HeldOut.of(pictures, regions, origins, dictionary, labels, progress)
        fitted = dictionary, labels, pictures.context[: pictures.keyworded], words.own, bool(vocabulary)
        context = FitContext(*fitted, encoder, held.rows, held.queries, held.groups, progress)
        trained = chosen.train(context)
        ranking = trained.ranking
        if judgement:
            earlier = previous.snapshot if previous else None
            preceded = pictures_before(pictures, labels, words.label_index, earlier)
            partial = partial_words(context, judgement, trained.held_out, held.bursts, origins, preceded)
            propagated = 1 - scorer_shares(dictionary, labels, held.bursts)
            learned = Learned(trained.scorer, labels, np.empty(0, np.int64), propagated, held.groups, partial)
        else:
            learned, report = _judged_alone(chosen, context, trained, report)

    spread = judgement.spread(words.all, said, learned, own_words) if judgement else None
    hidden = learned.non_visual if learned else np.empty(0, np.int64)
    hidden = np.flatnonzero(spread.log_odds < NON_VISUAL) if spread else hidden
    non_visual = np.setdiff1d(hidden, fallback.columns if fallback else []).astype(int)
    banned = np.flatnonzero([identity.is_banned(word) for word in words.all])
    no_themes = np.union1d(non_visual, banned)
    history = _theme_history(previous, themes_issued, kept_themes)
    found = grouped.finish(dictionary, no_themes, history, bool(chosen.words_a_picture) and not in_library)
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
        word_list=identity.word_list,
        namesakes=tuple(sorted(words.label_index.namesakes)),
        origins=origins,
        spread=spread,
    )
    return Model(replace(snapshot, report=_completed(snapshot, non_visual, regions, progress)))


def _with_sample(pictures: TrainingSet, untagged: Sequence[Example]) -> tuple[tuple[str, ...], Floats]:
    if not untagged:
        return pictures.keys, pictures.features
    sample = np.array([example.features for example in untagged], np.float16)
    return (*pictures.keys, *(each.key for each in untagged)), np.concatenate([pictures.features, sample])


def _judged_alone(
    method: Method, context: FitContext, trained: Trained, report: Report
) -> tuple[Learned, Report]:
    """Outside a library, words and quality are judged by the keyworded pictures alone."""
    words, none = context.vocabulary.words, np.empty(0, np.int64)
    # The papers' methods score every word as their papers do.
    distinct = np.unique(context.groups[context.rows], return_index=True)[1]
    non_visual = (
        none
        if method.words_a_picture
        else non_visual_words(trained.held_out[distinct], context.truth[distinct])
    )
    if len(distinct) > 1 and context.truth.any():
        scores = mute(trained.held_out, non_visual)
        quality, by_word = quality_of(words, scores, context.truth, trained.ranking, report.threshold)
        report = replace(report, quality=quality, by_word=by_word)
    learned = Learned(
        trained.scorer, context.labels, non_visual, np.zeros(len(words), np.float32), context.groups
    )
    return learned, report


def _completed(
    snapshot: Snapshot, non_visual: Ints, regions: Mapping[str, Ints], progress: Progress
) -> Report:
    """The report, with what only the finished model can tell."""
    report = replace(snapshot.report, unseen_words=Model(snapshot).unspread(non_visual))
    if snapshot.spread and (measured := held_out_quality(snapshot, regions=regions, progress=progress)):
        return replace(report, quality=measured[0], by_word=measured[1])
    return report


def _theme_history(previous: Model | None, issued: int, kept: Sequence[Kept]) -> History:
    if previous is None:
        return History(issued=issued, kept=kept)
    old = previous.snapshot
    return History(old.themes, old.keys, old.theme_members, max(issued, old.themes_issued), kept)
