"""The `themetag` command with the tiny encoder, and with gates at which a test can hold a job.

A worker's spawned processes import this module again, so they have both too.
"""

import os
import time
from pathlib import Path

import annotator.encoders
from indexer.models.live import Replayed
from tests.indexer.tiny import TinyEncoder
from themetag.cli import main


def pass_gate(name):
    gate = Path(os.environ["TEST_GATES"], name)
    if gate.exists():
        gate.with_suffix(f".{os.getpid()}").touch()
    while gate.exists():
        time.sleep(0.02)


class GatedEncoder(TinyEncoder):
    def encode(self, pictures):
        pass_gate(f"encode-{pictures[0].width}")
        return super().encode(pictures)


def annotate(replayed, entries, *features, real=Replayed.annotate):
    annotation = real(replayed, entries, *features)
    for entry in entries:
        pass_gate(f"tag-{entry.width}")
    return annotation


annotator.encoders.load_encoder = GatedEncoder
Replayed.annotate = annotate

if __name__ == "__main__":
    main()
