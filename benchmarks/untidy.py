"""Learning in untidy libraries made from Corel-5k, Flickr8k and COCO.

python -m benchmarks.untidy [albums] [kinds] [figures] [teaching] [retraining] [arrivals] [removals]

Libraries are drawn from the training rows, and new photos are the test rows. A word named "Rex" is one of the
data's words under a name that the text encoder cannot read.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from annotator.annotation import SEARCHABLE, SHOWN
from annotator.arrays import Flags, Floats, unit
from annotator.encoders import load_encoder
from annotator.examples import Example
from annotator.model.batch import EncodedPicture
from annotator.model.model import Model
from annotator.training import train
from annotator.words.identity import OPEN
from annotator.words.word_list import EMPTY_WORD_LIST
from benchmarks.datasets import examples_with_regions, heading, row, run_parts
from benchmarks.removal_fit import mistakes

NEW_PHOTOS = {"corel5k": "test", "flickr8k": "dev", "coco": "dev"}
VISIBLE = {"corel5k": "flowers", "flickr8k": "dog", "coco": "train"}
FRAME_NOISE = 0.27
"""Frames then have a cosine of 0.95, as crops of 80 to 97% of one photo have."""


def drawn(dataset: str, size: int, seed: int = 0) -> list[Example]:
    pictures = examples_with_regions(dataset, "train")
    return [pictures[i] for i in np.random.default_rng(seed).permutation(len(pictures))[:size]]


def new_photos(dataset: str) -> list[Example]:
    return examples_with_regions(dataset, NEW_PHOTOS[dataset])[:500]


def library(
    pictures: Sequence[Example], keywords: dict[str, tuple[str, ...]], previous: Model | None = None
) -> Model:
    return trained([replace(picture, words=keywords.get(picture.key, ())) for picture in pictures], previous)


def trained(pictures: Sequence[Example], previous: Model | None = None) -> Model:
    tagged, untagged = (
        [p for p in pictures if bool(p.words or p.rejected) == kind] for kind in (True, False)
    )
    model = train(tagged, load_encoder("clip"), for_library=True, untagged=untagged, previous=previous)
    regions = {picture.key: picture.regions for picture in pictures}
    return Model(model.snapshot, regions=lambda keys: {key: regions[key] for key in keys})


def scores(model: Model, pictures: Sequence[Example], words: Sequence[str]) -> Floats:
    """Those too low for a hit are 0."""
    tagged = model.annotate_all([EncodedPicture(p.features, p.key, regions=p.regions) for p in pictures])
    # The best of a word's spellings comes last.
    found = [{OPEN.key(tag.word): tag.score for tag in reversed(each.annotation.tags)} for each in tagged]
    return np.array([[own.get(OPEN.key(word), 0) for word in words] for own in found])


def truth(pictures: Sequence[Example], words: Sequence[str]) -> Flags:
    keys = [set(map(OPEN.key, picture.words)) for picture in pictures]
    return np.array([[OPEN.key(word) in own for word in words] for own in keys])


def precision_recall(shown: Flags, true: Flags) -> tuple[float, float]:
    return float((shown & true).sum() / max(shown.sum(), 1)), float((shown & true).sum() / true.sum())


def commonest(pictures: Sequence[Example], least: int) -> list[str]:
    """The words of so many pictures or more, rarest first."""
    counts = Counter(word for picture in pictures for word in picture.words)
    return sorted((word for word in counts if counts[word] >= least), key=lambda word: (counts[word], word))


def albums() -> None:
    """450 photos: half of one subject's, or 20, have "Rex", some at random "Holiday", and as many that look
    alike "Scotland". Those were taken in one week."""
    heading("Data, pictures an album", "Holiday shown", "Scotland shown", "Rex: precision", "recall")
    for dataset, visible in VISIBLE.items():
        for count in (0, 3, 7, 8, 20, 60, 120):
            pictures = drawn(dataset, 450)
            keywords = {p.key: ("Rex",) for p in [p for p in pictures if visible in p.words][::2][:20]}
            rest = [picture for picture in pictures if picture.key not in keywords]
            alike = sorted(rest, key=lambda picture: -picture.features @ rest[0].features)[: 2 * count : 2]
            week = {p.key: datetime(2019, 7, 1) + timedelta(days=7) * i / count for i, p in enumerate(alike)}
            keywords |= dict.fromkeys(week, ("Scotland",))
            keywords |= {
                p.key: ("Holiday",) for p in [p for p in rest if p.key not in week][-count:] if count
            }
            dated = [replace(picture, taken=week.get(picture.key)) for picture in pictures]
            others = [picture for picture in pictures if picture.key not in keywords]
            shown = scores(library(dated, keywords), others, ("Holiday", "Scotland", "Rex")) >= SHOWN
            rex = precision_recall(shown[:, 2], truth(others, [visible])[:, 0])
            row(f"{dataset}, {count}", *shown[:, :2].mean(axis=0).tolist(), *rex)


def kinds() -> None:
    """In 1,000 photos, a few subjects have a keyword on 15 pictures each, and nothing else has any."""
    heading("Data, subjects", "Precision", "Recall")
    for dataset in NEW_PHOTOS:
        pictures, new = drawn(dataset, 1000), new_photos(dataset)
        for count in (2, 5, 12):
            words = commonest(pictures, 30)[:count]
            keywords: dict[str, tuple[str, ...]] = {}
            for number, word in enumerate(words):
                for picture in [picture for picture in pictures if word in picture.words][:15]:
                    keywords[picture.key] = (*keywords.get(picture.key, ()), f"Rex{number}")
            shown = scores(library(pictures, keywords), new, [f"Rex{n}" for n in range(count)]) >= SHOWN
            row(f"{dataset}, {count}", *precision_recall(shown, truth(new, words)))


def figures() -> None:
    """1,000 photos, of which some are keyworded. Untidy ones also have an album of 60, a third of the
    keywords capitalised, a fifth in the plural, and ten captions that say nothing.
    Figures from 50 photos vary, so there are three such draws."""
    heading("Data, keyworded", "Library", "Reported precision", "On new photos", "Recall", "Album shown")
    for dataset in NEW_PHOTOS:
        for count, seed in ((50, 0), (50, 1), (50, 2), (300, 0)):
            pictures, new = drawn(dataset, 1000, seed), new_photos(dataset)
            clean = {picture.key: picture.words for picture in pictures[:count]}
            untidy = _untidy(pictures, clean)
            frames = _frames(pictures[:count], pictures)
            bursts = untidy | {frame.key: untidy[frame.key.partition("#")[0]] for frame in frames}
            for name, case in {
                "untidy": (pictures, untidy),
                "with bursts": (frames + pictures, bursts),
            }.items():
                model = library(*case)
                judged, quality = [each.word for each in model.report.by_word], model.report.quality
                words = sorted({word for each in clean.values() for word in each})
                shown = scores(model, new, [*words, "Holiday"]) >= SHOWN
                true, counted = truth(new, words), np.isin([*map(OPEN.key, words)], [*map(OPEN.key, judged)])
                precision = (
                    precision_recall(shown[:, :-1][:, counted], true[:, counted])[0] if quality else "-"
                )
                recall, album = precision_recall(shown[:, :-1], true)[1], float(shown[:, -1].mean())
                row(
                    f"{dataset}, {count}",
                    name,
                    quality.precision_shown if quality else "-",
                    precision,
                    recall,
                    album,
                )


def teaching() -> None:
    """In 1,000 untagged photos, each built-in word of 15 or more is taught under a new name, on five."""
    heading("Data", "Words", "Precision", "Recall", "Recall of hits")
    for dataset in NEW_PHOTOS:
        pictures, new = drawn(dataset, 1000), new_photos(dataset)
        words = [word for word in commonest(pictures, 15) if OPEN.meaning(word) and truth(new, [word]).any()]
        model, names = library(pictures, {}), [f"Rex{number}" for number in range(len(words))]
        said: dict[str, tuple[str, ...]] = {}
        for name, word in zip(names, words, strict=True):
            for picture in [picture for picture in pictures if word in picture.words][:5]:
                said[picture.key] = (*said.get(picture.key, ()), name)
                model.teach(replace(picture, words=said[picture.key], keyworded=False))
        found, true = scores(model, new, names), truth(new, words)
        recalls = (
            (((found >= least) & true).sum(axis=0) / true.sum(axis=0)).mean() for least in (SHOWN, SEARCHABLE)
        )
        row(dataset, len(words), precision_recall(found >= SHOWN, true)[0], *map(float, recalls))


def retraining() -> None:
    """In 600 photos, 400 of them keyworded, words are taught on five pictures each."""
    heading("Data", "Recall before", "After a training", "Precision before", "After")
    for dataset in NEW_PHOTOS:
        pictures, new = drawn(dataset, 600), new_photos(dataset)
        words = commonest(pictures, 15)[:10]
        keywords = {p.key: tuple(word for word in p.words if word not in words) for p in pictures[:400]}
        model, said = library(pictures, keywords), {}
        for number, word in enumerate(words):
            for picture in [picture for picture in pictures if word in picture.words][:5]:
                own = keywords.get(picture.key, ())
                taught = (*said.get(picture.key, picture).taught, f"Rex{number}")
                said[picture.key] = replace(picture, words=own + taught, taught=taught, keyworded=bool(own))
                model.teach(said[picture.key])
        again = trained(
            [said.get(p.key) or replace(p, words=keywords.get(p.key, ())) for p in pictures], model
        )
        names, true = [f"Rex{number}" for number in range(len(words))], truth(new, words)
        before, after = (precision_recall(scores(each, new, names) >= SHOWN, true) for each in (model, again))
        row(dataset, before[1], after[1], before[0], after[0])


def arrivals() -> None:
    """In 600 keyworded photos, ten new names come as keywords, on five pictures each."""
    heading(
        "Data",
        "Recall before",
        "After a training",
        "And another",
        "With no history",
        "Precision before",
        "After",
    )
    for dataset in NEW_PHOTOS:
        pictures, new = drawn(dataset, 600), new_photos(dataset)
        words = commonest(pictures, 15)[:10]
        keywords = {p.key: tuple(word for word in p.words if word not in words) for p in pictures}
        model, names = library(pictures, keywords), [f"Rex{number}" for number in range(len(words))]
        for name, word in zip(names, words, strict=True):
            for picture in [picture for picture in pictures if word in picture.words][:5]:
                keywords[picture.key] += (name,)
                model.teach(replace(picture, words=keywords[picture.key]))
        again = library(pictures, keywords, model)
        models = model, again, library(pictures, keywords, again), library(pictures, keywords)
        found = [precision_recall(scores(each, new, names) >= SHOWN, truth(new, words)) for each in models]
        row(dataset, *(recall for _, recall in found), found[0][0], found[1][0])


def removals() -> None:
    """A built-in word is removed from five of an untagged library's photos that show it without having it:
    photos of one kind, or any. The library is the test rows, since the weights were fitted on the others."""
    lost = "Wrong tags lost", "Right tags lost"
    heading("Data, removed from", "Words", *lost, *(f"After a training: {each.lower()}" for each in lost))
    for dataset, split in NEW_PHOTOS.items():
        pictures = examples_with_regions(dataset, split)
        model, words = library(pictures, {}), commonest(pictures, 8)
        shown = dict(zip(words, scores(model, pictures, words).T >= SHOWN, strict=True))
        for is_of_a_kind in (True, False):
            cases = {m.word: m for m in mistakes(pictures, shown) if bool(m.kind) == is_of_a_kind}
            said, taught = (
                [replace(p, words=(), keyworded=False) for p in pictures],
                model.under(EMPTY_WORD_LIST),
            )
            for word, mistake in cases.items():
                for number in np.flatnonzero(mistake.wrong)[:5]:
                    said[number] = replace(said[number], rejected=(*said[number].rejected, word))
                    taught.teach(said[number])
            figures = []
            for each in (taught, trained(said, model)) if cases else ():
                gone = scores(each, pictures, [*cases]).T < SHOWN
                pairs = zip(gone, cases.values(), strict=True)
                figures += np.mean(
                    [(g[m.wrong][5:].mean(), g[m.right].mean()) for g, m in pairs], axis=0
                ).tolist()
            row(f"{dataset}, {'one kind' if is_of_a_kind else 'any'}", len(cases), *figures)


def _untidy(pictures: Sequence[Example], keywords: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    random = np.random.default_rng(0)

    def spelt(word: str) -> str:
        plural = f"{word}s" if random.random() < 0.2 and OPEN.key(f"{word}s") == OPEN.key(word) else word
        return plural.capitalize() if random.random() < 1 / 3 else plural

    untidy = {key: tuple(map(spelt, words)) for key, words in keywords.items()}
    untidy |= {picture.key: ("Holiday",) for picture in pictures[-60:]}
    chatter = ["lovely", "day", "last", "visit", "great", "time"]
    return untidy | {
        p.key: tuple(random.choice(chatter, 2, replace=False).tolist()) for p in pictures[-70:-60]
    }


def _frames(shots: Sequence[Example], pictures: Sequence[Example]) -> list[Example]:
    """Three more frames of each shot, moved in directions in which real photos differ."""
    random, features = np.random.default_rng(0), np.array([picture.features for picture in pictures])
    moves = unit(random.normal(size=(len(shots), 3, len(features))) @ (features - features.mean(axis=0)))
    return [
        replace(shot, key=f"{shot.key}#{number}", features=unit(shot.features + FRAME_NOISE * move))
        for shot, own in zip(shots, moves, strict=True)
        for number, move in enumerate(own)
    ]


if __name__ == "__main__":
    run_parts(__doc__, albums, kinds, figures, teaching, retraining, arrivals, removals)
