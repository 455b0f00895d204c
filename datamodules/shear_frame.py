"""A simulated shear frame with planted damage."""

from typing import Any

from datamodules.measurement import MeasurementDataModule
from shm_lightning.identify.survey import Survey
from shm_lightning.records.site import Excitation
from shm_lightning.structures.simulation import simulate


class ShearFrameDataModule(MeasurementDataModule):
    """A simulated record. The settings, their types and their defaults are those of `simulate`."""

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        simulation = simulate(**settings)
        record = simulation.record
        excitation: Excitation = "free" if record.ground is None else "ground"
        # Its nominal stiffness is the simulator's own, and it has no weather.
        structure = simulation.structure.model_copy(update={"tolerance": 0.01, "variation": 0})
        self.survey = Survey(structure, excitation, [record])
        self.true_loss = simulation.true_loss
