from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from annotator.arrays import unit
from annotator.encoders import load_encoder
from annotator.methods.hierarchy.strategy import choose, link_strengths
from annotator.methods.hierarchy.tree import Tree, discriminative
from annotator.themes.cuts import bisect, neighbour_graph
from annotator.training import train
from tests.annotator.synthetic import Mute, collection, scores, shot

# Eight leaves of two pictures each, under a full binary tree.
BALANCED = Tree(
    parents=np.array([-1, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6]),
    order=np.arange(16),
    starts=np.array([0, 0, 8, 0, 4, 8, 12, *range(0, 16, 2)]),
    ends=np.array([16, 8, 16, 4, 8, 12, 16, *range(2, 18, 2)]),
)


def chosen(rows, weights, alpha):
    clusters, strengths = link_strengths(BALANCED, np.array(rows), np.array(weights, float))
    return clusters[choose(BALANCED, clusters, strengths, alpha)].tolist()


@pytest.mark.parametrize("sizes", [(12, 40), (150, 400)])
def test_a_cut_parts_two_groups_of_unequal_size(sizes):
    points = np.array(
        [shot(name, seed=seed) for name, size in zip("ab", sizes, strict=True) for seed in range(size)]
    )
    sides = bisect(neighbour_graph(points), np.arange(len(points)))
    assert sorted(min(sides, key=len)) == list(range(sizes[0]))


def test_children_partition_their_parent_and_equal_pictures_stay_one_leaf():
    tree = Tree.grow(unit(np.array([picture.features for picture in collection(300)] + [shot("copy")] * 50)))
    for parent in set(tree.parents[1:]):
        children = np.flatnonzero(tree.parents == parent)
        assert sorted(np.concatenate([tree.members(child) for child in children])) == sorted(
            tree.members(parent)
        )
    assert len(set(tree.leaf_of[300:])) == 1
    assert np.sort(tree.sizes[tree.leaves])[-2] <= 10


def test_discriminative_features_are_the_few_that_carry_the_divergence():
    assert discriminative(np.array([0.01, 6, 0.02, 3, 0.1])).tolist() == [False, True, False, True, False]


def test_the_annotation_is_specific_when_sure_and_general_when_not():
    assert chosen([0, 1], [1, 1], alpha=0) == [7]
    assert chosen([0, 2], [1, 1], alpha=0) == [3]


def test_diversity_prefers_a_far_cluster_to_a_stronger_near_one():
    rows, weights = [0, 4, 14], [10, 4, 3.5]
    assert chosen(rows, weights, alpha=0)[:2] == [7, 9]
    assert chosen(rows, weights, alpha=0.3)[:2] == [7, 14]


def test_a_known_word_or_theme_settles_what_looks_cannot():
    pictures = [
        replace(p, words=("cake", *(("candle", "party") if i % 2 else ("wedding", "bride"))))
        if p.words == ("cake",)
        else p
        for i, p in enumerate(collection(800))
    ]
    model, cake = train(pictures, Mute, method="hierarchy"), shot("cake")
    wedding = next(theme.id for theme in model.themes[: model.report.themes] if "bride" in theme.label)
    with_candle, in_theme = scores(model, cake, given=["candle"]), scores(model, cake, given_theme=wedding)
    assert with_candle["party"] > with_candle["bride"]
    assert in_theme["bride"] > in_theme["party"]


def test_surrounding_text_shapes_the_textual_hierarchy_but_is_never_a_tag():
    pictures = [replace(p, words=("figure",), context=p.words[:1]) for p in collection(120)]
    model = train(pictures, Mute, method="hierarchy")
    tree = model.snapshot.learned.scorer.mapping.textual
    assert list(model.words) == ["figure"]
    assert (
        np.mean([len({pictures[row].context for row in tree.members(leaf)}) == 1 for leaf in tree.leaves])
        > 0.8
    )


def test_classic_features_tell_textures_apart_with_no_download():
    def stripes(across, shift):
        picture = Image.new("RGB", (200, 150), "white")
        for at in range(shift, 200, 16):
            ImageDraw.Draw(picture).line((0, at, 200, at) if across else (at, 0, at, 150), "navy", 6)
        return picture

    encoder = load_encoder("classic")
    features = encoder.encode(
        [stripes(True, 0), stripes(True, 5), stripes(False, 0), Image.new("RGB", (1, 1))]
    )
    assert features.shape == (4, encoder.dimensions) and np.isfinite(features).all()
    assert features[0] @ features[1] > features[0] @ features[2] + 0.2
