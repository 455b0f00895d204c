"""From a recording, and its site file if there is one, to a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shm_lightning.errors import InputError
from shm_lightning.modal.estimator import find_modes
from shm_lightning.modal.modes import ModeSet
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
        """Why the result is unreliable."""
        return self.recording.faults

    def to_json(self) -> dict[str, Any]:
        return {
            "channels": [channel.name for channel in self.channels],
            "harmonics_hz": list(self.found.harmonics_hz),
            "modes": [mode.to_json() for mode in self.found.modes],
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
    outputs = [n for n, channel in enumerate(channels) if not channel.is_input]
    inputs = [n for n, channel in enumerate(channels) if _is_load(channel, site)]
    if not outputs:
        raise InputError(f"{recording.source}: no channel is above the ground. Name one that is.")
    values = recording.values
    found = find_modes(
        recording.rate,
        values if len(outputs) == len(channels) else values[:, outputs],
        values[:, inputs],
        band=band or (site.band if site else None),
        exclude=exclude,
    )
    return ModalAnalysis(
        recording, found, tuple(channels[n] for n in outputs), tuple(channels[n] for n in inputs)
    )


def _is_load(channel: Channel, site: Site | None) -> bool:
    on_fixed_base = site is None or site.excitation == "ground"
    return channel.quantity == "force" or (channel.is_input and on_fixed_base)
