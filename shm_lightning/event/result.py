"""What one earthquake did to a building, and the same as `result.json`."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.event import spectrum
from shm_lightning.event.damage import Limits
from shm_lightning.event.drift import Drift
from shm_lightning.event.frequency import Track
from shm_lightning.event.spans import Span
from shm_lightning.event.verdict import Judgement
from shm_lightning.records.recording import Direction, Recording
from shm_lightning.records.structure import Structure


class FloorPeak(NamedTuple):
    """The largest acceleration that any of a floor's sensors read, m/s²."""

    floor: int
    peak_acceleration: float
    channel: str
    doubtful: bool


@dataclass(frozen=True, eq=False)
class Response:
    """The building along one direction.

    Attributes:
        unmeasured: The storeys that lie in no span.
        ground: Its acceleration, (time,), where it was recorded.
        spectrum: The ground's pseudo-acceleration at `spectrum.PERIODS`, m/s².
    """

    direction: Direction
    judgement: Judgement
    track: Track
    spans: tuple[Span, ...]
    unmeasured: tuple[int, ...]
    floors: tuple[FloorPeak, ...]
    limits: Limits | None
    ground: Array | None
    spectrum: Array | None

    @property
    def verdict(self) -> str:
        return self.judgement.verdict


@dataclass(frozen=True, eq=False)
class Event:
    """What one record says of an earthquake's effect.

    Attributes:
        name: The building's, or else the record's.
        vertical: Peaks of the vertical channels.
        reasons: Why the result is unreliable; none if it is not.
        notes: What else limits it.
    """

    name: str
    recording: Recording
    structure: Structure
    directions: dict[str, Response]
    vertical: tuple[FloorPeak, ...]
    reasons: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def status(self) -> str:
        return "unreliable" if self.reasons else "ok"

    @property
    def ranked_spans(self) -> list[Span]:
        """Worst first: by drift over the first limit, or by drift where a direction has none."""
        spans = [span for response in self.directions.values() for span in response.spans]
        limits = [self.directions[span.direction].limits for span in spans]
        scales = [min(given.drifts.values()) for given in limits if given]
        drifts = np.array([span.worst_drift for span in spans])
        severity = drifts / scales if len(scales) == len(spans) else drifts
        return [spans[n] for n in np.argsort(-severity, kind="stable")]

    def to_json(self) -> dict[str, Any]:
        recording = self.recording
        return {
            "schema": 1,
            "status": self.status,
            "reasons": list(self.reasons),
            "notes": list(self.notes),
            "name": self.name,
            "data": "simulated" if recording.simulated else "measured",
            "start_time": recording.start_time and recording.start_time.isoformat(),
            "look_first": [
                {"direction": span.direction, "storeys": list(span.storeys)}
                for span in self.ranked_spans
            ],
            "directions": {way: self._response(found) for way, found in self.directions.items()},
            "vertical": [peak._asdict() for peak in self.vertical],
        }

    def _response(self, response: Response) -> dict[str, Any]:
        track, limits, drop = response.track, response.limits, response.judgement.drop
        moments = {"start": track.start, "lowest": track.lowest, "end": track.end}
        offset = self.recording.start
        return {
            "verdict": response.verdict,
            "why": response.judgement.reason,
            "frequency_hz": {name: found and found.hz for name, found in moments.items()},
            "frequency_error": {name: f and f.hz * f.error for name, f in moments.items()},
            "frequency_drop": drop and dict(zip(("drop", "low", "high"), drop, strict=True)),
            "ground_as_input": response.ground is not None,
            "strong_motion_s": track.strong and [offset + time for time in track.strong],
            "spans": [self._span(span, limits) for span in response.spans],
            "unmeasured_storeys": list(response.unmeasured),
            "floors": [peak._asdict() for peak in response.floors],
            "limits": limits and vars(limits),
            "frequency_history": [
                {
                    "start_s": offset + window.start,
                    "end_s": offset + window.end,
                    "frequency_hz": window.hz,
                    "frequency_error": window.hz * window.error,
                }
                for window in track.windows
            ],
            "ground_spectrum": None
            if response.spectrum is None
            else {
                "damping": spectrum.DAMPING,
                "period_s": spectrum.PERIODS.tolist(),
                "pseudo_acceleration": response.spectrum.tolist(),
            },
        }

    def _span(self, span: Span, limits: Limits | None) -> dict[str, Any]:
        limits = None if span.doubtful else limits

        def described(drift: Drift) -> dict[str, Any]:
            return {
                "peak_drift": drift.peak,
                "low": None if span.doubtful else drift.low,
                "high": None if span.doubtful else drift.high,
                "damage_state": limits and limits.state(drift.peak),
                "chances": limits and limits.chances(drift.peak),
                "time_s": float(self.recording.time[np.abs(drift.history).argmax()]),
                "corner_hz": drift.corner_hz,
            }

        return {
            "storeys": list(span.storeys),
            **described(span.drift),
            "at_least": len(span.storeys) > 1,
            "doubtful": span.doubtful,
            "channels": list(span.channels),
            "twist_rad": span.twist,
            "edges": [{"side": e.side, "at": list(e.at), **described(e.drift)} for e in span.edges],
        }
