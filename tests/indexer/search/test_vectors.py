import numpy as np
import pytest

from annotator.arrays import unit
from annotator.errors import ThemetagError
from indexer.vectors.nearest import FEWEST_NEW_ROWS, Vectors


def fill(catalog, count, seed=0):
    random = np.random.default_rng(seed)
    centres = random.normal(size=(50, 32))
    for features in centres[random.integers(50, size=count)] + 0.7 * random.normal(size=(count, 32)):
        catalog.put(f"p{catalog.last}", features)


def nearest(vectors, features, limit=10):
    return [neighbour.id for neighbour in vectors.nearest(features, limit)]


def exactly_nearest(catalog, features, limit=10):
    return sorted(catalog.rows, key=lambda id: -catalog.rows[id].features @ features)[:limit]


def test_empty_library_has_no_neighbours_and_nothing_to_rebuild(vectors):
    vectors.rebuild()
    assert nearest(vectors, unit(np.ones(32))) == []
    assert not vectors.is_due()


@pytest.mark.parametrize("count", [1, 5, 3000])
def test_neighbours_come_from_the_file_and_from_newer_rows(vectors, catalog, count, capfd):
    fill(catalog, count)
    features = catalog.rows["p0"].features
    assert nearest(vectors, features) == exactly_nearest(catalog, features)
    vectors.rebuild()
    for seed in range(3):
        catalog.put(f"new{seed}", features + np.random.default_rng(seed).normal(size=32) / 20)
        assert nearest(vectors, features) == exactly_nearest(catalog, features)
    assert capfd.readouterr().err == ""


def test_file_too_large_to_scan_still_gives_nearly_all_neighbours(vectors, catalog):
    fill(catalog, 40_000)
    vectors.rebuild()
    features = np.array([row.features for row in catalog.rows.values()])
    found = [
        len({f"p{n}" for n in np.argsort(-features @ query)[:20]} & set(nearest(vectors, query, 20)))
        for query in features[:20]
    ]
    assert np.mean(found) >= 19


def test_a_scan_keeps_to_some_positions_and_has_their_features(vectors, catalog):
    fill(catalog, 2000)
    vectors.rebuild()
    fill(catalog, 100, seed=1)
    scan, exact = vectors.scan(), np.array([row.features for row in catalog.rows.values()])
    some = np.arange(7, 2101, 7)
    best = scan.best(exact[13], 1000, some)
    assert best[0] == 14 and sorted(best) == some.tolist()
    assert np.abs(scan.features_at(best) - exact[best - 1]).mean() < 0.001
    assert not len(scan.best(exact[0], 10, some[:0]))


def test_a_scan_goes_past_the_nearest_lists_if_they_have_no_allowed_row(vectors, catalog, monkeypatch):
    for n, angle in enumerate(np.linspace(0, 3, 4000)):
        catalog.put(f"p{n}", np.array([np.cos(angle), np.sin(angle)]))
    vectors.rebuild()
    monkeypatch.setattr("indexer.vectors.file.MOST_SCANNED", 500)
    best = vectors.scan().best(np.array([1, 0]), 100, among=np.arange(1501, 4001))
    assert len(best) == 100 and best.max() < 1650


def test_a_position_that_a_scan_lacks_has_no_features(vectors, catalog):
    fill(catalog, 50)
    del catalog.rows["p9"]
    vectors.rebuild()
    fill(catalog, 10, seed=1)
    del catalog.rows["p54"]
    lengths = np.linalg.norm(vectors.scan().features_at(np.array([0, 10, 11, 55, 56, 99])), axis=1)
    assert lengths.round(1).tolist() == [0, 0, 1, 0, 1, 0]


def test_forgotten_and_changed_pictures_give_way_before_any_rebuild(vectors, catalog):
    fill(catalog, 500)
    vectors.rebuild()
    features = catalog.rows["p0"].features
    *forgotten, changed = nearest(vectors, features, 60)
    for id in forgotten:
        del catalog.rows[id]
    catalog.put(changed, -features)
    assert nearest(vectors, features) == exactly_nearest(catalog, features)


def test_rebuild_is_due_after_enough_new_rows_and_every_reader_takes_it_up(vectors, catalog, tmp_path):
    worker = Vectors(tmp_path / "vectors", "clip", catalog)
    for seed in range(3):
        fill(catalog, FEWEST_NEW_ROWS - 1, seed)
        assert not worker.is_due()
        fill(catalog, 1, seed)
        assert worker.is_due()
        worker.rebuild()
        features = catalog.rows[f"p{catalog.last - 1}"].features
        assert not vectors.is_due()
        assert nearest(vectors, features) == exactly_nearest(catalog, features)
    assert len(list(tmp_path.rglob("*.faiss"))) == 2


def test_another_encoder_does_not_read_the_file(vectors, catalog, tmp_path):
    fill(catalog, 50)
    vectors.rebuild()
    catalog.rows.clear()
    catalog.put("a", np.ones(8))
    assert nearest(Vectors(tmp_path / "vectors", "org/other", catalog), unit(np.ones(8))) == ["a"]


def test_damaged_file_names_the_way_out_and_a_rebuild_mends_it(vectors, catalog, tmp_path):
    fill(catalog, 50)
    vectors.rebuild()
    [file] = tmp_path.rglob("*.faiss")
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(ThemetagError, match="themetag reindex"):
        vectors.nearest(catalog.rows["p0"].features, 1)
    vectors.rebuild()
    assert nearest(vectors, catalog.rows["p0"].features, 1) == ["p0"]
