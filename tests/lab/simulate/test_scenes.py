import numpy as np
import pytest

from seasift.acoustics.frontends.filterbank import frame_spectrum
from seasift.acoustics.frontends.relative import CONTOURS
from seasift.lab.simulate import sea
from seasift.lab.simulate.empty_sea import CONDITIONS, PIECE_S, empty_piece
from seasift.lab.simulate.mixing import draw_example
from seasift.lab.simulate.recorder import record
from seasift.lab.simulate.rng import Rng
from seasift.lab.simulate.scene import TONE, Scene
from seasift.lab.simulate.track import gate
from seasift.lab.simulate.truth import label_scene

SOURCES_OF_CLASSES = (
    {"whistles", "calls"},
    {"dolphins", "school", "buzzes", "beaked_whales", "sperm_whales"},
    {"vessel", "echo_sounder"},
)


def test_a_scene_depends_on_its_seed_and_index_alone():
    first = draw_example(1, 5).audio
    assert not np.array_equal(first, draw_example(2, 5).audio)
    assert not np.array_equal(first, draw_example(1, 6).audio)
    assert np.array_equal(first, draw_example(1, 5).audio)


def test_labels_follow_the_sources():
    examples = [draw_example(0, index) for index in range(40)]
    for example in examples:
        assert len(example.audio) == 3 * example.rate_hz
        assert np.isfinite(example.audio).all()
        for label, sources in zip(example.labels, SOURCES_OF_CLASSES, strict=True):
            assert label != (0 if sources & set(example.sources) else 1)
    assert (np.array([example.labels for example in examples]) == 1).any(axis=0).all()


def test_a_sound_has_its_given_snr_and_marked_where_it_lies():
    scene = Scene(Rng(3), 24_000)
    sea.wind(scene)
    track = scene.track()
    track.put(1.21, track.tone(np.full(2, 4800.0), 0.58, np.ones(1), gate()))
    scene.add(track, TONE, 25, name="tonal")
    audio, loss_db = record(scene, 48_000)
    band = CONTOURS.power(frame_spectrum(audio, 48_000))[CONTOURS.centres_hz == 4800][0]
    assert 10 * np.log10(band[260:340].mean() / band[20:220].mean()) == pytest.approx(25, abs=2.5)
    labels, marks = label_scene(scene, loss_db)
    assert labels.tolist() == [1, 0, 0, 0, 0]
    rows, columns = np.nonzero(marks["tonal"])
    assert (set(rows), set(columns)) == ({5}, {10, 11, 12, 13, 14})
    mirrored, marks = label_scene(scene, loss_db, kept_share=0.6)
    assert mirrored[0] == 1 and set(np.nonzero(marks["tonal"])[1]) == set(range(10, 20))
    assert np.isnan(label_scene(scene, loss_db, kept_share=0.35)[0][0])


FROZEN = {
    "storm": [77.03, -90.86, 114.67, 2.51],
    "shrimp": [3.5, -0.89, 2.91, -5.11],
    "humpback": [-72.91, 30.77, -164.36, 20.87],
    "quiet": [75.25, -271.69, 14.49, -79.35],
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_the_false_alarm_set_is_frozen(condition):
    """Each number weighs every sample of a piece, so any change to the set moves it."""
    found = []
    for index in range(4):
        audio, rate_hz = empty_piece(condition, 2, index)
        assert len(audio) == PIECE_S * rate_hz
        found.append(float(audio @ np.random.RandomState(0).standard_normal(len(audio))))
    assert found == pytest.approx(FROZEN[condition], abs=0.03)
