"""Questions that change no picture: searches, themes, evidence and active learning."""
