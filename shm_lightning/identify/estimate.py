"""What every identification method returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.survey import Survey
from shm_lightning.identify.verdicts import Z95, Finding, Span, worst
from shm_lightning.records.record import Record
from shm_lightning.structures.building import Building


class Spectra(NamedTuple):
    """A record's power density and the identified frame's, each (line, sensor), (m/s²)²/Hz."""

    frequency: Array
    floors: tuple[int, ...]
    measured: Array
    fitted: Array


class ModeTable(NamedTuple):
    """The modes in both states. Shapes are (mode, floor), and the other arrays (mode,)."""

    numbers: list[int]
    floors: tuple[int, ...]
    before_hz: Array
    after_hz: Array
    before_shapes: Array
    after_shapes: Array
    before_damping: Array | None
    after_damping: Array


@dataclass(frozen=True, eq=False)
class Estimate:
    """Whether a building is softer than it was, where, and whether to trust that.

    Attributes:
        method: The method's name.
        before: The healthy building: nominal, or identified from the baseline.
        after: The one identified from the records.
        overall: The first mode's loss of stiffness.
        spans: Between the sensors, in each direction.
        storeys: Each in its worse direction. A shift that is only wandering is no part of a loss.
        modes: Along x.
        misfit: RMS of what a frame leaves unexplained, noise included, over the record's. By
            modes, the RMS of the change in their features that the likeliest causes leave.
        reasons: Why the estimate is unreliable; empty where it is not.
        notes: What a reader should know beside it.
        records: The records' names.
        simulated: Whether a record was simulated.
        baselines: The healthy records' names.
        beams: By floor. Empty unless a moment frame was compared with a baseline.
        common_shift: A loss that all storeys share and that wandering explains, if there is one.
        basis: `frame` where a frame was fitted to the records, and `modes` where only they were.
        band_hz: The frequencies that were fitted.
        spectra: Of the first record, from a method that works by frequency.
        traces: The first record and the method's versions of it, from one that works in time.
    """

    method: str
    before: Building
    after: Building
    overall: Finding
    spans: list[Span]
    storeys: list[Finding]
    modes: ModeTable
    misfit: float
    reasons: tuple[str, ...]
    notes: tuple[str, ...]
    records: tuple[str, ...]
    simulated: bool
    baselines: tuple[str, ...] = ()
    beams: list[Finding] = field(default_factory=list)
    common_shift: float | None = None
    basis: str = "frame"
    band_hz: tuple[float, float] | None = None
    spectra: Spectra | None = None
    traces: dict[str, Record] = field(default_factory=dict)

    @classmethod
    def of(
        cls, survey: Survey, reasons: Sequence[str], notes: Sequence[str], **fields: Any
    ) -> Self:
        return cls(
            reasons=tuple(reasons),
            notes=tuple(notes),
            records=tuple(record.source for record in survey.records),
            simulated=any(record.simulated for record in survey.all_records),
            baselines=tuple(record.source for record in survey.baselines),
            **fields,
        )

    def __post_init__(self) -> None:
        """Nothing is said twice, an unreliable result has no verdict, and verdicts agree."""

        def checked(found: Finding, parts: Sequence[Finding] = ()) -> Finding:
            holds_damage = any(part.verdict == "damaged" for part in parts)
            doubtful = self.reasons or (holds_damage and found.verdict in ("unchanged", "stiffer"))
            return found._replace(verdict="undetermined") if doubtful else found

        def inside(span: Span) -> list[Finding]:
            storeys = (self.storeys[n - 1] for n in span.storeys)
            return [found for found in storeys if found.direction == span.finding.direction]

        parts = [*self.storeys, *self.beams, *(span.finding for span in self.spans)]
        vars(self).update(
            reasons=tuple(dict.fromkeys(self.reasons)),
            notes=tuple(dict.fromkeys(self.notes)),
            overall=checked(self.overall, parts),
            spans=[Span(span.storeys, checked(span.finding, inside(span))) for span in self.spans],
            storeys=list(map(checked, self.storeys)),
            beams=list(map(checked, self.beams)),
        )

    def beside(self, other: "Estimate", direction: str) -> Self:
        """With the findings along another direction."""

        def turned(found: Finding) -> Finding:
            return found._replace(direction=direction)

        def marked(ours: tuple[str, ...], theirs: tuple[str, ...]) -> tuple[str, ...]:
            return (*ours, *(f"Along {direction}: {text}" for text in theirs if text not in ours))

        pairs = zip(self.storeys, map(turned, other.storeys), strict=True)
        return replace(
            self,
            overall=max(self.overall, turned(other.overall), key=lambda found: found.loss),
            spans=self.spans + [Span(span.storeys, turned(span.finding)) for span in other.spans],
            storeys=list(map(worst, pairs)),
            reasons=marked(self.reasons, other.reasons),
            notes=marked(self.notes, other.notes),
        )

    @property
    def status(self) -> str:
        return "unreliable" if self.reasons else "ok"

    @property
    def loss(self) -> Array:
        """The fraction of stiffness that each storey's columns have lost, (storey,)."""
        return np.array([found.loss for found in self.storeys])

    @property
    def drift_loss(self) -> Array:
        """The same for each storey as a whole, beams included."""
        if self.basis == "modes":
            return self.loss
        whole = self.after.drift_stiffness / self.before.drift_stiffness
        of_columns = whole / (self.after.stiffness / self.before.stiffness)
        along_x = [found.direction == "x" for found in self.storeys]
        return np.where(along_x, 1 - (1 - self.loss) * of_columns, self.loss)

    @property
    def deviation(self) -> Array:
        """The standard error of each storey's log stiffness that its interval stands for."""
        low, high = np.transpose([(found.low, found.high) for found in self.storeys])
        return np.log((1 - low) / (1 - high)) / (2 * Z95)

    @property
    def frequencies_hz(self) -> Array:
        return self.modes.after_hz

    @property
    def damping(self) -> Array:
        return self.modes.after_damping

    def to_json(self) -> dict[str, Any]:
        """The content of `result.json`."""
        damping_before = self.modes.before_damping
        storeys = zip(self.storeys, self.drift_loss.tolist(), strict=True)
        return {
            "schema": 1,
            "method": self.method,
            "basis": self.basis,
            "model": self.after.model,
            "status": self.status,
            "reasons": list(self.reasons),
            "notes": list(self.notes),
            "records": list(self.records),
            "baselines": list(self.baselines),
            "data": "simulated" if self.simulated else "measured",
            "band_hz": self.band_hz and list(self.band_hz),
            "frequencies_hz": self.frequencies_hz.tolist(),
            "damping": self.damping.tolist(),
            "baseline_frequencies_hz": self.modes.before_hz.tolist(),
            "baseline_damping": None if damping_before is None else damping_before.tolist(),
            "misfit": self.misfit,
            "common_shift": self.common_shift,
            "overall": self.overall._asdict(),
            "spans": [{"storeys": list(s.storeys), **s.finding._asdict()} for s in self.spans],
            "storeys": [
                {"storey": storey, **finding._asdict(), "drift_loss": drift_loss}
                for storey, (finding, drift_loss) in enumerate(storeys, start=1)
            ],
            "beams": [{"floor": n, **beam._asdict()} for n, beam in enumerate(self.beams, start=1)],
        }
