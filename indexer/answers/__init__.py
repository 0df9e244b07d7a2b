"""What a library is asked that changes no picture: searches, evidence, and which pictures to teach with."""
