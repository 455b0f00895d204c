"""The error that users' files and settings can cause."""


class InputError(ValueError):
    """Bad input. The message names the file, the place and the remedy; the program exits with 2."""
