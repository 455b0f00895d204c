"""Records with class labels, and reading them with no site file."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.clock import RATE_TOLERANCE
from shm_lightning.records.contents import Contents
from shm_lightning.records.formats import read_contents
from shm_lightning.records.reading import assemble
from shm_lightning.records.recording import Recording
from shm_lightning.records.selection import Selection, as_saved, usual_signals
from shm_lightning.records.table import Column, plain

_MOST_CHANNELS = 200


@dataclass(frozen=True, eq=False)
class Example(Recording):
    """A recording, or a block of one, in a classifier's channels and in single precision.

    Attributes:
        label: Its class's place among the classes; -1 where that is not known.
    """

    checked: bool = True
    label: int = -1

    precision: ClassVar[type] = np.float32

    @property
    def name(self) -> str:
        return self.source

    @property
    def digest(self) -> str:
        return hashlib.sha256(np.ascontiguousarray(self.values[:4096]).data).hexdigest()


@dataclass(frozen=True)
class Channels:
    """What all of a classifier's records have in common. The first to say sets what is None.

    Attributes:
        rate: Hz.
        columns: Those to read, by name or by number from 1; None for all the signals.
        names: Of the channels, in order.
        units: Of each, or None where no record said.
    """

    rate: float | None = None
    columns: Sequence[int | str] | None = None
    names: Sequence[str] | None = None
    units: Sequence[str | None] | None = None

    def choose(self, contents: Contents) -> tuple[list[Column], list[str]]:
        """The columns to read, and what a result should say of the choice."""
        if self.columns:
            return [contents.column(key) for key in self.columns], []
        return usual_signals(contents, any_quantity=True)

    def read(
        self, name: str | Path, stated_rate: float | None, setting: str
    ) -> tuple[Example, Self]:
        """A file's record in the common order and units, and what is known after it."""
        contents = read_contents(name)
        columns, remarks = self.choose(contents)
        if len(columns) > _MOST_CHANNELS:
            raise InputError(
                f"{name}: {len(columns)} channels, and a classifier's limit is {_MOST_CHANNELS}. "
                "Choose some as data.columns."
            )
        timed = any(contents.clock(column, stated_rate, setting).rate for column in columns)
        selection = Selection(as_saved(columns), remarks)
        return self.conform(
            assemble(name, contents, selection, stated_rate if timed else self.rate, setting)
        )

    def conform(self, recording: Recording) -> tuple[Example, Self]:
        """The same for a recording."""
        name, rate = recording.source, self.rate or recording.rate
        if abs(recording.rate / rate - 1) > RATE_TOLERANCE:
            raise InputError(
                f"{name}: sampled at {recording.rate:.6g} Hz, but the classifier's records are at "
                f"{rate:.6g} Hz. Resample it."
            )
        names, order, remarks = self._match(recording)
        channels = [recording.channels[n] for n in order]
        known = self.units or [None] * len(names)
        common = [unit or channel.unit for unit, channel in zip(known, channels, strict=True)]
        values = np.empty(recording.values.shape, np.float32)
        for n, (channel, unit) in enumerate(zip(channels, common, strict=True)):
            factor = _conversion(channel.unit, unit)
            if factor is None:
                raise InputError(
                    f"{name}, {channel.name!r}: in {channel.unit}, but the classifier's records "
                    f"are in {unit}. Convert it."
                )
            values[:, n] = recording.values[:, order[n]] * factor
            channels[n] = replace(channel, name=names[n], unit=unit)
        kept: dict[str, Any] = vars(recording) | {"values": values, "channels": channels}
        kept["remarks"] += tuple(remarks)
        example = Example(**kept)
        return example, replace(self, rate=rate, names=names, units=common)

    def _match(self, recording: Recording) -> tuple[list[str], Sequence[int], list[str]]:
        """The common names, each one's place in the recording, and any remark on that.

        Channels go by name. They go by position only where one side has no names, or where the
        user has chosen columns by number.
        """
        bare = [plain(units.split_unit(title)[0]) for title in recording.names]
        # A remark in brackets may be all that tells two channels apart.
        own = bare if len(set(bare)) == len(bare) else list(map(plain, recording.names))
        names, in_turn = list(self.names or own), range(len(own))
        if len(own) != len(names):
            raise InputError(
                f"{recording.source}: {len(own)} channels, but the classifier's records have "
                f"{len(names)}. Give the same sensors."
            )
        if names in (own, bare) or _unnamed(own):
            return names, in_turn, []
        if _unnamed(names):
            return own, in_turn, []
        if sorted(own) == sorted(set(names)):
            return names, list(map(own.index, names)), []
        problem = (
            f"{recording.source}: its channels are {', '.join(recording.names)}, but the "
            f"classifier's are {', '.join(names)}"
        )
        if self.columns:
            return names, in_turn, [f"{problem}. They are taken by their columns' numbers."]
        raise InputError(
            f"{problem}. Rename them, or list their numbers in the classifier's order: as "
            "--columns to classify, or as --data.columns to fit."
        )

    def admits(self, other: Self) -> bool:
        """Whether the other agrees in all that is known here."""
        names, others = self.names or (), other.names or ()
        by_position = _unnamed(names) or len(set(names)) < len(names)
        pairs = zip(self.units or (), other.units or (), strict=False)
        return (
            (self.rate, self.columns, len(names)) == (other.rate, other.columns, len(others))
            and (by_position or names == others)
            and all(ours in (None, theirs) for ours, theirs in pairs)
        )


def _unnamed(names: Sequence[str]) -> bool:
    return all(re.fullmatch(r"column\d+", name) for name in names)


def _conversion(own: str | None, common: str | None) -> float | None:
    """The factor from one unit to the other; 1 where either is not known."""
    first, second = (units.canonical(unit or "") for unit in (own, common))
    if first == second or not (units.is_unit(own or "") and units.is_unit(common or "")):
        return 1.0
    sizes = units.ACCELERATION
    return sizes[first] / sizes[second] if first in sizes and second in sizes else None
