"""What every identification method returns."""

from dataclasses import dataclass
from typing import Any

from shm_lightning.arrays import Array
from shm_lightning.records.record import Record


@dataclass(frozen=True, eq=False)
class Estimate:
    """Each storey's loss of stiffness, and whether to trust it.

    Attributes:
        method: The method's name.
        loss: The fraction of its stiffness that each storey has lost, (storey,), lowest first.
        frequencies_hz: Of the identified frame, (mode,).
        damping: Ratios of the identified frame, (mode,).
        misfit: RMS of the record less the simulated frame, noise included, over the record's.
        reasons: Why the estimate is unreliable; empty where it is not.
        notes: What a reader should know beside it.
        source: The record's name.
        simulated: Whether the record was simulated.
        traces: The measured accelerations and the method's versions of them, by name.
    """

    method: str
    loss: Array
    frequencies_hz: Array
    damping: Array
    misfit: float
    reasons: tuple[str, ...]
    notes: tuple[str, ...]
    source: str
    simulated: bool
    traces: dict[str, Record]

    @property
    def status(self) -> str:
        return "unreliable" if self.reasons else "ok"

    def to_json(self) -> dict[str, Any]:
        """The content of `result.json`."""
        no_interval = dict.fromkeys(("low", "high", "verdict"))
        return {
            "schema": 1,
            "method": self.method,
            "model": "shear",
            "status": self.status,
            "reasons": list(self.reasons),
            "notes": list(self.notes),
            "record": self.source,
            "data": "simulated" if self.simulated else "measured",
            "frequencies_hz": self.frequencies_hz.tolist(),
            "damping": self.damping.tolist(),
            "misfit": self.misfit,
            "storeys": [
                {"storey": storey, "loss": loss, "drift_loss": loss, **no_interval}
                for storey, loss in enumerate(self.loss.tolist(), start=1)
            ],
        }
