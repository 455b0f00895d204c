"""An event in plain words, for the terminal and the report alike."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from shm_lightning.event.drift import Drift
from shm_lightning.event.result import Event
from shm_lightning.event.spans import Span

_PLACES_NAMED = 3


def storeys(numbers: Sequence[int]) -> str:
    """As "storey 1" or "storeys 2–3, 6"."""
    runs = [
        [number for _, number in run]
        for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    ]
    listed = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"storey{'s' * (len(numbers) > 1)} {listed}"


def percent(ratio: float) -> str:
    """With two decimals, or as many as two digits take."""
    decimals = int(np.clip(-1 - np.floor(np.log10(ratio or 1)), 2, 6))
    return f"{ratio:.{decimals}%}"


def headline(event: Event) -> str:
    if event.reasons:
        return "This result is unreliable: see the faults below before acting on it."
    verdicts = {way: found.verdict for way, found in event.directions.items() if found.spans}
    verdicts = verdicts or {way: found.verdict for way, found in event.directions.items()}

    def along(verdict: str) -> str:
        return " and ".join(way for way in verdicts if verdicts[way] == verdict)

    if along("softer"):
        stiffness = f"The building ended softer than it began, along {along('softer')}."
    elif along("undetermined"):
        stiffness = (
            f"This record cannot tell whether the building softened along {along('undetermined')}."
        )
    else:
        stiffness = f"The building's frequency along {along('unchanged')} ended as it began."
    if not (ranked := event.ranked_spans):
        return f"{stiffness} No drift was measured."
    worst = ranked[0]
    drift = f"Drift was worst in {storeys(worst.storeys)}: {percent(worst.worst_drift)}"
    limits = event.directions[worst.direction].limits
    if limits and (state := limits.state(worst.worst_drift)) != "none":
        drift += f", past the limit for “{state}”"
    # Unchanged stiffness must not be read first where the drift was large.
    return f"{stiffness} {drift}." if along("softer") else f"{drift}. {stiffness}"


def what_happened(event: Event) -> list[str]:
    return [
        f"Along {way}: {response.verdict}. {response.judgement.reason}"
        for way, response in event.directions.items()
    ]


def where_to_look(event: Event) -> list[str]:
    lines = []
    for span in event.ranked_spans[:_PLACES_NAMED]:
        line = f"{storeys(span.storeys).capitalize()}, along {span.direction}: "
        line += f"peak drift {percent(span.drift.peak)}"
        if span.doubtful:
            lines.append(f"{line}, from a faulty channel. It may be far larger.")
            continue
        line += f" ({_interval(span.drift)})"
        state = _state(event, span, span.drift)
        if (edge := span.worst_edge) and edge.drift.peak > span.drift.peak:
            line += f", and {percent(edge.drift.peak)} at the {edge.side} edge"
            if (at_edge := _state(event, span, edge.drift)) != state:
                state += f", and {at_edge} at that edge"
        if limits := event.directions[span.direction].limits:
            line += f". Damage state: {state}"
            highest = max(drift.high for drift in (span.drift, *(e.drift for e in span.edges)))
            if (possible := limits.state(highest)) != limits.state(span.worst_drift):
                line += f", though the interval reaches {possible}"
        if len(span.storeys) > 1:
            line += ". That is their mean, and one storey may be worse"
        lines.append(f"{line}.")
    for way, response in event.directions.items():
        if response.unmeasured:
            lines.append(f"Not measured along {way}: {storeys(response.unmeasured)}.")
    lines += [f"Nothing was measured along {way}." for way in "xy" if way not in event.directions]
    return lines


def span_columns(event: Event) -> dict[str, list[str]]:
    spans = [span for response in event.directions.values() for span in response.spans]
    columns = {
        "Along": [str(span.direction) for span in spans],
        "Storeys": [storeys(span.storeys).partition(" ")[2] for span in spans],
        "Peak drift": [percent(span.drift.peak) for span in spans],
        "95% interval": ["none: faulty" if s.doubtful else _interval(s.drift) for s in spans],
        "Corner (Hz)": [f"{span.drift.corner_hz:g}" for span in spans],
    }
    if any(response.limits for response in event.directions.values()):
        columns["Damage state"] = [_state(event, span, span.drift) for span in spans]
    return columns


def edge_columns(event: Event) -> dict[str, list[str]]:
    pairs = [(s, e) for r in event.directions.values() for s in r.spans for e in s.edges]
    columns = {
        "Along": [str(span.direction) for span, _ in pairs],
        "Storeys": [storeys(span.storeys).partition(" ")[2] for span, _ in pairs],
        "Edge": [edge.side for _, edge in pairs],
        "Peak drift": [percent(edge.drift.peak) for _, edge in pairs],
        "95% interval": [_interval(edge.drift) for _, edge in pairs],
        "Twist (mrad)": [f"{1e3 * (span.twist or 0):.2g}" for span, _ in pairs],
    }
    if any(response.limits for response in event.directions.values()):
        columns["Damage state"] = [_state(event, span, edge.drift) for span, edge in pairs]
    return columns


def _interval(drift: Drift) -> str:
    return f"{percent(drift.low)[:-1]}–{percent(drift.high)}"


def _state(event: Event, span: Span, drift: Drift) -> str:
    limits = event.directions[span.direction].limits
    if limits is None or span.doubtful:
        return "not judged"
    state = limits.state(drift.peak)
    if len(span.storeys) == 1:
        return state
    return "none by the mean" if state == "none" else f"at least {state}"
