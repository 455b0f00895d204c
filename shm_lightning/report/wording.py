"""An estimate in plain words, for the terminal and the report alike."""

from collections.abc import Sequence

from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.verdicts import LARGEST_UNCHANGED, Finding, Span

_SPELLED_OUT = 4  # losses; more are left to the table


def headline(estimate: Estimate) -> list[str]:
    """The verdict: one sentence, and then what qualifies it."""
    if estimate.reasons:
        return ["This result is unreliable. Do not judge the structure by it."]
    damaged = damaged_parts(estimate)
    lines = [_verdict(estimate)]
    if len(damaged) <= _SPELLED_OUT:
        lines += [
            f"The stiffness of {part} has fallen by {found.loss:.1%} ({interval(found)})."
            for part, found in damaged.items()
        ]
    return [*lines, _of_the_whole(estimate), *_doubts(estimate)]


def where_to_inspect(estimate: Estimate) -> str:
    damaged, unknown = damaged_parts(estimate), _unjudged(estimate)
    if estimate.reasons:
        return "It does not say where to inspect. Mend what is listed, and run it again."
    if _is_throughout(estimate) or (not damaged and estimate.overall.verdict == "softer"):
        return "Inspect the whole building, from its foundation up."
    if damaged:
        return f"Inspect {' and '.join(damaged)}."
    if unknown:
        return f"If there are other signs of damage, begin with {_listed('storey', unknown)}."
    return "These records point to no place that needs an inspection."


def damaged_parts(estimate: Estimate) -> dict[str, Finding]:
    """By name: single storeys where they can be told, or else their spans; then beams."""
    storeys = _having(estimate.storeys, "damaged")
    of_columns = "the columns of " * (estimate.after.model == "moment_frame")
    parts = {f"{of_columns}storey {n}": estimate.storeys[n - 1] for n in storeys}
    for span in _damaged_spans(estimate):
        parts[span_name(span) + _along(estimate, span.finding)] = span.finding
    beams = _having(estimate.beams, "damaged")
    return parts | {f"the beams of floor {n}": estimate.beams[n - 1] for n in beams}


def span_name(span: Span) -> str:
    first, last = span.storeys[0], span.storeys[-1]
    return f"storey {first}" if first == last else f"storeys {first} to {last}"


def _verdict(estimate: Estimate) -> str:
    storeys, beams = _having(estimate.storeys, "damaged"), _having(estimate.beams, "damaged")
    places = [_listed("storey", storeys)] if storeys else []
    places += dict.fromkeys(map(span_name, _damaged_spans(estimate)))
    places += [f"the beams of {_listed('floor', beams)}"] if beams else []
    findings = [estimate.overall, *estimate.storeys, *(span.finding for span in estimate.spans)]
    if _is_throughout(estimate):
        return "Damage found throughout the building."
    if places:
        return f"Damage found in {', and in '.join(places)}."
    if estimate.overall.verdict == "softer":
        return "The building is softer than it was, but these records cannot tell where."
    if estimate.baselines and _having(findings, "stiffer"):
        return "The building is stiffer than its baseline, so the two may be exchanged."
    if all(found.verdict == "undetermined" for found in findings):
        return "These records cannot tell whether the building is damaged."
    if _having(estimate.storeys, "undetermined"):
        return "No damage found, but some storeys could not be judged."
    return "No damage found."


def _of_the_whole(estimate: Estimate) -> str:
    found = estimate.overall
    way = "softer" if found.loss > 0 else "stiffer"
    beyond = "more than" if found.verdict in ("softer", "stiffer") else "within what"
    return (
        f"As a whole it is {abs(found.loss):.1%} {way}{_along(estimate, found)} (a loss of "
        f"{interval(found)}), which is {beyond} wandering and error can give."
    )


def _doubts(estimate: Estimate) -> list[str]:
    storeys, unknown, lines = estimate.storeys, _unjudged(estimate), []
    if wide := [n for n in unknown if storeys[n - 1].high >= LARGEST_UNCHANGED]:
        lines.append(
            f"A loss of {LARGEST_UNCHANGED:.0%} or more cannot be ruled out in "
            f"{_listed('storey', wide)}."
        )
    if slight := [n for n in unknown if n not in wide]:
        lines.append(f"A smaller change in {_listed('storey', slight)} is possible, but not sure.")
    if unknown_beams := _having(estimate.beams, "undetermined"):
        lines.append(f"The beams of {_listed('floor', unknown_beams)} could not be judged.")
    if stiffer := _having(storeys, "stiffer"):
        lines.append(
            f"The stiffness of {_listed('storey', stiffer)} is higher than before, which damage "
            "does not cause: check the masses and the reference."
        )
    return lines


def _is_throughout(estimate: Estimate) -> bool:
    damaged = {n for s in estimate.spans if s.finding.verdict == "damaged" for n in s.storeys}
    return len(estimate.spans) > 1 and len(damaged) == len(estimate.storeys)


def _damaged_spans(estimate: Estimate) -> list[Span]:
    """Those in which no single storey can be named."""
    named = set(_having(estimate.storeys, "damaged"))
    return [
        s for s in estimate.spans if s.finding.verdict == "damaged" and not named & {*s.storeys}
    ]


def _unjudged(estimate: Estimate) -> list[int]:
    spoken_of = {n for span in _damaged_spans(estimate) for n in span.storeys}
    return [n for n in _having(estimate.storeys, "undetermined") if n not in spoken_of]


def _along(estimate: Estimate, found: Finding) -> str:
    return f" along {found.direction}" if _has_two_directions(estimate) else ""


def _has_two_directions(estimate: Estimate) -> bool:
    return any(span.finding.direction != "x" for span in estimate.spans)


def storey_columns(estimate: Estimate) -> dict[str, list[str]]:
    """The table of storeys, as heading → cells."""
    columns = finding_columns("Storey", estimate.storeys, _has_two_directions(estimate))
    if estimate.basis == "frame" and estimate.after.model != "shear":
        columns["Drift loss"] = [f"{loss:z.2%}" for loss in estimate.drift_loss]
    return columns


def span_columns(estimate: Estimate) -> dict[str, list[str]]:
    """Empty where the spans say no more than the storeys."""
    spans, both = estimate.spans, _has_two_directions(estimate)
    if not both and all(len(span.storeys) == 1 for span in spans):
        return {}
    columns = finding_columns("Span", [span.finding for span in spans], both)
    return columns | {"Span": list(map(span_name, spans))}


def finding_columns(
    heading: str, findings: Sequence[Finding], directions: bool = False
) -> dict[str, list[str]]:
    """What could have been detected is given only where nothing was."""
    return {
        heading: [str(n + 1) for n in range(len(findings))],
        **({"Along": [found.direction for found in findings]} if directions else {}),
        "Loss": [f"{found.loss:z.2%}" for found in findings],
        "95% interval": list(map(interval, findings)),
        "Verdict": [found.verdict for found in findings],
        "Detectable": [f"{f.detectable:.1%}" * (f.verdict != "damaged") for f in findings],
    }


def interval(found: Finding) -> str:
    return f"{found.low:z.1%} to {found.high:z.1%}"


def _having(findings: Sequence[Finding], verdict: str) -> list[int]:
    return [n for n, found in enumerate(findings, start=1) if found.verdict == verdict]


def _listed(noun: str, numbers: list[int]) -> str:
    *most, last = map(str, numbers)
    return f"{noun}s {', '.join(most)} and {last}" if most else f"{noun} {last}"
