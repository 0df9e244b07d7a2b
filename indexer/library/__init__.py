"""A library of pictures: the interface that the commands, the routes and Python programs share."""

from indexer.library.forgetting import ForgettingMethods
from indexer.library.ingest import IngestMethods
from indexer.library.learning import LearningMethods
from indexer.library.operations import OperationMethods
from indexer.library.themes import ThemeMethods


class Library(IngestMethods, ThemeMethods, ForgettingMethods, LearningMethods, OperationMethods):
    """Safe to share between threads, and to open in several processes at once.

    Methods that queue jobs also run them and return when they are done, unless `wait` is False.
    They import what they need themselves, so that a search loads no decoder and no model.
    """
