"""Where an alarm's change is, by `shm identify` on a few records from before and after."""

import logging
import os
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.monitor.chart import Spell
from shm_lightning.monitor.folder import Folder, digest_of
from shm_lightning.monitor.history import History
from shm_lightning.monitor.judging import Judgement
from shm_lightning.records.site import Site
from shm_lightning.records.writing import as_yaml

_RECORDS = 4  # of each state; the last ones before an alarm all come after its change
_log = logging.getLogger(__name__)


def locate(
    alarm: Spell,
    judged: Judgement,
    folder: Folder,
    site: Site,
    digests: Mapping[str, str],
    history: History,
) -> dict[str, Any]:
    """The damaged storeys, with identify's result. It is worked out once and then kept."""
    series = judged.series
    usable = judged.scored & ~np.isin(np.arange(len(judged.days)), list(series.faults))
    recent = np.arange(max(0, alarm.start + 1 - _RECORDS), alarm.start + 1)
    after = _names(recent[(usable & ~judged.healthy)[recent]], judged, digests)
    if not after:
        return _unknown("A sensor was at fault when the alarm was raised.")
    content = site.model_dump(exclude_unset=True, mode="python")
    if folder.rate:
        content["sensors"]["rate"] = folder.rate
    text = as_yaml(content)
    # Healthy records from like weather, so that it is not mistaken for the change.
    weather = np.log(judged.expected).mean(1)
    rows = np.flatnonzero(usable & judged.healthy & ~judged.outlier)
    rows = rows[np.argsort(np.abs(weather[rows] - weather[alarm.start]), kind="stable")]

    state = [text, version("shm-lightning"), [digests[name] for name in after]]
    key = f"location {digest_of(str([*state, [digests[series.records[row]] for row in rows]]))}"
    if (known := history.note(key)) is not None:
        return dict(known)
    present = [row for row in rows if (folder.path / series.records[row]).exists()]
    before = _names(np.array(present, int), judged, digests)
    if not before or not all((folder.path / name).exists() for name in after):
        return _unknown("The records that would tell are no longer in the folder.")
    _log.info("Locating the change of %s", series.times[alarm.start].isoformat())
    found = _identify(text, folder.path, after, before)
    history.set_note(key, found)
    return found


def _names(rows: Array, judged: Judgement, digests: Mapping[str, str]) -> list[str]:
    """The first few that differ in content."""
    by_content = {digests[name]: name for name in (judged.series.records[row] for row in rows)}
    return list(by_content.values())[:_RECORDS]


def _identify(site: bytes, folder: Path, after: list[str], before: list[str]) -> dict[str, Any]:
    from shm_lightning.identify.methods import find_damage  # slow, and seldom needed
    from shm_lightning.identify.survey import Survey

    def plain(text: str) -> str:
        return text.replace(f"{folder}{os.sep}", "").replace(str(path), "the site file")

    folder = folder.resolve()
    with TemporaryDirectory() as scratch:
        (path := Path(scratch, "site.yaml")).write_bytes(site)  # with the rate filled in
        try:
            paths = [[folder / name for name in names] for names in (after, before)]
            estimate = find_damage(Survey.read(path, paths[0], baselines=paths[1]))
        except (InputError, np.linalg.LinAlgError) as error:  # the alarm stands without its place
            return _unknown(plain(str(error)))
    storeys = [{"storey": n, **found._asdict()} for n, found in enumerate(estimate.storeys, 1)]
    spans = [{"storeys": list(span.storeys), **span.finding._asdict()} for span in estimate.spans]
    return {
        "status": estimate.status,
        "reasons": [plain(reason) for reason in estimate.reasons],
        "damaged": _damaged(storeys, spans),
        "records": after,
        "baselines": before,
        "overall": estimate.overall._asdict(),
        "spans": spans,
        "storeys": storeys,
    }


def _damaged(storeys: list[dict[str, Any]], spans: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Single storeys where they can be told, and otherwise the spans that hold the damage."""
    parts = [row | {"storeys": [row["storey"]]} for row in storeys]
    told = {part["storey"] for part in parts if part["verdict"] == "damaged"}
    parts += [span for span in spans if told.isdisjoint(span["storeys"])]
    keys = ("storeys", "direction", "loss", "low", "high")
    return [{key: part[key] for key in keys} for part in parts if part["verdict"] == "damaged"]


def _unknown(reason: str) -> dict[str, Any]:
    return {"status": "unreliable", "reasons": [reason], "damaged": []}
