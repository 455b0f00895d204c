"""Whether a building ended softer than it began. Every drop is a share of the first frequency."""

from typing import Literal, NamedTuple

import numpy as np

from shm_lightning.event.frequency import Frequency, Track

SOUND_DROP = 1 / 6  # a sound building can fall this far in strong shaking, and recover in minutes
_UNSOUND_DROP = 0.2  # none falls this far
_BORDER = 0.18  # between the two, so that a small error carries neither across
_RULED_OUT = 0.1  # `unchanged` rules this out: a fifth of the stiffness
_WANDER = 0.05  # between two quiet stretches of a sound building's record
_BY_AMPLITUDE, _MOST_BY_AMPLITUDE = 0.02, 0.03  # drop for each e-fold of amplitude, and in all
_SURE = 1.645  # standard errors, for 95% on one side
_LATER = "Record the building again in an hour or more, and compare that with a record from before."


class Judgement(NamedTuple):
    """The verdict, its reason in plain words, and the drop with its 90% interval."""

    verdict: Literal["softer", "unchanged", "undetermined"]
    reason: str
    drop: tuple[float, float, float] | None = None


def undetermined(why: str) -> Judgement:
    return Judgement("undetermined", f"{why} {_LATER}")


def judge(track: Track) -> Judgement:
    start, end = track.start, track.end
    if track.strong is None:
        return undetermined("The record does not show the first mode.")
    if start is None or end is None or track.lowest is None:
        missing = " or ".join(s for s, f in (("before", start), ("after", end)) if f is None)
        return undetermined(f"Too little of the record {missing} the strong motion shows the mode.")

    drop, least, most = drops = _drop(start, end)
    change = f"The frequency went from {start.hz:.3g} to {end.hz:.3g} Hz"
    if least > SOUND_DROP or (drop > _BORDER and least > _RULED_OUT):
        reason = f"{change}, a drop of {drop:.0%}: more than shaking does to a sound building."
        return Judgement("softer", reason, drops)
    deepest, surely, _ = _drop(start, track.lowest)
    if deepest > _UNSOUND_DROP and surely > SOUND_DROP and least > _WANDER + _MOST_BY_AMPLITUDE:
        reason = (
            f"{change}, a drop of {drop:.0%}, after falling by {deepest:.0%} in the shaking, which "
            "a sound building does not."
        )
        return Judgement("softer", reason, drops)

    louder = _BY_AMPLITUDE * np.log(end.amplitude / start.amplitude)
    allowed = _WANDER + np.clip(louder, 0, _MOST_BY_AMPLITUDE)
    if -2 * _WANDER < drop < allowed and most < _RULED_OUT:
        return Judgement("unchanged", f"{change}, within what a sound building does.", drops)
    if drop < 0 and most < _RULED_OUT:
        why = f"{change}. Shaking does not stiffen a building, so the start is in doubt."
    elif least > 0 and drop < _BORDER:
        why = f"{change}, a drop of {drop:.0%}. A sound building can recover about that in minutes."
    else:
        why = f"{change}, but the drop may be anything from {least:z.0%} to {most:z.0%}."
    return undetermined(why)._replace(drop=drops)


def _drop(start: Frequency, later: Frequency) -> tuple[float, float, float]:
    """The drop, and the least and the most that it may be."""
    ratio, spread = later.hz / start.hz, np.exp(_SURE * np.hypot(start.error, later.error))
    return float(1 - ratio), float(1 - ratio * spread), float(1 - ratio / spread)
