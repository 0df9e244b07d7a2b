"""The first paper: a dictionary of pictures, and the two layers that code a picture over it."""
