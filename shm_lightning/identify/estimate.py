"""What every identification method returns."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.verdicts import Finding, chances, judge
from shm_lightning.records.record import Record
from shm_lightning.structures.building import Building


class Spectra(NamedTuple):
    """A record's power density and the identified frame's, each (line, sensor), (m/s²)²/Hz."""

    frequency: Array
    floors: tuple[int, ...]
    measured: Array
    fitted: Array


@dataclass(frozen=True, eq=False)
class Estimate:
    """The frame before and after, and whether to trust the difference.

    Attributes:
        method: The method's name.
        before: The healthy frame: nominal, or identified from the baseline.
        after: The frame identified from the records.
        damping: Its ratios, (mode,).
        deviation: The standard error of each log(after / before), for the storeys and then any
            beams that were judged.
        misfit: RMS of what the frame leaves unexplained, noise included, over the record's.
        reasons: Why the estimate is unreliable; empty where it is not.
        notes: What a reader should know beside it.
        records: The records' names.
        simulated: Whether a record was simulated.
        baselines: The healthy records' names.
        baseline_damping: Their ratios, (mode,).
        common_shift: A loss that all storeys share, where there is one.
        band_hz: The frequencies that were fitted.
        spectra: Of the first record, from a method that works by frequency.
        traces: The first record and the method's versions of it, from one that works in time.
    """

    method: str
    before: Building
    after: Building
    damping: Array
    deviation: Array
    misfit: float
    reasons: tuple[str, ...]
    notes: tuple[str, ...]
    records: tuple[str, ...]
    simulated: bool
    baselines: tuple[str, ...] = ()
    baseline_damping: Array | None = None
    common_shift: float | None = None
    band_hz: tuple[float, float] | None = None
    spectra: Spectra | None = None
    traces: dict[str, Record] = field(default_factory=dict)

    @property
    def status(self) -> str:
        return "unreliable" if self.reasons else "ok"

    @property
    def loss(self) -> Array:
        """The fraction of stiffness that each storey's columns have lost, (storey,)."""
        return 1 - self.after.stiffness / self.before.stiffness

    @property
    def drift_loss(self) -> Array:
        """The same for each storey as a whole, beams included."""
        return 1 - self.after.drift_stiffness / self.before.drift_stiffness

    @property
    def frequencies_hz(self) -> Array:
        return self.after.frequencies_hz

    @property
    def storeys(self) -> list[Finding]:
        return self._findings()[: self.after.storeys]

    @property
    def beams(self) -> list[Finding]:
        """By floor. Empty unless a moment frame was compared with a baseline."""
        return self._findings()[self.after.storeys :]

    def _findings(self) -> list[Finding]:
        after, before = self.after.parameters, self.before.parameters
        losses = np.concatenate([1 - after[name] / before[name] for name in self.after.members])
        shares = chances(self.after.storeys, len(self.deviation) - self.after.storeys)
        return [
            judge(*member, trusted=not self.reasons)
            for member in zip(losses.tolist(), self.deviation.tolist(), shares, strict=False)
        ]

    def to_json(self) -> dict[str, Any]:
        """The content of `result.json`."""
        damping_before = None if self.baseline_damping is None else self.baseline_damping.tolist()
        storeys = zip(self.storeys, self.drift_loss.tolist(), strict=True)
        return {
            "schema": 1,
            "method": self.method,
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
            "baseline_frequencies_hz": self.before.frequencies_hz.tolist(),
            "baseline_damping": damping_before,
            "misfit": self.misfit,
            "common_shift": self.common_shift,
            "storeys": [
                {"storey": storey, **finding._asdict(), "drift_loss": drift_loss}
                for storey, (finding, drift_loss) in enumerate(storeys, start=1)
            ],
            "beams": [{"floor": n, **beam._asdict()} for n, beam in enumerate(self.beams, start=1)],
        }
