"""The default method: layer 1, the neighbours, a linear model and the text encoder as one score."""
