"""Errors that a user can act on. Their messages name the thing, the cause and the way out."""


class ThemetagError(Exception):
    """A failure that is the input's or the environment's, not a bug."""


class UnreadablePicture(ThemetagError):
    """A file that cannot be shown as a picture. The message gives the cause, without the path."""
