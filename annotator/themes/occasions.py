"""Occasions: runs of pictures that are close in time and place, such as a party, an outing or a trip."""

import numpy as np

from annotator.arrays import Flags, Floats, Ints

HOUR, DAY = 3_600, 86_400
PAUSE = 6 * HOUR
"""A longer pause ends an outing."""
NIGHT = 36 * HOUR
"""Outings away from home are one trip, unless they are further apart than this."""
LONGEST_OUTING, LONGEST_TRIP = DAY, 30 * DAY
"""A site whose uploads never pause, or a year abroad, is not one occasion."""
AWAY_KM = 60
HOME_STAYS = 5
"""A place is a home if the photographer has come back to it so often, or has spent three months there."""
BUSY = 8
"""Where no place is known, outings of so many pictures on successive days are taken for a trip."""
_EARTH_KM = 6_371


def find_occasions(seconds: Ints, positions: Floats | None = None) -> Ints:
    """Each picture's occasion, numbered from 0 in the order of time. A lone picture is an occasion too.

    `seconds` are the times at which the pictures were taken. `positions` is (pictures, 2): latitude and
    longitude in degrees, or NaN where they are unknown.
    """
    if not len(seconds):
        return np.empty(0, np.int64)
    order = np.argsort(seconds, kind="stable")
    times = np.asarray(seconds, np.int64)[order]
    points = np.full((len(times), 3), np.nan) if positions is None else _in_space(positions[order])
    placed = ~np.isnan(points[:, 0])
    at_home = _at_home(times, points, placed)

    # Coming home, or leaving it, ends an outing as a pause does.
    starts = np.diff(times, prepend=times[0] - PAUSE - 1) > PAUSE
    starts[np.flatnonzero(placed)[1:][np.diff(at_home[placed])]] = True
    outings = _at_most(starts, times, LONGEST_OUTING)

    located, homely = np.bincount(outings, placed) > 0, np.bincount(outings, at_home) > 0
    travelling = np.where(located, ~homely, np.bincount(outings) >= BUSY)
    firsts = np.flatnonzero(np.diff(outings, prepend=-1))
    goes_on = travelling[1:] & travelling[:-1] & (times[firsts[1:]] - times[firsts[1:] - 1] <= NIGHT)
    occasions = np.empty(len(times), np.int64)
    occasions[order] = _at_most(np.append(True, ~goes_on), times[firsts], LONGEST_TRIP)[outings]
    return occasions


def _at_most(starts: Flags, times: Ints, longest: int) -> Ints:
    """The number of each item's run, where a run is also cut each time that it has lasted `longest`."""
    laps = (times - times[starts][np.cumsum(starts) - 1]) // longest
    return np.cumsum(starts | (np.diff(laps, prepend=0) > 0)) - 1


def _in_space(positions: Floats) -> Floats:
    """Kilometres from the Earth's centre, in which neither a pole nor the date line is a border."""
    north, east = np.radians(np.asarray(positions, np.float64)).T
    return _EARTH_KM * np.stack(
        [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], 1
    )


def _at_home(times: Ints, points: Floats, placed: Flags) -> Flags:
    """Whether each picture is near a place to which the photographer keeps returning."""
    at_home = np.zeros(len(times), bool)
    cells, cell_of = np.unique(np.round(points[placed] / (AWAY_KM / 3)), axis=0, return_inverse=True)
    visits = np.unique(np.stack([cell_of.ravel(), times[placed] // DAY], axis=1), axis=0)
    days = np.split(visits[:, 1], np.flatnonzero(np.diff(visits[:, 0])) + 1) if len(visits) else []
    near = np.zeros(len(cells), bool)
    for cell, visited in zip(cells, days, strict=True):
        # A week's holiday in one town each summer has the days, but they come in few stays.
        stays = 1 + np.count_nonzero(np.diff(visited) * DAY > NIGHT)
        if stays >= max(HOME_STAYS, len(visited) / 4) or len(visited) * DAY > 3 * LONGEST_TRIP:
            near |= np.linalg.norm(cells - cell, axis=1) <= 3
    at_home[placed] = near[cell_of.ravel()]
    return at_home
