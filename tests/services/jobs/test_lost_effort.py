import numpy as np
import soundfile

from seasift.acoustics.file_pass import score_file
from tests.support.default_model import default_model, sea

RATE = 48_000


def last_bit(seconds):
    return np.random.default_rng(0).integers(-1, 2, seconds * RATE) / 32768


def test_lost_time_is_flagged_and_noted(bench):
    gappy = sea(6) * (np.arange(6 * RATE) % (3 * RATE) > 2.4 * RATE)
    bench.folder.mkdir(exist_ok=True)
    for hour, audio in enumerate([sea(6), last_bit(9), last_bit(6), gappy]):
        soundfile.write(bench.folder / f"a_20240101_0{hour}0000.wav", audio, RATE, "PCM_16")
    bench.run()
    files = [(each["effort_s"], each["flags"]) for each in bench.recordings().values()]
    assert files == [(6, []), (None, ["dead_sensor"]), (None, ["dead_sensor"]), (None, ["dropouts"])]
    dead, dropouts = bench.get("/detections")["notes"]
    assert "15 s of its audio is no effort because it holds only faint, steady hiss" in dead
    assert "6 s of its audio is no effort because it has gaps" in dropouts


def test_only_the_dead_channel_is_lost_and_it_leaves_no_probe(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.column_stack([sea(6), last_bit(6)]), RATE, "FLOAT")
    with (tmp_path / "a.wav").open("rb") as file:
        live, dead = (score_file(file, default_model(), channel) for channel in (1, 2))
    assert (live.flags, dead.flags) == ([], ["dead_sensor"])
    assert len(live.segments[0].rows["frame_scores"]["probes"])
    assert not len(dead.segments[0].rows["frame_scores"]["probes"])
