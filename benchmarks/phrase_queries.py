"""Libraries of public pictures, each with queries whose right answers are known."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

import numpy as np
from lemminflect import getAllLemmas

from annotator.arrays import Flags
from annotator.examples import Example
from annotator.labels.english import FUNCTION_WORDS
from annotator.words.matching import fold
from benchmarks import datasets

PICTURES = 1_000
PHRASES = 150
SENTENCES = 300
FEWEST_RIGHT = 6
JOINTS = (" and ", " with a ", " next to a ", " ")

ELSEWHERE = """giraffe, zebra, elephant, penguin, submarine, sushi, microscope, volcano, laptop keyboard,
tractor, red tractor, bowl of soup, stained glass window, chess board, grand piano, hot air balloon,
wedding cake, lighthouse at night, steam locomotive, coral reef, sewing machine, stack of pancakes, kangaroo,
koala in a tree, windmill, cactus, igloo, space shuttle, operating room, typewriter, flamingo, crocodile,
pile of coins, circuit board, egyptian pyramid, jellyfish, combine harvester, bar chart, old map,
pocket watch, violinist, polar bear on ice, spider web, lightning storm, butterfly on a flower, bathroom sink,
toaster oven, ambulance, cargo ship, wine cellar, bookshelf, sleeping lion, green frog, yellow bulldozer,
man playing a harp, woman riding a camel, child holding a snake, cat on a keyboard, dog wearing a wig,
astronaut on the moon"""
"""Model-labelled things that few everyday photos show, for reporting. A library may still name some."""

MORE_ELSEWHERE = Path(__file__).with_name("phrases_absent_more.txt")
ELSEWHERE_FOR_FITTING = Path(__file__).with_name("phrases_absent.txt")
DESCRIBED = Path(__file__).with_name("phrases_described.csv")


@dataclass(frozen=True)
class Collection:
    pictures: list[Example]
    phrases: dict[str, Flags]
    """Which pictures are right for each."""
    sentences: dict[str, Flags]
    absent: list[str]
    more_absent: list[str]
    captions: list[list[str]]
    words: dict[str, Flags]
    """Single words that two pictures or more have."""
    rare: dict[str, Flags]
    """Phrases and nouns that two captions of a picture agree on, and that are right for one or two only."""
    lists: dict[str, Flags] = field(default_factory=dict)
    """Sentences that name all of a photo's objects, however small."""


@dataclass(frozen=True)
class Description:
    sentence: str
    searches: list[str]


def described(dataset: str) -> dict[str, Description]:
    """Model-labelled, for some of a data set's pictures, by their keys."""
    rows = csv.DictReader(DESCRIBED.read_text("utf-8").splitlines()[1:])
    return {
        row["path"]: Description(row["sentence"], row["searches"].split(";"))
        for row in rows
        if row["dataset"] == dataset
    }


def flickr_captions(split: str) -> dict[str, list[str]]:
    written: dict[str, list[str]] = {}
    with (datasets.data_folder() / "flickr8k" / f"{split}_captions.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            written.setdefault(row["path"], []).append(" ".join(re.findall(r"[\w'-]+", row["caption"])))
    return written


def flickr(split: str, part: int = 0, encoder: str = "clip") -> Collection:
    """Phrases are runs of two to five words from the captions. A photo is right if one of its captions has
    all their content words. Sentences are whole captions."""
    pictures = datasets.examples_with_regions("flickr8k", split, encoder)[part * PICTURES :][:PICTURES]
    written = flickr_captions(split)
    captions = [written[picture.key] for picture in pictures]
    bags = [[content(caption) for caption in some] for some in captions]
    runs = Counter(run for some in captions for run in {run for caption in some for run in _runs(caption)})
    random = np.random.default_rng(part)
    common = random.permutation(sorted(run for run, count in runs.items() if count >= FEWEST_RIGHT)).tolist()

    def right(phrase: str) -> Flags:
        wanted = content(phrase)
        return np.array([any(wanted <= bag for bag in some) for some in bags])

    used = Counter(word for some in captions for word in set(" ".join(some).lower().split()))
    words = sorted(word for word, count in used.items() if count >= 3 and content(word))
    rows = random.permutation(len(pictures))[:SENTENCES]
    twice = [Counter(run for caption in some for run in set(_runs(caption, 1))) for some in captions]
    agreed = {run for counts in twice for run, count in counts.items() if count > 1}
    singles = {run for run in agreed if 0 < used[run] <= 2 and set(getAllLemmas(run)) <= {"NOUN"}}
    several = np.random.default_rng(part).permutation(sorted(run for run in agreed if runs[run] == 1))
    named = [set().union(*some) for some in bags]
    rare = {run: right(run) for run in (*several[:PHRASES].tolist(), *sorted(singles))}
    return Collection(
        pictures,
        {phrase: right(phrase) for phrase in common[:PHRASES]},
        {captions[row][random.integers(5)]: np.arange(len(pictures)) == row for row in rows},
        absent_from(named, split),
        more_absent_from(named),
        captions,
        {word: right(word) for word in random.permutation(words)[:PHRASES].tolist()},
        {run: found for run, found in rare.items() if found.sum() <= 2},
    )


def coco(split: str, part: int = 0, encoder: str = "clip") -> Collection:
    """Phrases name two objects, and lists all of a photo's four or more. Pictures with one of ten kinds
    of object are taken out, so that those kinds are absent although their surroundings are not."""
    pictures = datasets.examples_with_regions("coco", split, encoder)[part * PICTURES :][:PICTURES]
    random = np.random.default_rng(part)
    counts = Counter(word for picture in pictures for word in picture.words)
    gone = random.choice(sorted(word for word in counts if counts[word] < 40), 10, replace=False).tolist()
    pictures = [picture for picture in pictures if not set(gone) & set(picture.words)]
    pairs = Counter(pair for picture in pictures for pair in combinations(sorted(picture.words), 2))
    common = random.permutation(sorted(pair for pair, count in pairs.items() if count >= FEWEST_RIGHT))

    def right(words: list[str]) -> Flags:
        return np.array([set(words) <= set(picture.words) for picture in pictures])

    full = [list(picture.words) for picture in pictures if len(picture.words) >= 4][:SENTENCES]
    written, keys = described("coco"), np.array([picture.key for picture in pictures])
    named = [content(" ".join(picture.words)) for picture in pictures]
    descriptions = [(written[key], keys == key) for key in keys.tolist() if key in written]
    return Collection(
        pictures,
        {JOINTS[n % len(JOINTS)].join(pair): right(pair) for n, pair in enumerate(common[:PHRASES].tolist())},
        {each.sentence: found for each, found in descriptions},
        [*gone, *(f"large {word}" for word in gone), *absent_from(named, split)],
        more_absent_from(named),
        [[f"A {' and a '.join(picture.words)} seen on our trip"] for picture in pictures],
        {word: right([word]) for word in counts if word not in gone},
        {text: found for each, found in descriptions for text in each.searches},
        {f"a photo with {', '.join(words[:-1])} and {words[-1]}": right(words) for words in full},
    )


def content(text: str) -> set[str]:
    return {fold(word) for word in text.lower().split() if word not in FUNCTION_WORDS}


def _runs(caption: str, shortest: int = 2) -> list[str]:
    words = caption.lower().split()
    runs = (
        words[start : start + size] for size in range(shortest, 6) for start in range(len(words) - size + 1)
    )
    return [" ".join(run) for run in runs if run[0] not in FUNCTION_WORDS and run[-1] not in FUNCTION_WORDS]


def absent_from(bags: list[set[str]], split: str) -> list[str]:
    return _unnamed(_listed(ELSEWHERE_FOR_FITTING) if split == "train" else ELSEWHERE, bags)


def more_absent_from(bags: list[set[str]]) -> list[str]:
    return _unnamed(_listed(MORE_ELSEWHERE), bags)


def _listed(path: Path) -> str:
    return ",".join(path.read_text("utf-8").splitlines()[1:])


def _unnamed(listed: str, bags: list[set[str]]) -> list[str]:
    things = [" ".join(thing.split()) for thing in listed.split(",")]
    return [thing for thing in things if not any(content(thing) <= bag for bag in bags)]
