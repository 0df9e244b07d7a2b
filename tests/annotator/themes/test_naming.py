from collections import Counter

import numpy as np
from scipy.sparse import csr_array

from annotator.annotation import Theme
from annotator.themes.naming import Labeller, PreviousThemes, name_themes


def test_largest_part_of_a_split_theme_keeps_its_id():
    sizes = [3, 5, 4]
    theme_of = np.repeat(range(3), sizes)
    words = csr_array(np.column_stack([np.ones(12), np.eye(3)[theme_of]]))
    labeller = Labeller(words, ["dog", "snow", "beach", "park"], lambda word: ())
    before = PreviousThemes(
        [Theme("t7", "dog", 12)], Counter({(0, new): n for new, n in enumerate(sizes)}), 7
    )
    themes, _ = name_themes(theme_of, [], labeller, before)
    assert [theme.id for theme in themes] == ["t8", "t7", "t9"]
