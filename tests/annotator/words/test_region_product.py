import numpy as np
import onnx

from annotator.arrays import unit
from annotator.encoders.regions import as_bytes
from annotator.words.region_product import GRAPH_FILE, RegionProduct, graph


def test_shipped_graph_is_the_one_that_the_code_builds():
    assert onnx.load(GRAPH_FILE) == onnx.load_from_string(graph())


def test_cosines_are_those_of_floats_and_an_empty_region_has_none():
    random = np.random.default_rng(0)
    directions, regions = unit(random.normal(size=(301, 512))), as_bytes(random.normal(size=(49, 512)))
    regions[3] = 0
    regions[4] = 127 * np.sign(directions[0])

    cosines = RegionProduct(directions).cosines(regions, scale=2)

    np.testing.assert_allclose(cosines, 2 * unit(regions) @ directions.T, atol=0.006)
    assert not cosines[3].any()
