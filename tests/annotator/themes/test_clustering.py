import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

from annotator.sparse.tables import word_table
from annotator.themes import clustering
from annotator.themes.clustering import cluster, drop_small, find_themes, tf_idf
from benchmarks.datasets import keyword_table


def descriptions(count, seed):
    """Real weights, so that no two distances tie."""
    random = np.random.default_rng(seed)
    counts = (random.random((count, 40)) < 1 / np.arange(2, 42)) * random.random((count, 40))
    return tf_idf(csr_array(counts[counts.any(axis=1)]))


def by_scipy(rows, cut):
    return fcluster(linkage(rows.toarray(), "average", "cosine"), cut, "distance")


def test_weights_are_counts_over_the_number_of_descriptions_with_the_word():
    rows = tf_idf(csr_array([[1, 1, 0], [1, 0, 0], [2, 0, 1], [1, 0, 1]])).toarray()
    np.testing.assert_allclose(rows[0], np.array([1 / 4, 1, 0]) / np.hypot(1 / 4, 1), rtol=1e-6)
    np.testing.assert_allclose(rows[2], np.array([1, 0, 1]) / np.sqrt(2), rtol=1e-6)


@pytest.mark.parametrize("cut", [0.1, 0.3, 0.7])
def test_one_block_is_scipys_average_linkage(cut):
    rows = descriptions(400, seed=1)
    assert adjusted_rand_score(cluster(rows, cut, np.arange(rows.shape[0])), by_scipy(rows, cut)) == 1


def test_many_blocks_come_close_to_it(monkeypatch):
    monkeypatch.setattr(clustering, "BLOCK", 256)
    rows = descriptions(2000, seed=2)
    assert adjusted_rand_score(cluster(rows, 0.3, np.arange(rows.shape[0])), by_scipy(rows, 0.3)) > 0.85


def test_small_clusters_are_dropped_down_to_about_nine_tenths():
    clusters = np.repeat([3, 0, 1, 2, 4, 5], [50, 3, 41, 2, 2, 2])
    assert drop_small(clusters).tolist() == np.repeat([0, -1, 1, -1], [50, 3, 41, 6]).tolist()


def test_thousands_of_equal_descriptions_are_one_theme_and_an_empty_one_has_none():
    themes = find_themes(word_table([[0, 1]] * 5000 + [[]], 2))
    assert set(themes[:-1]) == {0} and themes[-1] == -1


def test_iapr_at_the_papers_cut_has_about_the_papers_771_themes(data):
    themes = find_themes(keyword_table("iaprtc12"), 0.3)
    assert 700 < themes.max() < 900
    assert np.mean(themes >= 0) == pytest.approx(0.9, abs=0.02)
