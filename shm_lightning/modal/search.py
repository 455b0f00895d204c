"""Which poles the record supports. Each must earn its place beside the others."""

from dataclasses import dataclass, field

from shm_lightning.modal import harmonics
from shm_lightning.modal.assessment import Assessment
from shm_lightning.modal.candidates import MOST_DAMPING, candidates
from shm_lightning.modal.lines import Lines, Pole
from shm_lightning.modal.window import Window

_EVIDENCE = 10.0  # log-likelihood ratio, beyond one for each complex unknown that a pole adds
_LEAST_SHARE, _MOST_SHARE = 0.03, 2.0  # of the motion at a mode's own frequency
_SAME_SHAPE = 0.9  # MAC
_PASSES = 4


@dataclass
class Selection:
    """The modes, and in lines the frequencies of the harmonics and of the rejected peaks."""

    modes: dict[Pole, Assessment] = field(default_factory=dict)
    harmonics: list[float] = field(default_factory=list)
    rejected: list[tuple[float, str]] = field(default_factory=list)


def select(lines: Lines, low: float, high: float, find_harmonics: bool) -> Selection:
    """Backward elimination, weakest first, repeated wherever a neighbourhood has changed.

    The harmonics are taken out of `lines` on the way.
    """
    selection, sharp = Selection(), []
    for peak in harmonics.sharp_peaks(lines, low, high):
        if find_harmonics and (frequency := harmonics.take_out_if_plain(lines, peak)):
            selection.harmonics.append(frequency)
        else:
            sharp.append(peak)
    poles = _distinct(candidates(lines, low, high))
    poles += [peak for peak in sharp if not any(_one_peak(peak, pole) for pole in poles)]

    unsettled = set(poles)
    for _ in range(_PASSES):
        # Lines come first, since a mode beside one is best fitted once it is gone.
        for pole in sorted(poles, key=lambda pole: (pole.width > 1, pole.power / pole.width)):
            if pole not in unsettled:
                continue
            others = [other for other in poles if other is not pole]
            found = Assessment(Window.around(pole, others, lines))
            near = [other for other in others if pole.gap(other) < 3]
            if reason := _objection(found, pole):
                selection.rejected.append((pole.frequency, reason))
            elif find_harmonics and harmonics.is_harmonic(found):
                harmonics.take_out(lines, found.pole)
                selection.harmonics.append(found.frequency)
            else:
                selection.modes[pole] = found
                unsettled.remove(pole)
                if _moved(pole, found.pole):
                    unsettled.update([pole, *near])
                pole.become(found.pole)
                continue
            poles.remove(pole)
            selection.modes.pop(pole, None)
            unsettled.update(near)
    _drop_echoes(selection)
    return selection


def _distinct(poles: list[Pole]) -> list[Pole]:
    kept: list[Pole] = []
    for pole in sorted(poles, key=lambda pole: -pole.power):
        if not any(_one_peak(pole, other) for other in kept):
            kept.append(pole)
    return kept


def _one_peak(first: Pole, second: Pole) -> bool:
    """Whether two poles overlap and have one shape, as when a mode's frequency wanders.

    A line on top of a mode, or a mode on a low swell of the spectrum, is a peak of its own.
    """
    narrow, broad = sorted((first, second), key=lambda pole: pole.width)
    stands_on = broad.width > 4 * narrow.width and (
        narrow.width < 1 or narrow.power / narrow.width > 10 * broad.power / broad.width
    )
    return first.gap(second) < 1 and first.mac(second) > _SAME_SHAPE and not stands_on


def _moved(old: Pole, new: Pole) -> bool:
    """Whether its window and filter would now be much different."""
    shift = max(abs(new.frequency - old.frequency), abs(new.width - old.width))
    return shift > 0.5 * min(old.width, new.width) or old.mac(new) < 0.95


def _objection(found: Assessment, start: Pole) -> str | None:
    window = found.window
    if abs(found.frequency - start.frequency) > 3 * max(start.width, found.width, 1):
        return "the flank of another peak"
    if abs(found.damping) > MOST_DAMPING:
        return f"too broad: damping above {MOST_DAMPING:.0%}"
    if found.damping < -max(3 * found.errors[1], harmonics.LEAST_DAMPING):
        return "negative damping"
    if not _LEAST_SHARE < found.share < _MOST_SHARE:
        return "it only corrects the fit of other peaks"
    # A shape can be picked to suit the noise, unless it is that of all the motion there.
    shape = min(window.outputs.shape[1], 12) * max(0, 1 - found.share)
    if not found.has_evidence(_EVIDENCE + window.loads.shape[1] + shape):
        return "too little evidence"
    return None


def _drop_echoes(selection: Selection) -> None:
    """Remove what a stronger mode leaves when its frequency wanders or its swing is distorted."""
    ranked = sorted(selection.modes, key=lambda pole: -pole.power)
    for n, pole in enumerate(ranked):
        stronger = [other for other in ranked[:n] if other in selection.modes]
        if any(_one_peak(pole, other) for other in stronger):
            reason = "part of a stronger mode's peak"
        elif any(_is_overtone(pole, other, selection) for other in stronger):
            reason = "a multiple of a stronger mode's frequency, which the input does not drive"
        else:
            continue
        del selection.modes[pole]
        selection.rejected.append((pole.frequency, reason))


def _is_overtone(pole: Pole, other: Pole, selection: Selection) -> bool:
    multiple = round(pole.frequency / other.frequency)
    in_tune = abs(pole.frequency / max(multiple, 1) - other.frequency) < other.width
    driven, other_driven = (selection.modes[p].driven > harmonics.DRIVEN for p in (pole, other))
    return multiple > 1 and in_tune and other_driven and not driven
