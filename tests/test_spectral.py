from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from truth import shaken_floors, smooth_noise

from datamodules import AnjneyaRoyDataModule
from shm_lightning.errors import InputError
from shm_lightning.identify.methods import identify
from shm_lightning.identify.priors import Prior
from shm_lightning.identify.spectral.fit import Fit, Point, Posterior
from shm_lightning.identify.spectral.lines import Lines
from shm_lightning.identify.survey import Survey
from shm_lightning.identify.verdicts import chances, judge
from shm_lightning.records.record import Record
from shm_lightning.records.site import Structure
from shm_lightning.structures import newmark
from shm_lightning.structures.column_mass import with_column_mass
from shm_lightning.structures.kinds.moment_frame import moment_frame
from shm_lightning.structures.kinds.shear import shear_frame
from shm_lightning.structures.simulation import add_noise, simulate
from shm_lightning.studies.coverage import run_trial, share

MASS, STIFFNESS, HEIGHT = [6.0, 5.0, 5.0, 4.0], [9e3, 8e3, 7e3, 5e3], [4.5, 3, 3, 3]
SHEAR = shear_frame(np.array(MASS), np.array(STIFFNESS))
MOMENT = moment_frame(
    SHEAR.mass, STIFFNESS, np.array(HEIGHT), 0.7 * SHEAR.stiffness * np.square(HEIGHT)
)
LOSS = np.array([0, 0.25, 0, 0])


def shaken(frame, seed, hidden=False, snr_db=30):
    rng = np.random.default_rng(seed)
    ground = rng.standard_normal(1500)
    floors = add_noise(newmark.respond(frame, np.full(4, 0.02), 50, ground), snr_db, rng)
    return Record(50, floors, (1, 2, 3, 4), None if hidden else add_noise(ground, snr_db, rng))


def compare(after, before, **structure):
    return identify(Survey(Structure(mass=MASS, **structure), "ground", after, before))


def verdicts(findings):
    return [finding.verdict for finding in findings]


@pytest.mark.parametrize("excitation", ["ground", "hidden", "force", "free"])
def test_planted_damage_from_an_independent_solver(excitation):
    drive, damping = (
        smooth_noise(1, np.arange(30_001) / 1000, 13),
        np.array([0.01, 0.02, 0.03, 0.02]),
    )
    record = shaken_floors(MASS, STIFFNESS * (1 - LOSS), damping, excitation, drive, 1000)
    structure = Structure(mass=MASS, stiffness=STIFFNESS, tolerance=0, variation=0)
    estimate = identify(Survey(structure, excitation.replace("hidden", "ground"), [record]))
    assert (estimate.status, estimate.after.model) == ("ok", "shear")
    assert (abs(np.log1p(-estimate.loss) - np.log1p(-LOSS)) < 3.5 * estimate.deviation).all()
    assert estimate.deviation.max() < (0.05 if excitation == "hidden" else 0.002)
    if excitation != "hidden":
        np.testing.assert_allclose(estimate.damping, damping, atol=0.001)


@pytest.mark.parametrize(
    ("frame", "hidden"),
    [(MOMENT, False), (MOMENT, True), (with_column_mass(MOMENT, np.array(HEIGHT), 0.1), False)],
)
def test_the_gradient_matches_differences(frame, hidden):
    lines = Lines(shaken(MOMENT, 0, hidden), MOMENT.mass, "ground", (0.5, 12))
    prior = Prior(frame, free_mass=True)
    fits = [Fit.start(lines, frame, prior)]
    posterior = Posterior(fits, prior.one_record())
    steps = 1e-6 * np.eye(len(fits[0].unknowns))
    up, down = (
        [Point(posterior, posterior.moved(fits, way * s)).cost for s in steps] for way in (1, -1)
    )
    np.testing.assert_allclose(
        Point(posterior, fits).gradient, np.subtract(up, down) / 2e-6, rtol=1e-4, atol=1e-3
    )


def test_beams_are_told_from_columns_with_several_records():
    after = MOMENT.damaged(LOSS).with_parameters(beams=MOMENT.parameters["beams"] * [1, 1, 0.7, 1])
    estimate = compare([shaken(after, 1), shaken(after, 2)], [shaken(MOMENT, 3)], height=HEIGHT)
    assert estimate.after.model == "moment_frame"
    assert verdicts(estimate.storeys) == ["unchanged", "damaged", "unchanged", "unchanged"]
    assert verdicts(estimate.beams) == ["unchanged", "unchanged", "damaged", "undetermined"]
    np.testing.assert_allclose([estimate.loss[1], estimate.beams[2].loss], [0.25, 0.3], atol=0.015)
    assert 0 < estimate.drift_loss[1] < 0.2


def test_a_cold_day_is_a_common_shift_and_no_alarm():
    records = [shaken(SHEAR.damaged([0.015] * 4), 1)], [shaken(SHEAR, 2)]
    estimate = compare(*records)
    assert verdicts(estimate.storeys) == ["unchanged"] * 4
    assert estimate.common_shift == pytest.approx(0.015, abs=0.002)
    strict = compare(*records, variation=0)
    assert verdicts(strict.storeys) == ["damaged"] * 4
    np.testing.assert_allclose(strict.loss, 0.015, atol=0.003)
    np.testing.assert_allclose(estimate.loss, 0, atol=0.003)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda a: a[:, [0, 2, 1, 3]], "floors 2 and 3 are swapped"),
        (lambda a: a[:, ::-1], "top for bottom"),
        (lambda a: a * [1, 1, -1, 1], "floor 3 is reversed"),
        (lambda a: a * [1, 9.81, 1, 1], "wrong unit or gain on floor 2"),
    ],
)
def test_gross_faults_are_unreliable_with_their_cause(spoil, cause):
    record = shaken(SHEAR, 1)
    estimate = compare(
        [replace(record, acceleration=spoil(record.acceleration))],
        [],
        stiffness=STIFFNESS,
        model="shear",
    )
    assert cause in estimate.reasons[0]
    assert verdicts(estimate.storeys) == ["undetermined"] * 4


def test_noise_alone_and_a_stiffness_in_other_units_are_unreliable():
    noise = Record(50, np.random.default_rng(0).normal(size=(1500, 4)), (1, 2, 3, 4))
    assert compare([noise], [], stiffness=STIFFNESS, model="shear").status == "unreliable"
    in_kilonewtons = [k / 1000 for k in STIFFNESS]
    assert (
        "stiffness in N/m" in compare([shaken(SHEAR, 1)], [], stiffness=in_kilonewtons).reasons[0]
    )


@pytest.mark.parametrize(("floors", "unseen"), [([6], 6), ([4, 5], 4)])
def test_storeys_that_the_sensors_cannot_resolve_are_undetermined(floors, unseen):
    settings = {"damping": 0.02, "excitation": "free", "rate": 60, "floors": floors}
    before, after = (simulate(damage=case, **settings).record for case in ("healthy", "case2"))
    estimate = identify(Survey(Structure(mass=[1e5] * 6, model="shear"), "free", [after], [before]))
    assert verdicts(estimate.storeys)[:unseen] == ["undetermined"] * unseen


@pytest.mark.parametrize("excitation", ["el_centro", "free"])
def test_a_noise_free_simulation_is_recovered(excitation):
    made = simulate(excitation=excitation, snr_db=None)
    structure = Structure(mass=[1e5] * 6, stiffness=[2e8] * 6)
    estimate = identify(Survey(structure, excitation.replace("el_centro", "ground"), [made.record]))
    assert estimate.status == "ok"
    np.testing.assert_allclose(estimate.loss, made.true_loss, atol=1e-4)


def test_a_long_record_is_used_whole():
    def deviation(duration):
        record = simulate(
            2, damage=[0.2, 0], damping=0.02, excitation="white_noise", rate=40, duration=duration
        ).record
        structure = Structure(mass=[1e5] * 2, stiffness=[2e8] * 2, tolerance=0, variation=0)
        return identify(Survey(structure, "ground", [record])).deviation

    np.testing.assert_allclose(deviation(100) / deviation(900), 3, rtol=0.15)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"baselines": []}, "stiffness is missing"),
        ({"band": (1, 40)}, "below 25 Hz"),
        ({"records": [shaken(SHEAR, 0)] * 2}, "twice"),
    ],
)
def test_a_survey_that_cannot_be_answered_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        replace(
            Survey(Structure(mass=MASS), "ground", [shaken(SHEAR, 0)], [shaken(SHEAR, 1)]),
            **changes,
        )


def test_verdicts_follow_their_definition():
    assert sum(chances(6, 6)) == pytest.approx(0.05) == sum(chances(6, 0))
    cases = {
        (0.1, 0.01): "damaged",
        (-0.1, 0.01): "stiffer",
        (0.01, 0.01): "unchanged",
        (0.022, 0.01): "undetermined",  # clear of zero alone, but not among six storeys
        (0.02, 0.1): "undetermined",
    }
    assert {case: judge(*case, 0.05 / 6).verdict for case in cases} == cases
    change = np.log1p(-judge(0, 0.02, 0.01).detectable) + 0.02 * stats.norm.ppf(
        np.arange(0.0005, 1, 0.001)
    )
    found = [judge(-np.expm1(value), 0.02, 0.01).verdict == "damaged" for value in change]
    assert np.mean(found) == pytest.approx(0.8, abs=0.002)


def test_the_intervals_cover_on_random_frames():
    """The benchmark in small, with bounds that allow for so few."""
    outcomes = [run_trial(seed) for seed in range(1000, 1015)]
    assert share(outcomes, "covered").rate >= 0.85
    assert share(outcomes, "unreliable").hits <= 1
    assert stats.binomtest(*share(outcomes, "alarm"), 0.05, alternative="greater").pvalue > 0.05
    assert share(outcomes, "found").rate >= 0.85


def test_the_anjneya_roy_stand_in_is_not_confidently_wrong():
    data = AnjneyaRoyDataModule()
    estimate = identify(data.survey)
    assert [storey.verdict == "damaged" for storey in estimate.storeys] == [
        n == 3 for n in range(6)
    ]
    assert all(
        s.low < true < s.high for s, true in zip(estimate.storeys, data.true_loss, strict=True)
    )
    np.testing.assert_allclose(estimate.loss, data.true_loss, atol=0.05)
    assert estimate.loss[3] == pytest.approx(0.518, abs=0.02)
    assert "The columns are" in " ".join(estimate.notes)
    assert estimate.simulated


@pytest.mark.parametrize("state", ["healthy", "damaged"])
def test_with_no_baseline_an_inexact_model_gives_no_false_verdict(state):
    data = AnjneyaRoyDataModule(state, seed=1)
    estimate = identify(replace(data.survey, baselines=[]))
    assert estimate.status == "ok"
    changed = [verdict in ("damaged", "stiffer") for verdict in verdicts(estimate.storeys)]
    assert changed == [loss > 0 for loss in data.true_loss]


def test_a_braced_storey_is_stiffer_and_hides_no_loss():
    estimate = compare(
        [shaken(MOMENT.damaged([-1, 0.25, 0, 0]), 1)], [], stiffness=STIFFNESS, height=HEIGHT
    )
    assert verdicts(estimate.storeys[:3]) == ["stiffer", "damaged", "unchanged"]


@pytest.fixture(scope="module")
def steel_frame(shared_data, tmp_path_factory):
    floors = {n: [f"A{n}a", f"A{n}b"] for n in range(1, 7)}
    site = {
        "structure": {"mass": [1] * 6},
        "excitation": "ground",
        "sensors": {"rate": 200, "unit": "g", "floors": floors},
    }
    (path := tmp_path_factory.mktemp("site") / "site.yaml").write_text(str(site))
    folder = shared_data / "six_storey_steel_frame"
    return Survey.read(path, [folder / "cut.xlsx"], [folder / "healthy.xlsx"])


def test_the_measured_frames_cut_storeys(steel_frame):
    estimate = identify(steel_frame)
    np.testing.assert_allclose(
        estimate.before.frequencies_hz, [1.141, 3.632, 6.299, 9.189, 12.065, 14.313], rtol=0.01
    )
    assert [storey.verdict == "damaged" for storey in estimate.storeys] == [n < 2 for n in range(6)]


def test_the_measured_healthy_frame_against_itself(steel_frame):
    (healthy,) = steel_frame.baselines
    first, second = (
        replace(healthy, acceleration=half) for half in np.split(healthy.acceleration, 2)
    )
    estimate = identify(replace(steel_frame, records=[second], baselines=[first]))
    assert estimate.status == "ok"
    assert "damaged" not in verdicts(estimate.storeys + estimate.beams)
    assert set(verdicts(estimate.storeys)) == {"unchanged"}
