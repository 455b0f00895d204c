"""From modes through time, and any conditions, to outliers and alarms."""

from dataclasses import dataclass, fields
from datetime import datetime

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.monitor.chart import FEWEST_RECORDS, Chart, Spell, control_chart
from shm_lightning.monitor.conditions import Conditions, conditions_at
from shm_lightning.monitor.normal import Causes, Expectation, expect
from shm_lightning.monitor.series import FEWEST_HEALTHY, Series
from shm_lightning.monitor.shapes import Shapes
from shm_lightning.monitor.tables import TimeTable
from shm_lightning.monitor.times import first_zone, in_days, not_after


@dataclass(frozen=True, eq=False)
class Judgement:
    """A series against its healthy period. Arrays are (row,) unless they say otherwise.

    Attributes:
        days: Since 1970.
        watched: Which modes the healthy period showed often enough, (mode,).
        expected: Their frequencies, Hz, (row, watched mode).
        beyond: Where a condition or the amplitude lies outside the healthy period's range.
        unaided: Where the conditions were missing, so that the other modes stood in.
    """

    series: Series
    days: Array
    healthy: Array
    watched: Array
    conditions: Conditions | None
    expected: Array
    beyond: Array
    unaided: Array
    chart: Chart
    alarms: list[Spell]

    @property
    def names(self) -> list[str]:
        """Of the watched modes."""
        return [self.series.names[n] for n in np.flatnonzero(self.watched)]

    @property
    def scored(self) -> Array:
        return np.isfinite(self.chart.score)

    @property
    def outlier(self) -> Array:
        return self.chart.score > self.chart.limit

    @property
    def in_alarm(self) -> Array:
        rows = np.zeros(len(self.days), bool)
        for alarm in self.alarms:
            rows[alarm.start : alarm.end] = True
        return rows


def judge(series: Series, healthy_until: datetime, table: TimeTable | None = None) -> Judgement:
    """`table` holds the conditions."""
    zone = first_zone(series.times, table.times if table else [])
    days, healthy = in_days(series.times, zone), healthy_rows(series.times, healthy_until)
    watched = np.isfinite(series.frequencies[healthy]).sum(0) >= FEWEST_HEALTHY
    if not watched.any():
        raise InputError(
            f"No mode is found in {FEWEST_HEALTHY} or more records of the healthy period. Make "
            "--healthy-until later. If the ground's motion was recorded, name it in a site file."
        )
    y = np.log(series.frequencies[:, watched])
    shaking = np.empty((len(y), 0))
    if series.amplitude is not None:
        shaking = np.log(series.amplitude)[:, None]
    plain = Causes(shaking, np.zeros(shaking.shape[1], bool))

    conditions, unaided, present = None, np.zeros(len(y), bool), shaking
    if table is None:
        expected = expect(y, plain, healthy, days, weather=False)
    else:
        conditions = conditions_at(
            days, healthy, in_days(table.times, zone), table.names, table.values
        )
        causes = Causes(*map(np.hstack, zip(conditions.causes, plain, strict=True)))
        unaided = np.isnan(conditions.causes.values.sum(1))
        counts = np.isfinite(y[healthy & ~unaided]).sum(0)
        if not conditions.names or counts.min() < FEWEST_HEALTHY:
            raise InputError(
                f"The conditions run from {min(table.times, key=str):%Y-%m-%d} to "
                f"{max(table.times, key=str):%Y-%m-%d}, and do not vary and cover half of the "
                f"healthy records, from {series.times[0]:%Y-%m-%d} on. Check their dates, or "
                "leave --conditions out."
            )
        expected = expect(y, causes, healthy, days, weather=True)
        if unaided.any():
            expected = _either(unaided, expect(y, plain, healthy, days, weather=False), expected)
        present = np.hstack([conditions.values, shaking])

    low, high = np.nanmin(present[healthy], axis=0), np.nanmax(present[healthy], axis=0)
    beyond = ((present < low) | (present > high)).any(1)
    shapes = None
    if series.shapes is not None and series.shape_errors is not None:
        entries, errors = series.shapes[:, watched], series.shape_errors[:, watched]
        shapes = Shapes.of(entries, errors, y, healthy, FEWEST_RECORDS)
    chart = control_chart(y, series.errors[:, watched], expected, healthy, days, shapes)
    return Judgement(
        series,
        days,
        healthy,
        watched,
        conditions,
        np.exp(expected.mean),
        beyond,
        unaided,
        chart,
        chart.alarms(healthy),
    )


def healthy_rows(times: list[datetime], until: datetime) -> Array:
    healthy = not_after(times, until)
    if healthy.sum() < FEWEST_HEALTHY:
        raise InputError(
            f"The healthy period has {healthy.sum()} records, and needs {FEWEST_HEALTHY} at the "
            f"very least. They run from {times[0]:%Y-%m-%d} to {times[-1]:%Y-%m-%d}: make "
            "--healthy-until later, or wait for more."
        )
    return healthy


def _either(rows: Array, there: Expectation, elsewhere: Expectation) -> Expectation:
    parts = ((getattr(there, f.name), getattr(elsewhere, f.name)) for f in fields(Expectation))
    return Expectation(*(np.where(rows, a.T, b.T).T for a, b in parts))
