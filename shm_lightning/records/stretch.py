"""A stretch of a record, as `RECORD@START:END` names it."""

import math
from typing import NamedTuple

from shm_lightning.errors import InputError

_ROUNDING = 1e-6  # of a step


class Stretch(NamedTuple):
    """From `start` up to `end`, in seconds from the first sample. None is the record's own end."""

    start: float | None = None
    end: float | None = None

    def __str__(self) -> str:
        return "@" + ":".join("" if second is None else f"{second:g}" for second in self)

    def rows(self, rate: float, samples: int, source: str) -> slice:
        """The samples in it. One that reaches outside the record is refused, not shortened."""
        duration = samples / rate
        start = self.start or 0.0
        end = duration if self.end is None else self.end
        if not (0 <= start < duration and start < end <= duration + 1 / rate):
            raise InputError(
                f"{source}: {self} is not a stretch of its {duration:.6g} s. Give a start and a "
                f"later end within it, in seconds, as @0:{duration:.6g}."
            )
        first = math.ceil(start * rate - _ROUNDING)
        last = min(samples, math.ceil(end * rate - _ROUNDING))
        if last - first < 2:
            raise InputError(f"{source}: {self} holds under two samples. Give a longer stretch.")
        return slice(first, last)
