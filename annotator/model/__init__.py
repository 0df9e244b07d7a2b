"""A model: its snapshot from training, the overlay of later corrections, its scores and its files."""
