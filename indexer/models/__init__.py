"""The library's model: its versions, its training data, retraining, and the live copy."""
