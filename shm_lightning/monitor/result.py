"""What monitoring gives: the alarms, a row a record, and how far to trust them."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.monitor.chart import FALSE_ALARMS_A_YEAR, FEWEST_RECORDS, Spell
from shm_lightning.monitor.judging import Judgement
from shm_lightning.monitor.normal import unseen_season
from shm_lightning.monitor.series import SensorFault
from shm_lightning.monitor.statistics import median

_MAJORITY = FEWEST_RECORDS // 2 + 1
_LOST = 3 * FEWEST_RECORDS  # records without a mode that had been in most


class Alarm(NamedTuple):
    """A lasting change.

    Attributes:
        start: When it was raised.
        end: When it was cleared; None while it lasts.
        change: Each mode's relative change of frequency when it was raised.
        where: With a site file's structure, what `shm identify` found.
        shapes: The mode shapes' lasting change over its limit then; None where they cannot tell.
    """

    start: datetime
    end: datetime | None
    change: dict[str, float]
    where: dict[str, Any] | None
    shapes: float | None


class SensorSpell(NamedTuple):
    """One fault, from its first record to its last, and in how many records."""

    channels: tuple[str, ...]
    fault: str
    first: datetime
    last: datetime
    records: int


@dataclass(frozen=True, eq=False)
class Monitoring:
    """A structure's history, judged against its healthy period.

    Attributes:
        judged: The arrays behind all else.
        name: The structure's, for the report.
        locations: By the row at which an alarm was raised.
        remarks: What to say of the inputs.
        digest: For a folder, the SHA-256 of its records' own, in order of name.
    """

    judged: Judgement
    healthy_until: datetime
    name: str = "the structure"
    simulated: bool = False
    locations: dict[int, dict[str, Any]] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    digest: str | None = None

    @property
    def status(self) -> str:
        return "unreliable" if self.reasons else "ok"

    @cached_property
    def reasons(self) -> list[str]:
        """Why the absence of an alarm would now mean nothing."""
        judged = self.judged
        blind = len(judged.days) - 1 - np.flatnonzero(judged.scored)[-1]
        later = np.count_nonzero(~judged.healthy)
        if blind >= min(FEWEST_RECORDS, max(later, 2)):
            return [
                f"The last {blind} records, from {self._day(-blind)} on, show none of the healthy "
                "modes. Either the sensors have failed or the structure has changed past "
                "recognition."
            ]
        if later >= _MAJORITY and not any(mode["detectable"] for mode in self.modes):
            return ["No mode is found often enough for a lasting change in it to be seen."]
        return []

    @cached_property
    def alarms(self) -> list[Alarm]:
        return [self._alarm(spell) for spell in self.judged.alarms]

    def _alarm(self, spell: Spell) -> Alarm:
        judged, times = self.judged, self.judged.series.times
        widest = max(judged.chart.changes, key=lambda c: np.nan_to_num(c.ratio[spell.start]))
        sizes = zip(judged.names, np.expm1(widest.size[spell.start]).tolist(), strict=True)
        return Alarm(
            times[spell.start],
            None if spell.end is None else times[spell.end],
            {name: round(size, 5) for name, size in sizes if np.isfinite(size)},
            self.locations.get(spell.start),
            _cells(judged.chart.of_shapes[[spell.start]])[0],
        )

    @cached_property
    def sensors(self) -> list[SensorSpell]:
        """The sensors' faults. Records of one fault with few others between are one spell."""
        series = self.judged.series
        rows: dict[SensorFault, list[int]] = {}
        for row, faults in series.faults.items():
            for fault in faults:
                rows.setdefault(fault, []).append(row)
        spells = [
            (run[0], SensorSpell(*fault, series.times[run[0]], series.times[run[-1]], len(run)))
            for fault, seen in rows.items()
            for run in np.split(seen, 1 + np.flatnonzero(np.diff(seen) > FEWEST_RECORDS))
        ]
        return [spell for _, spell in sorted(spells, key=lambda pair: pair[0])]

    @cached_property
    def modes(self) -> list[dict[str, Any]]:
        """Each one's healthy median, how often it is found, and the fall that would now alarm."""
        judged, series = self.judged, self.judged.series
        detectable = np.full(len(series.names), np.nan)
        detectable[judged.watched] = np.fmin.reduce([c.detectable for c in judged.chart.changes])
        seen = np.isfinite(series.frequencies)
        damping = np.nan * series.frequencies if series.damping is None else series.damping
        columns = {
            "name": series.names,
            "frequency_hz": _cells(median(series.frequencies[judged.healthy])),
            "damping": _cells(median(damping[judged.healthy])),
            "found": _cells(seen.mean(0)),
            "found_healthy": _cells(seen[judged.healthy].mean(0)),
            "detectable": _cells(-np.expm1(-detectable)),
        }
        return _records(columns)

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """The content of `history.csv`, with None for a blank."""
        judged, series, chart = self.judged, self.judged.series, self.judged.chart
        outlier = judged.outlier.astype(int).astype(object)
        outlier[~judged.scored] = None
        columns: dict[str, list[Any]] = {
            "time": [time.isoformat() for time in series.times],
            "score": _cells(chart.score),
            "limit": _cells(np.where(judged.scored, chart.limit, np.nan)),
            "outlier": outlier.tolist(),
            "alarm": judged.in_alarm.astype(int).tolist(),
            "lasting": _cells(chart.lasting),
            "beyond": judged.beyond.astype(int).tolist(),
            "healthy": judged.healthy.astype(int).tolist(),
        }
        if series.records:
            columns["shapes"] = _cells(chart.of_shapes)
            columns["record"] = [n.encode(errors="replace").decode() for n in series.records]
            columns["sensor"] = [
                "; ".join(map(describe, series.faults.get(row, ()))) for row in range(len(outlier))
            ]
        for name, hz in zip(series.names, series.frequencies.T, strict=True):
            columns[f"{name} (Hz)" if name in columns else name] = _cells(hz)
        return _records(columns)

    @cached_property
    def notes(self) -> list[str]:
        """What a reader should know beside the alarms."""
        judged, notes = self.judged, list(self.remarks)
        later, series = ~judged.healthy, judged.series
        if not later.any():
            notes.append("Every record is of the healthy period, so there is none to judge yet.")
        elif later.sum() < _MAJORITY:
            notes.append(
                f"An alarm takes at least {_MAJORITY} changed records, and "
                f"{later.sum()} follow the healthy period. Go by the outliers until there are more."
            )
        if unseen_season(judged.days, judged.healthy).max() > 0.5:
            notes.append(
                f"The healthy period spans {np.ptp(judged.days[judged.healthy]):.0f} days. In "
                "seasons that it has not seen, the limits are wider and the false-alarm rate is "
                "less sure."
            )
        by_shapes = np.isfinite([c.of_shapes[-FEWEST_RECORDS:] for c in judged.chart.changes]).any()
        if series.records and not by_shapes:
            notes.append(
                "Only the frequencies can now raise an alarm. The shapes need three sound "
                f"channels, and two modes in {FEWEST_RECORDS} healthy records and in the latest."
            )
        if judged.conditions is None and not by_shapes:
            notes.append(
                "With no conditions, a modest fall that all modes share is taken for weather."
            )
        if count := np.count_nonzero(judged.beyond):
            notes.append(
                f"In {count} of {later.sum()} later records the conditions or the shaking lie "
                "beyond those of the healthy period. They are scored with wider limits."
            )
        if count := np.count_nonzero(judged.unaided & judged.scored):
            notes.append(f"{count} records have no recent conditions, and are scored without them.")
        frozen = np.any([c.frozen for c in judged.chart.changes], axis=0)
        if len(rows := np.flatnonzero(frozen & later & ~judged.in_alarm)):
            notes.append(
                f"In {len(rows)} records from {self._day(rows[0])} to {self._day(rows[-1])} the "
                "structure is stiffer than it was ever seen to be, as in frost. That is no alarm."
            )
        for name, watched, seen in zip(
            series.names, judged.watched, np.isfinite(series.frequencies).T, strict=True
        ):
            if not watched:
                notes.append(f"{name} is too seldom in the healthy period to be watched.")
            elif seen[judged.healthy].mean() > 0.5 and not seen[-_LOST:].any():
                notes.append(
                    f"{name} has not been found since {self._day(np.flatnonzero(seen)[-1])}."
                )
        return notes

    def _day(self, row: int) -> str:
        return f"{self.judged.series.times[row]:%Y-%m-%d}"

    def to_json(self) -> dict[str, Any]:
        """The content of `result.json`."""
        judged, alarms = self.judged, [_plain(alarm._asdict()) for alarm in self.alarms]
        if not judged.series.records:  # a table has none
            alarms = [{k: v for k, v in alarm.items() if k != "shapes"} for alarm in alarms]
        return {
            "schema": 1,
            "status": self.status,
            "reasons": self.reasons,
            "notes": self.notes,
            "data": "simulated" if self.simulated else "measured",
            "healthy_until": self.healthy_until.isoformat(timespec="seconds"),
            "alarms": alarms,
            "false_alarms_a_year": FALSE_ALARMS_A_YEAR,
            "records": {
                "all": len(judged.days),
                "healthy": int(judged.healthy.sum()),
                "unscored": int(np.sum(~judged.scored)),
                "outliers": int(judged.outlier.sum()),
                "beyond": int(judged.beyond.sum()),
            },
            "conditions": judged.conditions.names if judged.conditions else [],
            "modes": self.modes,
            "sensors": [_plain(spell._asdict()) for spell in self.sensors],
            "skipped": [skipped._asdict() for skipped in judged.series.skipped],
        }


def describe(fault: SensorFault | SensorSpell) -> str:
    return f"{' and '.join(map(repr, fault.channels))} {fault.fault}"


def _cells(values: Array) -> list[float | None]:
    return [None if value != value else value for value in values.round(6).tolist()]


def _records(columns: dict[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _plain(fields: dict[str, Any]) -> dict[str, Any]:
    return {k: v.isoformat() if isinstance(v, datetime) else v for k, v in fields.items()}
