"""OpenAI's CLIP ViT-B/32 as graphs, from the weights as open_clip names them."""

from collections.abc import Callable

import numpy as np

from annotator.arrays import Floats
from annotator.encoders.graph import Graph
from annotator.encoders.rotated import RotatedTransformer
from annotator.encoders.sources import CLIP_GRID as GRID
from annotator.encoders.transformer import HIDDEN, Block, Layer, Transformer

LAYERS = 12
REGION_LAYERS = 2
MEAN = np.array([0.48145466, 0.4578275, 0.40821073], np.float32)
STD = np.array([0.26862954, 0.26130258, 0.27577711], np.float32)


class Clip:
    context = 77
    pad_id = None
    """Features are read at the end mark, which cannot see what follows it, so texts need no padding."""

    def __init__(self, tensor: Callable[[str], Floats]) -> None:
        self._tensor = tensor

    def picture_tower(self, graph: Graph) -> str:
        net = _transformer(graph, RotatedTransformer if graph.quantised else Transformer)
        tensor = self._tensor
        patches = net.embed_pixels(tensor("visual.conv1.weight"), MEAN, STD, GRID.patches)
        each_picture = graph("Concat", graph("Shape", "input", end=1), [1, 1], axis=0)
        first = graph("Expand", tensor("visual.class_embedding"), each_picture)
        tokens = graph("Add", graph("Concat", first, patches, axis=1), tensor("visual.positional_embedding"))
        states = net.enter(net.norm(tokens, self._layer("visual.ln_pre")))
        local = []
        for number in range(LAYERS):
            block = self._block(f"visual.transformer.resblocks.{number}")
            projected = net.project(states, block)
            if number >= LAYERS - REGION_LAYERS:
                # A patch that attends by query against query gathers from its like, and so stays local.
                # The residual stream and the perceptron would mix in the whole picture (ClearCLIP).
                local.append(net.attend(projected.query, projected.query, projected.value, block.out))
            states = net.finish(states, projected, block, only=0 if number == LAYERS - 1 else None)
        regions = graph("Slice", graph("Sum", *local), [1], [1 + GRID.patches**2], [1])
        both, projection = graph("Concat", states, regions, axis=1), tensor("visual.proj").T
        last = Layer(projection, np.zeros_like(projection[:, 0]))
        return net.read(both, self._layer("visual.ln_post"), last)[0]

    def text_tower(self, graph: Graph) -> str:
        net, tensor = _transformer(graph), self._tensor
        length = graph("Shape", "input", start=1)
        positions = graph("Slice", tensor("positional_embedding"), [0], length)
        states = graph("Add", net.embed_tokens(tensor("token_embedding.weight")), positions)
        later = np.triu(np.full((self.context, self.context), HIDDEN, np.float32), 1)
        causal = graph("Slice", later, [0, 0], graph("Concat", length, length, axis=0))
        for number in range(LAYERS - 1):
            states = net.block(states, self._block(f"transformer.resblocks.{number}"), causal)
        end = net.block(states, self._block(f"transformer.resblocks.{LAYERS - 1}"), only=-1)
        return graph.product(net.norm(end, self._layer("ln_final")), tensor("text_projection"))

    def _layer(self, name: str) -> Layer:
        return Layer(self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias"))

    def _block(self, name: str) -> Block:
        thirds = (np.split(self._tensor(f"{name}.attn.in_proj_{part}"), 3) for part in ("weight", "bias"))
        rest = (self._layer(f"{name}.{part}") for part in ("attn.out_proj", "ln_2", "mlp.c_fc", "mlp.c_proj"))
        return Block(self._layer(f"{name}.ln_1"), *map(Layer, *thirds), *rest)


def _transformer(graph: Graph, kind: type[Transformer] = Transformer) -> Transformer:
    return kind(graph, 1e-5, lambda x: graph("Mul", x, graph("Sigmoid", graph("Mul", x, 1.702))))
