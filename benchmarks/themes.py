"""Measures the themes that people browse, by people's labels.

python -m benchmarks.themes [quality] [growth] [odd] [--trees]

The libraries are drawn from the dev photos first, and filled up with training photos. `--split train` uses
training photos alone: the constants in annotator/themes were chosen there.
"""

import argparse
import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from sklearn.cluster import KMeans

from annotator.annotation import Theme
from annotator.arrays import Ints
from annotator.encoders import load_encoder
from annotator.encoders.pipeline import encode_files
from annotator.examples import Example
from annotator.labels import read_labels
from annotator.labels.english import FUNCTION_WORDS
from annotator.model.model import Model
from annotator.themes.naming import paths
from annotator.themes.succession import Kept
from annotator.training import train
from annotator.words.matching import fold
from annotator.words.vocabulary import built_in_vocabulary
from benchmarks.datasets import TEST_SPLITS, data_folder, examples_with_regions, heading, row
from indexer.models.training_data import SAMPLE

LIBRARIES = {"flickr8k": (300, 1000, 6000), "coco": (300, 1000, 3000), "corel5k": (4500,)}
NAMED = 10

# COCO labels objects only. These are the scenes and sports that an object stands for. Model-labelled.
COCO_MEANS = {
    "remote": "remote control", "mouse": "computer mouse", "sports ball": "ball", "skis": "skiing",
    "snowboard": "snowboarding", "skateboard": "skateboarding", "surfboard": "surfing",
    "tennis racket": "tennis", "baseball bat": "baseball", "baseball glove": "baseball",
    "kite": "flying a kite", "toilet": "bathroom", "sink": "bathroom", "oven": "kitchen",
    "refrigerator": "kitchen", "microwave": "kitchen", "bed": "bedroom", "couch": "living room",
}  # fmt: skip


@dataclass(frozen=True)
class Library:
    dataset: str
    pictures: Sequence[Example]
    model: Model

    @classmethod
    def of(
        cls,
        dataset: str,
        pictures: Sequence[Example],
        previous: Model | None = None,
        kept: Sequence[Kept] = (),
    ) -> "Library":
        """Only Corel's pictures come with their keywords."""
        keyworded = pictures if dataset == "corel5k" else []
        untagged = (
            [] if keyworded else [Example(picture.key, picture.features) for picture in pictures[:SAMPLE]]
        )
        model = train(
            keyworded,
            load_encoder("clip"),
            for_library=True,
            untagged=untagged,
            previous=previous,
            kept_themes=kept,
        )
        return cls(dataset, pictures, model)

    def weights(self) -> list[dict[str, float]]:
        """Each picture's themes as tagging gives them, with those above."""
        above = {path[-1].id: path for path in paths(self.model.themes)}
        found = []
        for picture in self.pictures:
            given = picture.words if self.dataset == "corel5k" else ()
            found.append(weights := defaultdict(float))
            for theme in self.model.annotate(
                picture.features, picture.key, given, (), picture.regions
            ).themes:
                for each in above[theme.id]:
                    weights[each.id] += theme.weight
        return found


def photos(dataset: str, split: str) -> list[Example]:
    splits = ["train"] if split == "train" else [TEST_SPLITS.get(dataset, "dev"), "train"]
    parts = [examples_with_regions(dataset, each) for each in splits]
    return [part[at] for part in parts for at in np.random.default_rng(0).permutation(len(part))]


def stems(text: str) -> tuple[str, ...]:
    """So that "skiing", "skier" and "skis" meet."""

    def stem(word: str) -> str:
        word = re.sub(r"(?<=\w{3})(ing|er|ist|ed)$", "", fold(word))
        return re.sub(r"(?<=\w\w)(\w)\1$", r"\1", re.sub(r"(?<=\w{3})e$", "", word))

    return tuple(map(stem, re.findall("[a-z]+", text.lower())))


@cache
def captions() -> dict[str, list[str]]:
    found = defaultdict(list)
    for split in ("train", "dev"):
        with (data_folder() / "flickr8k" / f"{split}_captions.csv").open(encoding="utf-8") as file:
            for line in csv.DictReader(file):
                found[line["path"]].append(line["caption"])
    return found


@cache
def implied() -> dict[tuple[str, ...], set[tuple[str, ...]]]:
    """What a word or its synonym says: itself, and the words above it."""
    vocabulary, found = built_in_vocabulary(), defaultdict(set)
    for word in vocabulary.words:
        for name in (word, *vocabulary.synonyms(word)):
            found[stems(name)] |= set(map(stems, (word, *vocabulary.broader(word))))
    return found


def true_words(dataset: str, picture: Example) -> set[tuple[str, ...]]:
    """By its labels, or in Flickr8k by any of its five captions."""
    said = set(map(stems, picture.words))
    if dataset == "coco":
        said |= {stems(COCO_MEANS[word]) for word in picture.words if word in COCO_MEANS}
    for words in map(stems, captions()[picture.key] if dataset == "flickr8k" else ()):
        said |= {words[at : at + length] for length in (1, 2, 3) for at in range(len(words))}
    return said.union(*(implied().get(word, ()) for word in said))


def distinct(themes: Sequence[Theme]) -> float:
    """The share of themes that have under half of their label's content words in common with each sibling."""
    words = {theme.id: set(stems(theme.label)) - set(stems(" ".join(FUNCTION_WORDS))) for theme in themes}
    alike = {
        theme.id
        for pair in combinations(themes, 2)
        for theme in pair
        if pair[0].parent == pair[1].parent
        and 2 * len(words[pair[0].id] & words[pair[1].id]) >= len(words[theme.id]) > 0
    }
    return 1 - len(alike) / len(themes)


def purity_and_coverage(groups: Ints, pictures: Sequence[Example]) -> tuple[float, float]:
    """The share of grouped pictures that have their group's commonest label; and the share of all labels
    that lie in the one group that has most of that label. A picture in no group counts against the second."""
    words = {word: at for at, word in enumerate({word for picture in pictures for word in picture.words})}
    counts = np.zeros((groups.max() + 2, len(words)))
    for group, picture in zip(groups, pictures, strict=True):
        counts[group, [words[word] for word in picture.words]] += 1
    return counts[:-1].max(axis=1).sum() / np.sum(groups >= 0), counts[:-1].max(axis=0).sum() / counts.sum()


def top_truths(library: Library, weights: list[dict[str, float]]) -> dict[Theme, list[bool]]:
    """For each top theme whose word people's labels can have, whether it is true of each of its pictures."""
    true = [true_words(library.dataset, picture) for picture in library.pictures]
    judged = set().union(*true)
    return {
        theme: [
            stems(theme.words[0]) in words
            for words, own in zip(true, weights, strict=True)
            if theme.id in own
        ]
        for theme in library.model.themes
        if not theme.parent and (library.dataset != "coco" or stems(theme.words[0]) in judged)
    }


def libraries(options: argparse.Namespace) -> Iterable[tuple[str, list[Example]]]:
    for dataset in options.datasets:
        for size in LIBRARIES[dataset]:
            if size <= options.most:
                yield dataset, photos(dataset, options.split)[:size]


def quality(options: argparse.Namespace) -> None:
    columns = ("Top", "All", "In a theme", "Distinct", "Word true", "By theme", "Dogs held")
    heading("Library", *columns, "Purity", "k-means", "Coverage", "k-means")
    for dataset, pictures in libraries(options):
        library = Library.of(dataset, pictures)
        themes, weights = library.model.themes, library.weights()
        tops = [theme.id for theme in themes if not theme.parent]
        groups = np.array([np.argmax([own.get(id, 0) for id in tops]) if own else -1 for own in weights])
        features = np.array([picture.features for picture in pictures])
        means = KMeans(len(tops), n_init=3, random_state=0).fit_predict(features)
        ours, theirs = (purity_and_coverage(each, pictures) for each in (groups, means))
        truths = top_truths(library, weights)
        dog = next((theme.id for theme in themes if theme.words[-1] == "dog"), None)
        held = [dog in own for own, picture in zip(weights, pictures, strict=True) if "dog" in picture.words]
        row(
            f"{dataset}, {len(pictures):,}",
            len(tops),
            len(themes),
            np.mean(groups >= 0),
            distinct(themes),
            np.mean(np.concatenate(list(truths.values()))),
            np.mean([np.mean(each) for each in truths.values() if each]),
            np.mean(held) if held else "",
            *(figure for pair in zip(ours, theirs, strict=True) for figure in pair),
        )
        if options.trees:
            print_tree(themes, truths)


def print_tree(themes: Sequence[Theme], truths: dict[Theme, list[bool]]) -> None:
    def beneath(parent: Theme) -> str:
        children = [f"{each.label} {each.size}{beneath(each)}" for each in themes if each.parent == parent.id]
        return f" ({', '.join(children)})" if children else ""

    for top in (theme for theme in themes if not theme.parent):
        true = f" [{np.mean(truths[top]):.0%} of {len(truths[top])}]" if truths.get(top) else ""
        print(f"    {top.label} {top.size}{true}{beneath(top)}")


def growth(options: argparse.Namespace) -> None:
    heading(
        "Library doubles to", "Top IDs kept", "All IDs kept", "Kept or led on", "Named themes kept in place"
    )
    for dataset, pictures in libraries(options):
        half = Library.of(dataset, pictures[: len(pictures) // 2]).model
        whole = Library.of(dataset, pictures, half).model
        alive = {theme.id for theme in whole.themes}
        answered = alive.union(*(theme.formerly for theme in whole.themes))
        # The smallest are the likeliest to go.
        named = sorted(paths(half.themes), key=lambda path: path[-1].size)[:NAMED]
        kept = [Kept(theme) for theme in dict.fromkeys(theme for path in named for theme in path)]
        places = {(each.id, each.parent) for each in Library.of(dataset, pictures, half, kept).model.themes}
        row(
            f"{dataset}, {len(pictures):,}",
            np.mean([theme.id in alive for theme in half.themes if not theme.parent]),
            np.mean([theme.id in alive for theme in half.themes]),
            np.mean([theme.id in answered for theme in half.themes]),
            np.mean([(path[-1].id, path[-1].parent) in places for path in named]),
        )


def odd(options: argparse.Namespace) -> None:
    heading("1,000 photos and", "In a theme of photos", "In a theme of their own", "In none")
    ordinary = photos("flickr8k", options.split)[:1000]
    rows = read_labels(data_folder() / "figures" / f"{options.split}.csv").rows
    for count in (3, 30):
        encoded = encode_files(load_encoder("clip"), (figure.path for figure in rows[:count]))
        figures = [Example(str(each.path), each.features, regions=each.regions) for each in encoded]
        library = Library.of("flickr8k", [*ordinary, *figures])
        weights = library.weights()
        of_photos = {id for own in weights[:1000] for id in own}
        kinds = [2 if not own else int(of_photos.isdisjoint(own)) for own in weights[1000:]]
        row(f"{count} figures", *np.bincount(kinds, minlength=3).tolist())
        if options.trees:
            print_tree([theme for theme in library.model.themes if theme.id not in of_photos], {})


def main() -> None:
    parts: dict[str, Callable[[argparse.Namespace], None]] = {
        "quality": quality,
        "growth": growth,
        "odd": odd,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--split", choices=("train", "dev"), default="dev")
    parser.add_argument("--datasets", nargs="+", default=list(LIBRARIES))
    parser.add_argument("--most", type=int, default=6000, help="leave out larger libraries")
    parser.add_argument("--trees", action="store_true", help="print each library's themes")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
