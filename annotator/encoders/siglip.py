"""SigLIP 2 B/16 as graphs, from the weights as transformers names them."""

from collections.abc import Callable

import numpy as np

from annotator.arrays import Floats
from annotator.encoders.graph import Graph
from annotator.encoders.sources import SIGLIP_GRID as GRID
from annotator.encoders.transformer import HIDDEN, Block, Layer, Transformer

LAYERS = 12
MEAN = STD = np.full(3, 0.5, np.float32)
BLOCK_LAYERS = (
    *("layer_norm1", "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.out_proj"),
    *("layer_norm2", "mlp.fc1", "mlp.fc2"),
)


class Siglip:
    context = 64
    pad_id = 0

    def __init__(self, tensor: Callable[[str], Floats]) -> None:
        self._tensor = tensor

    def picture_tower(self, graph: Graph) -> str:
        net, embedding = _transformer(graph), self._layer("vision_model.embeddings.patch_embedding")
        positions = self._tensor("vision_model.embeddings.position_embedding.weight")
        states = graph(
            "Add", net.embed_pixels(embedding.weight, MEAN, STD, GRID.patches), positions + embedding.bias
        )
        for number in range(LAYERS):
            states = net.block(states, self._block("vision_model", number))
        return self._pool(net, net.norm(states, self._layer("vision_model.post_layernorm")))

    def _pool(self, net: Transformer, states: str) -> str:
        """A learned probe attends to all the patches, and then to those of each window."""
        head = "vision_model.head"
        thirds = (
            np.split(self._tensor(f"{head}.attention.in_proj_{part}"), 3) for part in ("weight", "bias")
        )
        query, key, value = map(Layer, *thirds)
        out, *perceptron = (
            self._layer(f"{head}.{part}")
            for part in ("attention.out_proj", "layernorm", "mlp.fc1", "mlp.fc2")
        )
        probe = self._tensor(f"{head}.probe") @ query.weight.T + query.bias
        keys, values = net.linear(states, key), net.linear(states, value)
        seen = np.pad(GRID.covering(), ((1, 0), (0, 0)), constant_values=1)
        asking, mask = net.graph.constant(probe), net.graph.constant(HIDDEN * (1 - seen))
        return net.perceptron(net.attend(asking, keys, values, out, mask), *perceptron)

    def text_tower(self, graph: Graph) -> str:
        net = _transformer(graph)
        tokens = net.embed_tokens(self._tensor("text_model.embeddings.token_embedding.weight"))
        states = graph("Add", tokens, self._tensor("text_model.embeddings.position_embedding.weight"))
        for number in range(LAYERS):
            states = net.block(
                states, self._block("text_model", number), only=-1 if number == LAYERS - 1 else None
            )
        return net.linear(
            net.norm(states, self._layer("text_model.final_layer_norm")), self._layer("text_model.head")
        )

    def _layer(self, name: str) -> Layer:
        return Layer(self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias"))

    def _block(self, tower: str, number: int) -> Block:
        return Block(*(self._layer(f"{tower}.encoder.layers.{number}.{part}") for part in BLOCK_LAYERS))


def _transformer(graph: Graph) -> Transformer:
    return Transformer(graph, 1e-6, lambda x: graph("Gelu", x, approximate="tanh"))
