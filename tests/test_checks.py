"""Every reason for an unreliable result and every note, for all methods alike."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from test_spectral import HEIGHT, LOSS, MASS, MOMENT, SHEAR, STIFFNESS, compare, shaken, verdicts

from shm_lightning import InputError, Record, Structure, Survey, find_damage, simulate
from shm_lightning.identify.measurement import Measurement
from shm_lightning.identify.pointwise import compare as compare_fits
from shm_lightning.identify.pointwise import verified
from shm_lightning.identify.spectral import search
from shm_lightning.report.wording import headline
from shm_lightning.structures import newmark
from shm_lightning.structures.simulation import add_noise

DAMAGED = SHEAR.damaged(LOSS)
NOMINAL = Structure(mass=MASS, stiffness=STIFFNESS, height=HEIGHT)


def said(texts):
    return " ".join(texts)


def claiming(frame, record, structure=NOMINAL, baselines=()):
    """The result of a method whose answer is `frame`, whatever the record."""

    def fit(measurement):
        return verified("claim", measurement, frame, np.full(frame.freedoms, 0.02))

    return compare_fits(Survey(structure, "ground", [record], baselines), fit)


def test_replaying_the_true_frame_reproduces_a_clean_record():
    made = simulate(snr_db=None, damping=0.02)
    damaged, damping = made.frame.damaged(made.true_loss), np.full(6, 0.02)
    assert verified("", Measurement(made.frame, made.record), damaged, damping).misfit < 1e-3


@pytest.mark.parametrize("excitation", ["el_centro", "white_noise", "free"])
def test_the_true_frame_passes(excitation):
    made = simulate(excitation=excitation, snr_db=20, damping=0.02)
    survey = Survey(made.structure, "free" if excitation == "free" else "ground", [made.record])
    true = made.frame.damaged(made.true_loss)
    estimate = compare_fits(survey, lambda m: verified("true", m, true, np.full(6, 0.02)))
    assert estimate.reasons == ()
    assert "starts from the spectral method's fit" in said(estimate.notes)


def test_a_wrong_answer_is_unreliable_or_its_interval_covers_the_truth():
    record, exact = shaken(DAMAGED, 1), NOMINAL.model_copy(update={"tolerance": 0, "variation": 0})
    assert "its stiffness of storey 2 is +33%" in said(claiming(SHEAR, record).reasons)
    assert "first frequency" in said(claiming(DAMAGED.damaged([0.045] * 4), record).reasons)
    nearly = claiming(SHEAR.damaged([0, 0.25, 0, 0.03]), record, exact)
    assert nearly.status == "ok"
    assert nearly.storeys[3].low < 0 < nearly.storeys[3].high


def test_a_top_storey_that_trades_with_the_roofs_beams_is_not_trusted():
    rigid_roof = MOMENT.damaged([0.003, 0.253, -0.037, 0.254]).with_parameters(
        beams=MOMENT.parameters["beams"] * [1.006, 1.019, 0.896, 94.7]
    )
    estimate = claiming(rigid_roof, shaken(MOMENT.damaged(LOSS), 0))
    assert estimate.storeys[3].verdict == "undetermined"


def test_a_healthy_record_among_the_damaged_ones_is_not_pooled():
    estimate = compare([shaken(DAMAGED, 1), shaken(SHEAR, 2)], [shaken(SHEAR, 3)])
    assert "Records that were given as one state disagree: storey 2" in said(estimate.reasons)


def test_records_of_one_state_may_wander_together():
    after = [shaken(DAMAGED.damaged([shift] * 4), n) for n, shift in enumerate((0.02, -0.02))]
    estimate = compare(after, [shaken(SHEAR, 3)])
    assert verdicts(estimate.storeys) == ["unchanged", "damaged", "unchanged", "unchanged"]


def test_damage_during_a_record_is_not_averaged():
    early, late = shaken(SHEAR, 1), shaken(DAMAGED, 1)
    floors = np.vstack([early.acceleration[:1125], late.acceleration[1125:]])
    estimate = compare([replace(early, acceleration=floors)], [shaken(SHEAR, 2)])
    assert "The building changed during a record: storey 2" in said(estimate.reasons)


@pytest.mark.parametrize(
    "copy",
    [
        lambda r: r,
        lambda r: replace(r, acceleration=np.round(r.acceleration * 100, 4) + 3),
        lambda r: r.between(10, None),
    ],
)
def test_a_copy_of_the_record_is_no_baseline(copy):
    record = shaken(SHEAR, 1)
    with pytest.raises(InputError, match="same samples as the baseline"):
        compare([copy(record)], [record])


def test_exchanged_states_are_not_called_undamaged():
    estimate = compare([shaken(SHEAR, 1)], [shaken(DAMAGED, 2)])
    assert "may be exchanged" in headline(estimate)[0]
    assert "Storey 2 is 33% stiffer than in the baseline" in said(estimate.notes)


@pytest.mark.parametrize("method", ["spectral", "ppinn", "ukf", "rsm"])
def test_a_nominal_stiffness_four_times_too_high_is_no_loss(method):
    record = simulate(2, damage=[0, 0], damping=0.02, excitation="white_noise", duration=4).record
    structure = Structure(mass=[1e5] * 2, stiffness=[8e8] * 2)
    estimate = find_damage(Survey(structure, "ground", [record]), method)
    assert "0.25 times as stiff as the site file says" in said(estimate.reasons)
    assert verdicts(estimate.storeys) == ["undetermined"] * 2


def test_a_loss_in_every_storey_names_the_rate():
    estimate = compare([replace(shaken(SHEAR, 1), rate=50 * 200 / 256)], [shaken(SHEAR, 2)])
    assert all(found.low < 0.39 < found.high for found in (estimate.overall, *estimate.storeys))
    assert (estimate.overall.verdict, verdicts(estimate.storeys)) == ("softer", ["damaged"] * 4)
    assert "a wrong rate: it would vanish if the record were sampled at 50" in said(estimate.notes)


def test_a_mass_that_is_a_little_off_is_refined_and_one_far_off_is_named():
    def estimate(factor):
        heavier = DAMAGED.with_parameters(mass=SHEAR.mass * [1, 1, factor, 1])
        return compare([shaken(heavier, 1)], [], stiffness=STIFFNESS, model="shear")

    slight = estimate(1.08)
    assert slight.status == "ok"
    assert "The masses were refined" in said(slight.notes)
    np.testing.assert_allclose(slight.loss, LOSS, atol=0.03)
    assert "on floor 3. Check that floor's mass" in said(estimate(1.6).reasons)


def test_a_record_of_a_few_periods_is_unreliable():
    estimate = compare([shaken(SHEAR, 1).between(0, 1.2)], [shaken(SHEAR, 2)])
    assert "periods of the first mode" in said(estimate.reasons)


def test_a_fit_that_stops_early_is_unreliable(monkeypatch):
    descend = search.descend
    monkeypatch.setattr(search, "descend", lambda *given: [descend(*given)[0].ended(0, False)])
    assert "did not converge" in said(
        compare([shaken(DAMAGED, 1)], [], stiffness=STIFFNESS).reasons
    )


def test_the_assumptions_are_noted():
    record = replace(shaken(SHEAR.damaged([-0.3, 0, 0, 0]), 1), remarks=("Resampled.",))
    notes = said(compare([record], [], stiffness=STIFFNESS).notes)
    for note in (
        "shear frame, chosen by the evidence",
        "equally high",
        "relative to the nominal stiffness",
        "Resampled.",
        "Storey 1 is 30% stiffer than nominal. If the other storeys were too, damage could hide",
    ):
        assert note in notes
    survey = Survey(Structure(storeys=4), "ground", [record], [shaken(SHEAR, 2)])
    assert "floors are taken to be alike" in said(find_damage(survey).notes)


def test_an_inexact_model_and_blind_sensors_are_noted():
    estimate = compare([shaken(MOMENT, 1)], [], stiffness=STIFFNESS, model="shear", height=HEIGHT)
    assert "standard errors are widened" in said(estimate.notes)
    made = simulate(3, damage=[0, 0, 0], damping=0.02, excitation="free", rate=60, floors=[3])
    estimate = find_damage(Survey(made.structure, "free", [made.record]))
    assert "cannot tell storeys 1 to 3 apart" in said(estimate.notes)


def test_arrays_get_the_checks_of_files():
    record = shaken(DAMAGED, 1)
    clipped = record.acceleration.copy()
    clipped[:, 2] = clipped[:, 2].clip(max=1.5 * clipped[:, 2].std())
    estimate = compare([replace(record, acceleration=clipped)], [], stiffness=STIFFNESS)
    assert "'floor 3' of the record is clipped" in said(estimate.reasons)
    top_first = Record(50, record.acceleration[:, ::-1], (4, 3, 2, 1), record.ground)
    estimate = find_damage(Survey(NOMINAL, "Ground", [top_first]))
    np.testing.assert_allclose(estimate.loss, LOSS, atol=0.005)
    with pytest.raises(InputError, match="floor 5, but the structure has 4"):
        Survey(NOMINAL, "ground", [replace(record, floors=(1, 2, 3, 5))])


def test_a_call_leaves_the_callers_seeds_alone():
    ground = np.random.default_rng(0).standard_normal(300)
    frame = simulate(1, damage=[0], mass=5.0, stiffness=9e3, duration=1).frame
    floors = newmark.respond(frame, np.full(1, 0.02), 50, ground)
    record = Record(50, add_noise(floors, 30, np.random.default_rng(1)), (1,), ground)

    def states():
        legacy = np.random.get_state()[1].tolist()  # noqa: NPY002
        return random.getstate(), legacy, torch.get_rng_state().tolist()

    before = states()
    find_damage(Survey(Structure(mass=[5], stiffness=[9e3]), "ground", [record]), "ppinn")
    assert states() == before
