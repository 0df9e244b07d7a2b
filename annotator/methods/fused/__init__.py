"""The default method: the sparse layers, the neighbours, a linear model and the text encoder as one score."""
