import pytest

from annotator.metadata.places import Place, place_at


@pytest.mark.parametrize(
    ("position", "names"),
    [
        ((60.1467, 24.9066), ("Länsisatama", "Helsinki", "Uusimaa", "Finland")),
        ((48.8584, 2.2945), ("Paris", "Île-de-France", "France")),
        ((43.467, 11.885), ("Arezzo", "Tuscany", "Italy")),
        ((40.72, -74.05), ("Jersey City", "New Jersey", "United States")),
        ((40.6782, -73.9442), ("Brooklyn", "New York City", "New York", "United States")),
        ((35.6595, 139.7005), ("Sakuragaokachō", "Shibuya-ku", "Tokyo", "Japan")),
        ((-23.55, -46.63), ("Se", "São Paulo", "Brazil")),
        ((37.58, 126.977), ("Seoul", "South Korea")),
        ((-16.8, 179.99), ("Northern", "Fiji")),
    ],
)
def test_position_names_its_city_region_and_country(position, names):
    assert place_at(position).names == names


@pytest.mark.parametrize(
    "position",
    [
        pytest.param((41.8986, 12.4769), id="Pantheon"),
        pytest.param((41.9009, 12.4833), id="Trevi"),
        pytest.param((41.8992, 12.4731), id="Piazza Navona"),
        pytest.param((41.906, 12.4828), id="Spanish Steps"),
        pytest.param((41.8894, 12.47), id="Trastevere"),
        pytest.param((41.9107, 12.4764), id="Piazza del Popolo"),
    ],
)
def test_small_town_does_not_claim_the_city_around_it(position):
    assert place_at(position).names == ("Rome", "Lazio", "Italy")


@pytest.mark.parametrize(
    ("position", "town", "country"),
    [
        ((41.9022, 12.4539), "Vatican City", "Vatican City"),
        ((41.9065, 12.4536), "Vatican City", "Vatican City"),
        ((40.7047, -74.053), "Jersey City", "United States"),
        ((43.7393, 7.428), "Monaco", "Monaco"),
        ((48.573, 7.815), "Kehl", "Germany"),
        ((42.322, -83.008), "Windsor", "Canada"),
        ((39.091, -84.496), "Newport", "United States"),
    ],
)
def test_town_across_a_border_from_a_city_stays_itself(position, town, country):
    place = place_at(position)
    assert (place.town, place.country) == (town, country)


def test_large_suburb_is_named_with_its_city():
    assert place_at((36.1126, -115.1767)).names == ("Paradise", "Las Vegas", "Nevada", "United States")


def test_district_is_named_without_what_it_is_part_of():
    assert place_at((47.373, 8.541)).names == ("Lindenhof", "Zürich", "Switzerland")


def test_region_is_spelled_as_the_town_that_it_is_named_for():
    assert place_at((47.5, 8.724)).region == "Zürich"


def test_names_that_differ_in_accents_or_case_stand_once():
    assert Place("EVORA", None, "Évora", "Evora", "Portugal").names == ("EVORA", "Portugal")


@pytest.mark.parametrize("position", [(30, -40), (90, 0), (-90, 180)])
def test_open_sea_and_the_poles_have_no_name(position):
    assert place_at(position) is None
