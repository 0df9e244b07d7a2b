"""Label files and folders: which pictures they name, and what they say of them."""

from annotator.labels.label_file import read_labels
from annotator.labels.rows import LabelledPicture, Labels

__all__ = ["LabelledPicture", "Labels", "read_labels"]
