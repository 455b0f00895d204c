"""An estimate in plain words, for the terminal and the report alike."""

from collections.abc import Sequence

from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.verdicts import LARGEST_UNCHANGED, Finding

_SPELLED_OUT = 4  # losses; more are left to the table


def headline(estimate: Estimate) -> list[str]:
    """The verdict: one sentence, and then what qualifies it."""
    if estimate.reasons:
        return ["This result is unreliable. Do not judge the structure by it."]
    storeys, beams = estimate.storeys, estimate.beams
    damaged, damaged_beams = _having(storeys, "damaged"), _having(beams, "damaged")
    unknown, stiffer = _having(storeys, "undetermined"), _having(storeys, "stiffer")
    places = [_listed("storey", damaged)] if damaged else []
    places += [f"the beams of {_listed('floor', damaged_beams)}"] if damaged_beams else []
    if places:
        lines = [f"Damage found in {', and in '.join(places)}."]
    elif stiffer and estimate.baselines:
        lines = ["The frame is stiffer than its baseline, so the two may be exchanged."]
    elif len(unknown) == len(storeys):
        lines = ["These records cannot tell whether any storey is damaged."]
    else:
        lines = [
            "No damage found" + (", but some storeys could not be judged." if unknown else ".")
        ]
    for name, findings, numbers in (
        ("columns of storey", storeys, damaged),
        ("beams of floor", beams, damaged_beams),
    ):
        for n in numbers if len(numbers) <= _SPELLED_OUT else []:
            found = findings[n - 1]
            lines.append(
                f"The {name} {n} have lost {found.loss:.1%} of their stiffness "
                f"({_interval(found)})."
            )
    if wide := [n for n in unknown if storeys[n - 1].high >= LARGEST_UNCHANGED]:
        lines.append(
            f"A loss of {LARGEST_UNCHANGED:.0%} or more cannot be ruled out in "
            f"{_listed('storey', wide)}."
        )
    if slight := [n for n in unknown if n not in wide]:
        lines.append(
            f"A small change shows in {_listed('storey', slight)}, but among this many storeys "
            "chance could give it."
        )
    if unknown_beams := _having(beams, "undetermined"):
        lines.append(f"The beams of {_listed('floor', unknown_beams)} could not be judged.")
    if stiffer:
        lines.append(
            f"The stiffness of {_listed('storey', stiffer)} is higher than before, which damage "
            "does not cause: check the masses and the reference."
        )
    return lines


def storey_columns(estimate: Estimate) -> dict[str, list[str]]:
    """The table of storeys, as heading → cells."""
    columns = finding_columns("Storey", estimate.storeys)
    if estimate.after.model != "shear":
        columns["Drift loss"] = [f"{loss:z.2%}" for loss in estimate.drift_loss]
    return columns


def finding_columns(heading: str, findings: Sequence[Finding]) -> dict[str, list[str]]:
    return {
        heading: [str(n + 1) for n in range(len(findings))],
        "Loss": [f"{found.loss:z.2%}" for found in findings],
        "95% interval": [_interval(found) for found in findings],
        "Verdict": [found.verdict for found in findings],
        "Detectable": [f"{found.detectable:.1%}" for found in findings],
    }


def _interval(found: Finding) -> str:
    return f"{found.low:z.1%} to {found.high:z.1%}"


def _having(findings: Sequence[Finding], verdict: str) -> list[int]:
    return [n for n, found in enumerate(findings, start=1) if found.verdict == verdict]


def _listed(noun: str, numbers: list[int]) -> str:
    *most, last = map(str, numbers)
    return f"{noun}s {', '.join(most)} and {last}" if most else f"{noun} {last}"
