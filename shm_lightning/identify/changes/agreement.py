"""Whether the records that were given as one state, and each one's parts, show one building.

A fit to a mixture lands between its parts, with an interval that covers neither.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from shm_lightning.identify.changes.comparison import Healthy, ModalComparison, NoModesError
from shm_lightning.identify.changes.observed import Observed
from shm_lightning.identify.survey import Survey
from shm_lightning.identify.verdicts import Span
from shm_lightning.records.record import Record

_PART = 0.25  # of the time in which the building moves
_PART_PERIODS = 10  # of the first mode, at least
_PART_MODES, _ABOVE = 5, 1.1  # the lowest are enough, and cost least
_QUIET = 0.002  # of a record's energy, at each of its ends
_SURE = 0.999  # since a false alarm here costs the whole result


def disagreements(healthy: Healthy, states: Sequence[Sequence[Observed]]) -> list[str]:
    """The first that is found in each state, in words."""
    return [found for state in states if (found := next(_within(healthy, state), None))]


def disagreements_in(survey: Survey) -> list[str]:
    """The same for a survey whose modes have not been found yet."""
    found = []
    for records in filter(None, (survey.baselines, survey.records)):
        with suppress(NoModesError):
            state = Healthy(survey, records)
            found += disagreements(state, [state.observed])
    return found


def _within(healthy: Healthy, state: Sequence[Observed]) -> Iterator[str]:
    first, *others = state
    for other in others:
        if span := _changed(healthy, first, other):
            yield (
                f"Records that were given as one state disagree: {_in_words(span)} in "
                f"{other.record.source} than in {first.record.source}. Give each healthy record a "
                "--baseline of its own, and list only the records of one later state."
            )
    for observed in state:
        if not (parts := _early_and_late(observed.record, observed.hz[0])):
            continue
        with suppress(NoModesError):
            highest = _ABOVE * observed.hz[:_PART_MODES][-1]
            band = (healthy.survey.band or (0,))[0], highest
            span = _changed(healthy, *(healthy.observe(part, band) for part in parts))
            # One that ends stiffer has only recovered from strong shaking.
            if span and span.finding.verdict == "damaged":
                yield (
                    f"The building changed during a record: {_in_words(span)} in {parts[1].source} "
                    f"than in {parts[0].source}. Give a stretch of one state, as RECORD@START:END."
                )


def _early_and_late(record: Record, first_hz: float) -> list[Record]:
    energy = np.cumsum(np.sum((record.acceleration - record.acceleration.mean(0)) ** 2, axis=1))
    start, end = np.searchsorted(energy / energy[-1], [_QUIET, 1 - _QUIET]) / record.rate
    length = max(_PART * (end - start), _PART_PERIODS / first_hz)
    if 2 * length > end - start:
        return []
    times = np.round([[start, start + length], [end - length, end]], 2).clip(0, end)
    return [record.between(*pair) for pair in times.tolist()]


def _changed(healthy: Healthy, first: Observed, second: Observed) -> Span | None:
    """The span that differs most, where one surely does."""
    try:
        compared = ModalComparison(healthy, [first], [second])
    except NoModesError:
        return None
    changed = [span for span in compared.spans if span.finding.verdict in ("damaged", "stiffer")]
    if not changed or compared.explained.damage.any(1).mean() < _SURE:
        return None
    return max(changed, key=lambda span: abs(span.finding.loss))


def _in_words(span: Span) -> str:
    first, last, loss = span.storeys[0], span.storeys[-1], span.finding.loss
    where = f"storey {first} is" if first == last else f"storeys {first} to {last} are"
    return f"{where} {abs(loss):.0%} {'softer' if loss > 0 else 'stiffer'}"
