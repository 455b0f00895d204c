"""Which poles the record supports. Each must earn its place beside the others."""

from typing import NamedTuple

import numpy as np

from shm_lightning.modal import harmonics
from shm_lightning.modal.assessment import Assessment
from shm_lightning.modal.candidates import MOST_DAMPING, candidates
from shm_lightning.modal.envelope import even_out
from shm_lightning.modal.lines import Lines, Pole
from shm_lightning.modal.peaks import Smoothed, hidden_peak, roughness
from shm_lightning.modal.window import Window

_EVIDENCE = 10.0  # log-likelihood ratio, beyond one for each complex unknown that a pole adds
_LATE_EVIDENCE = 20.0  # for a peak that gets a second chance
_EXPECTED = 4.0  # less for a peak that lies where a mode is likely
_LEAST_SHARE, _MOST_SHARE = 0.03, 4.0  # of the motion at a mode's own frequency
_LEAST_CONTRAST = 1.1
_PLAIN = 4.0  # the contrast of a peak that is not faint after all
_SAME_SHAPE, _TURNED = 0.9, 0.8  # MACs
_NEAR, _FAR = 3, 8  # gaps between two poles
_SHARP = 0.005  # ζ below which a pole may well be a machine's
_GOOD_FIT = 2.0  # χ² a degree of freedom
_DISTORTION = 0.03  # an overtone's power over its mode's, at most
_PASSES = 3
_WEAK = "too little evidence"


class _Demand(NamedTuple):
    evidence: float
    misfit: float


class Search:
    """The search between two lines. The harmonics are taken out of `lines` on the way.

    Attributes:
        modes: Each pole that has passed, with its fit.
        harmonics: Their frequencies, in lines.
        rejected: Each frequency, in lines, with the reason.
        blur: What evening out an `uneven` record may add to a mode's half-width, in lines.
    """

    def __init__(
        self, lines: Lines, low: float, high: float, find_harmonics: bool, uneven: bool
    ) -> None:
        self.lines, self.find_harmonics = lines, find_harmonics
        self.modes: dict[Pole, Assessment] = {}
        self.harmonics: list[float] = []
        self.rejected: list[tuple[float, str]] = []
        self._demands: dict[Pole, _Demand] = {}

        sharp = self._take_out_plain_harmonics(low, high)
        self.blur = even_out(lines) if uneven else 0.0
        clear, faint = candidates(lines, low, high)
        self._try(_distinct(sharp, _distinct(clear, [])), _EVIDENCE)

        # Subspace poles can miss a plain peak, or split it among several that then all fall.
        missed = [
            peak
            for peak in Smoothed(lines).resonances()
            if low <= peak.frequency <= high
            and peak.damping < MOST_DAMPING
            and not any(_accounts_for(mode, peak) for mode in self.modes)
        ]
        self._try(missed, _LATE_EVIDENCE)
        # The faint ones come last, so that they cannot unsettle the fit of a clear one.
        self._try(_distinct(faint, list(self.modes)), _LATE_EVIDENCE, _GOOD_FIT)
        self._try(self._hidden_peaks(), _LATE_EVIDENCE)
        self._drop_echoes()

    def _hidden_peaks(self) -> list[Pole]:
        modes = list(self.modes)
        peaks = [hidden_peak(self.lines, mode, modes) for mode in modes]
        return _distinct([peak for peak in peaks if peak and peak.damping < MOST_DAMPING], modes)

    def _take_out_plain_harmonics(self, low: float, high: float) -> list[Pole]:
        """Those that need no fit to tell. It gives the sharp peaks that are left."""
        sharp = harmonics.sharp_peaks(self.lines, low, high)
        if not self.find_harmonics:
            return list(sharp)
        left = [peak for peak in sharp if not self._take_out_if_plain(peak)]
        # In a long record a machine wanders over so many lines that none of them stands out.
        for peak in Smoothed(self.lines).spikes():
            if low < peak.frequency < high:
                self._take_out_if_plain(peak)
        return left

    def _take_out_if_plain(self, peak: Pole) -> bool:
        if line := harmonics.take_out_if_plain(self.lines, peak):
            self.harmonics.append(line)
        return bool(line)

    def _try(self, new: list[Pole], evidence: float, misfit: float = np.inf) -> None:
        """Backward elimination, weakest first, repeated wherever a neighbourhood has changed.

        The new poles need `evidence`, and a fit whose χ² a degree of freedom is below `misfit`.
        """
        poles = list(dict.fromkeys([*self.modes, *new]))
        unsettled = set(poles) - set(self.modes)
        self._demands |= dict.fromkeys(unsettled, _Demand(evidence, misfit))
        for _ in range(_PASSES):
            for pole in sorted(poles, key=_turn):
                if pole not in unsettled:
                    continue
                others = [other for other in poles if other is not pole]
                near = [other for other in others if pole.gap(other) < _NEAR]
                found, reason = self._judge(pole, others)
                if reason is None and not (self.find_harmonics and harmonics.is_harmonic(found)):
                    unsettled.remove(pole)
                    unsettled.update(self._keep(pole, found, near))
                    continue
                if reason is None:
                    harmonics.take_out(self.lines, found)
                    self.harmonics.append(found.frequency)
                else:
                    self.rejected.append((pole.frequency, reason))
                self._pass_on_demand(pole, found)
                poles.remove(pole)
                self.modes.pop(pole, None)
                unsettled.update(other for other in near if self._fitted_beside(other, pole))

    def _keep(self, pole: Pole, found: Assessment, near: list[Pole]) -> list[Pole]:
        """Take a pole's fit, and give the poles that must be fitted again because of it."""
        again = []
        if pole not in self.modes:  # those that passed without it must pass beside it
            again += [p for p in near if p in self.modes and not self._fitted_beside(p, pole)]
        if _moved(pole, found.pole):
            again += [pole, *(other for other in near if pole.gap(other) < _NEAR / 2)]
        self.modes[pole] = found
        pole.become(found.pole)
        return again

    def _pass_on_demand(self, pole: Pole, found: Assessment) -> None:
        """A mode may fall because a latecomer can take its place. That one is then no latecomer."""
        if pole in self.modes:
            for rival in found.window.poles[1 : found.window.free]:
                evidence, misfit = zip(self._demands[rival], self._demands[pole], strict=True)
                self._demands[rival] = _Demand(min(evidence), max(misfit))

    def _fitted_beside(self, pole: Pole, other: Pole) -> bool:
        return pole in self.modes and other in self.modes[pole].window.poles

    def _judge(self, pole: Pole, others: list[Pole]) -> tuple[Assessment, str | None]:
        """A pole's fit beside the others, and why it is no mode if it is none."""
        found = Assessment(Window.around(pole, others, self.lines))
        demand, ripple = self._demands[pole], roughness(self.lines, pole)
        reason = _objection(found, pole, demand, ripple)
        if reason == _WEAK and found.width > 2 * pole.width and found.share > 0.5:
            wider = found.pole  # its window was too narrow to show what it explains
            found = Assessment(Window.around(wider, others, self.lines))
            reason = _objection(found, wider, demand, ripple)
        return found, reason

    def _drop_echoes(self) -> None:
        """Remove what a stronger mode leaves when its frequency wanders or its swing distorts."""
        ranked = sorted(self.modes, key=lambda pole: -pole.power)
        for n, pole in enumerate(ranked):
            stronger = [other for other in ranked[:n] if other in self.modes]
            if any(_one_peak(pole, other) for other in stronger):
                reason = "part of a stronger mode's peak"
            elif any(_is_glitch(self.modes[pole], self.modes[other]) for other in stronger):
                reason = "a passing change in a stronger mode's shape, as when a channel drops out"
            elif any(_is_overtone(self.modes[pole], self.modes[other]) for other in stronger):
                reason = "a multiple of a stronger mode's frequency, which the input does not drive"
            else:
                continue
            del self.modes[pole]
            self.rejected.append((pole.frequency, reason))


def _turn(pole: Pole) -> tuple[bool, float]:
    """Sharp peaks come first, since a mode beside a harmonic is best fitted once that is gone."""
    return pole.width > max(1, _SHARP * pole.frequency), pole.power / pole.width


def _distinct(poles: list[Pole], kept: list[Pole]) -> list[Pole]:
    """`kept`, and those of `poles` that repeat none of them and no stronger one."""
    kept = list(kept)
    for pole in sorted(poles, key=lambda pole: -pole.power):
        if not any(_one_peak(pole, other) for other in kept):
            kept.append(pole)
    return kept


def _one_peak(first: Pole, second: Pole) -> bool:
    """Whether two poles overlap and have one shape, as when a mode's frequency wanders.

    A line on top of a mode, or a mode on a low swell of the spectrum, is a peak of its own.
    """
    if first.gap(second) >= 1 or first.mac(second) <= _SAME_SHAPE:
        return False
    narrow, broad = sorted((first, second), key=lambda pole: pole.width)
    far_higher = narrow.power / narrow.width > 10 * broad.power / broad.width
    return not (broad.width > 4 * narrow.width and (narrow.width < 1 or far_higher))


def _accounts_for(mode: Pole, peak: Pole) -> bool:
    within_resolution = abs(mode.frequency - peak.frequency) < max(3, 0.015 * peak.frequency)
    return (within_resolution or mode.gap(peak) < 1) and mode.width > peak.width / 4


def _moved(old: Pole, new: Pole) -> bool:
    """Whether its window and filter would now be much different."""
    shift = max(abs(new.frequency - old.frequency), abs(new.width - old.width))
    return shift > 0.7 * min(old.width, new.width) or old.mac(new) < _TURNED


def _objection(found: Assessment, start: Pole, demand: _Demand, ripple: float) -> str | None:
    window = found.window
    if abs(found.frequency - start.frequency) > _NEAR * max(start.width, found.width, 1):
        return "the flank of another peak"
    if abs(found.damping) > MOST_DAMPING:
        return f"too broad: damping above {MOST_DAMPING:.0%}"
    # A pole that only rings at the record's end is no steady line, whatever its error.
    doubt = 0 if found.width > 2 and found.kurtosis > 3 else 3 * found.errors[1]
    if found.damping < -max(doubt, harmonics.LEAST_DAMPING):
        return "negative damping"
    if not _LEAST_SHARE < found.share < _MOST_SHARE:
        return "it only corrects the fit of other peaks"
    if found.excess_misfit > demand.misfit and found.contrast < _PLAIN:
        return "faint, in a part of the spectrum that modes fit badly"
    alone = all(start.gap(other) > _FAR for other in window.poles[1:])
    # Beside a measured input, what it does not drive is often only the misfit of what it does.
    if (alone or window.has_inputs) and found.random > 0.5 and found.contrast < _LEAST_CONTRAST:
        return "a shoulder of the spectrum, as a filter makes, and no peak"
    return None if found.has_evidence(_needed(found, demand), ripple) else _WEAK


def _needed(found: Assessment, demand: _Demand) -> float:
    """The evidence that a pole needs."""
    window = found.window
    pole, *others = window.poles
    # A shape can be picked to suit the noise, unless it is that of all the motion there.
    shape = min(window.outputs.shape[1], 12) * max(0, 1 - found.share)
    # A building's other sway is expected beside the first, where chance has few lines to pick from.
    beside = any(pole.gap(other) < _NEAR and pole.mac(other) < 0.5 for other in others)
    expected = _EXPECTED if beside and found.random > 0.5 else 0
    return demand.evidence + window.loads.shape[1] + shape - expected


def _is_glitch(found: Assessment, stronger: Assessment) -> bool:
    """Whether it shares a mode's peak and load, and yet moves only now and then."""
    same_peak = found.pole.gap(stronger.pole) < 0.5 and min(found.random, stronger.random) > 0.5
    return same_peak and found.kurtosis > 4 * stronger.kurtosis


def _is_overtone(found: Assessment, stronger: Assessment) -> bool:
    multiple = round(found.frequency / stronger.frequency)
    in_tune = abs(found.frequency / max(multiple, 1) - stronger.frequency) < stronger.width
    undriven = found.driven <= harmonics.DRIVEN < stronger.driven
    # A shear building's second mode lies near three times its first, so only a weak one is doubted.
    weak = found.pole.power < _DISTORTION * stronger.pole.power
    return multiple > 1 and in_tune and undriven and weak
