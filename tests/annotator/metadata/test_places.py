import pytest

from annotator.metadata.places import place_at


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


@pytest.mark.parametrize("position", [(30, -40), (90, 0), (-90, 180)])
def test_open_sea_and_the_poles_have_no_name(position):
    assert place_at(position) is None
