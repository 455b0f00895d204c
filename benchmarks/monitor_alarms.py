"""How often `shm monitor` raises a false alarm, and how soon a true one.

python benchmarks/monitor_alarms.py [z24 hotel bridges seasons] [--first SEED] [--count N]

`z24` and `hotel` are measured, and need ../shared/data. The other two are simulated.
"""

import argparse
import shutil
import sys
import tempfile
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from processes import HERE

sys.path.append(str(HERE.parent / "tests"))
from seasons import bridge_frequencies, draw_season, record_name, save_season, times

from shm_lightning import monitor_structure
from shm_lightning.monitor.judging import judge
from shm_lightning.monitor.series import Series
from shm_lightning.monitor.tables import TimeTable, read_time_table

DATA = HERE.parents[1] / "shared" / "data"
Z24_SOUND, Z24_DAMAGED = datetime(1998, 8, 5, 6), datetime(1998, 8, 7)
WATCHED_DAYS, DAMAGED_DAYS = 120, 7
SOUND_RECORDS = 180  # of a season


def z24(scratch, _):
    """Trained on the winter, and then on four days alone, from each 14th day that has records."""
    table = pd.read_csv(DATA / "z24/frequencies.csv", index_col=0, parse_dates=True)

    def watch(first, last, heat):
        table[first:].to_csv(scratch / "hz.csv")
        result = monitor_structure(scratch / "hz.csv", last, conditions=heat, out=scratch / "out")
        rows = pd.DataFrame(result.rows).astype({"time": "datetime64[s]"})
        sound = rows[(rows.healthy == 0) & (rows.time <= Z24_SOUND)]
        damaged = rows[rows.time >= Z24_DAMAGED]
        return {
            "false alarms": sum(alarm.start <= Z24_SOUND for alarm in result.alarms),
            "outliers": sound.outlier.mean(),
            "first in alarm": damaged.time[damaged.alarm == 1].min(),
            "share in alarm": damaged.alarm.mean(),
        }

    firsts = table[:"1998-07-31"].index.normalize().unique()[::14]
    for heat in (DATA / "z24/temperatures.csv", None):
        print(f"Z24, {'with' if heat else 'no'} temperatures:", watch(None, "1998-04-30", heat))
        runs = pd.DataFrame([watch(day, day.date() + timedelta(3), heat) for day in firsts])
        print(
            f"  {len(runs)} runs trained on four days: {runs['false alarms'].sum()} false alarms,",
            f"{runs.outliers.mean():.1%} outliers, {runs['first in alarm'].count()} find it",
        )


def hotel(scratch, _):
    """The earthquakes' dates are not known, so they are tried in several orders."""
    paths = sorted((DATA / "hotel").glob("*.csv"))
    (site := scratch / "site.yaml").write_text(
        "sensors: {ground: ground, floors: {2: floor2, 6: roof}}"
    )
    ratios = []
    for seed in range(6):
        (folder := scratch / f"order{seed}").mkdir()
        for month, n in enumerate(np.random.default_rng(seed).permutation(len(paths)), start=1):
            shutil.copy(paths[n], folder / f"2020-{month:02}-03.csv")
        for month in range(3, 9):
            until = f"2020-{month:02}-03"
            result = monitor_structure(folder, until, site=site, out=folder / "out", jobs=1)
            ratios.append(np.nanmax(result.judged.chart.lasting[month:], initial=0))
    alarms = np.sum(np.array(ratios) > 1)
    print(f"Hotel: {alarms} of {len(ratios)} runs alarm; at most {max(ratios):.2f} of the limit")


def bridges(_, seeds):
    """Tables of frequencies, in which the mode that loses most then loses 3%."""
    for trained, heat in product((3, 7, 30, 365), (True, False)):
        false, outliers, delays = 0, [], []
        for seed in seeds:
            rng = np.random.default_rng([seed, trained])
            per_day = 24 if trained < 30 else 6 if trained < 365 else 2
            days = np.arange((trained + WATCHED_DAYS + DAMAGED_DAYS) * per_day) / per_day
            degrees, hz = bridge_frequencies(rng, days)
            damaged = days >= trained + WATCHED_DAYS
            losses = rng.uniform(0, 0.5, hz.shape[1])
            losses[rng.integers(len(losses))] = 1
            hz[damaged] *= 1 - 0.03 * losses
            stamps, names = times(days), [f"f{n}" for n in range(len(losses))]
            air = TimeTable(stamps, ["air"], degrees[:, None], []) if heat else None
            series = Series(stamps, names, hz, np.zeros_like(hz), [])
            judged = judge(series, stamps[trained * per_day - 1], air)
            early = [alarm for alarm in judged.alarms if not damaged[alarm.start]]
            false += len(early)
            outliers.append(judged.outlier[~judged.healthy & ~damaged].mean())
            delays += [a.start - damaged.argmax() + 1 for a in judged.alarms[len(early) :][:1]]
        print(
            f"{trained} days' training, {'with' if heat else 'no'} temperature:",
            f"{false} false alarms in {len(seeds) * WATCHED_DAYS / 365:.0f} years,",
            f"{np.mean(outliers):.1%} outliers, {len(delays)} of {len(seeds)} found within",
            f"{DAMAGED_DAYS} days, after a median of {np.median(delays):.0f} records",
        )


def seasons(scratch, seeds):
    """A month of training, two sound months, and ten records with a 10% loss in each storey."""
    runs = []
    for seed in seeds:
        storeys, folder, rng = 4 + seed % 7, scratch / "season", np.random.default_rng(seed)
        save_season(folder, seed, storeys, SOUND_RECORDS + 10, damaged=0)
        building, _, days, degrees = draw_season(rng, storeys, SOUND_RECORDS + 10)
        rng = rng.spawn(1)[0]
        for storey, loss in enumerate(0.1 * np.eye(storeys), start=1):
            for time, air in list(zip(times(days), degrees, strict=True))[SOUND_RECORDS:]:
                np.save(folder / "records" / record_name(time), building.record(rng, loss, air))
            for heat in (folder / "air.csv", None):
                runs.append({"temperature": bool(heat)} | watch_season(folder, heat, storey))
                print(f"Seed {seed}, storey {storey} of {storeys}:", runs[-1], flush=True)
        shutil.rmtree(folder)
    print(pd.DataFrame(runs).groupby("temperature").agg(["count", "mean", "max"]).T)


def watch_season(folder, heat, storey):
    options = {"site": folder / "site.yaml", "conditions": heat, "out": folder / "out"}
    result = monitor_structure(folder / "records", "2026-03-30", jobs=1, **options)
    judged, sound = result.judged, slice(60, SOUND_RECORDS)
    delays = [spell.start + 1 - SOUND_RECORDS for spell in judged.alarms]
    places = [[part["storeys"] for part in alarm.where["damaged"]] for alarm in result.alarms]
    air = read_time_table(heat) if heat else None
    without = judge(replace(judged.series, shapes=None), result.healthy_until, air)
    return {
        "false alarms": sum(delay < 1 for delay in delays),
        "sensor faults": len(result.sensors),
        "outliers": float(judged.outlier[sound].mean()),
        "sound shapes": float(np.nanmax(judged.chart.of_shapes[sound], initial=0)),
        "records to the alarm": min((delay for delay in delays if delay > 0), default=np.nan),
        "named": places == [[[storey]]],
        "by frequencies": bool(without.in_alarm[SOUND_RECORDS:].any()),
        "by shapes": bool((judged.chart.of_shapes[SOUND_RECORDS:] > 1).any()),
    }


if __name__ == "__main__":
    parts = {
        "z24": (z24, 0),
        "hotel": (hotel, 0),
        "bridges": (bridges, 60),
        "seasons": (seasons, 7),
    }
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--first", type=int, default=1000)
    parser.add_argument("--count", type=int)
    chosen = parser.parse_args()
    for part, count in map(parts.get, chosen.parts):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch), range(chosen.first, chosen.first + (chosen.count or count)))
