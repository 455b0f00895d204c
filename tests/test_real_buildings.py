"""`shm identify` on buildings that are no frames, and on all else that moves their modes."""

import itertools
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import linalg, special, stats

from shm_lightning import InputError, Record, Structure, Survey, find_damage, simulate
from shm_lightning.identify.changes.inference import Cause, Selection
from shm_lightning.identify.changes.wandering import Wandering

RATE, SAMPLES, STOREYS = 100, 4000, 5
MASS, LEVELS = np.array([3.1, 2.9, 3.0, 3.2, 2.4]) * 1e5, 3.0 * np.arange(1, 6)
STIFFNESS = np.array([7, 6.5, 5.6, 5.1, 4.2]) * 1e8
SOUND, LOSS = np.zeros(STOREYS), np.array([0, 0, 0.2, 0, 0])
BELOW = np.tri(STOREYS)  # (floor, storey)


def chain(loss):
    """Flexibility, by virtual work like the others."""
    return BELOW / (STIFFNESS * (1 - loss)) @ BELOW.T


def wall(loss):
    """A cantilever that bends and shears, and loses both alike."""
    arm = (LEVELS[:, None] - (LEVELS - 1.5)) * BELOW
    bending = 3.0 / (4e11 * (1 - loss))
    return arm * bending @ arm.T + BELOW * bending * 3.0**2 / 12 @ BELOW.T + chain(loss) / 8


def rocking(share):
    return share * chain(SOUND)[-1, -1] * np.outer(LEVELS, LEVELS) / LEVELS[-1] ** 2


def shaken(flexibility, seed, mass=MASS, size=1.0):
    """The steady response to a periodic ground motion, line by line, with 2% noise."""
    rng = np.random.default_rng(seed)
    ground, omega = size * rng.normal(size=SAMPLES), 2 * np.pi * np.fft.rfftfreq(SAMPLES, 1 / RATE)
    squares, shapes = linalg.eigh(np.linalg.inv(flexibility), np.diag(mass))
    ratio = omega[:, None] / np.sqrt(squares)
    relative = ratio**2 / (1 - ratio**2 + 0.06j * ratio) * (mass @ shapes) @ shapes.T
    floors = np.fft.irfft((1 + relative) * np.fft.rfft(ground)[:, None], axis=0)
    floors += 0.02 * floors.std() * rng.normal(size=floors.shape)
    return Record(RATE, floors, (1, 2, 3, 4, 5), ground + 0.02 * size * rng.normal(size=SAMPLES))


def found(after, *before, **structure):
    """With no masses or stiffnesses given."""
    return find_damage(Survey(Structure(storeys=STOREYS, **structure), "ground", [after], before))


def verdicts(findings):
    return [finding.verdict for finding in findings]


def assert_right(estimate, loss):
    assert estimate.status == "ok"
    assert verdicts(estimate.storeys) == ["damaged" if part else "unchanged" for part in loss]
    assert all(s.low < true < s.high for s, true in zip(estimate.storeys, loss, strict=True))
    assert estimate.overall.verdict in (
        ("softer", "undetermined") if loss.any() else ("unchanged",)
    )


def with_channel(record, floor, change):
    floors = record.acceleration.copy()
    floors[:, floor - 1] = change(floors[:, floor - 1])
    return replace(record, acceleration=floors)


def late(signal):
    return np.roll(signal, 2)


def spiky(signal):
    return signal + 30 * signal.std() * np.isin(np.arange(SAMPLES), [700, 1900, 3100])


def dropping(signal):
    return np.where(abs(np.arange(SAMPLES) - 700) < 200, 0, signal)


def humming(signal):
    return signal + signal.std() * np.sin(2 * np.pi * 7.3 * np.arange(SAMPLES) / RATE)


@pytest.mark.parametrize("loss", [SOUND, LOSS, np.array([0.15, 0, 0, 0.3, 0])], ids=str)
def test_a_wall(loss):
    assert_right(found(shaken(wall(loss), 1), shaken(wall(SOUND), 2)), loss)


@pytest.mark.parametrize("loss", [SOUND, LOSS], ids=str)
def test_a_softer_soil_is_no_damage(loss):
    estimate = found(shaken(chain(loss) + rocking(0.3), 1), shaken(chain(SOUND) + rocking(0.2), 2))
    assert verdicts(estimate.storeys) == ["damaged" if part else "unchanged" for part in loss]
    assert "A change in the soil" in " ".join(estimate.notes)


@pytest.mark.parametrize(
    ("after", "note"),
    [
        (lambda f: shaken(f, 1, MASS * [1, 1.1, 1, 1, 1]), "change of mass on floor 2"),
        (lambda f: with_channel(shaken(f, 1), 4, lambda a: 1.06 * a), "change of gain on floor 4"),
        (lambda f: with_channel(shaken(f, 1), 2, late), "clock of floor 2 is 20 ms late"),
        (lambda f: with_channel(shaken(f, 1), 5, spiky), "Spikes were cut out of floor 5"),
        (lambda f: with_channel(shaken(f, 1), 1, dropping), "only its seconds 9 to 40 were used"),
        (lambda f: with_channel(shaken(f, 1), 3, humming), "left out: 7.3 Hz"),
    ],
    ids=["mass", "gain", "clock", "spikes", "dropout", "machine"],
)
def test_a_nuisance_is_named_and_neither_hides_nor_feigns_damage(after, note):
    estimate = found(after(wall(LOSS)), shaken(wall(SOUND), 2))
    assert_right(estimate, LOSS)
    assert note in " ".join(estimate.notes)


def test_sunshine_on_the_upper_storeys_is_no_damage():
    warm = np.array([0, 0, 0.04, 0.04, 0.04])
    assert_right(found(shaken(chain(warm), 1), shaken(chain(SOUND), 2), mass=MASS.tolist()), SOUND)


def test_only_strong_shaking_excuses_a_softer_building():
    before = shaken(wall(SOUND), 2, size=0.01)
    assert found(shaken(wall(SOUND + 0.17), 1, size=0.01), before).overall.verdict == "softer"
    strong = found(shaken(wall(SOUND + 0.17), 1, size=3), before)
    assert strong.overall.verdict != "softer"
    assert "damaged" not in verdicts(strong.storeys)
    assert strong.common_shift == pytest.approx(0.17, abs=0.02)


def test_several_baselines_measure_the_wandering():
    record = shaken(chain(SOUND), 0)

    def common(spread):
        hz = 2 * np.exp(spread / 2 * stats.norm.ppf(np.arange(0.01, 1, 0.02)))
        return Wandering.between([record] * len(hz), [record], hz, 0.08).common

    assert common(0.09) == pytest.approx(0.09, rel=0.05)
    assert common(0.01) < 0.015
    assert Wandering.between([record], [record], [2], 0.08).common == pytest.approx(
        0.0425, abs=1e-4
    )


def test_few_sensors_name_the_span_and_not_the_storey():
    def seen(loss, seed):
        record = shaken(wall(loss), seed)
        return replace(record, acceleration=record.acceleration[:, [1, 4]], floors=(2, 5))

    estimate = found(seen(LOSS * 1.5, 1), seen(SOUND, 2))
    assert [(span.storeys, span.finding.verdict) for span in estimate.spans] == [
        ((1, 2), "unchanged"),
        ((3, 4, 5), "damaged"),
    ]
    assert verdicts(estimate.storeys[2:]) == ["undetermined"] * 3
    assert estimate.storeys[2].high > 0.3
    assert "would help to tell which of storeys 3 to 5" in " ".join(estimate.notes)


def test_sensors_that_are_swapped_afterwards_are_named():
    record = shaken(chain(SOUND), 1)
    swapped = replace(record, acceleration=record.acceleration[:, [0, 1, 2, 4, 3]])
    assert "floors 4 and 5 are swapped" in found(swapped, shaken(chain(SOUND), 2)).reasons[0]
    other = shaken(chain(SOUND), 2)
    both = found(swapped, replace(other, acceleration=other.acceleration[:, [0, 1, 2, 4, 3]]))
    assert "floors 4 and 5 are swapped" in both.reasons[0]


def test_too_many_storeys_are_refused():
    with pytest.raises(InputError, match="up to 60 storeys"):
        Survey(Structure(storeys=61), "ground", [shaken(chain(SOUND), 1)], [shaken(wall(SOUND), 2)])


def test_the_selection_agrees_with_enumeration():
    rng = np.random.default_rng(0)
    signatures, root = rng.normal(size=(5, 8)), rng.normal(size=(8, 8)) + 3 * np.eye(8)
    causes = [Cause("part", n, a, 0.5, 0.8, 0.2) for n, a in enumerate(signatures)]
    covariance, change = root @ root.T / 9, signatures[1] + rng.normal(size=8)
    evidence = {}
    for chosen in itertools.product([False, True], repeat=5):
        a = signatures[list(chosen)]
        normal = stats.multivariate_normal(0.5 * a.sum(0), covariance + 0.8**2 * a.T @ a)
        evidence[tuple(np.flatnonzero(chosen))] = normal.logpdf(change) + len(a) * np.log(0.2)
    selection, total = (
        Selection(change, covariance, causes),
        special.logsumexp([*evidence.values()]),
    )
    assert len(selection.explanations) > 10
    for one in selection.explanations:
        odds = evidence[one.causes] - evidence[selection.best.causes]
        assert one.evidence - selection.best.evidence == pytest.approx(odds, abs=1e-9)
    assert sum(np.exp(evidence[one.causes] - total) for one in selection.explanations) > 0.99


def test_both_directions_from_files_to_an_owners_report(shm, tmp_path):
    names = [f"{way}{floor}" for way in "xy" for floor in range(STOREYS + 1)]
    for state, loss, seed in (("before", SOUND, 1), ("after", LOSS, 3)):
        along = shaken(wall(SOUND), seed), shaken(1.3 * wall(loss), seed + 1)
        table = np.column_stack([part for r in along for part in (r.ground, r.acceleration)])
        Path(state).mkdir()
        np.savetxt(f"{state}/r.csv", table, delimiter=",", header=",".join(names), comments="")
    channels = {name: {"floor": int(name[1]), "direction": name[0]} for name in names}
    sensors = {"rate": RATE, "unit": "m/s2", "channels": channels}
    site = {"name": "North <wing>", "structure": {"storeys": 5, "height": 3}, "sensors": sensors}
    Path("site.yaml").write_text(str(site))
    files = (
        tmp_path / "site.yaml",
        tmp_path / "after/r.csv",
        "--baseline",
        tmp_path / "before/r.csv",
    )
    run = shm("identify", *files, "--out=run")
    damaged = [
        (s["storeys"], s["direction"]) for s in run.result["spans"] if s["verdict"] == "damaged"
    ]
    assert (run.status, damaged, run.result["storeys"][2]["direction"]) == (0, [([3], "y")], "y")
    assert run.result["overall"]["verdict"] != "unchanged"
    assert run.out.splitlines()[-1] == f"Report: {Path('run/report.html')}"
    page = Path("run/report.html").read_text("utf-8")
    for text in (
        "North &lt;wing&gt;",
        "Inspect storey 3.",
        "after/r.csv",
        "x3 (x), y3 (y)",
        "Spectra",
    ):
        assert text in page
    assert re.search(r"Report of \d{4}-\d\d-\d\d", page)
    assert str(tmp_path) not in page


@pytest.fixture
def hotel(shared_data, tmp_path):
    site = {
        "structure": {"storeys": 6},
        "sensors": {"ground": "ground", "floors": {2: "floor2", 6: "roof"}},
    }
    (path := tmp_path / "site.yaml").write_text(str(site))
    events = shared_data / "hotel"
    return Survey.read(path, [events / "event09.csv"], [events / "event01.csv"])


def test_the_sound_hotel_is_unchanged(hotel):
    estimate = find_damage(hotel)
    assert (estimate.status, estimate.overall.verdict) == ("ok", "unchanged")
    assert "damaged" not in verdicts([span.finding for span in estimate.spans] + estimate.storeys)


def test_a_large_change_in_a_roughly_known_mode_is_not_taken_for_error(shared_data, hotel):
    events = shared_data / "hotel"
    pair = Survey.read(hotel.source, [events / "event21.csv"], [events / "event19.csv"])
    slower = replace(pair, records=[replace(pair.records[0], rate=80)])
    assert find_damage(slower).overall.verdict == "softer"


def test_the_hotel_run_slower_is_softer_throughout(hotel):
    estimate = find_damage(replace(hotel, records=[replace(hotel.records[0], rate=80)]))
    assert estimate.overall.verdict == "softer"
    for finding in (estimate.overall, *(span.finding for span in estimate.spans)):
        assert finding.low < 0.36 < finding.high


def test_imperial_county_ended_softer_than_it_began(shared_data, tmp_path):
    sensors = {"ground": "ch13", "floors": {1: "ch6", 3: "ch5", 6: "ch4"}}
    (site := tmp_path / "site.yaml").write_text(
        str({"structure": {"storeys": 6}, "sensors": sensors})
    )
    record = shared_data / "imperial_county" / "1979.csv"
    estimate = find_damage(Survey.read(site, [f"{record}@30:"], [f"{record}@:5"]))
    assert (estimate.status, estimate.overall.verdict) == ("ok", "softer")


def test_where_no_model_has_the_modes_it_still_says_whether():
    """Its top floor is a light penthouse on a soft storey, though the site file says otherwise."""
    mass, soft = MASS * [4, 1, 4, 1, 0.05], np.array([0, 0, 0, 0, 0.97])
    before = shaken(chain(soft), 2, mass)
    estimate = found(shaken(chain(1 - 0.7 * (1 - soft)), 1, mass), before)
    assert (estimate.status, estimate.overall.verdict) == ("ok", "softer")
    assert set(verdicts(estimate.storeys)) == {"undetermined"}
    assert "and not where" in estimate.notes[0]


@pytest.mark.parametrize("method", ["spectral", "ukf"])
def test_a_wall_is_fitted_as_one_against_its_nominal_stiffness(method):
    stiffness = 1 / (3.0**3 / (12 * 4e11) + 1 / (8 * STIFFNESS.mean()))
    even = 1 - STIFFNESS.mean() / STIFFNESS  # for a wall of one section all the way up
    flexibility = wall(LOSS) + (chain(1 - (1 - LOSS) * (1 - even)) - chain(LOSS)) / 8
    structure = Structure(mass=MASS.tolist(), stiffness=stiffness, height=3, model="wall")
    estimate = find_damage(
        Survey(structure, "ground", [shaken(flexibility, 1).between(0, 8)]), method
    )
    assert (estimate.status, estimate.after.model) == ("ok", "wall")
    np.testing.assert_allclose(estimate.loss, LOSS, atol=0.02)


def test_a_tall_buildings_overlapping_modes_feign_no_damage():
    loss = np.zeros(50)
    loss[[16, 25]] = 0.2, 0.1
    shaking = {
        "storeys": 50,
        "damping": 0.02,
        "excitation": "white_noise",
        "rate": 100,
        "duration": 30,
    }
    after, before = (
        simulate(damage=loss.tolist(), **shaking),
        simulate(damage="healthy", seed=1, **shaking),
    )
    estimate = find_damage(Survey(after.structure, "ground", [after.record], [before.record]))
    damaged = {n for n, storey in enumerate(estimate.storeys) if storey.verdict == "damaged"}
    assert {16} <= damaged <= {16, 25}
    assert estimate.storeys[25].verdict != "unchanged"
