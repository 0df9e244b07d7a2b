"""Label files and folders: which pictures they name, and what they say of them."""

from annotator.labels.label_file import LabelledPicture, Labels, read_labels

__all__ = ["LabelledPicture", "Labels", "read_labels"]
