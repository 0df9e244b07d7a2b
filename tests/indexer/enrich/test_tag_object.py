from annotator.annotation import Annotation, Tag, ThemeWeight
from indexer.enrich.tag_object import tag_object


def test_photos_are_merged_by_best_score_and_mean_weight():
    first = Annotation((Tag("dog", 0.9), Tag("sand", 0.2)), (ThemeWeight("t1", "", 1.0),))
    second = Annotation(
        (Tag("St. Ives", 1.0, "person"), Tag("dog", 0.3), Tag("noise", 0.01)),
        (ThemeWeight("t2", "", 0.599), ThemeWeight("t1", "", 0.4), ThemeWeight("t3", "", 0.001)),
    )
    assert tag_object([first, second]) == {
        "words": ["St. Ives", "dog"],
        "word_scores": {"St%2E Ives": 1.0, "dog": 0.9, "sand": 0.2},
        "theme_ids": ["t1", "t2", "t3"],
        "theme_weights": {"t1": 0.7, "t2": 0.3, "t3": 0.01},
    }
