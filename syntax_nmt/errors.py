"""The error that users see as a message, without a traceback."""


class InputError(ValueError):
    """Something the user gave is wrong. The message names the place, the cause and the way out."""
