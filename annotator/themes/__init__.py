"""Themes: groups of pictures whose descriptions share their distinctive words."""
