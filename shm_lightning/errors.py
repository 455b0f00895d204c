"""The error that users' files and settings can cause."""


class InputError(ValueError):
    """Bad input. The message names the file, the place and the remedy; the program exits with 2."""


def root_cause(error: BaseException) -> BaseException:
    """The first InputError that a library wrapped in `error`, or else the innermost error."""
    while not isinstance(error, InputError) and error.__cause__ is not None:
        error = error.__cause__
    return error
