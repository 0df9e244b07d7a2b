"""A visual and a textual hierarchy, and the links between them.

The second paper: Zhao, Mitra and Giles, "Image Annotation by Hierarchical Mapping of Features", WWW 2007.
"""
