"""Opening users' files."""

import hashlib
import locale
import os
import re
from pathlib import Path
from typing import TextIO

from charset_normalizer import CharsetMatch, from_bytes

from shm_lightning.errors import InputError
from shm_lightning.records.stretch import Stretch

MAX_BYTES = 2 * 1024**3
MAX_FILES = 10_000  # of one record
_DEEPEST = 8  # folders within one
_HEAD_BYTES = 2**16
_ENCODINGS = ["utf_8", "utf_16", "cp1252", locale.getencoding()]
_SECONDS = r"\s*(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)?\s*"
_STRETCH = re.compile(rf"(.+)@{_SECONDS}:{_SECONDS}")


def read_head(path: Path) -> bytes:
    """A file's first bytes, once it is known to be there and within the limit."""
    try:
        check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of 2 GiB. Cut the record shorter.")


def check_file_count(path: Path, count: int) -> None:
    if count > MAX_FILES:
        raise InputError(f"{path}: holds over {MAX_FILES:,} files, the limit. Give one record's.")


def _decoded(path: Path) -> CharsetMatch | None:
    head = read_head(path)
    if len(head) == _HEAD_BYTES:  # so as not to end within a character
        head = head.rstrip(bytes(range(128, 256)))
    text = from_bytes(head, cp_isolation=_ENCODINGS, threshold=1.0).best()
    return None if text is None or "\0" in str(text) else text


def head_text(path: Path) -> str | None:
    """A file's first lines; None where it is not text."""
    text = _decoded(path)
    return None if text is None else str(text)


def open_text(path: Path) -> TextIO:
    """A file in UTF-8, UTF-16, Windows-1252 or the system's encoding, with any line ending."""
    if (text := _decoded(path)) is None:
        raise InputError(f"{path}: not a text file. Save it as plain text, such as CSV or YAML.")
    return path.open(encoding=text.encoding.replace("utf_8", "utf_8_sig"), errors="replace")


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def split_name(name: str | Path) -> tuple[Path, str | None, Stretch | None]:
    """`book.xlsx#Test 2@16:58` is a file, a part of it, such as a sheet, and a stretch of time."""
    text, stretch = str(name), None
    if not os.path.lexists(text) and (found := _STRETCH.fullmatch(text)):
        text = found[1]
        stretch = Stretch(*(float(second) if second else None for second in found.groups()[1:]))
    if os.path.lexists(text):
        return Path(text), None, stretch
    for mark in re.finditer("#", text):
        if os.path.lexists(text[: mark.start()]):
            return Path(text[: mark.start()]), text[mark.end() :], stretch
    if "@" in text and os.path.lexists(text.rpartition("@")[0]):
        raise InputError(f"{name}: not a stretch of time. Give seconds, as @16:58, @16: or @:58.")
    return Path(text), None, stretch


def members(folder: Path) -> list[Path]:
    """What a folder holds, less what systems and editors leave there, with `a2` before `a10`."""

    def natural(path: Path) -> list[str]:
        return [
            piece.zfill(20) if piece.isdecimal() else piece
            for piece in re.split(r"(\d+)", path.name)
        ]

    litter = (".", "~$", "__macosx", "thumbs.db", "desktop.ini", "readme")
    try:
        return sorted(
            (p for p in folder.iterdir() if not p.name.lower().startswith(litter)), key=natural
        )
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Check the path.") from error


def files_under(folder: Path) -> list[Path]:
    """The files among a folder's members, and among those of the folders in it."""
    files, folders = [], [folder]
    for _ in range(_DEEPEST):
        found = [member for parent in folders for member in members(parent)]
        files += [member for member in found if not member.is_dir()]
        folders = [member for member in found if member.is_dir()]
        check_file_count(folder, len(files) + len(folders))
    return files


def digests(name: str | Path) -> dict[str, str]:
    """The SHA-256 of a record's file, or of each file in its folder."""
    path, found = split_name(name)[0], {}
    for member in files_under(path) if path.is_dir() else [path]:
        read_head(member)  # for its message
        with member.open("rb") as file:
            found[str(member)] = hashlib.file_digest(file, "sha256").hexdigest()
    return found
