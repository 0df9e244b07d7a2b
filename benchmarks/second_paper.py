"""The second paper's experiments, and what the default method takes from it.

python -m benchmarks.second_paper [table] [methods] [given] [diverse]
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

from annotator.annotator import Annotator
from annotator.arrays import Flags, Floats, unit
from annotator.encoders import load_encoder
from annotator.evaluation import evaluate, truth_of
from annotator.examples import Example
from annotator.labels import read_labels
from annotator.labels.captions import caption_words
from annotator.methods.protocol import Given
from annotator.metrics import best_words, f1
from annotator.model.model import Model
from annotator.model.pipeline import encode
from annotator.sparse.coding import Coding
from annotator.training import train
from annotator.words.label_index import LabelIndex
from benchmarks.datasets import TEST_SPLITS, data_folder, examples, heading, row, run_parts

CLUSTER_SIZE = 20
"""A picture's true cluster is the smallest of at least this size around the text most like its own."""
NEAR_SYNONYMS = 0.55
"""The cosine, under a sentence encoder that the product does not use, from which two words count as such."""


@cache
def splits(dataset: str, encoder: str) -> tuple[list[Example], list[Example]]:
    parts = [list(examples(dataset, split, encoder)) for split in ("train", TEST_SPLITS[dataset])]
    if dataset == "figures":
        known = None
        for part, split in zip(parts, ("train", "dev"), strict=True):
            captions = [each.captions for each in read_labels(data_folder() / dataset / f"{split}.csv").rows]
            part[:] = [
                replace(p, words=w) for p, w in zip(part, caption_words(captions, known), strict=True) if w
            ]
            known = {word for picture in parts[0] for word in picture.words}
    return parts[0], parts[1]


def truth(model: Model, pictures: list[Example]) -> Flags:
    return truth_of(pictures, LabelIndex(model.words))


def five_of_the_rest(scores: Floats, true: Flags, given: Iterable[int]) -> Floats:
    """Precision and recall of the five best words, with the given ones left out on both sides."""
    rest = np.delete(np.arange(len(true)), list(given))
    right = (best_words(scores[rest], 5) & true[rest]).sum()
    return np.array([right / 5, right / true[rest].sum()])


def table() -> None:
    """The paper's Table 1, on test pictures that have three words or more. Words are given rarest first."""
    for dataset, encoder in (("corel5k", "clip"), ("figures", "clip"), ("figures", "classic")):
        training, test = splits(dataset, encoder)
        model = train(training, load_encoder(encoder), method="hierarchy")
        dictionary, labels, mapping = (
            model.snapshot.dictionary,
            model.snapshot.learned.labels,
            model.snapshot.learned.scorer.mapping,
        )
        tree, counts = mapping.textual, labels.sum(axis=0)
        present = np.ones(len(dictionary.atoms), bool)
        idf = -np.log(mapping.frequency)
        texts = unit(labels.toarray() * idf)
        results: list[list[Floats]] = [[], [], [], []]
        for picture, true in zip(test, truth(model, test), strict=True):
            if true.sum() < 3:
                continue
            query = next(encode(dictionary, labels, picture.features[None], [False], present))
            path = tree.ancestry[[tree.leaf_of[np.argmax(texts @ (true * idf))]]].indices
            cluster = path[tree.sizes[path] >= CLUSTER_SIZE].max()
            words, members = sorted(np.flatnonzero(true), key=counts.__getitem__), tree.members(cluster)
            unhinted = mapping.score(query, dictionary, labels, Given())
            for result, given in zip(
                results, (Given(), *(Given(words[:n], members) for n in range(3))), strict=True
            ):
                best = mapping.clusters(*mapping.pictures(query, dictionary, labels, given), Coding.alpha)[0][
                    0
                ]
                shared = np.isin(tree.ancestry[[best]].indices[1:], path).sum()
                rankings = (mapping.score(query, dictionary, labels, given), unhinted, counts)
                paths = [shared / max(tree.depths[best], 1), shared / (len(path) - 1)]
                result.append(
                    np.concatenate([paths, *(five_of_the_rest(r, true, given.words) for r in rankings)])
                )
        columns = (
            f"{what} {figure}" for what in ("Cluster", "Words", "No hint", "Commonest") for figure in "PR"
        )
        heading(f"{dataset}, `{encoder}`", *columns)
        for title, result in zip(
            ("Nothing", "Cluster", "Cluster, 1 word", "Cluster, 2 words"), results, strict=True
        ):
            row(title, *np.mean(result, axis=0).tolist())


def methods() -> None:
    sets = [(dataset, encoder) for dataset in ("corel5k", "figures") for encoder in ("clip", "classic")]
    heading("F1@5", *(f"{dataset}, `{encoder}`" for dataset, encoder in sets))

    def commonest(training: list[Example], test: list[Example]) -> float:
        words = [word for word, _ in Counter(word for p in training for word in p.words).most_common()]
        true = truth_of(test, LabelIndex(words))
        return f1(np.broadcast_to(np.arange(len(words)) < 5, true.shape), true)

    row("The five commonest words", *(commonest(*splits(*each)) for each in sets))
    for title, method, coding in (
        ("`hierarchy`", "hierarchy", Coding()),
        ("`hierarchy --alpha 0`", "hierarchy", Coding(alpha=0)),
        ("`multisc`", "multisc", Coding()),
        ("`fused`", "fused", Coding()),
    ):
        models = (
            train(splits(*each)[0], load_encoder(each[1]), method=method, coding=coding) for each in sets
        )
        row(
            title,
            *(evaluate(m, splits(*each)[1]).quality.f1_at_5 for m, each in zip(models, sets, strict=True)),
        )


def given() -> None:
    """Each true word is given in turn, and left out of both rankings."""
    training, test = splits("flickr8k", "clip")
    model, recalls = train(training, load_encoder()), []
    for picture, true in zip(test, truth(model, test), strict=True):
        if true.sum() > 1:
            alone = model.score(picture.features).ranks
            pairs = (
                ((alone, model.score(picture.features, given=[model.words[w]]).ranks), w)
                for w in np.flatnonzero(true)
            )
            recalls.append(
                np.mean([[five_of_the_rest(r, true, [w])[1] for r in both] for both, w in pairs], axis=0)
            )
    heading("Flickr8k, `fused`", "No hint", "One word given")
    row("Recall at 5 of the other words", *np.mean(recalls, axis=0).tolist())


def sentence_vectors(words: list[str]) -> Floats:
    import torch
    from transformers import AutoModel, AutoTokenizer

    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokens = AutoTokenizer.from_pretrained(name)(words, padding=True, return_tensors="pt")
    with torch.no_grad():
        states = AutoModel.from_pretrained(name)(**tokens).last_hidden_state
    return unit((states * tokens["attention_mask"][..., None]).sum(dim=1).numpy())


def diverse() -> None:
    heading(
        "Five tags, `fused`", "Near-synonym pairs a picture", "With `--diverse`", "F1@5", "With `--diverse`"
    )
    for dataset in ("corel5k", "flickr8k"):
        training, test = splits(dataset, "clip")
        model = train(training, load_encoder())
        vectors = dict(zip(model.words, sentence_vectors(list(model.words)), strict=True))
        annotator, scores = Annotator(model), [model.score(picture.features) for picture in test]
        pairs, f1s = [], []
        for varied in (False, True):
            tags = [{tag.word for tag in annotator.choose(each, 5, varied)} for each in scores]
            near = sum(
                vectors[a] @ vectors[b] >= NEAR_SYNONYMS for five in tags for a, b in combinations(five, 2)
            )
            pairs.append(f"{near / len(test):.2f}")
            f1s.append(
                f1(np.array([[word in five for word in model.words] for five in tags]), truth(model, test))
            )
        row(dataset, *pairs, *f1s)


if __name__ == "__main__":
    run_parts(__doc__, table, methods, given, diverse)
