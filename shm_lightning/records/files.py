"""Opening users' text files."""

from pathlib import Path

from charset_normalizer import from_bytes

from shm_lightning.errors import InputError

MAX_BYTES = 2 * 1024**3


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of 2 GiB. Cut the record shorter.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise InputError(f"{path}: not a text file. Save it as plain text, such as CSV or YAML.")
    return str(text)
