"""What a person tells a library: corrections, pictures to forget, and requests for a new model."""
