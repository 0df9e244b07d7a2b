"""The second paper: a visual and a textual hierarchy, and the links between them."""
