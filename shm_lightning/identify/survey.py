"""What every identification method is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.identify.estimate import NOMINAL_NOTE
from shm_lightning.records.reading import read_record
from shm_lightning.records.record import Record
from shm_lightning.records.site import Excitation, read_site
from shm_lightning.records.structure import Structure
from shm_lightning.structures.frame import Frame
from shm_lightning.structures.shear_frame import ShearFrame

_FEWEST_LINES = 24


@dataclass(frozen=True, eq=False)
class Survey:
    """A frame as the engineer knows it, and its records.

    Attributes:
        structure: The site file's section of that name.
        excitation: What drove the frame.
        records: Of the state in question.
        baselines: Of the healthy state. Without any, losses are relative to the nominal stiffness.
        band: The frequencies to fit, Hz; found from the records if left out.
        source: What messages call the site.
    """

    structure: Structure
    excitation: Excitation
    records: Sequence[Record]
    baselines: Sequence[Record] = ()
    band: tuple[float, float] | None = None
    source: str = "the site"

    def __post_init__(self) -> None:
        if not self.records:
            raise InputError("Give at least one record.")
        if self.structure.stiffness is None and not self.baselines:
            raise InputError(
                f"{self.source}: structure.stiffness is missing, and there is no baseline. Give "
                "each undamaged storey's stiffness in N/m, or a healthy record as the baseline."
            )
        for record in self.all_records:
            if self.band and (
                self.band[1] > record.rate / 2
                or np.diff(self.band) * record.duration < _FEWEST_LINES
            ):
                raise InputError(
                    f"{self.source}: band does not suit {record.source}. Keep it below "
                    f"{record.rate / 2:g} Hz, and {_FEWEST_LINES / record.duration:.3g} "
                    "Hz wide or more."
                )
        # The same samples twice would count as twice the evidence.
        for group in (self.records, self.baselines):
            for n, record in enumerate(group):
                if any(np.array_equal(record.acceleration, r.acceleration) for r in group[:n]):
                    raise InputError(f"{record.source}: this record is given twice. Give it once.")

    @classmethod
    def read(
        cls, site: str | Path, records: Sequence[str | Path], baselines: Sequence[str | Path] = ()
    ) -> Self:
        """From a site file and the records' files."""
        known = read_site(Path(site))
        after, before = ([read_record(p, known) for p in ps] for ps in (records, baselines))
        return cls(
            known.required_structure(), known.excitation, after, before, known.band, str(site)
        )

    def notes(self, frame: Frame) -> list[str]:
        """What any method's result must say, given the frame that it fitted."""
        chosen = (
            ", chosen by the evidence"
            if self.structure.model == "auto"
            else ", as the site file says"
        )
        notes = [f"The model is a {frame.name}{chosen}."]
        if self.structure.height is None and frame.storeys > 1:
            notes.append(
                "The storeys are taken to be equally high. If they are not, give structure.height."
            )
        if not self.baselines:
            notes.append(NOMINAL_NOTE)
        return notes + [remark for record in self.all_records for remark in record.remarks]

    @property
    def all_records(self) -> list[Record]:
        return [*self.baselines, *self.records]

    @property
    def mass(self) -> Array:
        return np.array(self.structure.mass or np.ones(self.structure.storeys))

    @property
    def height(self) -> Array:
        """(storey,), m; one metre each where the site gives none, since only their ratios count."""
        return np.array(self.structure.height or np.ones(len(self.mass)))

    @property
    def nominal(self) -> ShearFrame | None:
        """The undamaged columns between rigid floors, where the site gives them."""
        stiffness = self.structure.stiffness
        return None if stiffness is None else ShearFrame(self.mass, np.array(stiffness))
