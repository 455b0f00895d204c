"""From a recording, and its site file if there is one, to a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.modal.estimator import find_modes
from shm_lightning.modal.modes import ModeSet
from shm_lightning.records.channels import presumed
from shm_lightning.records.recording import Channel, Recording
from shm_lightning.records.site import Site


@dataclass(frozen=True, eq=False)
class ModalAnalysis:
    """A recording's modes, with the channels that they belong to.

    Attributes:
        found: The modes, harmonics and rejected peaks.
        channels: One for each entry of a shape.
        inputs: The ground motions or forces that were taken as measured loads.
    """

    recording: Recording
    found: ModeSet
    channels: tuple[Channel, ...]
    inputs: tuple[Channel, ...]

    @property
    def status(self) -> str:
        return "unreliable" if self.reasons else "ok"

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why the result is unreliable: broken channels, or why modes are missing."""
        none = () if self.found.modes else self.found.notes
        return (*self.recording.faults, *none, *self.found.doubts)

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know in reading the modes."""
        notes = list(self.found.notes) if self.found.modes else []
        if ground := [c.name for c in self.inputs if c.quantity == "acceleration"]:
            notes.append(
                f"The ground's motion ({', '.join(ground)}) is an input, so these are the modes on "
                "a fixed foundation, and their shapes are relative to the ground."
            )
        if unplaced := [c.name for c in self.channels if presumed(c).is_input]:
            notes.append(
                f"Read as the structure's response: {', '.join(unplaced)}. A ground motion or a "
                "force is an input only where a site file names it."
            )
        return (*notes, *self.recording.remarks)

    @property
    def response(self) -> Array:
        """The values of `channels`, (time, channel)."""
        return _response(self.recording)

    def to_json(self) -> dict[str, Any]:
        """The content of `result.json`."""
        return {
            "schema": 1,
            "status": self.status,
            "reasons": list(self.reasons),
            "notes": list(self.notes),
            "record": self.recording.source,
            "data": "simulated" if self.recording.simulated else "measured",
            "band_hz": list(self.found.band_hz),
            "channels": [channel.name for channel in self.channels],
            "inputs": [channel.name for channel in self.inputs],
            "modes": [mode.to_json() for mode in self.found.modes],
            "harmonics_hz": list(self.found.harmonics_hz),
            "rejected": [peak._asdict() for peak in self.found.rejected],
        }


def analyse_modes(
    recording: Recording,
    site: Site | None = None,
    *,
    band: tuple[float, float] | None = None,
    exclude: Sequence[float] = (),
) -> ModalAnalysis:
    """Find a recording's modes. The site gives the excitation, and a band where `band` does not.

    Forces are measured loads, and so are the ground's channels unless the site's excitation is
    `ambient`. Every channel above the ground, or with no place, is a response.
    """
    channels = recording.channels
    outputs = tuple(channel for channel in channels if not channel.is_input)
    inputs = [n for n, channel in enumerate(channels) if _is_load(channel, site)]
    if not outputs:
        raise InputError(f"{recording.source}: no channel is above the ground. Name one that is.")
    found = find_modes(
        recording.rate,
        _response(recording),
        recording.values[:, inputs],
        band=band or (site.band if site else None),
        exclude=exclude,
    )
    return ModalAnalysis(recording, found, outputs, tuple(channels[n] for n in inputs))


def _response(recording: Recording) -> Array:
    responds = [not channel.is_input for channel in recording.channels]
    return recording.values if all(responds) else recording.values[:, responds]  # spares a copy


def _is_load(channel: Channel, site: Site | None) -> bool:
    on_fixed_base = site is None or site.excitation == "ground"
    return channel.quantity == "force" or (channel.is_input and on_fixed_base)
