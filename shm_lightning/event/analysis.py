"""From a recording and its site file to an `Event`."""

from collections.abc import Iterator
from pathlib import Path, PurePath

import numpy as np

from shm_lightning.errors import InputError
from shm_lightning.event.agreement import compare
from shm_lightning.event.checks import Screening, screen
from shm_lightning.event.damage import Limits
from shm_lightning.event.frequency import Track, track_frequency
from shm_lightning.event.levels import Sensor, floors_and_ground, levels
from shm_lightning.event.result import Event, FloorPeak, Response
from shm_lightning.event.spans import Span, measure_spans
from shm_lightning.event.spectrum import response_spectrum
from shm_lightning.event.verdict import Judgement, judge
from shm_lightning.records.reading import read_recording
from shm_lightning.records.recording import Direction, Recording
from shm_lightning.records.site import Site, read_site
from shm_lightning.records.structure import Structure

_HORIZONTAL: tuple[Direction, ...] = ("x", "y")
_FEWEST_SAMPLES, _LOWEST_RATE = 200, 10
_TALL_STOREY, _TALLEST_STOREY = 8, 100  # m
_USUAL_PERIOD = 0.025  # s for each metre of height, where the record shows no mode
_MOST_ACCELERATION, _MOST_DRIFT = 98, 0.15  # m/s², and a ratio, that a standing building has seen
_MOST_GAIN_ERROR, _MOST_LEAD = 0.1, 0.05  # that can be taken out; a ratio, and s
_STILL_SHAKING = 0.4  # of the loudest second
_FAR_STIFFER = 8  # times less drift than the spans beside it


def assess_event(site: Site | str | Path, record: Recording | str | Path) -> Event:
    """What an earthquake did to a building, from its one record.

    Args:
        site: The site file or its path. It must give the storeys' heights.
        record: Whatever `read_recording` takes, or a recording in m/s² whose channels have places.
    """
    site = site if isinstance(site, Site) else read_site(site)
    structure = _with_heights(site)
    recording = record if isinstance(record, Recording) else read_recording(record, site)
    _check(recording, structure)
    source = PurePath(recording.source).name
    screening = screen(recording, source)
    given = {channel.place.direction for channel in recording.channels if channel.place}
    rough = {way: compare(screening, way) for way in _HORIZONTAL if way in given}
    responses = [_response(screening, way, hz, structure) for way, hz in rough.items()]
    spans = [span for response in responses for span in response.spans]
    notes = [
        *(remark.replace(recording.source, source) for remark in recording.remarks),
        *screening.notes,
        *_site_notes(site, structure),
        *_cut_short(screening),
        *(note for response in responses for note in _span_notes(response.spans)),
    ]
    return Event(
        name=site.name or source,
        recording=recording,
        structure=structure,
        directions={response.direction: response for response in responses},
        vertical=_floor_peaks(screening.along("z")),
        reasons=tuple(dict.fromkeys([*screening.faults, *_implausible(screening.sensors, spans)])),
        notes=tuple(notes),
    )


def _with_heights(site: Site) -> Structure:
    structure = site.required_structure()
    if structure.height is None:
        raise InputError(
            "The site file's structure.height is missing, and drift needs it. Give each storey's "
            "in m, lowest first, as `height: [4.2, 3.5, 3.5]`."
        )
    if max(structure.height) > _TALLEST_STOREY:
        raise InputError(f"The site file's structure.height has {max(structure.height):g}; give m.")
    return structure


def _check(recording: Recording, structure: Structure) -> None:
    channels = [c for c in recording.channels if c.place and c.quantity == "acceleration"]
    places = [channel.place for channel in channels if channel.place]
    if not any(place.floor and place.direction != "z" for place in places):
        problem = "no horizontal channel is placed above the ground. Place one in the site file"
    elif max(place.floor for place in places) > structure.storeys:
        problem = f"a channel lies above the top floor, {structure.storeys}. Correct its place"
    elif other := [channel for channel in channels if channel.unit not in (None, "m/s2")]:
        problem = f"{other[0].name!r} is in {other[0].unit}. Read it with the site, to get m/s2"
    elif recording.samples < _FEWEST_SAMPLES or recording.rate < _LOWEST_RATE:
        problem = (
            f"{recording.samples} samples at {recording.rate:g} Hz cannot show an earthquake. "
            f"Give at least {_FEWEST_SAMPLES}, at {_LOWEST_RATE} Hz or more"
        )
    else:
        return
    raise InputError(f"{recording.source}: {problem}.")


def _response(
    screening: Screening, direction: Direction, rough_hz: float | None, structure: Structure
) -> Response:
    rate, sensors = screening.rate, screening.sensors
    found = levels(sensors, direction)
    floors, ground = floors_and_ground(found)
    track = Track()
    if floors and rough_hz:
        track = track_frequency(rate, np.column_stack(floors), ground, rough_hz)
    judgement = judge(track)
    if not floors:
        judgement = Judgement("undetermined", "No working sensor stands above the ground.")
    elif judgement.verdict == "unchanged" and any(s.doubtful for s in screening.along(direction)):
        judgement = Judgement("undetermined", "A faulty channel may hide a change.", judgement.drop)

    usual_hz = 1 / (_USUAL_PERIOD * sum(structure.height or ()))
    mode_hz = track.lowest.hz if track.lowest else rough_hz or usual_hz
    spans = measure_spans(rate, sensors, direction, structure, min(mode_hz, rate / 4))
    measured = {storey for span in spans for storey in span.storeys}
    return Response(
        direction=direction,
        judgement=judgement,
        track=track,
        spans=spans,
        unmeasured=tuple(n for n in range(1, structure.storeys + 1) if n not in measured),
        floors=_floor_peaks(screening.along(direction)),
        limits=Limits.of(structure, direction),
        ground=ground,
        spectrum=None if ground is None else response_spectrum(rate, ground),
    )


def _floor_peaks(sensors: list[Sensor]) -> tuple[FloorPeak, ...]:
    peaks = [
        FloorPeak(s.place.floor, float(np.abs(s.values).max()), s.name, s.doubtful) for s in sensors
    ]
    return tuple({peak.floor: peak for peak in sorted(peaks)}.values())


def _implausible(sensors: list[Sensor], spans: list[Span]) -> Iterator[str]:
    if loud := [s.name for s in sensors if np.abs(s.values).max() > _MOST_ACCELERATION]:
        yield f"Channel {loud[0]!r} reads over 10 g, which no earthquake does. Check the unit."
    for span in spans:
        between = f"between channels {', '.join(map(repr, span.channels))}"
        if span.drift.peak > _MOST_DRIFT:
            yield f"The drift {between} is {span.drift.peak:.0%}. Check unit, rate and heights."
        if abs(span.drift.gain) > _MOST_GAIN_ERROR:
            yield f"The scales differ by {abs(span.drift.gain):.0%} {between}. Check their gains."
        if abs(span.drift.lead) > _MOST_LEAD:
            yield f"The clocks differ by {abs(span.drift.lead):.2g} s {between}. Align them."


def _site_notes(site: Site, structure: Structure) -> Iterator[str]:
    if (lowest := min(structure.height or ())) > _TALL_STOREY:
        yield f"Every storey is {lowest:g} m or more. If that is feet, drift is 3.3 times larger."
    if site.sensors.relative and not site.sensors.on_ground:
        yield "The accelerations are relative to the ground, which was not recorded."


def _cut_short(screening: Screening) -> Iterator[str]:
    """The peak may lie outside a record that begins or ends while the ground shakes."""
    if not screening.sensors:
        return
    values = min(screening.sensors, key=lambda sensor: sensor.place.floor).values
    seconds = np.array_split(values, max(3, int(len(values) / screening.rate)))
    sizes = np.array([second.std() for second in seconds])
    ends = {"begins": sizes[0], "ends": sizes[-1]}
    if loud := " and ".join(end for end in ends if ends[end] > _STILL_SHAKING * sizes.max()):
        yield f"The record {loud} during the shaking, so the largest drift may lie outside it."


def _span_notes(spans: tuple[Span, ...]) -> Iterator[str]:
    for n, span in enumerate(spans):
        drift, names = span.drift, ", ".join(map(repr, span.channels))
        if abs(drift.lead) > _MOST_LEAD / 10:
            yield f"A delay of {abs(drift.lead) * 1e3:.2g} ms between {names} was taken out."
        if abs(drift.gain) > _MOST_GAIN_ERROR / 3:
            yield f"A difference in gain of {abs(drift.gain):.1%} between {names} was taken out."
        if not span.at_centre:
            yield f"Channels {names} lie off the centre and cannot tell twist from sway."
        beside = [other.drift.peak for other in (*spans[:n][-1:], *spans[n + 1 : n + 2])]
        if beside and _FAR_STIFFER * drift.peak < min(beside):
            yield (
                f"Channels {names} hardly move apart. Unless the storeys between them are far "
                "stiffer than the rest, one is misplaced."
            )
