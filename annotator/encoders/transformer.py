"""The layers that CLIP and SigLIP share, as graph nodes. States are (batch, tokens, width)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from annotator.arrays import Floats
from annotator.encoders.graph import Graph

HEAD_WIDTH = 64
HIDDEN = -1e4
"""Added to an attention score, it hides the token."""


@dataclass(frozen=True)
class Layer:
    """A norm's scale, or an (outputs, inputs) matrix; and a bias."""

    weight: Floats
    bias: Floats


@dataclass(frozen=True)
class Block:
    """The weights of attention and then of a perceptron, each after a norm."""

    first_norm: Layer
    query: Layer
    key: Layer
    value: Layer
    out: Layer
    second_norm: Layer
    up: Layer
    down: Layer


@dataclass(frozen=True)
class Projections:
    """The names of what a block's attention works on, each (batch, tokens, width)."""

    query: str
    key: str
    value: str


@dataclass(frozen=True)
class Transformer:
    graph: Graph
    epsilon: float
    activation: Callable[[str], str]

    def embed_pixels(self, kernel: Floats, mean: Floats, std: Floats, grid: int) -> str:
        """The input, (batch, side, side, 3) bytes, as a token for each patch."""
        graph, size = self.graph, kernel.shape[-1]
        tiles = graph("Transpose", graph("Reshape", "input", [-1, size, grid, 3 * size]), perm=[0, 2, 1, 3])
        patches = graph("Reshape", tiles, [-1, grid * grid, 3 * size * size])
        weights = (kernel.transpose(0, 2, 3, 1) / (255 * std)).reshape(len(kernel), -1).T
        return self.embed_patches(patches, np.tile(255 * mean, size * size), weights)

    def embed_patches(self, patches: str, mean: Floats, weights: Floats) -> str:
        graph = self.graph
        return graph("MatMul", graph("Sub", graph("Cast", patches, to=graph.float_type), mean), weights)

    def embed_tokens(self, table: Floats) -> str:
        stored = table.astype(np.float16) if self.graph.quantised else table
        return self.graph("Cast", self.graph("Gather", stored, "input"), to=TensorProto.FLOAT)

    def enter(self, tokens: str) -> str:
        """Embedded tokens as the first block's states."""
        return tokens

    def read(self, states: str, norm: Layer, *layers: Layer) -> list[str]:
        """Each layer's output for the normed states. Nothing else looks into states."""
        normed = self.norm(states, norm)
        return [self.linear(normed, layer) for layer in layers]

    def write(self, x: str, layer: Layer) -> str:
        """A layer's output, in a form that can be added to states."""
        return self.linear(x, layer)

    def block(self, states: str, block: Block, mask: str | None = None, only: int | None = None) -> str:
        """With `only`, every token is attended to, and that one alone is computed."""
        return self.finish(states, self.project(states, block), block, mask, only)

    def project(self, states: str, block: Block) -> Projections:
        return Projections(*self.read(states, block.first_norm, block.query, block.key, block.value))

    def finish(
        self,
        states: str,
        projected: Projections,
        block: Block,
        mask: str | None = None,
        only: int | None = None,
    ) -> str:
        query = projected.query
        if only is not None:
            states, query = (self.graph("Gather", each, [only], axis=1) for each in (states, query))
        attended = self.attend(query, projected.key, projected.value, block.out, mask)
        return self.perceptron(self.graph("Add", states, attended), block.second_norm, block.up, block.down)

    def perceptron(self, states: str, norm: Layer, up: Layer, down: Layer) -> str:
        (hidden,) = self.read(states, norm, up)
        return self.graph("Add", states, self.write(self.activation(hidden), down))

    def attend(self, query: str, key: str, value: str, out: Layer, mask: str | None = None) -> str:
        graph = self.graph
        if mask is None:
            # One kernel in place of nine.
            heads = len(out.weight) // HEAD_WIDTH
            fused = graph("MultiHeadAttention", query, key, value, num_heads=heads, domain="com.microsoft")
            return self.write(fused, out)
        query, key, value = map(self._heads, (query, key, value))
        scores = graph(
            "Mul", graph("MatMul", query, graph("Transpose", key, perm=[0, 1, 3, 2])), HEAD_WIDTH**-0.5
        )
        weights = graph("Softmax", graph("Add", scores, mask))
        mixed = graph("Transpose", graph("MatMul", weights, value), perm=[0, 2, 1, 3])
        return self.write(graph("Reshape", mixed, [0, 0, -1]), out)

    def linear(self, states: str, layer: Layer) -> str:
        return self.graph("Add", self.graph.product(states, layer.weight.T), layer.bias)

    def norm(self, states: str, layer: Layer) -> str:
        return self.graph("LayerNormalization", states, layer.weight, layer.bias, epsilon=self.epsilon)

    def _heads(self, states: str) -> str:
        """As (batch, heads, tokens, HEAD_WIDTH)."""
        split = self.graph("Reshape", states, [0, 0, -1, HEAD_WIDTH])
        return self.graph("Transpose", split, perm=[0, 2, 1, 3])
