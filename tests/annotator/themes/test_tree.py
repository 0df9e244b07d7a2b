from collections import Counter

import numpy as np
import pytest

from annotator.errors import ThemetagError
from annotator.examples import Example
from annotator.themes.naming import paths
from annotator.training import train
from tests.annotator.synthetic import Mute, collection, scores, shot


def families(count, kinds):
    return [
        Example(
            f"{f}-{k}-{seed}", shot(f"family{f}", f"kind{f}-{k}", seed=seed), (f"family{f}", f"kind{f}-{k}")
        )
        for f in range(count)
        for k in range(kinds)
        for seed in range(2)
    ]


def test_a_few_themes_need_no_branches():
    assert {theme.parent for theme in train(list(collection(60, subjects=("dog", "cat"))), Mute).themes} == {
        None
    }


def test_two_thousand_themes_are_four_levels_of_a_dozen():
    model = train(families(40, 50), Mute, method="multisc")
    children = Counter(theme.parent for theme in model.themes)
    assert model.report.themes == 2000
    assert max(map(len, paths(model.themes))) == 4
    assert (
        max(children[branch.id] for branch in model.themes if branch.parent is None) <= 12 >= children[None]
    )
    assert min(children.values()) >= 2
    assert len({theme.id for theme in model.themes}) == len(model.themes)
    for branch in model.themes[2000:]:
        assert branch.size == sum(theme.size for theme in model.themes if theme.parent == branch.id)


def tops(model):
    return {theme.label.lower().split(", ")[0]: theme.id for theme in model.themes if theme.parent is None}


@pytest.mark.parametrize("method", ["fused", "multisc"])
def test_branches_gather_related_themes_and_keep_their_ids(method):
    pictures = families(6, 6)
    model = train(pictures, Mute, method=method)
    assert set(tops(model)) == {f"family{f}" for f in range(6)}
    assert tops(train(pictures[:1:-1], Mute, method=method, previous=model)) == tops(model)


def test_a_given_branch_holds_a_pictures_themes_and_lifts_its_words():
    model, torn = train(families(6, 6), Mute), shot("family1", "family2")
    branch = tops(model)["family2"]
    parents = {theme.id: theme.parent or theme.id for theme in model.themes}
    assert {parents[theme.id] for theme in model.score(torn, given_theme=branch).themes} == {branch}
    assert scores(model, torn, given_theme=branch)["family2"] > scores(model, torn)["family2"]
    with pytest.raises(ThemetagError, match="no theme t999"):
        model.score(np.ones(64), given_theme="t999")
