"""A picture tower in eight bits, whose states are kept in a rotated basis.

`quantise` mixes the channels before each product and finds each token's scale at run time.
Here the mixing is in the weights instead: states are x R throughout, where R is orthogonal and spreads
every channel over many. R leaves a constant vector as it is, so a norm gives the same in either basis. Its
output is then close to a standard normal in each channel, and one scale suits every token.
"""

import numpy as np

from annotator.arrays import Floats
from annotator.encoders.quantise import LEVELS, ZERO, quantise_weights
from annotator.encoders.transformer import Layer, Transformer

_FOUR = np.full((4, 4), 0.5, np.float32) - np.eye(4, dtype=np.float32)
_SIXTEEN = np.kron(_FOUR, _FOUR)
ROTATION = np.kron(_SIXTEEN, _SIXTEEN)
"""For each 256 channels: a Hadamard matrix that is symmetric, and whose rows sum to 1."""
REACH = 4.0
"""Normed states are cut off at this many standard deviations."""


class RotatedTransformer(Transformer):
    def embed_patches(self, patches: str, mean: Floats, weights: Floats) -> str:
        """Pixels are bytes already. Eight bits are too few for these weights, so the rest gets eight more."""
        levels, steps = quantise_weights(weights)
        coarse = self._affine(patches, 1.0, np.uint8(0), weights, -mean @ weights)
        fine = self._affine(patches, 1.0, np.uint8(0), weights - levels * steps, np.zeros_like(steps))
        return self.graph("Add", coarse, fine)

    def enter(self, tokens: str) -> str:
        graph = self.graph
        turned = graph("MatMul", graph("Reshape", tokens, [-1, len(ROTATION)]), ROTATION)
        return graph("Reshape", turned, graph("Shape", tokens))

    def read(self, states: str, norm: Layer, *layers: Layer) -> list[str]:
        graph, step = self.graph, REACH / LEVELS
        normed = graph("LayerNormalization", states, np.ones_like(norm.weight), epsilon=self.epsilon)
        levels = graph("QuantizeLinear", normed, step, ZERO)
        # The norm's own scale and bias go into each layer.
        folded = (Layer(each.weight * norm.weight, each.bias + each.weight @ norm.bias) for each in layers)
        return [self._affine(levels, step, ZERO, _rotated(each.weight.T), each.bias) for each in folded]

    def write(self, x: str, layer: Layer) -> str:
        return self.linear(x, Layer(_rotated(layer.weight), _rotated(layer.bias)))

    def _affine(self, levels: str, step: float, zero: np.uint8, weights: Floats, bias: Floats) -> str:
        weight_levels, steps = quantise_weights(weights)
        operands = levels, weight_levels, step, steps, zero, "", bias
        return self.graph("MatMulIntegerToFloat", *operands, domain="com.microsoft")


def _rotated(values: Floats) -> Floats:
    """Along the first axis, by each of ROTATION's two factors, which is an eighth of the work."""
    side, columns = len(_SIXTEEN), values[0].size
    near = _SIXTEEN @ values.reshape(-1, side, columns)
    return (_SIXTEEN @ near.reshape(-1, side, side * columns)).reshape(values.shape)
