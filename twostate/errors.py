"""The one exception that users are meant to see."""


class InputError(ValueError):
    """A file, option or argument cannot be used. The message names the place and the cause."""
