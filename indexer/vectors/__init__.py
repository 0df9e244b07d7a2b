"""Nearest-neighbour search over the pictures' features."""
