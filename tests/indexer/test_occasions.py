from datetime import datetime, timedelta

import pytest

from indexer.lookup import NotFound
from indexer.queries.occasions import dates_in_words
from tests.indexer.dated import save_dated
from tests.indexer.tiny import fill, names, save

ROME, FLORENCE = (41.9, 12.49), (43.77, 11.25)


@pytest.fixture
def travelled(library, photos):
    """A trip, an afternoon with no GPS, and files with no date that were all copied at once."""
    for shot in range(8):
        taken = datetime(2024, 6, 29, 12) + timedelta(hours=12 * shot)
        save_dated(photos / f"trip{shot}.jpg", "boat", shot, taken, ROME if shot < 5 else FLORENCE)
        save_dated(photos / f"party{shot}.jpg", f"guest{shot}", shot, datetime(2023, 1, 7, 15, shot))
    for shot in range(20, 26):
        save(photos / f"boat{shot}.jpg", "boat", shot, ["boat"])
    fill(photos, ["cat"], 6)
    library.add(photos)
    return library


def test_occasions_are_titled_by_place_date_and_theme_and_their_queries_find_them(travelled):
    trip, party = travelled.occasions()
    assert trip.title == "Rome and Florence · 29 June – 3 July 2024 · Boats"
    assert (party.title, party.size, len(party.cover)) == ("7 January 2023", 8, 3)
    assert names(travelled.pictures(trip.query)) == [f"trip{shot}.jpg" for shot in range(8)]
    assert travelled.occasion(datetime(2024, 7, 1)) == trip == travelled.occasions(1).occasions[0]
    with pytest.raises(NotFound):
        travelled.occasion(datetime(2024, 1, 1))


def test_occasions_follow_the_library_and_keep_to_a_filter(travelled, photos):
    [rome] = travelled.occasions(filter="place:Rome")
    assert (rome.title, rome.size) == ("Rome · 29 June – 1 July 2024 · Boats", 5)
    travelled.forget([photos / f"party{shot}.jpg" for shot in range(4)])
    assert travelled.occasions().total == 1


@pytest.mark.parametrize(
    ("last", "words"),
    [((2023, 12, 31), "30–31 December 2023"), ((2024, 12, 30), "30 December 2023 – 30 December 2024")],
)
def test_dates_are_as_short_as_they_can_be(last, words):
    assert dates_in_words(datetime(2023, 12, 30), datetime(*last)) == words
