"""A network's tokenizer with all its settings inside, so that using it needs no transformers."""

from pathlib import Path

from tokenizers import Tokenizer, normalizers


def read_tokenizer(folder: Path, length: int, pad_id: int | None) -> Tokenizer:
    """Texts are cut at `length` tokens and, with a `pad_id`, filled up to it."""
    tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
    # CLIP and SigLIP were trained on lower case, but SigLIP 2's tokenizer leaves that to its caller.
    tokenizer.normalizer = normalizers.Sequence(
        list(filter(None, [normalizers.Lowercase(), tokenizer.normalizer]))
    )
    tokenizer.enable_truncation(length)
    if pad_id is None:
        tokenizer.no_padding()
    else:
        tokenizer.enable_padding(length=length, pad_id=pad_id)
    return tokenizer
