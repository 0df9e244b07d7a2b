import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from annotator.encoders.graph import Graph
from annotator.encoders.quantise import quantise_weights
from annotator.encoders.targets import Target


def quantised_product(tokens, weights):
    """tokens @ weights through a quantised graph, and the kinds of node in that graph."""
    with tempfile.TemporaryDirectory() as folder:
        graph = Graph(path := Path(folder, "product.onnx"), Target.INT8)
        graph.save(tokens, [], [graph.product("input", weights)])
        (product,) = onnxruntime.InferenceSession(path).run(None, {"input": tokens})
        return product, {node.op_type for node in onnx.load(path).graph.node}


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def test_huge_token_and_huge_channel_do_not_drown_the_others():
    tokens, weights = normal(1, 20, 256), normal(256, 64)
    tokens[0, 0] *= 1000
    tokens[..., 7], weights[7] = 60, 0
    product, kinds = quantised_product(tokens, weights)
    exact = tokens @ weights
    assert "MatMulIntegerToFloat" in kinds
    assert (np.linalg.norm(product - exact, axis=-1) / np.linalg.norm(exact, axis=-1)).max() < 0.06


def test_token_of_zeros_and_output_of_zero_weights_give_zeros():
    tokens, weights = normal(3, 32), normal(32, 8)
    tokens[1], weights[:, 2] = 0, 0
    product, _ = quantised_product(tokens, weights)
    assert not product[1].any()
    assert not product[:, 2].any()


def test_matrix_of_an_odd_size_stays_exact():
    tokens, weights = normal(3, 50), normal(50, 8)
    product, kinds = quantised_product(tokens, weights)
    assert kinds == {"MatMul"}
    np.testing.assert_allclose(product, tokens @ weights, atol=1e-4)


@given(arrays(np.float32, (8, 3), elements=st.floats(-100, 100, width=32)))
def test_no_bytes_can_overflow_sixteen_bits_with_a_pair_of_weights(weights):
    levels, steps = quantise_weights(weights)
    pairs = levels.astype(int).reshape(4, 2, 3)
    assert 255 * pairs.clip(min=0).sum(axis=1).max() < 2**15
    assert 255 * pairs.clip(max=0).sum(axis=1).min() >= -(2**15)
    assert (np.abs(levels * steps - weights) <= 0.501 * steps).all()
