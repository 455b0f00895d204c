"""What every identification method is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.identify.cleaning import cleaned_record, cleaned_recording
from shm_lightning.identify.repeats import refuse_repeats
from shm_lightning.records.reading import read_recording, record_along
from shm_lightning.records.record import Record
from shm_lightning.records.recording import Direction, Recording
from shm_lightning.records.site import Excitation, Site, read_site
from shm_lightning.records.structure import Structure
from shm_lightning.structures.building import Building
from shm_lightning.structures.kinds import starts_of

_FEWEST_LINES = 24
MOST_STOREYS = 60  # a frame's fit needs memory as their square


@dataclass(frozen=True, eq=False)
class Survey:
    """A building as the engineer knows it, and its records.

    Attributes:
        structure: The site file's section of that name.
        excitation: What drove it.
        records: Of the state in question.
        baselines: Of the healthy state. Without any, losses are relative to the nominal stiffness.
        band: The frequencies to fit, Hz; found from the records if left out.
        source: What messages call the site.
        building: A model to start from, in place of one of `structure.model`'s kind.
        along_y: The same records along y, where they have that direction and a baseline.
        name: The building's, for the report.
        recordings: What `all_records` were read from, for the report's dates and sensors.
    """

    structure: Structure
    excitation: Excitation
    records: Sequence[Record]
    baselines: Sequence[Record] = ()
    band: tuple[float, float] | None = None
    source: str = "the site"
    building: Building | None = None
    along_y: "Survey | None" = None
    name: str | None = None
    recordings: Sequence[Recording] = ()

    def __post_init__(self) -> None:
        excitation = str(self.excitation).strip().lower()
        if excitation not in get_args(Excitation):
            raise InputError(
                f"{self.source}: excitation is {self.excitation!r}. Use ground, force, free or "
                "ambient."
            )
        object.__setattr__(self, "excitation", excitation)
        if not self.records:
            raise InputError("Give at least one record.")
        if self.structure.storeys > MOST_STOREYS:
            raise InputError(
                f"{self.source}: losses can be found for up to {MOST_STOREYS} storeys. Count "
                "several storeys as one, or use `shm modes` or `shm event`."
            )
        if self.structure.stiffness is None and not self.baselines:
            raise InputError(
                f"{self.source}: structure.stiffness is missing, and there is no baseline. Give "
                "each undamaged storey's stiffness in N/m, or a healthy record as the baseline."
            )
        if self.building and self.building.storeys != self.structure.storeys:
            raise InputError(
                f"{self.source}: the building has {self.building.storeys} storeys and the "
                f"structure {self.structure.storeys}. Give both the same."
            )
        for record in self.all_records:
            self._check_channels(record)
            self._check_band(record)
        refuse_repeats(self.baselines, self.records)
        for state in ("records", "baselines"):
            object.__setattr__(self, state, list(map(cleaned_record, getattr(self, state))))

    def _check_channels(self, record: Record) -> None:
        storeys, problem = self.structure.storeys, None
        still = [
            kind for kind, values in record.signals.items() if not np.ptp(values, axis=0).any()
        ]
        if record.floors[-1] > storeys:
            problem = (
                f"a sensor is on floor {record.floors[-1]}, but the structure has {storeys} "
                "storeys. Count floors from 1"
            )
        elif record.force is not None and record.force.shape[1] != storeys:
            problem = f"force has {record.force.shape[1]} columns. Give one a floor: {storeys}"
        elif (record.force is not None) != (self.excitation == "force"):
            problem = "a force and the excitation `force` go together. Give both or none"
        elif record.ground is not None and self.excitation != "ground":
            problem = "the ground's acceleration needs the excitation `ground`. Change one of them"
        elif still:
            problem = f"the {still[0]} never changes. Check its channels"
        if problem:
            raise InputError(f"{record.source}: {problem}.")

    def _check_band(self, record: Record) -> None:
        if self.band is None:
            return
        low, high = self.band
        if high > record.rate / 2 or (high - low) * record.duration < _FEWEST_LINES:
            raise InputError(
                f"{self.source}: band does not suit {record.source}. Keep it below "
                f"{record.rate / 2:g} Hz, and {_FEWEST_LINES / record.duration:.3g} "
                "Hz wide or more."
            )

    @classmethod
    def read(
        cls, site: str | Path, records: Sequence[str | Path], baselines: Sequence[str | Path] = ()
    ) -> Self:
        """From a site file and the records' files."""
        known = read_site(Path(site))
        structure = known.required_structure()
        states = [
            [cleaned_recording(read_recording(name, known)) for name in names]
            for names in (records, baselines)
        ]

        places = [c.place for recording in states[0] for c in recording.channels if not c.is_input]
        has_y = any(place and place.direction == "y" for place in places)
        both = has_y and bool(baselines) and known.excitation != "force"

        views = {
            recording: _views(recording, known, both) for state in states for recording in state
        }

        def along(direction: Direction, structure: Structure, **more: Any) -> Any:
            after, before = ([views[one][direction] for one in state] for state in states)
            return cls(structure, known.excitation, after, before, known.band, str(site), **more)

        along_y = along("y", structure.model_copy(update={"stiffness": None})) if both else None
        read = [*states[1], *states[0]]
        return along("x", structure, along_y=along_y, name=known.name, recordings=read)

    @property
    def all_records(self) -> list[Record]:
        return [*self.baselines, *self.records]

    @property
    def mass(self) -> Array:
        """(floor,), kg; one each where the site gives none, since only their ratios then count."""
        return np.array(self.structure.mass or np.ones(self.structure.storeys))

    @property
    def height(self) -> Array:
        """(storey,), m; likewise."""
        return np.array(self.structure.height or np.ones(self.structure.storeys))

    @property
    def nominal(self) -> Array | None:
        """The undamaged storeys' stiffness, (storey,) in N/m, where the site gives it."""
        return None if self.structure.stiffness is None else np.array(self.structure.stiffness)

    @property
    def chooses_model(self) -> bool:
        """Whether the records are to decide between a shear frame and a moment frame."""
        return self.structure.model == "auto" and not self.building and self.structure.storeys > 1

    def starts(self, kind: str | None = None) -> list[Building]:
        """Buildings to start from, of the site's kind or of another. `auto` starts in shear."""
        if self.building:
            return [self.building]
        stiffness = np.ones(self.structure.storeys) if self.nominal is None else self.nominal
        kind = kind or self.structure.model
        return starts_of("shear" if kind == "auto" else kind)(self.mass, stiffness, self.height)


def _views(recording: Recording, site: Site, both: bool) -> dict[Direction, Record]:
    """Along x, or along `both` directions, each then with the other's ground motion."""
    x = record_along(recording, site, "x")
    if not both:
        return {"x": x}
    y = record_along(recording, site, "y")
    if x.ground is None or y.ground is None:
        return {"x": x, "y": y}
    return {"x": replace(x, ground_across=y.ground), "y": replace(y, ground_across=x.ground)}
