from hypothesis import example, given, settings
from hypothesis import strategies as st

from annotator.labels.cells import join_keywords, keyword_splitter, split_keywords
from annotator.metadata.keywords import distinct

words = st.lists(st.text("a;,|\\[]'\". ", max_size=5), max_size=3).map(distinct)


@settings(max_examples=300)
@given(st.lists(words, max_size=3))
@example([("a\\", "b")])
@example([("['a", "b']")])
@example([("[]",), ("Andersen, H.C.",)])
def test_joined_keywords_come_back_whatever_the_other_rows_hold(rows):
    cells = [join_keywords(row).strip() for row in rows]
    splitter = keyword_splitter(cells)
    assert [distinct(split_keywords(cell, splitter)) for cell in cells] == rows
