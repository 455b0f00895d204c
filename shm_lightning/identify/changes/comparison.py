"""Two states' modes, from the records to the findings."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.changes import broad_model, wiring
from shm_lightning.identify.changes.explanation import Explained
from shm_lightning.identify.changes.features import Predictor, state_of
from shm_lightning.identify.changes.findings import findings
from shm_lightning.identify.changes.observed import Observed
from shm_lightning.identify.changes.wandering import Wandering
from shm_lightning.identify.survey import Survey
from shm_lightning.modal.shapes import pair_modes
from shm_lightning.records.record import Record
from shm_lightning.structures.building import Building

_SWAY_SHARES = (0.15, 0.8)  # of a softer soil's flexibility in rocking
_POOR_FIT, _NO_FIT = 4.0, 30.0  # χ² a feature
_LOWEST_MODES = 3
_AS_LIKELY = 3.0  # log odds


class NoModesError(Exception):
    """The records show no first mode of a building, or none in common."""


class Healthy:
    """Some records' modes, and the broad model that is fitted to them.

    Args:
        survey: For the building, and the floors that all its records have.
        records: Of one state.
    """

    def __init__(self, survey: Survey, records: Sequence[Record]) -> None:
        self.survey = survey
        shared = set.intersection(*(set(record.floors) for record in survey.all_records))
        self.floors = tuple(sorted(shared))
        self.observed = list(map(self.observe, records))
        fullest = max(self.observed, key=lambda observed: len(observed.hz))
        self.fit = broad_model.fit_broad_model(survey, fullest, self.floors)
        twins = broad_model.twins(fullest, self.fit.pairs)
        if not self.fit.pairs:
            raise NoModesError
        self.numbers, modes = np.transpose(sorted(self.fit.pairs + twins, key=lambda p: p[1]))
        self.fullest, self.reference, self.twists = fullest, fullest.only(modes), bool(twins)
        self.misfits = np.delete(self.fit.misfits, [mode for _, mode in twins])

    def observe(self, record: Record, band: tuple[float, float] | None = None) -> Observed:
        observed = Observed.of(record, self.survey.mass, band or self.survey.band)
        if observed is None or not self.floors:
            raise NoModesError
        return observed.at_floors(self.floors)

    def faults(self, others: Sequence[Observed]) -> list[str]:
        """Sensors that are miswired in these records, or only in the others."""

        def cost(observed: Observed) -> float:
            return broad_model.fit_broad_model(self.survey, observed, self.floors).cost

        found = [
            wiring.against_a_record(one, self.fullest, self.floors)
            for one in (*self.observed, *others)
        ]
        if np.count_nonzero(self.misfits > _POOR_FIT) > 1:
            found.insert(0, wiring.against_a_model(self.fullest, self.floors, self.fit.cost, cost))
        return [fault for fault in found if fault][:1]

    @property
    def can_locate(self) -> bool:
        """Whether the broad model has most of the lowest modes, so that its signatures hold."""
        return bool(np.median(self.misfits[:_LOWEST_MODES]) < _NO_FIT)

    def modes_of(self, building: Building) -> tuple[Array, Array]:
        """Its frequencies, (mode,) in Hz, and its shapes at the sensors, (mode, sensor)."""
        omega, shapes = building.modes()
        return omega / (2 * np.pi), (building.floor_matrix @ shapes)[np.array(self.floors) - 1].T


class ModalComparison:
    """What became of a healthy state's modes.

    Attributes:
        before: The healthy state, in the modes that both states show.
        after: The other.
        explained: The causes of the difference.
    """

    def __init__(
        self, healthy: Healthy, baselines: Sequence[Observed], records: Sequence[Observed]
    ) -> None:
        self.healthy, self.records, survey = healthy, records, healthy.survey
        reference, building = healthy.reference, healthy.fit.building
        before, after = state_of(baselines, reference), state_of(records, reference)
        shared = np.flatnonzero(np.isfinite(before.hz + after.hz))
        if not len(shared):
            raise NoModesError
        self.before, self.after = before.only(shared), after.only(shared)
        self.numbers = healthy.numbers[shared]
        lowest = [state_of([one], reference).hz[shared[0]] for one in baselines]
        self.wandering = Wandering.between(
            [one.record for one in baselines],
            [one.record for one in records],
            np.nan_to_num(lowest, nan=self.before.hz[0]).tolist(),
            survey.structure.variation,
        )
        predictor = Predictor(building, self.numbers, reference.shapes[shared], healthy.floors)
        soils = [
            broad_model.soil_flexibility(building, survey.height, reference, sway)
            for sway in _SWAY_SHARES
        ]
        self.explained = Explained(
            self.before, self.after, predictor, soils, self.wandering, healthy.twists
        )
        self.storeys, self.spans = findings(self.explained, healthy.floors, healthy.can_locate)

    @cached_property
    def first_mode(self) -> tuple[float, float]:
        """Its change of log stiffness, and the deviation that error and wandering give that."""
        lowest = np.flatnonzero(self.numbers == self.numbers.min())
        change = self.explained.change[lowest, 0]
        # Where close sways may have been paired crosswise, what no cause explains is error too.
        unexplained = self.explained.unexplained[lowest, 0] * self.healthy.twists
        error = np.mean(self.explained.variances[lowest, 0] + unexplained**2) + change.var()
        wandering = self.wandering
        variance = error + wandering.common**2 + wandering.gradient**2 / 12
        return change.mean() - wandering.expected, np.sqrt(variance)

    def bears_out(self, before: Building, after: Building) -> bool:
        """Whether two frames account for the modes' change as well as its likely causes do."""
        shapes, best = self.before.features[:, 1:], self.explained.best
        pairs = pair_modes(*self.healthy.modes_of(before), self.before.hz, shapes, within=0.05)
        if 2 * len(pairs) <= len(set(self.numbers)):
            return False
        numbers, modes = np.transpose(pairs)
        predictor = Predictor(before, numbers, shapes[modes], self.healthy.floors)
        predicted = best.explained.reshape(len(shapes), -1)
        predicted[modes] = predictor.change_to(after).reshape(len(modes), -1)
        selections = self.explained.selections
        theirs = max(selection.evidence_for(predicted.ravel()) for selection in selections)
        return theirs > best.evidence - _AS_LIKELY
