"""The six-storey laboratory frame of the P-PINN paper."""

from typing import Literal

from datamodules.measurement import MeasurementDataModule
from shm_lightning.errors import InputError
from shm_lightning.identify.survey import Survey
from shm_lightning.records.reading import read_record
from shm_lightning.records.site import checked_site
from shm_lightning.structures import anjneya_roy


class AnjneyaRoyDataModule(MeasurementDataModule):
    """Free vibration of a six-storey steel frame, healthy and with 51.8% lost in storey 4.

    The records are published: Anjneya and Roy, Data in Brief 38, 2021. This loader is untried on
    them and assumes nothing of their layout. With no files it gives a simulated stand-in.

    Args:
        state: Which record is judged: against the healthy one, or else the published sections.
        healthy: The downloaded record of the healthy frame.
        damaged: That of the damaged frame.
        columns: The six floors' columns in those files, lowest first: names, or numbers from 1.
        mass: The six floors' masses, kg, lowest first.
        unit: Of the acceleration, where the files do not say.
        seed: For the stand-in's noise.

    Attributes:
        survey: The state's record, with the healthy one as its baseline where there is one.
    """

    def __init__(
        self,
        state: Literal["healthy", "damaged"] = "damaged",
        healthy: str | None = None,
        damaged: str | None = None,
        columns: list[int | str] | None = None,
        mass: list[float] | None = None,
        unit: str | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__()
        files, frame = {"healthy": healthy, "damaged": damaged}, anjneya_roy.frame(damaged=False)
        simulated = all(value is None for value in (healthy, damaged, columns, mass, unit))
        if not simulated and not (
            files[state] and len(columns or []) == len(mass or []) == frame.storeys
        ):
            raise InputError(
                f"Give --data.{state} FILE, and six each of --data.columns and --data.mass, lowest "
                "floor first. Or give no data setting, for the simulated stand-in."
            )
        structure = {"mass": mass or frame.mass.tolist(), "stiffness": frame.stiffness.tolist()}
        floors = dict(enumerate(columns or range(1, frame.storeys + 1), start=1))
        site = checked_site(
            {
                "structure": structure | {"height": frame.height.tolist(), "model": "moment_frame"},
                "excitation": "free",
                "sensors": {"rate": anjneya_roy.RATE, "unit": unit, "floors": floors},
            },
            "data",
        )
        if simulated:
            records = {name: anjneya_roy.stand_in(name == "damaged", seed) for name in files}
        else:
            records = {name: read_record(file, site) for name, file in files.items() if file}
        record = records.pop(state)
        baselines = [*records.values()] if state == "damaged" else []
        self.survey = Survey(site.required_structure(), "free", [record], baselines)
        self.true_loss = anjneya_roy.true_loss(state == "damaged")
