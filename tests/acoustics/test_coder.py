from dataclasses import replace

import numpy as np
import pytest
import soxr

from seasift.acoustics.analyser import SegmentContext
from seasift.acoustics.coder import Coder
from seasift.acoustics.codes.projection import has_code, similarities
from seasift.acoustics.effort.checks import EffortChecks
from seasift.acoustics.file_pass import analyse_segment
from seasift.acoustics.masking import prober
from seasift.acoustics.masking.prober import Prober
from seasift.acoustics.masking.references import REFERENCES
from seasift.lab.projections import projection_for
from tests.support.default_model import default_model, sea

RATE = 48_000


def rows_of(audio, analysers=(Coder,), *, batch=1, probes=None):
    model = replace(default_model(), batch=batch)
    context = SegmentContext(model, RATE, opens_file=True, projection=projection_for(model), probes=probes)
    analyse_segment(lambda: [audio], analysers, context)
    return context.rows


def code_of(samples):
    model = default_model()
    return projection_for(model).encode(model.run(samples, RATE, "embedding")[np.newaxis])


@pytest.fixture
def many_probes(monkeypatch):
    monkeypatch.setattr(prober, "FRAMES_PER_PROBE", 2)


@pytest.mark.parametrize("batch", [1, 4])
def test_each_frame_has_its_own_code_across_batches(monkeypatch, batch):
    monkeypatch.setattr("seasift.acoustics.coder._BATCH_FRAMES", 2)
    audio = sea(16.5, events=[("tonal", 3, 3), ("clicks", 9, 3)])
    rows = rows_of(audio, batch=batch)
    codes = rows["frame_codes"]["codes"]
    assert len(codes) == len(rows["frame_scores"]["scores"]) == 6 and has_code(codes).all()
    alone = np.concatenate([code_of(frame) for frame in audio[: 15 * RATE].reshape(5, -1)])
    assert np.abs(codes[:5].astype(int) - alone).max() <= 1
    assert similarities(codes[[1]], alone[[3]]) < 0.8
    assert rows["frame_codes"]["true_rate_hz"] == RATE


def test_scores_and_probes_are_the_same_to_the_bit_with_codes(many_probes):
    audio = sea(18, events=[("tonal", 3, 3)])
    with_codes, without = (rows_of(audio, each)["frame_scores"] for each in ([Coder], [EffortChecks, Prober]))
    assert np.isfinite(without["probes"]["score"]).any()
    for column in ("scores", "probes"):
        assert with_codes[column].tobytes() == without[column].tobytes()


def test_silent_broken_and_dead_frames_have_zeros():
    audio = np.concatenate([sea(12), np.random.default_rng(0).integers(-1, 2, 9 * RATE) / 32768]).astype(np.float32)
    audio = np.round(audio * 32768) / 32768
    audio[3 * RATE : 6 * RATE], audio[7 * RATE] = 0, np.nan
    assert has_code(rows_of(audio)["frame_codes"]["codes"]).tolist() == [True, False, False, True, False, False, False]


def test_resampled_audio_keeps_its_codes_and_states_its_true_rate():
    audio = soxr.resample(soxr.resample(sea(6), RATE, 8000), 8000, RATE)
    row = rows_of(np.round(audio * 32768) / 32768)["frame_codes"]
    assert has_code(row["codes"]).all() and 7000 < row["true_rate_hz"] < 16_000


def test_each_probe_has_the_code_of_its_mixture_and_stored_probes_are_repeated(many_probes, monkeypatch):
    audio = sea(18)
    rows = rows_of(audio)
    stored, coded = rows["frame_scores"]["probes"], rows["frame_codes"]["probes"]
    key = ["frame", "column", "level_db"]
    assert coded[key].tolist() == stored[np.isfinite(stored["level_db"])][key].tolist() and len(coded) >= 2
    for frame, column, level_db, code in coded.tolist():
        reference = REFERENCES[default_model().card.class_names[column]].make(3 * RATE, RATE)
        mixed = audio.reshape(6, -1)[frame] + np.float32(10 ** (level_db / 20)) * reference
        assert np.abs(code_of(mixed).astype(int) - code).max() <= 1

    monkeypatch.setattr(prober, "FRAMES_PER_PROBE", 5)  # as another version might choose them
    assert rows_of(audio, probes=stored)["frame_codes"]["probes"].tobytes() == coded.tobytes()
