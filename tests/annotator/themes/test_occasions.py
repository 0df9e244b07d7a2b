import numpy as np

from annotator.themes.occasions import DAY, HOUR, find_occasions

HOME, ROME, FLORENCE, NOWHERE = (55.68, 12.57), (41.9, 12.5), (43.77, 11.25), (np.nan, np.nan)
EVERYDAY = [(day, 18, HOME) for day in range(0, 60, 3)]


def occasions(shots):
    """Each shot is a day, an hour and a position."""
    seconds = np.array([day * DAY + hour * HOUR for day, hour, _ in shots], np.int64)
    return find_occasions(seconds, np.array([position for *_, position in shots])).tolist()


def test_a_pause_ends_an_occasion_in_whatever_order_pictures_come():
    assert find_occasions(np.array([50, 1, 2, 49, 20]) * HOUR).tolist() == [2, 0, 0, 2, 1]
    assert find_occasions(np.empty(0, np.int64)).tolist() == []


def test_a_trip_lasts_over_nights_and_towns_and_takes_in_a_camera_without_gps():
    trip = [(70, 12, ROME), (70, 13, NOWHERE), (71, 9, ROME), (72, 15, FLORENCE)]
    found = occasions([(70, 7, HOME), *trip, (72, 20, HOME), *EVERYDAY])
    assert found[:6] == [20, 21, 21, 21, 21, 22]


def test_successive_days_at_home_stay_apart_however_busy():
    days = [(day, 12 + shot / 10, HOME) for day in (70, 71) for shot in range(20)]
    assert len(set(occasions(days + EVERYDAY)[:40])) == 2


def test_without_places_only_busy_days_make_a_trip():
    busy = [(day, 12 + shot / 10, NOWHERE) for day in (1, 2, 3) for shot in range(10)]
    quiet = [(day, 12, NOWHERE) for day in (4, 5)]
    assert occasions(busy + quiet) == [0] * 30 + [1, 2]


def test_the_same_holiday_each_year_is_a_trip_each_time():
    holidays = [(365 * year + day, 12, ROME) for year in range(1, 8) for day in range(7)]
    assert len(set(occasions(holidays + EVERYDAY)[:49])) == 7


def test_uploads_that_never_pause_are_not_one_occasion():
    assert np.bincount(find_occasions(np.arange(100 * 24) * HOUR)).max() <= 30 * 24
