from dataclasses import replace

import numpy as np
import pytest

from seasift.acoustics.analyser import SegmentContext
from seasift.acoustics.effort.checks import EffortChecks
from seasift.acoustics.file_pass import ANALYSERS, analyse_segment
from seasift.acoustics.frontends import filterbank
from seasift.acoustics.levels.meter import LevelMeter
from seasift.acoustics.scoring import score_segment
from seasift.lab.projections import projection_for
from tests.support.default_model import default_model, sea

RATE = 48_000


def rows_of(audio, analysers=ANALYSERS, *, batch=1, rate_hz=RATE, **stored):
    model = replace(default_model(), batch=batch)
    context = SegmentContext(model, rate_hz, opens_file=True, rows=stored, projection=projection_for(model))
    analyse_segment(lambda: np.array_split(audio, 7), analysers, context)
    return context.rows


@pytest.mark.parametrize("batch", [1, 32])
def test_each_frame_is_transformed_once(monkeypatch, batch):
    audio = np.tile(sea(3), 33)
    audio[5000:5500] = 0  # a patched frame too
    default_model()
    lengths, transform = [], filterbank.first_bins

    def counted(samples, *rest):
        lengths.append(len(samples))
        return transform(samples, *rest)

    monkeypatch.setattr(filterbank, "first_bins", counted)
    rows = rows_of(audio, [EffortChecks], batch=batch)  # a probe is other audio, with a transform of its own
    assert lengths == [3 * RATE] * 33
    assert not np.isnan(rows["frame_scores"]["scores"]).any()
    assert rows["sound_levels"]["power"][:, 0].sum() == 99


@pytest.mark.parametrize("rate_hz", [48_000, 192_000])
def test_the_model_scores_alike_in_the_pass_and_alone(rate_hz):
    audio = sea(10, rate_hz, [("tonal", 3, 3)])
    alone = score_segment(default_model(), [audio], rate_hz).scores
    in_pass = rows_of(audio, batch=default_model().batch, rate_hz=rate_hz)["frame_scores"]["scores"]
    np.testing.assert_array_equal(in_pass, alone)


def test_batches_give_the_same_scores_and_probes_as_single_frames():
    audio = sea(20, events=[("tonal", 3, 3), ("clicks", 15, 3)])
    audio[: 3 * RATE] = 0
    single, batched = (rows_of(audio, batch=batch)["frame_scores"] for batch in (1, 4))
    np.testing.assert_allclose(batched["scores"], single["scores"], atol=1e-5)
    assert single["probes"]["frame"][0] == 1
    assert batched["probes"][["frame", "noise_db"]].tolist() == single["probes"][["frame", "noise_db"]].tolist()


def test_stored_levels_of_more_or_less_audio_are_not_used():
    audio = sea(9)
    short = rows_of(audio[: 3 * RATE], [LevelMeter])
    assert len(rows_of(audio, [EffortChecks], **short)["sound_levels"]["power"]) == 3
