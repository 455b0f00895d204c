"""From a comparison of modes to an estimate."""

import math
from collections.abc import Sequence

import numpy as np

from shm_lightning.identify import checks, notes
from shm_lightning.identify.changes.comparison import ModalComparison
from shm_lightning.identify.estimate import Estimate, ModeTable
from shm_lightning.identify.verdicts import judge_whole

_RIVAL = 0.1  # a chance, past which a cause is named


def estimate_of(compared: ModalComparison, reasons: Sequence[str], directions: int) -> Estimate:
    healthy, before, after = compared.healthy, compared.before, compared.after
    survey, building = healthy.survey, healthy.fit.building
    loss = np.array([found.loss for found in compared.storeys])
    change, deviation = compared.first_mode
    reasons = [*checks.of_channels(survey), *reasons]
    reasons += checks.of_length(healthy.observed[0].record, before.hz[0])
    reasons += checks.of_length(compared.records[0].record, after.hz[0])
    shift = notes.Shift(*compared.explained.common_shift, float(np.median(loss)))
    remarks = [_of_model(compared), *notes.of_site(survey), *notes.of_records(survey)]
    remarks += [note for one in (*healthy.observed, *compared.records) for note in one.notes]
    if not reasons:
        remarks += [
            *_of_causes(compared) * healthy.can_locate,
            *notes.of_change(survey, compared.storeys, shift),
        ]
    return Estimate.of(
        survey,
        method="spectral",
        before=building,
        after=building.damaged(loss),
        overall=judge_whole(change, compared.wandering.expected, deviation, directions),
        spans=compared.spans,
        storeys=compared.storeys,
        modes=ModeTable(
            (compared.numbers + 1).tolist(),
            healthy.floors,
            *(before.hz, after.hz),
            *(before.features[:, 1:], after.features[:, 1:]),
            *(before.damping, after.damping),
        ),
        misfit=math.sqrt(np.mean(compared.explained.unexplained**2)),
        reasons=reasons,
        notes=remarks,
        common_shift=shift.as_loss,
        basis="modes",
    )


def _of_model(compared: ModalComparison) -> str:
    if not compared.healthy.can_locate:
        return (
            "No model of walls, frames and soil has this building's modes, so the records say only "
            "whether it is softer, and not where. Check the sensors' floors and directions."
        )
    count = len(compared.numbers)
    twist = " It twists as it sways, which widens the intervals." * compared.healthy.twists
    return (
        f"The building was judged by the change in {count} mode{'s' * (count > 1)}, through a "
        "broad model of walls, frames and soil. A loss is that of a storey as a whole."
        f"{twist}"
    )


def _of_causes(compared: ModalComparison) -> list[str]:
    """The causes beside damage that the modes suggest, and the sensor that would settle each."""
    explained, floors, found = compared.explained, compared.healthy.floors, []
    damage = (explained.damage > 0).mean(0)
    unsettled = [n + 1 for n in np.flatnonzero((damage > _RIVAL) & (damage < 0.975)).tolist()]

    def name(cause: str, chance: float, near: Sequence[int], remedy: str) -> None:
        rivals = " or ".join(str(storey) for storey in unsettled if storey in near)
        if chance > _RIVAL and rivals:
            found.append(f"{cause}, or a loss in storey {rivals}, fit alike. {remedy}")
        elif chance > 0.5 and not explained.twists:  # whose effects the model takes for such causes
            found.append(f"{cause} seems to have moved the modes, and was allowed for.")

    remedy = "Vertical sensors at both ends of the foundation, and one along it, would settle it."
    name("A change in the soil", explained.chances("soil", 0)[0], [1, 2], remedy)
    for floor, chance in enumerate(explained.chances("mass", explained.storeys)):
        remedy = "Check what stands on that floor."
        name(f"A change of mass on floor {floor}", chance, [floor, floor + 1], remedy)
    for floor, chance in zip(floors, explained.chances("gain", len(floors))[1:], strict=True):
        remedy = "A second sensor on that floor would settle it."
        name(f"A change of gain on floor {floor}", chance, [floor, floor + 1], remedy)
    if len(unsettled) > 1 and explained.damage[:, np.array(unsettled) - 1].any(1).mean() > 0.9:
        found.append(
            f"A loss in storey {' or '.join(map(str, unsettled))} is likely, but the records do "
            "not say which. Longer ones, or a sensor between those storeys, would settle it."
        )
    for storeys, span in compared.spans:
        if len(storeys) > 1 and span.verdict == "damaged":
            found.append(
                f"A sensor on floor {storeys[len(storeys) // 2 - 1]} would help to tell which of "
                f"storeys {storeys[0]} to {storeys[-1]} lost stiffness."
            )
    return found
