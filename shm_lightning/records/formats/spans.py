"""A text file's samples as stretches of bytes, which threads can parse side by side."""

import io
from itertools import pairwise
from pathlib import Path


class Span(io.RawIOBase):
    """Whole lines of a file. Reading raises ValueError at anything but ASCII with no `marks`."""

    def __init__(self, path: Path, start: int, end: int, marks: bytes) -> None:
        self._file, self._end, self._marks = path.open("rb", buffering=0), end, marks
        self._file.seek(start)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        left = self._end - self._file.tell()
        text = self._file.read(left if size < 0 else min(size, left))
        if not text.isascii() or any(mark in text for mark in self._marks):
            raise ValueError("these lines need a closer look")
        return text

    def close(self) -> None:
        self._file.close()
        super().close()


def split_lines(path: Path, first: int, text: str, count: int) -> list[tuple[int, int]]:
    """`count` ranges of bytes, from line `first` on; none unless that line is `text` in ASCII."""
    size = path.stat().st_size
    with path.open("rb") as file:
        for _ in range(first):
            file.readline()
        edges = [file.tell()]
        if file.readline(2 * len(text)).rstrip() != text.rstrip().encode():
            return []
        size -= _trailing_space(file, size)
        for n in range(1, count):
            file.seek(edges[0] + n * (size - edges[0]) // count)
            edges.append(min(size, file.tell() + len(file.readline())))
    return [(start, end) for start, end in pairwise([*edges, size]) if start < end]


def _trailing_space(file: io.BufferedReader, size: int) -> int:
    """The bytes in any empty lines at the file's end."""
    file.seek(max(0, size - 1024))
    tail = file.read()
    return len(tail) - len(tail.rstrip(b"\r\n"))
