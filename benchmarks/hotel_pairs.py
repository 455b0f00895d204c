"""`shm identify` on every pair of a sound hotel's earthquakes, and with a loss planted throughout.

python benchmarks/hotel_pairs.py FOLDER

FOLDER holds a CSV file an earthquake, with the columns time, ground, floor2 and roof.
"""

import sys
import tempfile
from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path

from shm_lightning import Survey, find_damage

SITE = "{structure: {storeys: 6}, sensors: {ground: ground, floors: {2: floor2, 6: roof}}}"
SLOWER = 1.25
PLANTED = 1 - SLOWER**-2

if __name__ == "__main__":
    files = sorted(Path(sys.argv[1]).glob("*.csv"))
    with tempfile.TemporaryDirectory() as folder:
        (site := Path(folder, "site.yaml")).write_text(SITE)
        surveys = {(a, b): Survey.read(site, [b], [a]) for a, b in combinations(files, 2)}
    sound = list(map(find_damage, surveys.values()))
    print("Status:", Counter(estimate.status for estimate in sound))
    print("Overall:", Counter(estimate.overall.verdict for estimate in sound))
    print("Spans:", Counter(span.finding.verdict for e in sound for span in e.spans))
    print("Storeys:", Counter(storey.verdict for e in sound for storey in e.storeys))

    softer, covered = 0, 0
    for pair in pairwise(files):
        (record,) = surveys[pair].records
        slow = replace(surveys[pair], records=[replace(record, rate=record.rate / SLOWER)])
        estimate = find_damage(slow)
        findings = estimate.overall, *(span.finding for span in estimate.spans)
        softer += estimate.overall.verdict == "softer"
        covered += all(found.low < PLANTED < found.high for found in findings)
    print(f"With {PLANTED:.0%} planted, of {len(files) - 1}: {softer} softer, {covered} covered.")
