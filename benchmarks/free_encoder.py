"""The `themetag` command with an encoder that costs next to nothing, and no training after the first.

A worker's spawned processes import this module again, so they have both too.
"""

from indexer.jobs import policy
from tests.indexer import tiny
from themetag.cli import main

tiny.install()
policy._training_due = lambda version, state: None

if __name__ == "__main__":
    main()
