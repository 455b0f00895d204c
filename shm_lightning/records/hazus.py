"""Hazus's building classes, and the inter-storey drift at which each state of damage begins.

The figures are FEMA's, from the Hazus Earthquake Model Technical Manual 5.1, for low-rise types.
NHERI SimCenter's Damage and Loss Model Library takes them as one storey's limits at any height.
"""

import re

TABLE = "Hazus 5.1 structural inter-storey drift thresholds"
STATES = ("slight", "moderate", "extensive", "complete")
DISPERSION = 0.4  # of each threshold's logarithm, as in the SimCenter's storey-level models

# By TYPE.LEVEL. The code levels are high, moderate, low and pre-code.
MEDIAN_DRIFTS = {
    "W1.HC": (0.004, 0.012, 0.04, 0.1),
    "W1.MC": (0.004, 0.0099, 0.0306, 0.075),
    "W1.LC": (0.004, 0.0099, 0.0306, 0.075),
    "W1.PC": (0.0032, 0.0079, 0.0245, 0.06),
    "W2.HC": (0.004, 0.012, 0.04, 0.1),
    "W2.MC": (0.004, 0.0099, 0.0306, 0.075),
    "W2.LC": (0.004, 0.0099, 0.0306, 0.075),
    "W2.PC": (0.0032, 0.0079, 0.0245, 0.06),
    "S1.HC": (0.006, 0.012, 0.03, 0.08),
    "S1.MC": (0.006, 0.0104, 0.0235, 0.06),
    "S1.LC": (0.006, 0.0096, 0.0203, 0.05),
    "S1.PC": (0.0048, 0.0076, 0.0162, 0.04),
    "S2.HC": (0.005, 0.01, 0.03, 0.08),
    "S2.MC": (0.005, 0.0087, 0.0233, 0.06),
    "S2.LC": (0.005, 0.008, 0.02, 0.05),
    "S2.PC": (0.004, 0.0064, 0.016, 0.04),
    "S3.HC": (0.004, 0.008, 0.024, 0.07),
    "S3.MC": (0.004, 0.007, 0.0187, 0.0525),
    "S3.LC": (0.004, 0.0064, 0.0161, 0.0438),
    "S3.PC": (0.0032, 0.0051, 0.0128, 0.035),
    "S4.HC": (0.004, 0.008, 0.024, 0.07),
    "S4.MC": (0.004, 0.0069, 0.0187, 0.0525),
    "S4.LC": (0.004, 0.0064, 0.0161, 0.0438),
    "S4.PC": (0.0032, 0.0051, 0.0128, 0.035),
    "S5.LC": (0.003, 0.006, 0.015, 0.035),
    "S5.PC": (0.0024, 0.0048, 0.012, 0.028),
    "C1.HC": (0.005, 0.01, 0.03, 0.08),
    "C1.MC": (0.005, 0.0087, 0.0233, 0.06),
    "C1.LC": (0.005, 0.008, 0.02, 0.05),
    "C1.PC": (0.004, 0.0064, 0.016, 0.04),
    "C2.HC": (0.004, 0.01, 0.03, 0.08),
    "C2.MC": (0.004, 0.0084, 0.0232, 0.06),
    "C2.LC": (0.004, 0.0076, 0.0197, 0.05),
    "C2.PC": (0.0032, 0.0061, 0.0158, 0.04),
    "C3.LC": (0.003, 0.006, 0.015, 0.035),
    "C3.PC": (0.0024, 0.0048, 0.012, 0.028),
    "PC1.HC": (0.004, 0.008, 0.024, 0.07),
    "PC1.MC": (0.004, 0.007, 0.0187, 0.0525),
    "PC1.LC": (0.004, 0.0064, 0.0161, 0.0438),
    "PC1.PC": (0.0032, 0.0051, 0.0128, 0.035),
    "PC2.HC": (0.004, 0.008, 0.024, 0.07),
    "PC2.MC": (0.004, 0.0069, 0.0187, 0.0525),
    "PC2.LC": (0.004, 0.0064, 0.0161, 0.0438),
    "PC2.PC": (0.0032, 0.0051, 0.0128, 0.035),
    "RM1.HC": (0.004, 0.008, 0.024, 0.07),
    "RM1.MC": (0.004, 0.0069, 0.0187, 0.0525),
    "RM1.LC": (0.004, 0.0064, 0.0161, 0.0438),
    "RM1.PC": (0.0032, 0.0051, 0.0128, 0.035),
    "RM2.HC": (0.004, 0.008, 0.024, 0.07),
    "RM2.MC": (0.004, 0.0069, 0.0187, 0.0525),
    "RM2.LC": (0.004, 0.0064, 0.0161, 0.0438),
    "RM2.PC": (0.0032, 0.0051, 0.0128, 0.035),
    "URM.LC": (0.003, 0.006, 0.015, 0.035),
    "URM.PC": (0.0024, 0.0048, 0.012, 0.028),
    "MH.HC": (0.004, 0.008, 0.024, 0.07),
    "MH.MC": (0.004, 0.008, 0.024, 0.07),
    "MH.LC": (0.004, 0.008, 0.024, 0.07),
    "MH.PC": (0.0032, 0.0064, 0.0192, 0.056),
}

_HEIGHT_CLASS = re.compile(r"^(S[1245]|C[123]|PC2|RM[12]|URM)[LMH]\.")


def hazus_class(name: str) -> str:
    """A key of `MEDIAN_DRIFTS`. A height class, as the M of C1M, is dropped: a storey has none."""
    key = _HEIGHT_CLASS.sub(r"\1.", name.strip().upper())
    if key in MEDIAN_DRIFTS:
        return key
    kind = key.partition(".")[0]
    if same_type := [known for known in MEDIAN_DRIFTS if known.startswith(f"{kind}.")]:
        raise ValueError(f"Hazus has no {name!r}; for this type use {', '.join(same_type)}")
    types = dict.fromkeys(known.partition(".")[0] for known in MEDIAN_DRIFTS)
    raise ValueError(
        f"{name!r} is not a Hazus building type and code level; write it as C1.MC, with a type of "
        f"{', '.join(types)} and a level of HC, MC, LC or PC"
    )
