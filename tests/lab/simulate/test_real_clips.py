from collections import Counter

import numpy as np
import pytest
from scipy import signal

from seasift.acoustics.frontends.relative import CONTOURS, views
from seasift.lab.simulate.mixing import RealSounds, draw_example
from seasift.lab.simulate.real_clips import RealClip, chances
from seasift.lab.simulate.scene import CLASSES

RATE_HZ, PITCH_HZ = 48_000, 9000


def recorded(tone=0.0, seconds=3):
    """Steeply coloured noise, and perhaps 0.6 s of a tone."""
    audio = signal.lfilter([1], [1, -0.98], np.random.default_rng(0).standard_normal(seconds * RATE_HZ))
    n = round(0.6 * RATE_HZ)
    audio[RATE_HZ // 4 : RATE_HZ // 4 + n] += (
        tone * np.sin(2 * np.pi * PITCH_HZ * np.arange(n) / RATE_HZ) * np.hanning(n)
    )
    return (audio / 100).astype(np.float32)


def scenes_with(clip, classes=CLASSES, n=20):
    return [draw_example(1, index, real=RealSounds([clip], classes, 1)) for index in range(n)]


def test_a_clip_is_whitened_by_its_own_floor():
    _, density = signal.welch(RealClip.of(recorded(3), RATE_HZ, {}).white, RATE_HZ, nperseg=128)
    levels_db = 10 * np.log10(density * RATE_HZ / 2)
    assert np.abs(np.delete(levels_db, [0, 1, *range(21, 28), 64])).max() < 1.5


def test_a_faint_sound_has_less_room_to_sink_than_a_loud_one():
    faint, loud = (RealClip.of(recorded(tone), RATE_HZ, {"tonal": 1}).headroom_db for tone in (0.5, 5))
    assert loud - faint == pytest.approx(20, abs=3)


@pytest.mark.parametrize("seconds", [1, 3])
def test_a_labelled_sound_is_still_there_in_the_scenes_that_say_so(seconds):
    clip = RealClip.of(recorded(3, seconds), RATE_HZ, {"tonal": 1})
    near = (CONTOURS.centres_hz > 0.75 * PITCH_HZ) & (CONTOURS.centres_hz < 1.3 * PITCH_HZ)
    scenes = [each for each in scenes_with(clip) if each.labels[0] == 1]
    held = [np.sort(views(each.audio, each.rate_hz)["contours"][0, near]).max(axis=0)[-10] for each in scenes]
    assert len(scenes) >= 15 and min(held) > 0.14  # 7 dB for 0.15 s


def test_what_a_clips_label_leaves_open_is_unknown_whatever_is_simulated_beside_it():
    classes = (*CLASSES, "minke")
    scenes = scenes_with(RealClip.of(recorded(), RATE_HZ, {"tonal": 0}), classes)
    labels, (engines, pings) = np.array([each.labels for each in scenes]), np.array([e.vessel_kinds for e in scenes]).T
    assert {"vessel", "dolphins"} <= {source for each in scenes for source in each.sources}
    assert {0, 1} <= set(labels[:, 0])
    assert np.isnan(labels[:, 1:]).all() and np.isnan(engines).all()
    assert all(label == 0 for label, each in zip(pings, scenes, strict=True) if "echo_sounder" not in each.sources)


def test_a_real_vessel_counts_only_in_its_own_noise():
    scenes = scenes_with(RealClip.of(recorded(), RATE_HZ, dict(zip(CLASSES, (0, 0, 1), strict=True))), n=30)
    unaided = [each for each in scenes if not {"vessel", "echo_sounder"} & set(each.sources)]
    assert {("wind" in each.sources, str(each.labels[2])) for each in unaided} == {(True, "nan"), (False, "1.0")}
    assert np.isnan([each.vessel_kinds for each in unaided]).all(), "the label does not say which kind it is"


def test_kinds_are_drawn_by_the_square_root_of_their_counts():
    rare, common = (RealClip.of(recorded(seconds=1), RATE_HZ, {}, kind) for kind in ("rare", "common"))
    clips, shares = [rare, *[common] * 9], Counter()
    for clip, chance in zip(clips, chances(clips), strict=True):
        shares[clip] += chance
    assert (shares[rare], shares[common]) == pytest.approx((0.25, 0.75))
