"""Work that open_clip's towers do and that does not change their output."""

from collections.abc import Callable

from open_clip import CLIP
from open_clip.transformer import ResidualAttentionBlock, VisionTransformer
from torch import Tensor, nn


class ClassTokenBlock(nn.Module):
    """A transformer block that attends to every token, and computes only the first."""

    def __init__(self, block: ResidualAttentionBlock) -> None:
        super().__init__()
        self.block = block

    def forward(self, tokens: Tensor, attn_mask: None = None) -> Tensor:
        block = self.block
        normed = block.ln_1(tokens)
        first = tokens[:, :1] + block.ls_1(block.attention(normed[:, :1], normed, normed))
        return first + block.ls_2(block.mlp(block.ln_2(first)))


def skip_unused_tokens(visual: nn.Module) -> None:
    """Where only the class token is read from the last block, stop computing the others there."""
    if isinstance(visual, VisionTransformer) and visual.pool_type == "tok" and visual.attn_pool is None:
        blocks = visual.transformer.resblocks
        if isinstance(blocks[-1], ResidualAttentionBlock):
            blocks[-1] = ClassTokenBlock(blocks[-1])


def is_causal(network: nn.Module) -> bool:
    """Whether a text's features are read at its end mark, which cannot see the padding after it."""
    return isinstance(network, CLIP) and network.attn_mask is not None and network.text_pool_type == "argmax"


def unpadded_reader(network: CLIP) -> Callable[[Tensor], Tensor]:
    """`encode_text` for a causal network and texts of one length: about 8 tokens of work in place of 77."""

    def read(tokens: Tensor) -> Tensor:
        length = tokens.shape[1]
        states = network.token_embedding(tokens) + network.positional_embedding[:length]
        states = network.transformer(states, attn_mask=network.attn_mask[:length, :length])
        end = network.ln_final(states[:, -1])
        projection = network.text_projection
        return projection(end) if isinstance(projection, nn.Linear) else end @ projection

    return read
